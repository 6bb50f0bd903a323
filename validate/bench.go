package validate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

// nominalSample stands for the nominal plant where a sample's number is expected.
const nominalSample = -1

// bench is everything that the samples of one validation share.
type bench struct {
	spec     problem.Spec
	sim      *plant.Simulator
	entrants []entrant // the candidate, then the baseline if there is one
	actuator problem.Actuator
	seed     uint64

	samples, first int
	nominal        int     // the sample described in full: nominalSample, or the one replayed
	steps          int     // in the task
	perStep        float64 // the weight of one step's cost
	exact          bool
	// path is the task's reference, row after row, and reach the largest
	// refᵀQ·ref on it. Every flight shares them.
	path  []float64
	reach float64
}

// entrant is one controller under test.
type entrant struct {
	policy func() controllers.Policy
	small  smallSignal
}

// outcome is one controller's result on one plant.
type outcome struct {
	cost       float64   // +Inf if unstable
	rms        []float64 // of each error, then each input
	saturation float64
}

var unstable = outcome{cost: math.Inf(1)}

func newBench(g *controllers.Gains, sim *plant.Simulator, o Options) (b *bench, err error) {
	s, n, m := *g.Problem, len(g.States), len(g.Inputs)
	limits := g.Limits().Tightest(sim.Limits, m)
	b = &bench{spec: s, sim: sim, actuator: limits.Actuator(m, sim.Dt), seed: o.Seed, nominal: nominalSample, steps: s.TaskSteps(sim.Dt), perStep: 1}
	if b.samples, b.first, err = sampleCount(sim, o); err != nil {
		return nil, err
	}
	if o.Replay != nil {
		b.nominal = b.first
	}
	if g.Continuous {
		b.perStep = sim.Dt
	}
	enter := func(own problem.Limits, run func(problem.Limits) controllers.Policy) {
		b.entrants = append(b.entrants, entrant{func() controllers.Policy { return run(own) }, linearise(run(problem.Limits{}), n, m)})
	}
	enter(g.Limits(), g.Run)
	if s.Baseline.Stated() {
		enter(s.Limits.Tightest(sim.Limits, m), func(l problem.Limits) controllers.Policy { return controllers.Baseline(s, sim.Dt, l) })
	}
	l, ok := b.draw(nominalSample).(plant.Linearisable)
	b.exact = ok && l.Ideal() && g.Kind == controllers.KindLinear && !b.actuator.Limited() && !s.Task.Reference.Stated() && s.Task.Start == nil && s.Cost.Rate == nil &&
		!slices.ContainsFunc(slices.Concat(g.U0, s.Baseline.U0), func(v float64) bool { return v != 0 }) &&
		!slices.ContainsFunc(b.entrants, func(e entrant) bool { return e.small.memory > 0 })
	if work := int64(b.samples) * int64(b.steps); b.steps > maxValues/n || !b.exact && work > maxWork {
		return nil, fault.Input("%d samples of %d steps are over the limit of %d steps each and %d in all; lower --samples or task.seconds", b.samples, b.steps, maxValues/n, int64(maxWork))
	}
	if next, q := s.Path(sim.Dt, nil), sparse(s.Cost.Q); next != nil {
		b.path = make([]float64, (b.steps+1)*n)
		for ref := range slices.Chunk(b.path, n) {
			next(ref)
			b.reach = max(b.reach, q.of(ref))
		}
	}
	return b, nil
}

// draw returns a sample's plant. Every call gives the same dynamics and noise,
// so that all entrants meet the same conditions.
func (b *bench) draw(sample int) plant.Plant {
	rng := stream.New(b.seed, stream.Validate, sample)
	if sample == nominalSample {
		return b.sim.Nominal.Draw(rng)
	}
	return b.sim.Sample(sample, rng)
}

// start returns the stream of a sample's first state.
func (b *bench) start(sample int) *rand.Rand {
	return stream.New(b.seed, stream.Validate+" start", sample)
}

