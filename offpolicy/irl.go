package offpolicy

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// IRL is off-policy integral reinforcement learning: model-free policy
// iteration for the continuous-time cost ∫exp(-λt)(sᵀQs + uᵀRu). With critic
// V = wᵀφ(s) and actor u = -Kψ(s), each round solves for w and K⁺ together from
//
//	ΔV - λ∫V - 2∫(u + Kψ)ᵀRK⁺ψ = -∫(sᵀQs + ψᵀKᵀRKψ).
//
// The integrals use each step's midpoint with u held. The trapezoid rule on
// sampled products would put errors of order one into the gain.
type IRL struct{ bellmanLearner[IRL] }

func (IRL) lay(s problem.Spec, terms []controllers.Term) (*bellman, error) {
	if s.Cost.Rate != nil {
		return nil, fault.Input("irl's cost is an integral, which has no cost.rate; remove it, or use --method addhp")
	}
	critic, actor := s.Basis.Degrees()
	n, m, degree := len(terms), len(s.Inputs), max(critic, 2*actor)
	if slices.ContainsFunc(terms, func(t controllers.Term) bool { return t.Lag > 0 }) {
		return nil, fault.Data("the plant has dynamics that the states do not show, and irl needs the full state; measure more of it, or use --method addhp or qlearn, which add history")
	}
	if err := checkSize("irl", countMonomials(n, 2, degree)+float64(m)*countMonomials(n, 1, actor)); err != nil {
		return nil, err
	}
	regressors := monomials(n, 2, degree)
	for j := range m {
		for _, psi := range monomials(n, 1, actor) {
			regressors = append(regressors, psi.times(monomial{n + j}))
		}
	}
	return newBellman(s, terms, regressors, critic, true), nil
}

func (IRL) solve(ctx context.Context, e *evidence, b *bellman) (*controllers.Gains, error) {
	_, actor := e.spec.Basis.Degrees()
	l := &integralLearner{evidence: e, bellman: b, actor: monomials(b.n, 1, actor), at: positions(b.regressors)}
	start, err := l.start()
	if err != nil {
		return nil, err
	}
	k := mat.NewDense(b.m, len(l.actor), nil)
	k.Copy(start)
	k, std, value, err := b.learn(ctx, e, "irl", l, k, policyRounds, l)
	if err != nil {
		return nil, err
	}
	linear := mat.DenseCopyOf(lti.Block(k, 0, 0, b.m, b.n))
	if poles := lti.Poles(lti.Close(e.a, e.b, linear)); poles != nil && real(poles[0]) < -1 {
		return nil, fault.Data("irl's gain is for continuous time, and is too fast to hold for %g s: the sampled loop is unstable. Sample faster, raise cost.R, or use --method addhp, which designs for the step", e.dt)
	}
	g, err := e.finish("irl", linear, value)
	if err != nil {
		return nil, err
	}
	if g.Continuous = true; actor == 1 {
		ownErrors(g, std)
		return g, nil
	}
	// The higher monomials follow whatever linear terms the law ended up with.
	g.Kind, g.KStd = controllers.KindBasis, nil
	g.Monomials = indices(slices.Concat(monomials(len(g.K[0]), 1, 1), l.actor[b.n:]))
	for i, row := range g.K {
		if g.K[i] = slices.Concat(row, k.RawRowView(i)[b.n:]); std != nil {
			g.KStd = append(g.KStd, slices.Insert(mat.Row(nil, i, std), b.n, make([]float64, len(row)-b.n)...))
		}
	}
	return g, g.Describe()
}

type integralLearner struct {
	evidence *evidence
	bellman  *bellman
	actor    []monomial
	at       map[string]int // each regressor's number
}

// start returns the gain that flew or, if that does not stabilise, one that
// does. Policy iteration ends in the same place from any such gain.
func (l *integralLearner) start() (*mat.Dense, error) {
	e := l.evidence
	if k := e.start(); k != nil {
		return k, nil
	}
	k, err := e.optimum()
	if err != nil {
		return nil, fault.Data("irl needs a stabilising gain to start from, and the data show none; state one as the problem's baseline, or record with more exploration")
	}
	e.fit.Notes = append(e.fit.Notes, "The gain that flew does not stabilise the plant, so iteration started from one found on a linear fit.")
	return k, nil
}

// solve returns the critic of the actor k, and the next actor; nil if singular.
func (l *integralLearner) solve(data regression, k *mat.Dense) (weights []float64, next *mat.Dense) {
	b, cost, dt := l.bellman, l.evidence.spec.Cost, l.evidence.dt
	r, size, critics, actors := cost.R.Dense(), len(data.regressors), len(data.critics), len(l.actor)
	// Each unknown's multiplier, and last the right side, in terms of the regressors.
	right := critics + b.m*actors
	mix := mat.NewDense(size, right+1, nil)
	add := func(m monomial, unknown int, v float64) {
		if i, kept := slices.BinarySearch(data.regressors, l.at[m.key()]); kept {
			mix.Set(i, unknown, mix.At(i, unknown)+dt*v)
		}
	}
	for j, at := range data.critics {
		add(b.critic[at], j, -cost.Discount)
	}
	rk := lti.Product(r, k)
	stage := lti.Product(k.T(), rk)
	linear := lti.Block(stage, 0, 0, b.n, b.n)
	linear.Add(linear, l.evidence.q)
	for p, psi := range l.actor {
		for q, other := range l.actor {
			both := psi.times(other)
			add(both, right, -stage.At(p, q))
			for i := range b.m {
				add(both, critics+i*actors+p, -2*rk.At(i, q))
			}
		}
		for j := range b.m {
			for i := range b.m {
				add(psi.times(monomial{b.n + j}), critics+i*actors+p, -2*r.At(i, j))
			}
		}
	}
	system := lti.Product(data.sums, mix)
	for i := range size {
		floats.Add(system.RawRowView(i)[:critics], data.changes.RawRowView(i))
	}
	solution := lsq.Solve(lti.Block(system, 0, 0, size, right), lti.Block(system, 0, right, size, 1))
	if solution == nil {
		return nil, nil
	}
	unknowns := mat.Col(nil, 0, solution)
	return spread(unknowns, data.critics, len(b.critic)), mat.NewDense(b.m, actors, unknowns[critics:])
}

func (l *integralLearner) improve(data regression) improvement {
	return func(k *mat.Dense) (*mat.Dense, []float64, error) {
		weights, next := l.solve(data, k)
		if next == nil {
			return nil, nil, errSingular("irl")
		}
		return next, lti.Upper(quadraticForm(weights, l.bellman.n)), nil
	}
}

func (l *integralLearner) critic(data regression, k *mat.Dense) *controllers.Critic {
	weights, _ := l.solve(data, k)
	switch b := l.bellman; {
	case weights == nil:
		return nil
	case len(b.critic[len(b.critic)-1]) > 2:
		return &controllers.Critic{Weights: weights, Monomials: indices(b.critic)}
	}
	return &controllers.Critic{P: problem.MatrixOf(quadraticForm(weights, l.bellman.n))}
}
