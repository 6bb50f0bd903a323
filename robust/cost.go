package robust

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/kernel"
)

// member is one plant of the family, in scaled units.
type member struct{ a, b *mat.Dense }

// horizon computes J, the cost of 2^doublings steps from a first state of unit
// covariance, which is finite whether the loop is stable or not. With L = A - BK,
// W ← W + LWLᵀ and L ← L² double the steps summed, and J = trace((Q + KᵀRK)W).
// It holds scratch space for one goroutine.
type horizon struct {
	n      int
	levels []level
	w, l   []float64 // the last level's, and then their gradients
	t, u   []float64
}

// level is what the gradient needs of one doubling. An unstable L would
// overflow, so it is kept at unit size and its scale carried as a logarithm.
type level struct {
	l, lt, lw    []float64 // L, Lᵀ and LW
	keep, shrink float64   // the scale's factors on the old W, and on L²
}

func newHorizon(n, doublings int) *horizon {
	matrix := func() []float64 { return make([]float64, n*n) }
	h := &horizon{n: n, levels: make([]level, doublings), w: matrix(), l: matrix(), t: matrix(), u: matrix()}
	for i := range h.levels {
		h.levels[i] = level{l: matrix(), lt: matrix(), lw: matrix()}
	}
	return h
}

func (h *horizon) mul(dst, a, b []float64) {
	kernel.Mul(kernel.Dense(h.n, h.n, dst), kernel.Dense(h.n, h.n, a), kernel.Dense(h.n, h.n, b))
}

// logCost returns log J and writes its gradient in K. rk is RK and stage is Q + KᵀRK.
func (h *horizon) logCost(gradient []float64, p member, k, rk, stage *mat.Dense) float64 {
	n := h.n
	m, _ := k.Dims()
	clear(h.w)
	for i := range n {
		row := h.l[i*n:][:n]
		h.w[i*n+i] = 1
		copy(row, p.a.RawRowView(i))
		for j, b := range p.b.RawRowView(i) {
			floats.AddScaled(row, -b, k.RawRowView(j))
		}
	}
	used, logW := h.double()
	cost := floats.Dot(stage.RawMatrix().Data, h.w)
	for j := range m {
		for i := range n {
			gradient[j*n+i] = 2 * floats.Dot(rk.RawRowView(j), h.w[i*n:][:n])
		}
	}
	copy(h.w, stage.RawMatrix().Data)
	h.reverse(used)
	for i := range n {
		for j, b := range p.b.RawRowView(i) {
			floats.AddScaled(gradient[j*n:][:n], -b, h.l[i*n:][:n])
		}
	}
	floats.Scale(1/cost, gradient)
	return logW + math.Log(cost)
}

// double runs the doublings on h.w and h.l until L vanishes. It returns how many
// it took, and the logarithm of W's scale.
func (h *horizon) double() (used int, logW float64) {
	// The terms left out are of the order of this, squared.
	const negligible = 1e-6
	n, logL := h.n, 0.0
	for i := range h.levels {
		v := &h.levels[i]
		copy(v.l, h.l)
		for r := range n {
			for c, x := range v.l[r*n:][:n] {
				v.lt[c*n+r] = x
			}
		}
		h.mul(v.lw, v.l, h.w)
		h.mul(h.t, v.lw, v.lt)
		h.mul(h.l, v.l, v.l)
		v.keep, v.shrink = math.Exp(-2*logL), 1
		floats.AddScaledTo(h.w, h.t, v.keep, h.w)
		logW, logL = logW+2*logL, 2*logL
		size := math.Sqrt(floats.Dot(h.l, h.l))
		if logL == 0 && size < negligible {
			return i + 1, logW
		}
		if logL > 0 || size > 1e6 {
			// The scale never falls below one, so that keep cannot overflow.
			change := max(math.Log(size), -logL)
			v.shrink, logL = math.Exp(-change), logL+change
			floats.Scale(v.shrink, h.l)
		}
	}
	return len(h.levels), logW
}

// reverse takes the gradient in the last W, found in h.w, back through the
// doublings, and leaves the gradient in the first L in h.l.
func (h *horizon) reverse(used int) {
	dw, dl := h.w, h.l
	clear(dl)
	for i := used - 1; i >= 0; i-- {
		v := &h.levels[i]
		h.mul(h.t, dl, v.lt)
		h.mul(h.u, v.lt, dl)
		floats.ScaleTo(dl, v.shrink, floats.AddTo(dl, h.t, h.u))
		h.mul(h.t, dw, v.lw)
		floats.AddScaled(dl, 2, h.t)
		h.mul(h.t, dw, v.l)
		h.mul(h.u, v.lt, h.t)
		floats.AddScaledTo(dw, h.u, v.keep, dw)
	}
}