// trial runs every entrant on one sample.
func (b *bench) trial(ctx context.Context, sample int) []outcome {
	outcomes := make([]outcome, len(b.entrants))
	l, linear := b.draw(sample).(plant.Linearisable)
	var loops []closedLoop
	if linear {
		a, input := l.Linearise()
		for _, e := range b.entrants {
			loops = append(loops, e.small.close(a, input))
		}
	}
	for i, e := range b.entrants {
		switch {
		case b.exact:
			outcomes[i] = b.solve(loops[i])
		case linear && !lti.Stable(loops[i].a):
			outcomes[i] = unstable
		default:
			outcomes[i] = b.fly(ctx, e, sample, sample, nil)
		}
	}
	return outcomes
}

// fly scores an entrant on the task, with one sample's plant and another's
// first state. watch, if not nil, sees every row.
func (b *bench) fly(ctx context.Context, e entrant, sample, start int, watch func(*plant.Sample)) outcome {
	cost, n, m := b.spec.Cost, len(b.spec.States), len(b.spec.Inputs)
	q, r, rate := sparse(cost.Q), sparse(cost.R), sparse(cost.Rate)
	o := outcome{rms: make([]float64, n+m)}
	miss, change, previous := make([]float64, n), make([]float64, m), make([]float64, m)
	weight, gamma := b.perStep, cost.Gamma(b.sim.Dt)
	// A loop that is stable near rest can still be lost once it saturates. It
	// shows as a last error far above anything early or asked for, or as a last
	// quarter spent at a limit with a large error that does not shrink. The
	// thresholds are on squared errors.
	const lost, large, shrunk = 25, 0.01, 0.9
	early, late, last, pinned := b.reach, 0.0, 0.0, true
	lastQuarter := b.steps * 3 / 4
	flight, ahead := plant.TaskFlight(b.spec, b.sim.Dt, e.policy(), b.start(start)), b.path
	if ahead != nil {
		flight.Reference = func(ref []float64) { ahead = ahead[copy(ref, ahead):] }
	}
	finished := flight.Fly(b.draw(sample), func(s *plant.Sample) bool {
		if watch != nil {
			watch(s)
		}
		x, ref, squares := s.True[:len(miss)], s.Ref[:len(miss)], o.rms[:len(miss)]
		for i := range miss {
			miss[i] = x[i] - ref[i]
		}
		stage := q.of(miss)
		if stage > early && 2*s.K <= b.steps {
			early = stage
		}
		if s.K == lastQuarter {
			late = stage
		}
		if s.U == nil {
			last = stage
			return true
		}
		for i, v := range miss {
			squares[i] += v * v
		}
		if s.K == 0 && b.spec.Baseline.U0 != nil {
			copy(previous, s.U)
		}
		for i, v := range s.U {
			o.rms[n+i] += v * v
			change[i] = v - previous[i]
		}
		o.cost += weight * (stage + r.of(s.U) + rate.of(change))
		if weight *= gamma; b.actuator.Saturated(s.U, previous) {
			o.saturation++
		} else if s.K >= lastQuarter {
			pinned = false
		}
		copy(previous, s.U)
		return s.K&0xffff != 0 || ctx.Err() == nil
	})
	if !finished || math.IsNaN(o.cost) || last > lost*early || pinned && last > large*early && last > shrunk*late {
		return unstable
	}
	o.saturation /= float64(b.steps)
	for i, sum := range o.rms {
		o.rms[i] = math.Sqrt(sum / float64(b.steps))
	}
	return o
}

// form is a quadratic form with its zero entries left out.
type form []struct {
	i, j   int
	weight float64
}

func sparse(w problem.Weights) (f form) {
	for i, row := range w {
		for j, weight := range row {
			if weight != 0 {
				f = append(f, form{{i, j, weight}}...)
			}
		}
	}
	return f
}

func (f form) of(v []float64) (sum float64) {
	for _, t := range f {
		sum += t.weight * v[t.i] * v[t.j]
	}
	return sum
}
