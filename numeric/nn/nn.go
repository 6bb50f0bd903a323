// Package nn trains small networks in single precision, a batch of rows at a
// time, and gives their gradients in both weights and inputs.
//
// A hidden layer maps h to tanh(hW + b) - tanh(b), and the last layer is hW.
// A network is therefore exactly zero at zero, whatever its weights: a policy
// made of one leaves a plant at rest, and a value made of one vanishes there.
package nn

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hindgain/hindgain/numeric/kernel"
)

// Matrix holds one sample in each row.
type Matrix = kernel.Matrix[float32]

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return kernel.Dense(rows, cols, make([]float32, rows*cols)) }

// Net is a network with the state of its Adam optimiser.
type Net struct {
	Sizes []int `json:"sizes"` // the input's, then each layer's
	// Weights holds each layer's W (inputs by outputs) and then, for a hidden
	// layer, its b. Mean and Square are the moments of their gradients.
	Weights []float32 `json:"weights"`
	Mean    []float32 `json:"mean"`
	Square  []float32 `json:"square"`
	Steps   int       `json:"steps"`
	// Lens is a fixed symmetric matrix that multiplies the input first. Adam
	// moves all weights equally fast, so what it dims is learned slowly.
	Lens Matrix `json:"-"`
}

// New returns a network with random hidden layers and an output of zero.
func New(rng *rand.Rand, lens Matrix, layers ...int) *Net {
	sizes := append([]int{lens.Rows}, layers...)
	n := &Net{Sizes: sizes, Lens: lens}
	count := n.offset(len(sizes)-1) - sizes[len(sizes)-1]
	n.Weights, n.Mean, n.Square = make([]float32, count), make([]float32, count), make([]float32, count)
	for l := range n.hidden() {
		w, b := n.layer(n.Weights, l)
		for i := range w.Data {
			w.Data[i] = float32(rng.NormFloat64() / math.Sqrt(float64(w.Rows)))
		}
		for i := range b {
			b[i] = rng.Float32() - 0.5
		}
	}
	return n
}

// Like says whether other, which may have come from a file, has n's shape.
func (n *Net) Like(other *Net) bool {
	count := len(n.Weights)
	return other != nil && slices.Equal(n.Sizes, other.Sizes) && other.Steps >= 0 &&
		len(other.Weights) == count && len(other.Mean) == count && len(other.Square) == count
}

func (n *Net) hidden() int { return len(n.Sizes) - 2 }

func (n *Net) offset(layer int) (at int) {
	for l := range layer {
		at += (n.Sizes[l] + 1) * n.Sizes[l+1]
	}
	return at
}

// layer returns layer l's share of a vector laid out as Weights is.
func (n *Net) layer(all []float32, l int) (w Matrix, b []float32) {
	in, out := n.Sizes[l], n.Sizes[l+1]
	all = all[n.offset(l):]
	if l < n.hidden() {
		b = all[in*out:][:out]
	}
	return kernel.Dense(in, out, all[:in*out]), b
}

// Layer returns views of layer l's weights; b is nil for the last.
func (n *Net) Layer(l int) (w Matrix, b []float32) { return n.layer(n.Weights, l) }

// Pass is the workspace for running a network on batches of one size. After
// NewPass nothing allocates.
type Pass struct {
	net *Net
	// in[l] enters layer l, and the last is the output. delta[l] is the gradient
	// in layer l's hW.
	in, tanh, delta      []Matrix
	rest, total          [][]float32 // tanh(b), and the gradient in a layer's output summed over rows
	ones, seen, dx       Matrix
	transposed, gradient []float32
}

// NewPass prepares for batches of the given number of rows.
func (n *Net) NewPass(rows int) *Pass {
	p := &Pass{net: n, in: []Matrix{NewMatrix(rows, n.Sizes[0])}, seen: NewMatrix(rows, n.Sizes[0]), dx: NewMatrix(rows, n.Sizes[0]), ones: kernel.Dense(1, rows, slices.Repeat([]float32{1}, rows)),
		gradient: make([]float32, len(n.Weights)), transposed: make([]float32, len(n.Weights))}
	for _, size := range n.Sizes[1:] {
		p.in, p.tanh, p.delta = append(p.in, NewMatrix(rows, size)), append(p.tanh, NewMatrix(rows, size)), append(p.delta, NewMatrix(rows, size))
		p.rest, p.total = append(p.rest, make([]float32, size)), append(p.total, make([]float32, size))
	}
	return p
}

