package offpolicy

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// QLearn is model-free Q-learning by least-squares temporal differences. With
// φ the quadratic monomials, C the stage cost and M = [I; -K], the critic solves
//
//	Σ φ(z)[zᵀSz - zᵀCz - γ s⁺ᵀMᵀSM s⁺] = 0,
//
// and the actor is K = Suu⁻¹Sus. Policy iteration solves that outright each
// round. Value iteration puts the last round's S on the right, and so needs no
// stabilising start.
type QLearn struct{ bellmanLearner[QLearn] }

func (QLearn) lay(s problem.Spec, terms []controllers.Term) (*bellman, error) {
	size := len(terms) + len(s.Inputs)
	if err := checkSize("qlearn", countMonomials(size, 2, 2)); err != nil {
		return nil, err
	}
	return newBellman(s, terms, monomials(size, 2, 2), 2, false), nil
}

func (l QLearn) solve(ctx context.Context, e *evidence, b *bellman) (g *controllers.Gains, err error) {
	for _, a := range e.anchors() {
		attempt := *e
		attempt.fit.Notes = slices.Clone(e.fit.Notes)
		if g, err = l.solveWith(ctx, &attempt, b, a); !errors.Is(err, fault.ErrData) {
			break
		}
	}
	return g, err
}

func (QLearn) solveWith(ctx context.Context, e *evidence, b *bellman, a anchor) (*controllers.Gains, error) {
	s := e.spec
	policy := qLearner{bellman: b, stage: e.c, gamma: s.Cost.Gamma(e.dt), anchor: a}
	e.fit.Notes = append(e.fit.Notes, policy.anchor.notes(b, e.offset)...)
	chosen, k, rounds := policy, e.start(), policyRounds
	if asked := s.Learn.ValueIteration(); asked || k == nil {
		if chosen.sweep, k, rounds = true, mat.NewDense(b.m, b.n, nil), valueRounds; !asked {
			e.fit.Notes = append(e.fit.Notes, "The gain that flew does not stabilise the plant, so value iteration took the place of policy iteration.")
		}
	}
	k, std, critic, err := b.learn(ctx, e, "qlearn", chosen, k, rounds, policy)
	if err != nil {
		return nil, err
	}
	g, err := e.finish("qlearn", k, critic)
	if err != nil {
		return nil, err
	}
	if a.step != nil && std != nil {
		// The jackknife holds the linear fit fixed, so it misses that fit's error.
		std.Apply(func(i, j int, v float64) float64 { return max(v, g.KStd[i][j]) }, std)
	}
	ownErrors(g, std)
	return g, nil
}

type qLearner struct {
	*bellman
	stage  *mat.Dense // C
	gamma  float64
	sweep  bool // value iteration
	anchor anchor
}

// backup holds the regression's solution: for each critic monomial, its next
// value as a quadratic form in z.
type backup struct {
	qLearner
	critics []int
	next    *mat.Dense // one row per critic monomial: the form, flattened
}

func (l qLearner) backup(data regression) *backup {
	data = l.anchor.hold(l.bellman, data)
	change := lsq.Solve(data.sums, data.changes)
	if change == nil {
		return nil
	}
	size := l.n + l.m
	own, at := size*(size+1)/2, positions(l.regressors)
	next := mat.NewDense(len(data.critics), size*size, nil)
	for j, c := range data.critics {
		weights := spread(mat.Col(nil, j, change), data.regressors, own)
		weights[at[l.bellman.critic[c].key()]]++
		next.SetRow(j, quadraticForm(weights, size).RawMatrix().Data)
	}
	return &backup{l, data.critics, next}
}

// action returns S = C + γV(s⁺) for the value function with the given weights.
func (b *backup) action(weights []float64) *mat.Dense {
	s := mat.DenseCopyOf(b.stage)
	for j, w := range weights {
		floats.AddScaled(s.RawMatrix().Data, b.gamma*w, b.next.RawRowView(j))
	}
	return s
}

// onPolicy returns the weights of zᵀSz with u = -Ks.
func (b *backup) onPolicy(s, k *mat.Dense) []float64 {
	return quadraticWeights(sandwich(closing(k), s), b.critics)
}

// evaluate returns the weights of the actor's value function; nil if singular.
func (b *backup) evaluate(k *mat.Dense) []float64 {
	size, count := b.n+b.m, len(b.critics)
	system := lti.Identity(count)
	for j := range count {
		floats.AddScaled(system.RawRowView(j), -b.gamma, b.onPolicy(mat.NewDense(size, size, b.next.RawRowView(j)), k))
	}
	return lsq.SolveSquare(system.T(), b.onPolicy(b.stage, k))
}

func (l qLearner) improve(data regression) improvement {
	b, weights := l.backup(data), make([]float64, len(data.critics))
	return func(k *mat.Dense) (*mat.Dense, []float64, error) {
		if b != nil && !l.sweep {
			weights = b.evaluate(k)
		}
		if b == nil || weights == nil {
			return nil, nil, errSingular("qlearn")
		}
		s := b.action(weights)
		next, err := regulator{n: l.n, m: l.m}.actor(s)
		if err != nil {
			return nil, nil, errSingular("qlearn")
		}
		if l.sweep {
			weights = b.onPolicy(s, next)
		}
		return next, lti.Upper(s), nil
	}
}

func (l qLearner) critic(data regression, k *mat.Dense) *controllers.Critic {
	b := l.backup(data)
	if b == nil {
		return nil
	}
	weights := b.evaluate(k)
	if weights == nil {
		return nil
	}
	return &controllers.Critic{P: problem.MatrixOf(quadraticForm(spread(weights, b.critics, len(l.bellman.critic)), l.n)), S: problem.MatrixOf(b.action(weights))}
}
