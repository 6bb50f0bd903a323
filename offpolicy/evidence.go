package offpolicy

import (
	"context"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// evidence is what the linear moments of the data say. Every learner takes the
// shape of its law from it, and has its gain judged by it.
type evidence struct {
	spec problem.Spec
	dt   float64
	// model is that of the terms. witness is the same, or one with more history than the law needs.
	model, witness *estimate.Fit
	// terms is s: the errors, the model's hidden states, the last inputs if
	// their rate has a cost, the integrals, and from loop on the references.
	terms     []controllers.Term
	loop      int
	generator *estimate.Generator // of those references
	// setpoints lists the states whose references are not in s, and get feed-forward instead.
	setpoints []int

	c, q   *mat.Dense // the weight on [s; u], and its block on s
	offset bool       // the dynamics have a constant term
	a, b   *mat.Dense // s⁺ = As + Bu
	flown  *mat.Dense // the gain that flew, estimated
	fit    controllers.Fit
}

// usualTerms is the s that data with no surprises lead to.
func usualTerms(s problem.Spec, meta dataset.Meta) []controllers.Term {
	var refs []int
	if meta.HasRef && s.Cost.Discount > 0 {
		refs = fedForward(s, lsq.Span(0, len(s.States)))
	}
	return layTerms(s, nil, refs)
}

// fedForward returns the states that learn.feedforward lists, or else usual.
func fedForward(s problem.Spec, usual []int) []int {
	if s.Learn.Feedforward == nil {
		return usual
	}
	return slices.DeleteFunc(lsq.Span(0, len(s.States)), func(i int) bool { return problem.Index(s.Learn.Feedforward, s.States[i]) < 0 })
}

func layTerms(s problem.Spec, hidden []estimate.Past, refs []int) []controllers.Term {
	terms := controllers.TermsOf(controllers.OfError, s.States, 0)
	for _, h := range hidden {
		if h.Input {
			terms = append(terms, controllers.Term{Of: controllers.OfInput, Signal: s.Inputs[h.Signal], Lag: h.Lag})
		} else {
			terms = append(terms, controllers.Term{Of: controllers.OfError, Signal: s.States[h.Signal], Lag: h.Lag})
		}
	}
	for j, name := range s.Inputs {
		if s.Cost.Rate != nil && !slices.ContainsFunc(hidden, func(h estimate.Past) bool { return h.Input && h.Signal == j && h.Lag == 1 && h.Weights == nil }) {
			terms = append(terms, controllers.Term{Of: controllers.OfInput, Signal: name, Lag: 1})
		}
	}
	for _, name := range s.States {
		if s.Learn.IntegralTime(name) > 0 {
			terms = append(terms, controllers.Term{Of: controllers.OfIntegral, Signal: name})
		}
	}
	for _, i := range refs {
		terms = append(terms, controllers.Term{Of: controllers.OfRef, Signal: s.States[i]})
	}
	return terms
}

// examine poses the problem for a model-free learner, whose terms must be
// columns of the data.
func examine(ctx context.Context, s problem.Spec, stats *estimate.Statistics) (*evidence, error) {
	if critic, _ := s.Basis.Degrees(); critic > 2 {
		// The plant is said to be nonlinear, which history would only imitate.
		return pose(ctx, s, stats, estimate.NoHiddenState)
	}
	return weigh(ctx, s, stats, estimate.NoLag)
}

func pose(ctx context.Context, s problem.Spec, stats *estimate.Statistics, form estimate.Form) (*evidence, error) {
	model, err := stats.Fit(ctx, s, form)
	if err != nil {
		return nil, err
	}
	e := &evidence{spec: s, dt: stats.Meta.Dt, model: model, witness: model, offset: model.Rest != nil, fit: model.Summary}
	refs, err := e.chooseReferences(stats)
	if err != nil {
		return nil, err
	}
	e.lay(refs)
	e.flown = mat.NewDense(len(s.Inputs), len(e.terms), nil)
	e.flown.Copy(model.Flown())
	return e, nil
}

// lay sets out s for the model and the given references, with its dynamics and weights.
func (e *evidence) lay(refs []int) {
	e.terms = layTerms(e.spec, e.model.Hidden, refs)
	e.loop = len(e.terms) - len(refs)
	e.a, e.b = e.dynamics(e.model.System)
	e.setWeights()
}

// chooseReferences returns the references that belong in s. They do if a linear
// system generates them and a discount keeps the cost of following them finite.
func (e *evidence) chooseReferences(stats *estimate.Statistics) ([]int, error) {
	s, recorded := e.spec, stats.Referenced()
	refs := slices.DeleteFunc(slices.Clone(fedForward(s, recorded)), func(i int) bool { return !slices.Contains(recorded, i) })
	if g := stats.Generator(refs); g != nil && s.Cost.Discount > 0 && !e.hasEarlierStates() {
		if g.Lacking == nil {
			e.generator, e.fit.Excitation = g, append(e.fit.Excitation, g.Excitation...)
			return refs, nil
		}
		if g.Moves {
			return nil, fault.Data("these signals lack excitation: %s. They follow from one another, which leaves the feed-forward open; record more episodes, each from a different start of the reference", strings.Join(g.Lacking, ", "))
		}
	}
	for i, name := range s.States {
		inTask := slices.ContainsFunc(s.Task.Reference.Signals, func(signal problem.Signal) bool { return strings.EqualFold(signal.State, name) })
		if inTask || s.Task.Reference.Generator != nil || slices.Contains(recorded, i) {
			e.setpoints = append(e.setpoints, i)
		}
	}
	e.setpoints = fedForward(s, e.setpoints)
	return nil, nil
}

// dynamics extends a system to all of s.
func (e *evidence) dynamics(system estimate.System) (a, b *mat.Dense) {
	size, n, modelled := len(e.terms), len(e.spec.States), len(system.Offset)
	a, b = mat.NewDense(size, size, nil), mat.NewDense(size, len(e.spec.Inputs), nil)
	a.Copy(system.A)
	b.Copy(system.B)
	for at := modelled; at < size; at++ {
		t := e.terms[at]
		switch i := problem.Index(e.spec.States, t.Signal); t.Of {
		case controllers.OfInput:
			b.Set(at, problem.Index(e.spec.Inputs, t.Signal), 1)
		case controllers.OfIntegral:
			a.Set(at, at, 1)
			a.Set(at, i, e.dt)
		case controllers.OfRef:
			// The error is x - r, so it moves by (A - I)r less the step of r.
			step := e.generator.Step.ColView(at - e.loop)
			for row := range n {
				a.Set(row, at, system.A.At(row, i)-step.AtVec(row))
			}
			a.Set(i, at, a.At(i, at)-1)
			for row := e.loop; row < size; row++ {
				a.Set(row, at, step.AtVec(problem.Index(e.spec.States, e.terms[row].Signal)))
			}
			a.Set(at, at, a.At(at, at)+1)
		}
	}
	return a, b
}

func (e *evidence) setWeights() {
	s, size, m := e.spec, len(e.terms), len(e.spec.Inputs)
	e.c = mat.NewDense(size+m, size+m, nil)
	e.c.Copy(s.Cost.Q.Dense())
	lti.Block(e.c, size, size, m, m).Copy(s.Cost.R.Dense())
	change := mat.NewDense(m, size+m, nil) // u less the last u
	for at, t := range e.terms {
		if t.Of == controllers.OfIntegral {
			i, seconds := problem.Index(s.States, t.Signal), s.Learn.IntegralTime(t.Signal)
			e.c.Set(at, at, s.Cost.Q[i][i]/(seconds*seconds))
		} else if t.Of == controllers.OfInput && t.Lag == 1 && e.weights(at) == nil {
			j := problem.Index(s.Inputs, t.Signal)
			change.Set(j, at, -1)
			change.Set(j, size+j, 1)
		}
	}
	if s.Cost.Rate != nil {
		e.c.Add(e.c, lti.Product(change.T(), s.Cost.Rate.Dense(), change))
	}
	e.q = lti.Block(e.c, 0, 0, size, size)
}

// weights returns nil unless entry at of s stands for an actuator's lag, which
// is then the sum of these weights times that term and the ones before it.
func (e *evidence) weights(at int) []float64 {
	if at -= len(e.spec.States); at >= 0 && at < len(e.model.Hidden) {
		return e.model.Hidden[at].Weights
	}
	return nil
}

// stabilises says whether the data call the loop under k stable, undiscounted.
func (e *evidence) stabilises(k *mat.Dense) bool { return e.stable(e.a, e.b, k) }

func (e *evidence) stable(a, b, k *mat.Dense) bool {
	return lti.Stable(lti.Block(lti.Close(a, b, k), 0, 0, e.loop, e.loop))
}
