package plant

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

const defaultSpread = 0.05

// Uncertainty gives the largest relative error of each entry of the plant's
// matrices, or of its parameters. A draw is held for a whole episode.
type Uncertainty struct {
	Dynamics float64 `json:"dynamics,omitempty"` // on A, or on A - I in discrete time
	Input    float64 `json:"input,omitempty"`    // on B
	// A quadrotor's mass and each inertia vary by these, or by Dynamics if that
	// is more. Wind is the largest steady force along each axis, N.
	Mass    float64 `json:"mass,omitempty"`
	Inertia float64 `json:"inertia,omitempty"`
	Wind    float64 `json:"wind,omitempty"`
	// Sensor is noise that the draws have beyond the nominal plant's: a
	// deviation per state.
	Sensor problem.Each `json:"sensor,omitempty"`
	// Distribution is uniform (the default) or normal, which is clipped at the
	// bound and has a third of it as its deviation.
	Distribution string `json:"distribution,omitempty"`
}

func (u *Uncertainty) String() string {
	var parts []string
	add := func(format string, size float64) {
		if size > 0 {
			parts = append(parts, fmt.Sprintf(format, size))
		}
	}
	add("±%.3g%% on dynamics", 100*u.Dynamics)
	add("±%.3g%% on input gain", 100*u.Input)
	add("±%.3g%% on mass", 100*u.Mass)
	add("±%.3g%% on inertia", 100*u.Inertia)
	add("±%.3g N of wind", u.Wind)
	add("sensor noise of up to %.3g", slices.Max(append([]float64{0}, u.Sensor...)))
	if parts == nil {
		return "no uncertainty"
	}
	if last := len(parts) - 1; last > 0 {
		parts = []string{strings.Join(parts[:last], ", "), parts[last]}
	}
	return strings.Join(parts, " and ") + ", " + strings.ToLower(cmp.Or(u.Distribution, "uniform"))
}

func (u *Uncertainty) check(n int, quadrotor bool) error {
	most := 1.0
	if quadrotor {
		most = 0.9 // a mass or inertia must stay above zero
	}
	return fault.First(problem.CheckRange("uncertainty.dynamics", u.Dynamics, 0, most), problem.CheckRange("uncertainty.input", u.Input, 0, 1),
		problem.CheckRange("uncertainty.mass", u.Mass, 0, most), problem.CheckRange("uncertainty.inertia", u.Inertia, 0, most),
		problem.CheckRange("uncertainty.wind", u.Wind, 0, 1e9), u.Sensor.CheckSizes("uncertainty.sensor", n),
		problem.CheckName("uncertainty.distribution", cmp.Or(u.Distribution, "uniform"), "uniform", "normal"))
}

// factor draws 1+Δ with |Δ| ≤ bound; it is 1 if rng is nil.
func (u *Uncertainty) factor(bound float64, rng *rand.Rand) float64 {
	switch {
	case rng == nil:
		return 1
	case strings.EqualFold(u.Distribution, "normal"):
		return 1 + clippedNormal(bound, rng)
	}
	return 1 + bound*(2*rng.Float64()-1)
}

func clippedNormal(bound float64, rng *rand.Rand) float64 {
	return bound * min(max(rng.NormFloat64()/3, -1), 1)
}
