package offpolicy

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// ADDHP is batch action-dependent dual heuristic programming: least squares on
// filtered data gives the one-step map G, the critic is S = C + GᵀPG with costate
// Sz, and the actor is K = Suu⁻¹Sus. It identifies a model in all but name.
type ADDHP struct{}

// Fit learns the gain that minimises the problem's summed cost.
func (ADDHP) Fit(ctx context.Context, s problem.Spec, src dataset.Source) (*controllers.Gains, error) {
	e, err := examine(ctx, s, src, nil)
	if err != nil {
		return nil, err
	}
	var a, b mat.Dense
	root, r := math.Sqrt(s.Cost.Gamma(e.dt)), s.Cost.R.Dense()
	a.Scale(root, e.a)
	b.Scale(root, e.b)
	unstable := fault.Data("the data show a mode that no input can stabilise; check the problem's signals")
	k := e.flown
	if !lti.Stable(lti.Close(&a, &b, k)) {
		if k, _, err = lti.Riccati(&a, &b, e.q, r); err != nil {
			return nil, unstable
		}
	}
	var p *mat.Dense
	k, err = iterate(ctx, &e.fit, k, policyRounds, func(k *mat.Dense) (next *mat.Dense, _ []float64, err error) {
		stage := lti.Product(k.T(), r, k)
		stage.Add(stage, e.q)
		if p, err = lti.Lyapunov(lti.Close(&a, &b, k), stage); err != nil {
			return nil, nil, unstable
		}
		suu := lti.Product(b.T(), p, &b)
		suu.Add(suu, r)
		next, err = lti.Greedy(suu, lti.Product(b.T(), p, &a))
		return next, upper(p), err
	})
	if err != nil {
		return nil, err
	}
	return e.finish("addhp", k, &controllers.Critic{P: problem.MatrixOf(p)})
}
