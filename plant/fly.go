package plant

import (
	"math"
	"math/rand/v2"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/problem"
)

// Flight is one closed-loop episode.
type Flight struct {
	Controller controllers.Controller
	Inputs     int
	Steps      int
	// Initial is the first state, or the first error if OnReference is set.
	Initial     []float64
	OnReference bool
	// Reference and Dither write their next sample at each call; nil is zero.
	Reference, Dither func([]float64)
	// Actuator limits the command once dither is added, starting from Rest.
	Actuator problem.Actuator
	Rest     problem.Each
}

// TaskFlight returns the problem's own task, with a first error drawn from rng.
func TaskFlight(s problem.Spec, dt float64, c controllers.Controller, rng *rand.Rand) Flight {
	initial := scatter(s.TaskInitial(), rng)
	for i := range initial {
		initial[i] += s.Task.Start.At(i)
	}
	return Flight{Controller: c, Inputs: len(s.Inputs), Steps: s.TaskSteps(dt), Initial: initial,
		OnReference: s.Task.Reference.Smooth(), Reference: s.Path(dt, nil)}
}

// TrainingFlight returns one episode as the problem's collect section describes
// it: a random first error and reference, and exploration.
func TrainingFlight(s problem.Spec, dt float64, c controllers.Controller, rng *rand.Rand) Flight {
	s = s.Training()
	return Flight{Controller: c, Inputs: len(s.Inputs), Steps: s.Collect.Steps(dt), Initial: scatter(s.CollectInitial(), rng),
		OnReference: s.Task.Reference.Smooth(), Reference: s.Path(dt, rng), Dither: exploration(s, dt, rng),
		Actuator: s.Limits.Actuator(len(s.Inputs), dt), Rest: s.Baseline.U0}
}

// scatter multiplies each deviation by a normal draw, in place.
func scatter(deviations []float64, rng *rand.Rand) []float64 {
	for i := range deviations {
		deviations[i] *= rng.NormFloat64()
	}
	return deviations
}

// Sample is one row of a flight. Its slices are reused for the next.
type Sample struct {
	K            int
	X, True, Ref []float64 // True is X unless the plant is [Observable]
	U, Dither    []float64 // as applied; both nil on the last row
}

// runaway is a size that no signal in SI reaches, well short of overflow.
const runaway = 1e12

// Fly calls visit for rows 0 to Steps, until it returns false. It reports
// whether the flight got to its end without running away.
func (f Flight) Fly(p Plant, visit func(*Sample) bool) (finished bool) {
	n := len(f.Initial)
	s := &Sample{X: make([]float64, n), Ref: make([]float64, n), U: make([]float64, f.Inputs), Dither: make([]float64, f.Inputs)}
	previous := make([]float64, f.Inputs)
	for i := range previous {
		previous[i] = f.Rest.At(i)
	}
	observable, _ := p.(Observable)
	if s.True = s.X; observable != nil {
		s.True = make([]float64, n)
	}
	for ; ; s.K++ {
		if f.Reference != nil {
			f.Reference(s.Ref)
		}
		if s.K == 0 {
			for i, v := range f.Initial {
				if s.X[i] = v; f.OnReference {
					s.X[i] += s.Ref[i]
				}
			}
			p.Start(s.X)
		}
		if p.Measure(s.X); observable != nil {
			copy(s.True, observable.State())
		}
		for _, v := range s.X {
			if !(math.Abs(v) < runaway) {
				return false
			}
		}
		if s.K == f.Steps {
			s.U, s.Dither = nil, nil
			return visit(s)
		}
		f.Controller.Act(s.U, s.X, s.Ref)
		if f.Dither != nil {
			f.Dither(s.Dither)
			for i, d := range s.Dither {
				s.U[i] += d
			}
		}
		if f.Actuator.Limited() {
			f.Actuator.Clip(s.U, previous)
			copy(previous, s.U)
		}
		if p.Step(s.U); !visit(s) {
			return false
		}
	}
}
