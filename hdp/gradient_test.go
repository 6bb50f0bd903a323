package hdp

import (
	"math"
	"slices"
	"testing"

	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/nn"
)

// matches compares a gradient with central differences of loss in values.
func matches(t *testing.T, what string, gradient, values []float32, loss func() float64) {
	t.Helper()
	const step, tolerance = 1.0 / 256, 0.005 // single precision, and GDHP's own difference
	gradient = slices.Clone(gradient)
	var miss, size float64
	for i, was := range values {
		values[i] = was + step
		up := loss()
		values[i] = was - step
		want := (up - loss()) / (2 * step)
		values[i] = was
		miss, size = math.Hypot(miss, float64(gradient[i])-want), math.Hypot(size, want)
	}
	if !(miss < tolerance*size) {
		t.Errorf("the gradient of %s is off by %.2g, of %.2g", what, miss, size)
	}
}

func sum(values []float32) (total float64) {
	for _, v := range values {
		total += float64(v)
	}
	return total
}

// stirred returns a small trainer with random weights, whose actor's rollouts
// are of unit size, and which trusts its critic equally everywhere.
func stirred(r *rig, design string) *trainer {
	r.spec.Neural.Hidden, r.spec.Neural.Batch, r.spec.Collect.Episodes = 5, 6, 20
	t, rng := r.trainer(design), stream.New(1, "test", 0)
	t.sample(rng)
	for _, values := range [][]float32{t.actor.net.Weights, t.criticNet.Weights, t.actor.w.Data} {
		for i := range values {
			values[i] = float32(0.4 * rng.NormFloat64())
		}
	}
	for i := range t.strain.Data {
		t.strain.Data[i] *= 1e6
	}
	return t
}

// unlimit removes the limits, so that every input is free.
func (l *law) unlimit() {
	inf := float32(math.Inf(1))
	for i := range l.lo {
		l.lo[i], l.hi[i], l.step[i] = -inf, inf, inf
	}
}

func TestCriticLossGradients(t *testing.T) {
	for _, d := range designs {
		tr := stirred(example(t, "b747-hdp"), d.name)
		tr.lookAhead()
		tr.weigh()
		costate := tr.actor.costate(tr.slope)
		prepare := func() (*nn.Pass, float32) { return tr.critic.prepare(tr.judged, tr.targets, costate, tr.weights) }
		pass, _ := prepare()
		matches(t, d.name+"'s critic loss", pass.Gradient(), tr.criticNet.Weights, func() float64 { _, loss := prepare(); return float64(loss) })
	}
}

func TestActorGradients(t *testing.T) {
	for _, c := range []struct{ example, design string }{{"b747-hdp", "hdp"}, {"b747-hdp", "adhdp"}, {"b747-hdp", "dhp"}, {"b747-hdp", "gdhp"}, {"deep-stall", "hdp"}} {
		tr := stirred(example(t, c.example), c.design)
		tr.actor.unlimit()
		tr.lookAhead()
		tr.actor.prepare(tr.slope, slices.Repeat([]float32{1}, len(tr.targets)))
		// DHP has no value, so its objective is the stage cost plus γλ·f⁺ with λ held.
		costate := make([]float32, len(tr.foreseen.Data))
		if critic, ok := tr.critic.(*gradientCritic); ok {
			copy(costate, critic.gradient.Data)
		}
		matches(t, c.design+"'s actor on "+c.example, tr.actor.pass.Gradient(), tr.actor.net.Weights, func() float64 {
			tr.lookAhead()
			total := sum(tr.targets)
			for i, v := range tr.foreseen.Data {
				total += float64(costate[i] * v)
			}
			return total
		})
	}
}

// With every input at a limit, the costate target is the whole derivative of the
// value target.
func TestCostateAtTheLimits(t *testing.T) {
	for name, limit := range map[string]func(*law){"rate": func(l *law) { l.step[0] = 1e-3 }, "size": func(l *law) { l.lo[0], l.hi[0] = 5, 6 }} {
		tr := stirred(example(t, "b747-hdp"), "gdhp")
		tr.actor.unlimit()
		limit(tr.actor.law)
		tr.lookAhead()
		costate := tr.actor.costate(tr.slope)
		matches(t, "the target at a "+name+" limit", costate.Row(0), tr.actor.f.Row(0), func() float64 { tr.lookAhead(); return float64(tr.targets[0]) })
	}
}

func TestImitationGradient(t *testing.T) {
	r := cart(t)
	r.spec.Neural.Imitate = 1
	tr := stirred(r, "hdp")
	tr.weigh()
	tr.mimic()
	matches(t, "the imitation loss", tr.actor.pass.Gradient(), tr.actor.net.Weights, func() float64 { return float64(tr.mimic()) })
}

func TestGainFileIsTheActor(t *testing.T) {
	r := example(t, "b747-hdp")
	tr := stirred(r, "hdp")
	tr.actor.unlimit()
	g := tr.gains()
	g.UMin, g.UMax, g.URate = nil, nil, nil
	policy, err := g.Policy()
	check(t, err)
	x, ref, u := []float64{1, -2, 0.01, 0.03}, []float64{0, 0, 0.005, 0.05}, []float64{0}
	if policy.Act(u, make([]float64, 4), nil); math.Abs(u[0]) > 1e-12 {
		t.Errorf("at rest the law gives %g", u[0])
	}
	policy.Act(u, x, ref)
	copy(tr.point, []float64{1, -2, 0.005, -0.02, u[0], 0.005, 0.05})
	policy.Act(u, x, ref)
	tr.scaled(tr.actor.f.Row(0))
	tr.actor.act()
	if want := float64(tr.actor.u.Row(0)[0]) * tr.scale[tr.d]; math.Abs(u[0]-want) > 1e-4*math.Abs(want) {
		t.Errorf("the gain file gives %g, and the actor %g", u[0], want)
	}
}
