package plant

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

const defaultSpread = 0.05

// Uncertainty gives the largest relative error of each entry of the plant's
// matrices. A draw is held for a whole episode.
type Uncertainty struct {
	Dynamics float64 `json:"dynamics,omitempty"` // on A, or on A - I in discrete time
	Input    float64 `json:"input,omitempty"`    // on B
	// Distribution is uniform (the default) or normal, which is clipped at the
	// bound and has a third of it as its deviation.
	Distribution string `json:"distribution,omitempty"`
}

func (u *Uncertainty) String() string {
	return fmt.Sprintf("±%.3g%% on dynamics and ±%.3g%% on input gain, %s", 100*u.Dynamics, 100*u.Input, strings.ToLower(cmp.Or(u.Distribution, "uniform")))
}

func (u *Uncertainty) check() error {
	return fault.First(problem.CheckRange("uncertainty.dynamics", u.Dynamics, 0, 1), problem.CheckRange("uncertainty.input", u.Input, 0, 1),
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
