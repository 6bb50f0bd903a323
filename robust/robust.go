// Package robust learns one gain for a family of plants, from episodes that were
// each flown on a different member. It identifies a model per episode, and never
// sees a true plant.
//
// Starting from the Riccati gain of the median model, it minimises the mean over
// the models of a concave function of log J, with J the cost over a long but
// finite horizon. J is finite for an unstable loop too, so its gradient points
// towards stability.
package robust

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

const (
	// One model in heldOutShare takes no part in the design, up to mostHeldOut.
	heldOutShare, mostHeldOut = 5, 500
	// The design uses at most mostModels of eight states, and fewer of more, as
	// the work grows with the cube; but always leastDesigned if it has them.
	mostModels, leastDesigned = 3000, 100
	// The gain is refused if the data leave its stability open for more than one
	// model in undecidedShare. On the lateral wing, gains well past that do
	// little better than the nominal one.
	undecidedShare = 6
	// timeConstants is the default horizon.
	timeConstants = 256
)

// Learner designs on a model identified per episode. Seed picks those held out.
type Learner struct{ Seed uint64 }

// Fit learns a gain on x - ref.
func (l Learner) Fit(ctx context.Context, s problem.Spec, src dataset.Source) (*controllers.Gains, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	if key := s.BeyondFeedback(); key != "" {
		return nil, fault.Input("robust learns a plain gain on x - ref and cannot honour %s; remove that, or use --method addhp", key)
	}
	family, fit, err := identify(ctx, s, src, l.Seed)
	if err != nil {
		return nil, err
	}
	n, kept := len(s.States), min(len(family)/heldOutShare, mostHeldOut)
	heldOut, used := family[:kept], family[kept:]
	used = used[:min(len(used), mostModels, max(leastDesigned, mostModels*8*8*8/(n*n*n)))]
	centre := median(used)
	a, b := centre.A.Dense(), centre.B.Dense()
	riccati, value, err := lti.Riccati(a, b, s.Cost.Q.Dense(), s.Cost.R.Dense())
	if err != nil {
		return nil, fault.Data("no gain stabilises the median of the models; check the problem's signals and weights, and that the episodes are of one family")
	}
	u := unitsOf(s, value)
	d := &design{q: weigh(s.Cost.Q.Dense(), u.x), r: weigh(s.Cost.R.Dense(), u.u), doublings: doublings(s, centre.Dt, lti.Radius(lti.Close(a, b, riccati))),
		logBest: math.Log(mat.Trace(weigh(value, u.x)))}
	var curve controllers.Curve
	d.accepted = func(k *mat.Dense, loss float64) {
		curve.X, curve.Y = append(curve.X, float64(d.evaluations)), append(curve.Y, problem.Float(loss))
		record(fit, d.evaluations, u.gain(k))
	}
	var members []member
	for _, m := range used {
		members = append(members, u.member(m))
	}
	scaled, std, settled := d.search(ctx, u.member(centre), members, scale(riccati, u.u, u.x))
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	k := u.gain(scaled)
	paid, err := lti.Lyapunov(scale(lti.Close(a, b, k), u.x, u.x), lti.Stage(d.q, d.r, scaled))
	stable := stabilised(heldOut, k)
	switch open := undecided(family, k); {
	case undecidedShare*open > len(family):
		return nil, fault.Data("the episodes are too noisy: %d of %d leave it open whether the gain is stable on their plant; record longer ones, with more exploration", open, len(family))
	case err != nil:
		return nil, fault.Data("the best gain found is unstable on the median of the models; split the family into groups that are more alike")
	case 2*stable <= kept:
		return nil, fault.Data("the best gain found stabilises only %d of %d held-out models; record more and longer episodes, or split the family", stable, kept)
	}
	curve.Name, curve.Per = "mean loss (log of cost ratio)", "evaluation"
	fit.Curves, fit.Iterations, fit.Converged, fit.Stop = []controllers.Curve{curve}, d.evaluations, settled, "the search used all of its evaluations"
	if settled {
		fit.Stop = "the loss stopped falling"
	}
	fit.Notes = append(fit.Notes,
		fmt.Sprintf("Designed on %d models, one per episode. Of %d others the gain stabilises %d, and the median model's Riccati gain %d.", len(used), kept, stable, stabilised(heldOut, riccati)),
		fmt.Sprintf("On the median model it costs %.3g times the least possible.", mat.Trace(paid)/math.Exp(d.logBest)))
	if s.Cost.Discount > 0 {
		fit.Notes = append(fit.Notes, "The design leaves out cost.discount, which would forgive instability.")
	}
	g := controllers.New(s, controllers.KindLinear, "robust", centre.Dt)
	g.K, g.KStd = problem.MatrixOf(k), problem.MatrixOf(u.gain(std))
	g.U0, g.Fit, g.Model = centre.rest, fit, &centre.Model
	for _, m := range heldOut {
		g.Draws = append(g.Draws, m.Model)
	}
	return g, g.Describe()
}

// doublings returns the base-two logarithm of the horizon in steps, given the
// nominal loop's spectral radius.
func doublings(s problem.Spec, dt, radius float64) int {
	steps := timeConstants / (1 - radius)
	if s.Robust.Horizon > 0 {
		steps = s.Robust.Horizon / dt
	}
	return int(min(max(math.Ceil(math.Log2(steps)), 1), 30))
}

// record adds a gain to the history, thinning it as the search goes on.
func record(fit *controllers.Fit, step int, k *mat.Dense) {
	it := controllers.Iterate{Step: step, Actor: k.RawMatrix().Data}
	if len(fit.History) > 0 {
		last := fit.History[len(fit.History)-1]
		if step <= last.Step+last.Step/12 {
			return
		}
		it.Change = lti.Distance(k, mat.NewDense(k.RawMatrix().Rows, k.RawMatrix().Cols, last.Actor))
	}
	fit.History = append(fit.History, it)
}

func stabilised(models []identified, k *mat.Dense) (count int) {
	for _, m := range models {
		if lti.Stable(lti.Close(m.A.Dense(), m.B.Dense(), k)) {
			count++
		}
	}
	return count
}

// undecided counts the models whose twin disagrees on whether k is stable.
func undecided(models []identified, k *mat.Dense) (count int) {
	for _, m := range models {
		if lti.Stable(lti.Close(m.A.Dense(), m.B.Dense(), k)) != lti.Stable(lti.Close(m.twin.A, m.twin.B, k)) {
			count++
		}
	}
	return count
}
