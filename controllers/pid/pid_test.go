package pid

import (
	"math"
	"testing"
)

func TestLoopFiltersItsDerivative(t *testing.T) {
	const dt, hz = 1e-4, 5.0
	l, memory := New(Gains{P: 2, D: 3, FilterHz: hz}, dt), make([]float64, MemorySize)
	var u float64
	for range int(math.Round(1 / (2 * math.Pi * hz) / dt)) {
		u = l.Output(memory, 0.5, 1)
	}
	if want := 1 + 3*(1-1/math.E); math.Abs(u-want) > 0.01 {
		t.Errorf("after one time constant u = %g, want %g", u, want)
	}
}

func TestLoopDoesNotWindUp(t *testing.T) {
	l, memory := New(Gains{I: 10, IMax: 0.25}, 0.01), make([]float64, MemorySize)
	for _, step := range []struct{ e, excess, want float64 }{
		{1, 0, 0.1},  // integrates
		{1, 2, 0.1},  // not into saturation
		{-1, 2, 0},   // but out of it
		{5, 0, 0.25}, // and no further than IMax
	} {
		if l.Integrate(memory, step.e, step.excess); math.Abs(l.Output(memory, 0, 0)-step.want) > 1e-15 {
			t.Errorf("after %+v the integral is %g", step, l.Output(memory, 0, 0))
		}
	}
}
