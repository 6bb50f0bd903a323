package offpolicy

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// ADDHP is batch action-dependent dual heuristic programming: least squares on
// filtered data gives the one-step map G, the critic is S = C + GᵀPG with costate
// Sz, and the actor is K = Suu⁻¹Sus. It identifies a model in all but name.
//
// Policy iteration solves for the actor's own P each round. Value iteration
// takes P from the last round's S, and so needs no stabilising start.
type ADDHP struct{}

// Fit learns the gain that minimises the problem's summed cost.
func (l ADDHP) Fit(ctx context.Context, s problem.Spec, src dataset.Source) (*controllers.Gains, error) {
	stats, err := l.Gather(ctx, s, src)
	if err != nil {
		return nil, err
	}
	return l.FitStatistics(ctx, s, stats)
}

// Gather makes Fit's pass over the data, for statistics that can be merged.
func (ADDHP) Gather(ctx context.Context, s problem.Spec, src dataset.Source) (*estimate.Statistics, error) {
	return estimate.Gather(ctx, s, src, nil)
}

// FitStatistics is Fit without the pass over the data. The cost may differ from
// that of the problem with which the statistics were gathered.
func (ADDHP) FitStatistics(ctx context.Context, s problem.Spec, stats *estimate.Statistics) (*controllers.Gains, error) {
	e, err := weigh(ctx, s, stats, estimate.AnyState)
	if err != nil {
		return nil, err
	}
	best, err := e.optimum()
	if err != nil {
		return nil, e.errUncontrollable()
	}
	r := e.regulator(e.a, e.b)
	k, p, rounds := e.start(), mat.NewDense(r.n, r.n, nil), policyRounds
	if s.Learn.ValueIteration() {
		k, rounds = mat.NewDense(r.m, r.n, nil), valueRounds
	} else if k == nil {
		k = best
	}
	k, err = iterate(ctx, &e.fit, k, rounds, func(k *mat.Dense) (next *mat.Dense, _ []float64, err error) {
		if rounds == policyRounds {
			next, p, err = r.improve(k)
		} else {
			next, p, err = r.sweep(p)
		}
		if err != nil {
			return nil, nil, e.errUncontrollable()
		}
		return next, lti.Upper(p), nil
	})
	if err != nil {
		return nil, err
	}
	return e.finish("addhp", k, &controllers.Critic{P: problem.MatrixOf(p), S: problem.MatrixOf(r.critic(p))})
}
