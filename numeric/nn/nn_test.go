package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomise(values []float32, rng *rand.Rand) {
	for i := range values {
		values[i] = float32(rng.NormFloat64() / 2)
	}
}

// sample returns a network with every weight random, a batch and a seed gradient.
func sample(rows int) (n *Net, x, dy Matrix) {
	rng, lens := rand.New(rand.NewPCG(1, 2)), NewMatrix(3, 3)
	copy(lens.Data, []float32{1, 0.2, 0, 0.2, 0.5, -0.1, 0, -0.1, 0.8})
	n, x, dy = New(rng, lens, 5, 19, 2), NewMatrix(rows, 3), NewMatrix(rows, 2)
	randomise(n.Weights, rng)
	randomise(x.Data, rng)
	randomise(dy.Data, rng)
	return n, x, dy
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for _, rows := range []int{1, 6} {
		n, x, dy := sample(rows)
		p := n.NewPass(rows)
		loss := func() (sum float64) {
			for i, y := range p.Forward(x).Data {
				sum += float64(y) * float64(dy.Data[i])
			}
			return sum
		}
		loss()
		inputs := slices.Clone(p.Backward(dy).Data)
		for name, pair := range map[string][2][]float32{"input": {x.Data, inputs}, "weight": {n.Weights, slices.Clone(p.Gradient())}} {
			for i, was := range pair[0] {
				const step, tolerance = 1.0 / 128, 3e-4 // near the best that single precision allows
				pair[0][i] = was + step
				up := loss()
				pair[0][i] = was - step
				want := (up - loss()) / (2 * step)
				if pair[0][i] = was; math.Abs(float64(pair[1][i])-want) > tolerance {
					t.Errorf("%d rows: gradient in %s %d is %g, want %g", rows, name, i, pair[1][i], want)
				}
			}
		}
	}
}

func TestZeroAtZero(t *testing.T) {
	n, _, _ := sample(1)
	if y := n.NewPass(1).Forward(NewMatrix(1, 3)).Data; y[0] != 0 || y[1] != 0 {
		t.Errorf("output at zero = %v", y)
	}
}

// One row takes the fused path, and several the stored gradient.
func TestDescendIsAdam(t *testing.T) {
	for _, rows := range []int{1, 6} {
		const rate = 0.01
		n, x, dy := sample(rows)
		p, want := n.NewPass(rows), slices.Clone(n.Weights)
		mean, square := make([]float64, len(want)), make([]float64, len(want))
		for step := 1.0; step <= 5; step++ {
			p.Forward(x)
			p.Backward(dy)
			for i, g := range p.Gradient() {
				mean[i], square[i] = 0.9*mean[i]+0.1*float64(g), 0.999*square[i]+0.001*float64(g*g)
				want[i] -= float32(rate * mean[i] / (1 - math.Pow(0.9, step)) / math.Sqrt(square[i]/(1-math.Pow(0.999, step))))
			}
			p.Descend(rate)
		}
		for i, w := range n.Weights {
			if math.Abs(float64(w-want[i])) > 5*rate*1e-3 {
				t.Fatalf("%d rows: weight %d is %g, want %g", rows, i, w, want[i])
			}
		}
		if allocs := testing.AllocsPerRun(3, func() { p.Forward(x); p.Backward(dy); p.Descend(rate) }); allocs > 0 {
			t.Errorf("%d rows: a step allocates %g times", rows, allocs)
		}
	}
}
