package hdp

import (
	"math/rand/v2"

	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/nn"
)

// batch is the workspace of one update.
type batch struct {
	judged, foreseen        nn.Matrix // the critic's inputs: where it learns, and one step on
	slope, next, scratch    nn.Matrix
	targets, weights, trust []float32
	actorFirst              bool
}

func newBatch(rows, d, m, size int) batch {
	return batch{judged: nn.NewMatrix(rows, size), foreseen: nn.NewMatrix(rows, size), slope: nn.NewMatrix(rows, d+m), next: nn.NewMatrix(rows, d),
		targets: make([]float32, rows), weights: make([]float32, rows), trust: make([]float32, rows), scratch: nn.NewMatrix(rows, size)}
}

// lookAhead lets the actor act, and leaves L = U(w) + γV(one step on) in targets
// and its gradient in the points w in slope.
func (t *trainer) lookAhead() {
	a := t.actor
	a.act()
	t.ahead.predict(t.foreseen, a.w)
	value, gradient := t.critic.ahead(t.foreseen, t.trusted())
	kernel.Mul(t.slope, a.w, t.stage)
	for r := range t.targets {
		sum, half := t.gamma*value[r], t.slope.Row(r)
		for j, v := range a.w.Row(r) {
			sum += v * half[j]
			half[j] *= 2
		}
		t.targets[r] = sum
	}
	for i := range gradient.Data {
		gradient.Data[i] *= t.gamma
	}
	t.ahead.pull(t.slope, gradient)
}

// trusted returns the share of the critic's correction to believe at each
// foreseen point. Where the quadratic solution meets no limit it is exact, so
// the share is zero, and the network's noise cannot feed on itself. Elsewhere it
// is just under one, which makes old errors fade.
func (t *trainer) trusted() []float32 {
	if t.model.bend != nil {
		return nil // on a nonlinear plant it is exact nowhere
	}
	const most, ramp = 0.995, 10
	kernel.Mul(t.scratch, t.foreseen, t.strain)
	squares(t.trust, t.scratch)
	for r, strain := range t.trust {
		t.trust[r] = most * min(max((strain-1)/ramp, 0), 1)
	}
	return t.trust
}

// weigh makes samples near rest count about as much as those far from it.
func (t *trainer) weigh() {
	floor := float32(1e-4) // of a typical value
	if t.model.bend != nil {
		floor = 0.3 // a nonlinear plant is hardest far from rest
	}
	kernel.Mul(t.scratch, t.judged, t.root)
	squares(t.weights, t.scratch)
	for r, value := range t.weights {
		t.weights[r] = 1 / ((value + floor) * float32(len(t.weights)))
	}
}

// sample readies the batch: for a model-free design, fresh recorded transitions.
func (t *trainer) sample(rng *rand.Rand) {
	if !t.modelFree {
		t.judged = t.actor.f
		return
	}
	for r := range t.targets {
		w, next := t.transition(rng)
		judged, f := t.judged.Row(r), t.actor.f.Row(r)
		for j, i := range t.kept {
			judged[j] = float32(w[i])
		}
		for i, v := range next {
			f[i] = float32(v)
		}
	}
}

// update takes one step of each network whose rate is not zero, and returns the
// critic's loss.
func (t *trainer) update(rng *rand.Rand, actorRate, criticRate float64) float32 {
	t.sample(rng)
	t.lookAhead()
	t.weigh()
	var costate nn.Matrix
	if t.costate {
		costate = t.actor.costate(t.slope)
	}
	// Two large networks overflow the processor's cache, so the one that went
	// last, and is still there, goes first. The order does not change the result.
	t.actorFirst = !t.actorFirst
	if t.actorFirst {
		t.improve(actorRate)
	}
	pass, loss := t.critic.prepare(t.judged, t.targets, costate, t.weights)
	if criticRate > 0 {
		pass.Descend(criticRate)
	}
	if !t.actorFirst {
		t.improve(actorRate)
	}
	t.rollOn(rng)
	return loss
}

func (t *trainer) improve(rate float64) {
	if rate > 0 {
		t.actor.prepare(t.slope, t.weights)
		t.actor.pass.Descend(rate)
	}
}

// imitate takes one step of the actor towards the baseline.
func (t *trainer) imitate(rng *rand.Rand, rate float64) {
	t.sample(rng)
	t.weigh()
	t.mimic()
	t.actor.pass.Descend(rate)
	t.rollOn(rng)
}

// mimic readies the step down half the weighted squared distance between the
// actor's input and the baseline's, and returns that distance.
func (t *trainer) mimic() (loss float32) {
	a := t.actor
	a.act()
	kernel.Mul(a.free, a.f, t.teacher)
	for at, want := range a.free.Data {
		i, weight := at%t.m, t.weights[at/t.m]
		miss := a.asked.Data[at] - min(max(want, a.lo[i]), a.hi[i])
		a.free.Data[at], loss = weight*miss, loss+weight*miss*miss/2
		a.asked.Data[at] = want // the baseline flies the rollouts
	}
	a.backward()
	return loss
}

// rollOn moves each model rollout on by a step, with exploration, and restarts
// a few of them and any that is lost.
func (t *trainer) rollOn(rng *rand.Rand) {
	if t.modelFree {
		return
	}
	const lost = 400 // the mean square of terms whose usual RMS is 1
	a, noise := t.actor, float32(*t.options.Exploration)
	for r := range a.w.Rows {
		f, u := a.f.Row(r), a.u.Row(r)
		for i, asked := range a.asked.Row(r) {
			u[i], _ = a.clip(asked+noise*float32(rng.NormFloat64()), f, i)
		}
	}
	t.rolling.predict(t.next, a.w)
	squares(t.targets, t.next)
	life := 1 + t.steps()/8
	for r, square := range t.targets {
		if square < lost*float32(t.d) && rng.IntN(life) > 0 {
			copy(a.f.Row(r), t.next.Row(r))
		} else {
			t.restart(a.f.Row(r), rng)
		}
	}
}

// recorded draws a point from the data, half of them from the latest episode if
// there is one, and returns the state that followed.
func (t *trainer) recorded(rng *rand.Rand) []float64 {
	if t.latest != nil && t.latest.rows() > 0 && rng.IntN(2) == 0 {
		return t.latest.draw(t.point, rng)
	}
	return t.replay.draw(t.point, rng)
}

// transition returns a recorded point and the terms that followed it, scaled,
// and valid until the next draw.
func (t *trainer) transition(rng *rand.Rand) (w, next []float64) {
	t.advance(t.following, t.point, t.recorded(rng))
	for i, scale := range t.scale {
		t.point[i] /= scale
		if i < t.d {
			t.following[i] /= scale
		}
	}
	return t.point, t.following
}

// restart writes the first terms of a model rollout: a recorded point, or as
// often one like the task's start.
func (t *trainer) restart(f []float32, rng *rand.Rand) {
	if t.smooth || rng.IntN(2) == 0 {
		t.recorded(rng)
	} else {
		t.begin(rng)
		t.command(t.point, rng)
	}
	t.scaled(f)
}

// begin draws the task's first point, with no reference yet.
func (t *trainer) begin(rng *rand.Rand) {
	clear(t.point)
	for i, deviation := range t.initial {
		t.point[i] = t.spec.Task.Start.At(i) + deviation*rng.NormFloat64()
	}
	for i := t.n; i < t.inputsAt; i++ {
		t.point[i] = t.point[i-t.n]
	}
}

// scaled writes the terms of the point last drawn.
func (t *trainer) scaled(f []float32) {
	for i := range f {
		f[i] = float32(t.point[i] / t.scale[i])
	}
}
