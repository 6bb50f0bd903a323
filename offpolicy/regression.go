package offpolicy

import (
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// rankTolerance is the least singular value, relative to the largest, that
// stands clear of roundoff.
const rankTolerance = 1e-12

// regression is the top of a QR factor: sums·X = changes in the least-squares
// sense, with every other regressor eliminated.
type regression struct {
	sums, changes       *mat.Dense
	regressors, critics []int // which monomials their columns are
}

// regression reduces a factor to the learner's own regressors. Products of the
// reference alone affect the critic but never the actor, so unless whole is set
// they are eliminated too: the actor then needs fewer episodes, and less luck.
func (b *bellman) regression(t *lsq.Triangle, offset, whole bool) (r regression) {
	matters := func(m monomial) bool {
		return whole || slices.ContainsFunc(m, func(v int) bool { return v >= b.n || b.terms[v].Of != controllers.OfRef })
	}
	var eliminated, kept [][]float64
	for j, m := range b.regressors {
		switch column := mat.Col(nil, j, t.Dense()); {
		case j < t.Regressors-b.nuisance && matters(m):
			kept, r.regressors = append(kept, column), append(r.regressors, j)
		case j < t.Regressors-b.nuisance || offset:
			eliminated = append(eliminated, column)
		}
	}
	skip, size := len(eliminated), len(kept)
	for j, m := range b.critic {
		if matters(m) {
			kept, r.critics = append(kept, mat.Col(nil, t.Regressors+j, t.Dense())), append(r.critics, j)
		}
	}
	reduced := lsq.NewTriangle(skip+size, len(r.critics))
	reduced.Add(slices.Concat(eliminated, kept))
	r.sums, r.changes = lti.Block(reduced.Dense(), skip, skip, size, size), lti.Block(reduced.Dense(), skip, skip+size, size, len(r.critics))
	return r
}

// rank returns the rank of the regressors, and their condition number.
func (r regression) rank() (int, float64) {
	values := lsq.Spectrum(r.sums)
	return floats.Count(func(v float64) bool { return v > rankTolerance*values[0] }, values), values[0] / values[len(values)-1]
}

// determined says whether every regressor has a part of its own. It reads that
// off the factor's diagonal, which is far quicker than finding the rank.
func (r regression) determined() bool {
	const ownPart = 1e-9
	for j := range r.regressors {
		if !(math.Abs(r.sums.At(j, j)) > ownPart*mat.Norm(r.sums.ColView(j), 2)) {
			return false
		}
	}
	return true
}

// modelFree is a learner that works from a regression alone.
type modelFree interface {
	// improve returns its round of policy or value iteration.
	improve(regression) improvement
	// critic evaluates the actor k.
	critic(r regression, k *mat.Dense) *controllers.Critic
}

// learn iterates from k to convergence, and returns the actor with its
// jackknife standard error, which is nil if the data are too few for one.
func (b *bellman) learn(ctx context.Context, e *evidence, method string, l modelFree, k *mat.Dense, rounds int, refine modelFree) (actor, std *mat.Dense, critic *controllers.Critic, err error) {
	all := b.folds.Without(-1)
	r := b.regression(all, e.offset, false)
	rank, condition := r.rank()
	if e.fit.Rank, e.fit.Unknowns, e.fit.Condition = rank, len(r.regressors), problem.Float(condition); rank < e.fit.Unknowns {
		least := controllers.Excitation{Independent: math.Inf(1)}
		for _, x := range e.fit.Excitation {
			if x.Independent < least.Independent {
				least = x
			}
		}
		return nil, nil, nil, fault.Data("%s needs products of the signals to vary independently, and these data give rank %d of %d; the signal that most lacks excitation is %s. Record more episodes, from different states and references and with more exploration, or use --method addhp",
			method, rank, e.fit.Unknowns, least.Signal)
	}
	if k, err = e.converge(ctx, k, rounds, l.improve(r), refine.improve(r)); err != nil {
		return nil, nil, nil, err
	}
	if whole := b.regression(all, e.offset, true); whole.determined() {
		r = whole
	} else {
		e.fit.Notes = append(e.fit.Notes, "The episodes fix the actor but not the critic's weights on the reference alone, which are left at zero.")
	}
	if others := b.jackknife(e, refine, k); others != nil {
		std = lsq.Scatter(others, k, (folds-1.0)/folds)
		// The linear fit judges any other law well, but one that differences its
		// measurements acts at frequencies where that fit is only a guess.
		if e.hasEarlierStates() && e.swayed(k, others) {
			return nil, nil, nil, fault.Data("%s's gain differs so much between parts of the data that it is unstable within one standard error. Use --method addhp, or record for longer, with more exploration", method)
		}
	}
	if e.mendFeedforward(k) && std != nil {
		std = lti.Block(std, 0, 0, b.m, e.loop)
	}
	return k, std, refine.critic(r, k), nil
}

// mendFeedforward gives a linear actor the linear fit's weights on the references,
// if its own would get it refused, and says whether it did. They suffer most from
// noise, which the references multiply in their equations.
func (e *evidence) mendFeedforward(k *mat.Dense) bool {
	m, size := k.Dims()
	if size != len(e.terms) || size == e.loop {
		return false
	}
	best, err := e.optimum()
	if err != nil || e.excess(e.regulator(e.a, e.b), k, best) <= mostExcess {
		return false
	}
	lti.Block(k, 0, e.loop, m, size-e.loop).Copy(lti.Block(best, 0, e.loop, m, size-e.loop))
	e.fit.Notes = append(e.fit.Notes, "Noise spoiled the model-free feed-forward, so that part of the gain is a linear fit's.")
	return true
}

// converge iterates from k. Noise can hide that a sluggish start is stable, and
// send the iteration astray; policy iteration then begins again from the linear
// fit's gain. A start only picks among the regression's own fixed points.
func (e *evidence) converge(ctx context.Context, k *mat.Dense, rounds int, first, policy improvement) (*mat.Dense, error) {
	m, size := k.Dims()
	actor, err := iterate(ctx, &e.fit, k, rounds, first)
	if err == nil && e.stabilises(e.linearPart(actor)) {
		return actor, nil
	}
	best, unknown := e.optimum()
	if unknown != nil {
		return actor, err
	}
	k = mat.NewDense(m, size, nil)
	k.Copy(best)
	e.fit.Notes = append(e.fit.Notes, "Iteration went astray, and began again from the gain of a linear fit.")
	return iterate(ctx, &e.fit, k, policyRounds, policy)
}

// jackknife takes one round of policy iteration from k on the data less each
// part. That round is a Newton step, so it lands on each subset's own actor.
func (b *bellman) jackknife(e *evidence, l modelFree, k *mat.Dense) []*mat.Dense {
	others := make([]*mat.Dense, folds)
	for part := range others {
		r := b.regression(b.folds.Without(part), e.offset, false)
		if b.folds.Rows < folds*dealt || !r.determined() {
			return nil
		}
		var err error
		if others[part], _, err = l.improve(r)(k); err != nil {
			return nil
		}
	}
	return others
}

// swayed says whether the linear fit calls k unstable once it is moved by a
// standard error, either way, along the line to one of the jackknife's actors.
func (e *evidence) swayed(k *mat.Dense, others []*mat.Dense) bool {
	reach := math.Sqrt(folds - 1)
	for _, other := range others {
		for _, step := range []float64{-reach, reach} {
			var moved mat.Dense
			moved.Apply(func(i, j int, v float64) float64 { return v + step*(other.At(i, j)-v) }, k)
			if !e.stabilises(e.linearPart(&moved)) {
				return true
			}
		}
	}
	return false
}

// linearPart returns an actor's weights on the terms themselves.
func (e *evidence) linearPart(k *mat.Dense) *mat.Dense {
	return lti.Block(k, 0, 0, len(e.spec.Inputs), len(e.terms))
}

// start returns a stabilising gain for policy iteration: the baseline's if the
// problem states one, otherwise the gain that the data show to have flown. It is
// nil if neither stabilises.
func (e *evidence) start() *mat.Dense {
	s := e.spec
	n, m := len(s.States), len(s.Inputs)
	if s.Baseline.Stated() {
		policy := controllers.Baseline(s, e.dt, problem.Limits{})
		size := len(policy.Memory())
		direct, k := controllers.Linearise(policy, make([]float64, n), m), mat.NewDense(m, len(e.terms), nil)
		for j, t := range e.terms {
			for i := 0; t.Of == controllers.OfError && t.Lag == 0 && i < m; i++ {
				k.Set(i, j, -direct.At(size+i, size+problem.Index(s.States, t.Signal)))
			}
			for _, l := range s.Baseline.PID {
				if i := problem.Index(s.Inputs, l.Input); t.Of == controllers.OfIntegral && strings.EqualFold(l.State, t.Signal) {
					k.Set(i, j, k.At(i, j)+l.I)
				}
			}
		}
		if e.stabilises(k) {
			return k
		}
	}
	if e.flown != nil && e.stabilises(e.flown) {
		return e.flown
	}
	return nil
}

// ownErrors replaces the evidence's standard errors with those that a learner has of its own.
func ownErrors(g *controllers.Gains, std *mat.Dense) {
	for i := 0; std != nil && i < len(g.KStd); i++ {
		copy(g.KStd[i], std.RawRowView(i))
	}
}

// spread returns a list of the given length holding values at the given places.
func spread(values []float64, places []int, length int) []float64 {
	all := make([]float64, length)
	for i, at := range places {
		all[at] = values[i]
	}
	return all
}

// quadraticForm returns the P for which sᵀPs has the given weights on the
// quadratic monomials of n variables.
func quadraticForm(weights []float64, n int) *mat.Dense {
	p := mat.NewDense(n, n, nil)
	for i := range n {
		p.Set(i, i, weights[0])
		for j := i + 1; j < n; j++ {
			p.Set(i, j, weights[j-i]/2)
			p.Set(j, i, weights[j-i]/2)
		}
		weights = weights[n-i:]
	}
	return p
}

// quadraticWeights undoes [quadraticForm], keeping the weights at the given places.
func quadraticWeights(p *mat.Dense, places []int) []float64 {
	n, _ := p.Dims()
	var all []float64
	for i := range n {
		all = append(all, p.At(i, i))
		for j := i + 1; j < n; j++ {
			all = append(all, p.At(i, j)+p.At(j, i))
		}
	}
	for i, at := range places {
		all[i] = all[at]
	}
	return all[:len(places)]
}
