// Package plant simulates the systems to be controlled, with their noise and
// uncertainty, and holds the only closed-loop rollout. No learner may import it.
package plant

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/problem"
)

// A Plant is one simulated system. Signals follow the problem's order.
type Plant interface {
	// Start puts the plant in the state x, with anything hidden at rest.
	Start(x []float64)
	// Measure writes what the sensors read. It is called once per step.
	Measure(x []float64)
	// Step holds u for one step. It may overwrite u with the input really
	// applied, which is then what gets recorded and costed.
	Step(u []float64)
}

// Observable is a Plant that can tell its true state. Validation scores that
// and not the measurement.
type Observable interface {
	// State returns the live state; the problem's states come first.
	State() []float64
}

// Linearisable is a Plant whose stability can be judged from its poles.
type Linearisable interface {
	// Linearise returns x⁺ = Ax + Bu about rest, with no limits or noise. The
	// problem's states come first.
	Linearise() (a, b *mat.Dense)
	// Ideal says whether that model is the whole truth.
	Ideal() bool
}

// A Family makes plants. Draw takes all randomness, noise included, from rng,
// and must be safe for concurrent use.
type Family interface{ Draw(rng *rand.Rand) Plant }

// FamilyFunc makes a function a [Family].
type FamilyFunc func(rng *rand.Rand) Plant

// Draw calls f.
func (f FamilyFunc) Draw(rng *rand.Rand) Plant { return f(rng) }

// Simulator is a nominal plant and the uncertainty around it.
type Simulator struct {
	Dt      float64
	Nominal Family // the same dynamics every time; only its noise varies
	Varied  Family // a fresh draw of the uncertainty
	// Listed takes the place of Varied when the uncertainty is a finite set.
	Listed []Family
	Limits problem.Limits // the plant's own
	// Uncertainty describes the draws in a phrase, for reports.
	Uncertainty string
	// Identified says that the plants came from data and not from a plant file.
	Identified bool

	file File // what it was made from, if a plant file
	spec problem.Spec
}

// Sample returns draw number i of the uncertainty.
func (s *Simulator) Sample(i int, rng *rand.Rand) Plant {
	if s.Listed != nil {
		return s.Listed[i%len(s.Listed)].Draw(rng)
	}
	return s.Varied.Draw(rng)
}
