package offpolicy

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// The share of the cost that history must save to be in a law. Earlier states
// must save more, because a law that differences its measurements amplifies their noise.
const historyWorth, earlierStatesWorth = 0.01, 0.05

// weigh poses the problem on the simplest terms that serve: those whose best
// gain does nearly as well on the model that fits the statistics best.
func weigh(ctx context.Context, s problem.Spec, stats *estimate.Statistics, form estimate.Form) (*evidence, error) {
	full, err := pose(ctx, s, stats, form)
	if err != nil || full.model.Hidden == nil {
		return full, err
	}
	var simpler *evidence
	if s.Learn.Order == nil && s.Learn.Delay == nil {
		simpler = full.simplify(ctx, stats, estimate.NoHiddenState, historyWorth)
	}
	if simpler == nil && s.Learn.Order == nil && full.hasEarlierStates() {
		if full.model.Explains() {
			simpler = full.simplify(ctx, stats, estimate.NoEarlierStates, earlierStatesWorth)
		} else if simpler = full.simplify(ctx, stats, estimate.NoEarlierStates, math.MaxFloat64); simpler == nil {
			// Earlier states can as easily be imitating a disturbance as the plant.
			return nil, fault.First(ctx.Err(), full.errUnexplained("those that come closest disagree about the gain"))
		}
		if form&estimate.NoLag != 0 {
			simpler = nil // a Bellman equation needs the state that predicts best
		}
	}
	return cmp.Or(simpler, full), ctx.Err()
}

// simplify returns the evidence within a limit on its form, or nil if its best
// gain would be refused, or costs more than worth beyond the best on this.
func (e *evidence) simplify(ctx context.Context, stats *estimate.Statistics, limit estimate.Form, worth float64) *evidence {
	simpler, err := pose(ctx, e.spec, stats, limit)
	if err != nil {
		return nil
	}
	k, err := simpler.optimum()
	if err != nil {
		return nil
	}
	// Earlier states that the data leave free can give a model a false mode.
	// One that nothing stabilises has no say.
	excess, known := simpler.excessOn(e.model, k)
	if known && excess > worth || !known && !e.hasEarlierStates() {
		return nil
	}
	if simpler.model.Rivals = e.model.Rivals; known && e.model.Explains() {
		simpler.witness = e.model
		simpler.fit.Notes = append(slices.Clone(e.fit.Notes), fmt.Sprintf("The law leaves out some or all of that history, which would save only %.2g%% of the cost.", 100*max(0, excess)))
	}
	if _, _, err := simpler.judge("", k); err != nil {
		return nil
	}
	return simpler
}

func (e *evidence) hasEarlierStates() bool {
	return slices.ContainsFunc(e.model.Hidden, func(h estimate.Past) bool { return !h.Input })
}

// excessOn returns the share by which the feedback in k, which acts on these
// terms, costs more on another model than that model's best; +Inf if it is
// unstable there. It is not known if no gain can stabilise that model.
func (e *evidence) excessOn(model *estimate.Fit, k *mat.Dense) (excess float64, known bool) {
	other := &evidence{spec: e.spec, dt: e.dt, model: model, fit: e.fit}
	other.lay(nil)
	best, err := other.optimum()
	if err != nil {
		return 0, false
	}
	// The joint state is the other's, and then the law's own memory.
	n, m, theirs := len(e.spec.States), len(e.spec.Inputs), other.loop
	size := theirs + e.loop - n
	joint := &evidence{spec: e.spec, dt: e.dt, terms: slices.Concat(other.terms, e.terms[n:e.loop]), loop: size,
		a: mat.NewDense(size, size, nil), b: mat.NewDense(size, m, nil)}
	ours, padded := mat.NewDense(m, size, nil), mat.NewDense(m, size, nil)
	place := func(dst, src []float64) { copy(dst, src[:n]); copy(dst[theirs:], src[n:e.loop]) }
	joint.a.Copy(other.a)
	joint.b.Copy(other.b)
	padded.Copy(best)
	for i := n; i < e.loop; i++ {
		place(joint.a.RawRowView(theirs+i-n), e.a.RawRowView(i))
		joint.b.SetRow(theirs+i-n, e.b.RawRowView(i))
	}
	for j := range m {
		place(ours.RawRowView(j), k.RawRowView(j))
	}
	pick := mat.NewDense(theirs+m, size+m, nil)
	pick.Copy(lti.Identity(theirs))
	lti.Block(pick, theirs, size, m, m).Copy(lti.Identity(m))
	joint.c = sandwich(pick, other.c)
	// Both keep the same integrals. Two copies would differ by a constant, and so
	// look marginally stable; the law reads the other's instead.
	for at := theirs; at < size; at++ {
		if t := joint.terms[at]; t.Of == controllers.OfIntegral {
			ours.SetCol(slices.Index(other.terms, t), mat.Col(nil, at, ours))
			ours.SetCol(at, make([]float64, m))
			clear(joint.a.RawRowView(at))
		}
	}
	if !joint.stabilises(ours) {
		return math.Inf(1), true
	}
	return joint.excess(joint.regulator(joint.a, joint.b), ours, padded), true
}
