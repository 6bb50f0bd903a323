package hdp

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/numeric/nn"
	"github.com/hindgain/hindgain/problem"
)

// The flights that judge a policy pair each size of the task's reference with
// each strength of the inputs, so that one which succeeds only on the exact
// model is passed over. The first flight is the task itself.
var (
	sizes     = [...]float64{1, -1, 0.5, -0.5, 2, -2, 0.2, -0.2}
	strengths = [...]float32{1, 0.8, 0.9, 1.1}
)

// Score is how a policy did in the flights that judge it. Those have a random
// stream of their own, so they are neither training nor validation samples.
type Score struct {
	Task problem.Float `json:"task_cost"` // the first flight's cost
	Cost problem.Float `json:"cost"`      // the geometric mean of all; +Inf if the loop is unstable
}

// ScoreOf summarises the costs of those flights.
func ScoreOf(costs []float64) Score {
	sum := 0.0
	for _, cost := range costs {
		sum += math.Log(max(cost, math.SmallestNonzeroFloat32))
	}
	return Score{problem.Float(costs[0]), problem.Float(math.Exp(sum / float64(len(costs))))}
}

// evaluate flies the actor on the model.
func (t *trainer) evaluate() Score {
	const flights = len(sizes) * len(strengths)
	const far = 1e3 // a lost flight is held here, and so has a finite cost
	a, model, rng := t.actor.law.newActor(flights), t.model.newPredictor(flights), stream.New(t.seed, "neural evaluation", 0)
	next, half, costs := nn.NewMatrix(flights, t.d), nn.NewMatrix(flights, t.d+t.m), make([]float64, flights)
	for r := range flights {
		t.begin(rng)
		t.scaled(next.Row(r))
	}
	path, ref := t.spec.Path(t.dt, nil), make([]float64, t.n)
	weight, gamma := t.unit, t.spec.Cost.Gamma(t.dt)
	for k := range t.steps() {
		if path != nil {
			path(ref)
		}
		startsOnReference := k == 0 && t.spec.Task.Reference.Smooth()
		for r := range flights {
			f := a.f.Row(r)
			for i, v := range next.Row(r) {
				f[i] = min(max(v, -far), far)
			}
			// The true reference takes the place of the one foreseen.
			for j, tracked := range t.tracked {
				at, i := t.refAt+j, tracked.state
				now := float32(sizes[r%len(sizes)] * ref[i] / t.scale[at])
				if !startsOnReference {
					f[i] += (f[at] - now) * float32(t.scale[at]/t.scale[i])
				}
				f[at] = now
			}
		}
		a.act()
		kernel.Mul(half, a.w, t.stage)
		for r := range costs {
			var stage [1]float32
			clear(half.Row(r)[t.integralAt:t.d]) // they steer training, and are no part of the task's cost
			kernel.MulVec(stage[:], a.w.Row(r), half.Row(r))
			costs[r] += weight * float64(stage[0])
		}
		weight *= gamma
		for r := range flights {
			for i, u := range a.u.Row(r) {
				a.asked.Row(r)[i], a.u.Row(r)[i] = u, u*strengths[r/len(sizes)]
			}
		}
		model.predict(next, a.w)
		for r := 0; r < flights && a.previousAt >= 0; r++ {
			copy(next.Row(r)[a.previousAt:], a.asked.Row(r)) // the law remembers what it gave
		}
	}
	s := ScoreOf(costs)
	if !t.stabilises(a.gainAtRest()) || math.IsNaN(float64(s.Cost)) {
		s.Cost = problem.Float(math.Inf(1))
	}
	return s
}

// stabilises says whether u = -kf makes the model stable near rest, with no discount.
func (t *trainer) stabilises(k mat.Matrix) bool {
	model := t.model.atRest()
	loop := lti.Close(lti.Block(model, 0, 0, t.d, t.d), lti.Block(model, 0, t.d, t.d, t.m), k)
	for j := range t.tracked {
		clear(loop.RawRowView(t.refAt + j)) // a reference need not decay
	}
	for j := range t.integrated {
		if mat.Norm(loop.ColView(t.integralAt+j), 1) == 1 {
			clear(loop.RawRowView(t.integralAt + j)) // nor an integral that nothing reads
		}
	}
	return lti.Stable(loop)
}

// gainAtRest returns the k for which the law is u = -kf near zero.
func (l *law) gainAtRest() *mat.Dense {
	probe := l.newActor(len(l.bound))
	probe.act()
	for i := range l.bound {
		probe.free.Row(i)[i] = -1
	}
	k := double(probe.backward())
	k.Sub(k, double(l.linear).T())
	return k
}
