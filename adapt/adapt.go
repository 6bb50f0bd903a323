// Package adapt is the online actor-critic of the flexible-wing paper
// (Algorithms 3 and 4, corrected): a controller that improves its own gain
// while it flies. It sees measurements and inputs, never the plant.
//
// With z = [x; u] and C = diag(Q, R), each step makes three updates:
//
//	G ← G + (x⁺ - Gz)(Wz)ᵀ   a gradient step on the one-step map, whitened by W
//	S ← C + γGᵀPG            the critic, whose costate is Sz; P = Sxx - Sxu Suu⁻¹Sux
//	K ← K + η(Suu⁻¹Sux - K)  a gradient step of the actor towards the critic's best
//
// G is a model, so the method is not model-free. The paper's own critic, a
// temporal-difference step on S, diverges on its lateral wing.
package adapt

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// Method names the actor-critic in gain files and on the command line.
const Method = "addhp"

const (
	defaultRate = 0.01
	// checkEvery is the number of steps between checks that the model calls the
	// actor stable, which cost about as much as ten steps.
	checkEvery = 50
)

// Controller adapts inside Act. Time is cut into trials, each as long as one of
// the problem's episodes. The first is flown with the starting controller. A
// gain becomes the last good one when the whole trial after it goes well; if the
// loop degrades, the last good one flies until the end of the next trial.
//
// The caller adds the exploration, and reports the sum through Applied. A
// Controller is not safe for concurrent use.
type Controller struct {
	spec   problem.Spec
	dt     float64
	rate   float64
	model  *model
	critic *critic
	watch  watchdog

	// law flies k. Before any learned gain is good, falling back means flying first.
	law, first controllers.Policy
	gains      *controllers.Gains
	k          *mat.Dense // shares its rows with gains.K
	good       *mat.Dense // nil while only the baseline has proved itself
	onTrial    *mat.Dense // k when this trial began, if the actor was flying

	learning bool // the first trial is over
	flying   bool // the actor is in command
	holdFor  int  // trial ends to pass before the actor may fly again

	x, u, miss []float64 // of the last call
	primed     bool      // x and u lead to the next measurement
	record     record
}

// New returns a controller for steps of dt seconds. It starts from a linear gain
// on x - ref, whose limits it keeps, or, if start is nil, from the problem's
// baseline, which may be absent.
func New(s problem.Spec, dt float64, start *controllers.Gains) (*Controller, error) {
	if err := fault.First(s.Check(), supported(s, start)); err != nil {
		return nil, err
	}
	n, m := len(s.States), len(s.Inputs)
	if start != nil {
		if own := start.Limits().Actuator(m, dt); own.Limited() {
			s.Limits = s.Limits.Tightest(start.Limits(), m)
		}
	}
	c := &Controller{spec: s, dt: dt, rate: cmp.Or(s.Adapt.Rate, defaultRate), model: newModel(s, dt), critic: newCritic(s, dt),
		watch: watchdog{length: s.Collect.Steps(dt)}, gains: controllers.New(s, controllers.KindLinear, Method, dt), k: mat.NewDense(m, n, nil),
		x: make([]float64, n), u: make([]float64, m), miss: make([]float64, n)}
	for i := range m {
		c.gains.K, c.gains.U0[i] = append(c.gains.K, c.k.RawRowView(i)), s.Baseline.U0.At(i)
	}
	if start != nil {
		c.good = start.K.Dense()
		c.k.Copy(c.good)
		copy(c.gains.U0, start.U0)
	} else {
		c.first = controllers.Baseline(s, dt, s.Limits)
		size := len(c.first.Memory())
		c.k.Scale(-1, lti.Block(controllers.Linearise(controllers.Baseline(s, dt, problem.Limits{}), c.x, m), size, size, m, n))
	}
	c.law = c.gains.Run(s.Limits)
	c.record.episodes = 1
	return c, nil
}

// supported refuses what a gain on x - ref cannot honour.
func supported(s problem.Spec, start *controllers.Gains) error {
	const instead = "use collect and fit instead"
	if key := s.BeyondFeedback(); key != "" {
		return fault.Input("the actor-critic learns a plain gain on x - ref and cannot honour %s; remove that, or %s", key, instead)
	}
	if start == nil {
		return nil
	}
	if err := fault.First(start.Check(), start.Suits(s)); err != nil {
		return err
	}
	if start.Kind != controllers.KindLinear || !slices.Equal(start.AllTerms(), controllers.TermsOf(controllers.OfError, s.States, 0)) {
		return fault.Input("the actor-critic adapts only a linear gain on x - ref, and these gains have the law %q; %s", start.Law, instead)
	}
	return nil
}

// Act learns from the step that led to x, then writes the input.
func (c *Controller) Act(u, x, ref []float64) {
	if c.primed {
		c.model.learn(c.x, c.u, x)
		c.improve()
	}
	if copy(c.miss, x); ref != nil {
		floats.Sub(c.miss, ref)
	}
	c.supervise(c.spec.Cost.Q.Of(c.miss))
	if c.flying || c.good != nil {
		c.law.Act(u, x, ref)
	} else {
		c.first.Act(u, x, ref)
	}
	copy(c.x, x)
	copy(c.u, u)
	c.primed = true
}

// Applied reports the input that the plant really got after the last Act, with
// exploration and saturation. Without the call it is taken to be Act's own.
func (c *Controller) Applied(u []float64) { copy(c.u, u) }

// Restart says that the next measurement begins a new flight.
func (c *Controller) Restart() {
	c.primed = false
	c.record.episodes++
	c.model.restart()
	c.watch.restart()
	if c.law.Reset(); c.first != nil {
		c.first.Reset()
	}
}

// improve updates the critic and, if it is in command, the actor.
func (c *Controller) improve() {
	c.record.steps++
	if c.learning && c.critic.sweep(c.model.g) && c.flying {
		k, best := c.k.RawMatrix().Data, c.critic.best.RawMatrix().Data
		for i := range k {
			k[i] += c.rate * (best[i] - k[i])
		}
	}
	if c.record.steps%checkEvery == 0 && c.learning && !c.flying && c.holdFor == 0 && c.critic.ready && c.model.stabilisedBy(c.critic.best) {
		// The actor takes command from where it stands, unless that is unsafe.
		if c.flying = true; !c.model.stabilisedBy(c.k) {
			c.k.Copy(c.critic.best)
		}
	}
	if c.record.due() {
		c.snapshot()
	}
}

// supervise takes the state's cost at this step, and decides who flies.
func (c *Controller) supervise(cost float64) {
	degraded, ended := c.watch.observe(cost)
	if c.flying && (degraded || ended && !c.model.stabilisedBy(c.k)) {
		c.fallBack()
	}
	if !ended {
		return
	}
	if c.onTrial != nil && c.model.stabilisedBy(c.onTrial) {
		c.good = c.onTrial
		c.record.accepted++
	}
	c.watch.endTrial(c.flying)
	if c.onTrial, c.holdFor = nil, max(0, c.holdFor-1); c.flying {
		c.onTrial = mat.DenseCopyOf(c.k)
	} else if c.holdFor == 0 {
		c.critic.startFrom(c.model, c.k)
	}
	c.learning = true
}

func (c *Controller) fallBack() {
	c.flying, c.onTrial, c.holdFor = false, nil, 2
	if c.record.fallbacks++; c.good != nil {
		c.k.Copy(c.good)
	} else {
		c.first.Reset()
	}
}
