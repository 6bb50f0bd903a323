package adapt

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// settled is the relative change of the gain, over the last trials, below which
// adaptation has converged.
const settled = 0.01

// record is what happened so far.
type record struct {
	steps, episodes     int
	accepted, fallbacks int
	next                int // the step of the next snapshot
	history             []controllers.Iterate
}

// due spaces snapshots 2% apart, so that the history of any flight stays short.
func (r *record) due() bool {
	if r.steps < r.next {
		return false
	}
	r.next = r.steps + max(checkEvery, r.steps/50)
	return true
}

// snapshot records the weights, and the poles that the model gives them.
func (c *Controller) snapshot() {
	it := controllers.Iterate{Step: c.record.steps, Actor: slices.Clone(c.k.RawMatrix().Data), Critic: lti.Upper(c.critic.p)}
	if c.model.undetermined() < 0 {
		it.Poles = controllers.Pairs(lti.Poles(c.model.loop(c.k)))
	}
	if h := c.record.history; h != nil {
		it.Change = lti.Distance(c.k, mat.NewDense(c.model.m, c.model.n, h[len(h)-1].Actor))
	}
	c.record.history = append(c.record.history, it)
}

// Gains returns the last good gain, with the histories of the weights and poles.
// It refuses if there is none, or if it was learned and the data now call it
// unstable.
func (c *Controller) Gains() (*controllers.Gains, error) {
	r := c.record
	if i := c.model.undetermined(); i >= 0 {
		return nil, fault.Data("%s lacked excitation, so nothing was learned; explore on every input (collect.explore)", slices.Concat(c.spec.States, c.spec.Inputs)[i])
	}
	switch {
	case c.spec.Cost.Discount > 0 && c.critic.ready && !c.model.stabilisedBy(c.critic.best):
		return nil, fault.Data("the data call the best gain for this cost unstable; lower cost.discount, which forgives slow divergence")
	case r.accepted == 0 && r.fallbacks > 0 && c.good == nil:
		return nil, fault.Data("the loop degraded whenever a learned gain flew. The plant may have lag or delay that the states do not show, or the sensors too much noise; use collect and fit, or raise cost.R")
	case r.accepted == 0 && r.fallbacks == 0:
		return nil, fault.Data("no learned gain flew a whole trial in %d steps; raise adapt.episodes (it takes at least 4), and check that the inputs can stabilise the plant", r.steps)
	case r.accepted > 0 && !c.model.stabilisedBy(c.good):
		return nil, fault.Data("the data call the last good gain unstable; raise adapt.episodes or collect.explore.size, or use collect and fit")
	}
	g := controllers.New(c.spec, controllers.KindLinear, Method, c.dt)
	g.K, g.U0 = problem.MatrixOf(c.good), slices.Clone(c.gains.U0)
	change := lti.Distance(c.good, c.critic.best)
	g.Fit = &controllers.Fit{Rows: int64(r.steps), Episodes: r.episodes, Iterations: r.steps, History: slices.Clone(r.history),
		Converged: change < settled, Stop: fmt.Sprintf("the flights ended with the gain %.2g%% from the critic's best", 100*change)}
	if g.Fit.Converged {
		g.Critic = &controllers.Critic{P: problem.MatrixOf(c.critic.p)}
	}
	if r.fallbacks > 0 {
		g.Fit.Notes = append(g.Fit.Notes, fmt.Sprintf("The last good gain took over in %d of the trials, when the loop degraded.", r.fallbacks))
	}
	if r.accepted == 0 {
		g.Fit.Notes = append(g.Fit.Notes, "No learned gain flew well, so this is the starting gain, unchanged.")
		return g, g.Describe()
	}
	std := c.standardError()
	if std == nil {
		return nil, fault.Data("the data leave the gain badly determined: without an eighth of them it looks unstable. Raise adapt.episodes or collect.explore.size")
	}
	g.KStd, g.Model = problem.MatrixOf(std), &problem.Model{A: problem.MatrixOf(c.model.a()), B: problem.MatrixOf(c.model.b()), Dt: c.dt}
	return g, g.Describe()
}