func row(v []float32) Matrix { return kernel.Dense(1, len(v), v) }

// repeated returns the matrix whose every row is v.
func repeated(rows int, v []float32) Matrix {
	return Matrix{Data: v, Rows: rows, Cols: len(v), ColStep: 1}
}

// Forward returns the outputs for x, valid until the next call.
func (p *Pass) Forward(x Matrix) Matrix {
	kernel.Mul(p.in[0], x, p.net.Lens)
	minusOne := [1]float32{-1}
	last := p.net.hidden()
	for l := range last {
		w, b := p.net.Layer(l)
		kernel.MulAdd(p.tanh[l], repeated(x.Rows, b), p.in[l], w)
		kernel.Tanh(p.tanh[l].Data)
		copy(p.rest[l], b)
		kernel.Tanh(p.rest[l])
		kernel.MulAdd(p.in[l+1], p.tanh[l], repeated(x.Rows, minusOne[:]), row(p.rest[l]))
	}
	w, _ := p.net.Layer(last)
	kernel.Mul(p.in[last+1], p.in[last], w)
	return p.in[last+1]
}

// Backward takes a loss's gradient in the outputs of the last Forward, and
// returns its gradient in the inputs, valid until the next call.
func (p *Pass) Backward(dy Matrix) Matrix {
	last := p.net.hidden()
	p.delta[last] = dy
	for l := last; l > 0; l-- {
		p.pull(p.delta[l-1], l)
		kernel.Mul(row(p.total[l-1]), p.ones, p.delta[l-1])
		kernel.TanhSlope(p.delta[l-1].Data, p.tanh[l-1].Data)
	}
	p.pull(p.seen, 0)
	kernel.Mul(p.dx, p.seen, p.net.Lens)
	return p.dx
}

// pull sets dst to the gradient in layer l's input, delta·Wᵀ.
func (p *Pass) pull(dst Matrix, l int) {
	w, _ := p.net.Layer(l)
	if dst.Rows == 1 {
		kernel.MulVec(dst.Data, w.Data, p.delta[l].Row(0))
		return
	}
	for i := range w.Rows {
		for j, v := range w.Row(i) {
			p.transposed[j*w.Rows+i] = v
		}
	}
	kernel.Mul(dst, p.delta[l], kernel.Dense(w.Cols, w.Rows, p.transposed))
}

// biasGradient has a share from tanh(hW + b) and one from -tanh(b).
func (p *Pass) biasGradient(dst []float32, l int) {
	kernel.Mul(row(dst), p.ones, p.delta[l])
	for i, rest := range p.rest[l] {
		dst[i] -= p.total[l][i] * (1 - rest*rest)
	}
}

// Gradient returns the gradient in the weights for the last Backward, summed
// over the rows. It is valid until the next call.
func (p *Pass) Gradient() []float32 {
	for l, delta := range p.delta {
		w, b := p.net.layer(p.gradient, l)
		if kernel.Mul(w, p.in[l].Transposed(), delta); b != nil {
			p.biasGradient(b, l)
		}
	}
	return p.gradient
}

// Descend takes one Adam step down the gradient of the last Backward.
func (p *Pass) Descend(rate float64) {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-8
	n := p.net
	n.Steps++
	root := math.Sqrt(1 - math.Pow(beta2, float64(n.Steps)))
	adam := kernel.Adam{Beta1: beta1, Beta2: beta2, Rate: float32(rate * root / (1 - math.Pow(beta1, float64(n.Steps)))), Epsilon: float32(epsilon * root)}
	one := [1]float32{1}
	if p.dx.Rows > 1 {
		adam.Step(n.Weights, n.Mean, n.Square, one[:], p.Gradient())
		return
	}
	// For one row the gradient is an outer product, which need not be stored.
	for l, delta := range p.delta {
		w, b := n.Layer(l)
		meanW, meanB := n.layer(n.Mean, l)
		squareW, squareB := n.layer(n.Square, l)
		if adam.Step(w.Data, meanW.Data, squareW.Data, p.in[l].Row(0), delta.Row(0)); b != nil {
			g := p.gradient[:len(b)]
			p.biasGradient(g, l)
			adam.Step(b, meanB, squareB, one[:], g)
		}
	}
}
