package offpolicy

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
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
type IRL struct{}

// Fit learns the actor and critic.
func (IRL) Fit(ctx context.Context, s problem.Spec, src dataset.Source) (*controllers.Gains, error) {
	critic, actor := s.Basis.Degrees()
	e, b, err := gather(ctx, s, src, func(terms []controllers.Term) (*bellman, error) {
		n, m, degree := len(terms), len(s.Inputs), max(critic, 2*actor)
		if size := countMonomials(n, 2, degree) + float64(m)*countMonomials(n, 1, actor); size > maxRegressors {
			return nil, fault.Input("irl would need %.0f regressors, over the limit of %d; lower the degrees under basis, or use --method addhp", size, maxRegressors)
		}
		regressors := monomials(n, 2, degree)
		for j := range m {
			for _, psi := range monomials(n, 1, actor) {
				regressors = append(regressors, psi.times(monomial{n + j}))
			}
		}
		return newBellman(s, src.Meta(), terms, regressors, critic, true), nil
	})
	if err != nil {
		return nil, err
	}
	l := &integralLearner{evidence: e, bellman: b, actor: monomials(b.n, 1, actor), at: positions(b.regressors)}
	all := b.regression(b.windows.without(-1), e.offset)
	if err := all.checkRank(&e.fit, "irl"); err != nil {
		return nil, err
	}
	start := e.start()
	if start == nil {
		return nil, fault.Data("irl starts from the gain that flew, and the data do not show it to be stabilising; state a stabilising baseline in the problem file, or use --method addhp")
	}
	k := mat.NewDense(b.m, len(l.actor), nil)
	k.Copy(start)
	if k, err = iterate(ctx, &e.fit, k, policyRounds, l.improve(all)); err != nil {
		return nil, err
	}
	g, err := e.finish("irl", lti.Block(k, 0, 0, b.m, b.n), &controllers.Critic{P: problem.MatrixOf(quadraticForm(l.weights, b.n))})
	if err != nil {
		return nil, err
	}
	g.Continuous = true
	return g, nil
}

type integralLearner struct {
	evidence *evidence
	bellman  *bellman
	actor    []monomial
	at       map[string]int // each regressor's column
	weights  []float64      // of the critic last evaluated
}

func (l *integralLearner) improve(data regression) improvement {
	b, cost, dt := l.bellman, l.evidence.spec.Cost, l.evidence.dt
	r, critics, actors := cost.R.Dense(), len(b.critic), len(l.actor)
	regressors, _ := data.sums.Dims()
	column := func(a, b monomial) int { return l.at[a.times(b).key()] }
	return func(k *mat.Dense) (*mat.Dense, []float64, error) {
		// Each unknown's multiplier, and last the right side, in terms of the regressors.
		mix := mat.NewDense(regressors, critics+b.m*actors+1, nil)
		add := func(i, j int, v float64) { mix.Set(i, j, mix.At(i, j)+dt*v) }
		right := critics + b.m*actors
		for j, phi := range b.critic {
			add(l.at[phi.key()], j, -cost.Discount)
		}
		rk := lti.Product(r, k)
		stage := lti.Product(k.T(), rk)
		linear := lti.Block(stage, 0, 0, b.n, b.n)
		linear.Add(linear, l.evidence.q)
		for p, psi := range l.actor {
			for q, other := range l.actor {
				both := column(psi, other)
				add(both, right, -stage.At(p, q))
				for i := range b.m {
					add(both, critics+i*actors+p, -2*rk.At(i, q))
				}
			}
			for i := range b.m {
				for j := range b.m {
					add(column(psi, monomial{b.n + j}), critics+i*actors+p, -2*r.At(i, j))
				}
			}
		}
		system := lti.Product(data.sums, mix)
		for i := range regressors {
			floats.Add(system.RawRowView(i)[:critics], data.changes.RawRowView(i))
		}
		solution := lsq.Solve(lti.Block(system, 0, 0, regressors, right), lti.Block(system, 0, right, regressors, 1))
		if solution == nil {
			return nil, nil, fault.Data("irl's equations became singular; record with more exploration, or use --method addhp")
		}
		unknowns := mat.Col(nil, 0, solution)
		l.weights = unknowns[:critics]
		return mat.NewDense(b.m, actors, slices.Clone(unknowns[critics:])), upper(quadraticForm(l.weights, b.n)), nil
	}
}

// quadraticForm returns the P for which sᵀPs has the given weights on the
// quadratic monomials of n variables.
func quadraticForm(weights []float64, n int) *mat.SymDense {
	p := mat.NewSymDense(n, nil)
	for i := range n {
		p.SetSym(i, i, weights[0])
		for j := i + 1; j < n; j++ {
			p.SetSym(i, j, weights[j-i]/2)
		}
		weights = weights[n-i:]
	}
	return p
}
