package lti

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
)

func random(rng *rand.Rand, r, c int, size float64) *mat.Dense {
	m := mat.NewDense(r, c, nil)
	m.Apply(func(int, int, float64) float64 { return size * rng.NormFloat64() }, m)
	return m
}

func TestDiscretiseDoubleIntegrator(t *testing.T) {
	a, b := Discretise(mat.NewDense(2, 2, []float64{0, 1, 0, 0}), mat.NewDense(2, 1, []float64{0, 1}), 0.1)
	if !mat.EqualApprox(a, mat.NewDense(2, 2, []float64{1, 0.1, 0, 1}), 1e-15) || !mat.EqualApprox(b, mat.NewDense(2, 1, []float64{0.005, 0.1}), 1e-15) {
		t.Errorf("A = %v, B = %v", mat.Formatted(a), mat.Formatted(b))
	}
}

func TestLyapunovAndStableAgreeWithThePoles(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		n := 1 + rng.IntN(40)
		a := random(rng, n, n, 0.95/math.Sqrt(float64(n)))
		p, err := Lyapunov(a, Identity(n))
		if stable := Radius(a) < 1; stable != (err == nil) || stable != Stable(a) {
			t.Fatalf("radius %g, Lyapunov error %v, Stable %v", Radius(a), err, Stable(a))
		}
		if err == nil {
			residual := Product(a.T(), p, a)
			if residual.Add(residual, Identity(n)); !mat.EqualApprox(residual, p, 1e-9) {
				t.Fatalf("P does not solve its equation for n = %d", n)
			}
		}
	}
	if Stable(Identity(2)) {
		t.Error("a pole on the unit circle counts as stable")
	}
}

func TestRiccati(t *testing.T) {
	// With a = b = q = r = 1, P is the golden ratio.
	one := Identity(1)
	if k, p, err := Riccati(one, one, one, one); err != nil || !scalar.EqualWithinAbs(p.At(0, 0), math.Phi, 1e-14) || !scalar.EqualWithinAbs(k.At(0, 0), math.Phi-1, 1e-14) {
		t.Errorf("K = %v, P = %v, error %v", k, p, err)
	}
	rng := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		n, m := 2+rng.IntN(7), 1+rng.IntN(3)
		a, b := random(rng, n, n, 1.1/math.Sqrt(float64(n))), random(rng, n, m, 1)
		k, p, err := Riccati(a, b, Identity(n), Identity(m))
		if err != nil {
			t.Fatal(err)
		}
		residual := Product(a.T(), p, Close(a, b, k))
		if residual.Add(residual, Identity(n)); !mat.EqualApprox(residual, p, 1e-7) {
			t.Fatalf("P does not solve its equation for n = %d", n)
		}
	}
	unreachable := mat.NewDense(2, 2, []float64{0.5, 0, 0, 1.1})
	if _, _, err := Riccati(unreachable, mat.NewDense(2, 1, []float64{1, 0}), Identity(2), one); !errors.Is(err, ErrUnstable) {
		t.Errorf("an unstabilisable plant gave %v", err)
	}
}

func TestGreedyRefusesAMaximum(t *testing.T) {
	if _, err := Greedy(mat.NewDense(1, 1, []float64{-2}), Identity(1)); !errors.Is(err, errNoMinimum) {
		t.Errorf("got %v", err)
	}
}

func TestResponseOfAFirstOrderSystem(t *testing.T) {
	re, im, ok := Response(mat.NewDense(1, 1, []float64{0.9}), Identity(1), Identity(1), 0.3)
	if want := 1 / (cmplx.Rect(1, 0.3) - 0.9); !ok || cmplx.Abs(complex(re.At(0, 0), im.At(0, 0))-want) > 1e-13 {
		t.Errorf("got %v%+vi, want %v", re.At(0, 0), im.At(0, 0), want)
	}
}

func TestMarginsOfADelayedIntegrator(t *testing.T) {
	// L = 10·exp(-0.05s)/s crosses over at 10 rad/s, and -180° at 10π.
	w := floats.LogSpan(make([]float64, 3000), 0.1, 100)
	l := make([]complex128, len(w))
	for i, f := range w {
		l[i] = 10 * cmplx.Rect(1, -0.05*f) / complex(0, f)
	}
	m := MarginsOf(w, l)
	got, want := []float64{m.Crossover, m.GainUp, m.Phase, m.Delay}, []float64{10, math.Pi, 90 - 0.5*180/math.Pi, math.Pi/20 - 0.05}
	if !floats.EqualApprox(got, want, 1e-4) || !math.IsInf(m.GainDown, 1) {
		t.Errorf("got %+v, want %v", m, want)
	}
}
