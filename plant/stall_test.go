package plant

import (
	"math"
	"testing"

	"github.com/hindgain/hindgain/problem"
)

func stallPlant(t *testing.T, parameters string, alpha float64) Plant {
	t.Helper()
	sim, err := Parse("plant.yaml", []byte("{kind: stall, dt: 0.05, parameters: {"+parameters+"}}"), problem.Spec{States: []string{"q", "alpha"}, Inputs: []string{"elevator"}})
	if err != nil {
		t.Fatal(err)
	}
	p := sim.Nominal.Draw(nil)
	p.Start([]float64{0, alpha})
	return p
}

func TestStallSwingsAsAnOscillatorNearEachTrim(t *testing.T) {
	const swing = 1e-4
	for _, trim := range []float64{0, math.Pi / 3, -math.Pi / 3} {
		p, x := stallPlant(t, "damping: 0", trim+swing), make([]float64, 2)
		for range 40 {
			p.Step([]float64{0})
		}
		// Two seconds at √stiffness = 2 rad/s.
		if p.Measure(x); math.Abs((x[1]-trim)/swing-math.Cos(4)) > 1e-3 {
			t.Errorf("about %.3g: the swing is %.5g of its start, want %.5g", trim, (x[1]-trim)/swing, math.Cos(4))
		}
	}
}

func TestFullElevatorDoesNotLeaveADeepStall(t *testing.T) {
	const deep, elevator = math.Pi / 3, 0.436
	p, x := stallPlant(t, "", deep), make([]float64, 2)
	for range 4000 {
		p.Step([]float64{elevator})
	}
	// The moments balance where 4·sin(6α)/6 = -0.85·elevator.
	if p.Measure(x); math.Abs(x[1]-(deep-math.Asin(0.85*elevator*6/4)/6)) > 1e-6 {
		t.Errorf("settled at α = %v", x[1])
	}
}
