package offpolicy

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// finish judges a learned gain against the evidence, and makes the gain file.
// Its terms begin with those of s.
func (e *evidence) finish(method string, k *mat.Dense, critic *controllers.Critic) (*controllers.Gains, error) {
	std, excess, err := e.judge(method, k)
	if err != nil {
		return nil, err
	}
	if excess > 1e-6 {
		e.fit.Notes = append(e.fit.Notes, fmt.Sprintf("On models that fit the data equally well, this gain costs a median %.2g%% more than the best.", 100*excess))
	}
	g, model := controllers.New(e.spec, controllers.KindLinear, method, e.dt), e.witness.Model()
	g.Fit, g.Model, g.Draws, g.Critic = &e.fit, &model, e.witness.HeldOut(), critic
	var recorded *mat.Dense
	if g.Terms, recorded = e.recordedTerms(); len(g.Terms) != len(e.terms) && critic != nil {
		size, m := len(g.Terms), len(g.Inputs)
		both := mat.NewDense(len(e.terms)+m, size+m, nil)
		both.Copy(recorded)
		lti.Block(both, len(e.terms), size, m, m).Copy(lti.Identity(m))
		critic.P, critic.S = problem.MatrixOf(sandwich(recorded, critic.P.Dense())), problem.MatrixOf(sandwich(both, critic.S.Dense()))
	}
	g.K, g.KStd = problem.MatrixOf(lti.Product(k, recorded)), problem.MatrixOf(lti.Product(std, recorded))
	held := e.equilibria(k)
	if e.offset {
		g.U0 = held.trim()
	}
	for _, f := range held.feedforward() {
		g.Terms = append(g.Terms, controllers.Term{Of: controllers.OfRef, Signal: f.state})
		for j := range g.K {
			g.K[j], g.KStd[j] = append(g.K[j], -f.input[j]), append(g.KStd[j], 0)
		}
	}
	return g, g.Describe()
}

// recordedTerms returns terms f that a controller can record, and the T for
// which s = Tf. They differ from s only by spelling out an actuator's lag.
func (e *evidence) recordedTerms() ([]controllers.Term, *mat.Dense) {
	var terms []controllers.Term
	t := mat.NewDense(len(e.terms), controllers.MaxTerms+len(e.terms), nil)
	for at, term := range e.terms {
		weights := e.weights(at)
		if weights == nil {
			weights = []float64{1}
		}
		for _, w := range weights {
			if !slices.Contains(terms, term) {
				terms = append(terms, term)
			}
			t.Set(at, slices.Index(terms, term), w)
			term.Lag++
		}
	}
	return terms, mat.DenseCopyOf(lti.Block(t, 0, 0, len(e.terms), len(terms)))
}

// equilibria describes where the loop settles under u = w - Ks, with w constant.
type equilibria struct {
	*evidence
	k *mat.Dense // on the loop's terms
	// settle maps a constant push on s to the settled [s; u], and byInput maps w to it.
	settle, byInput *mat.Dense
}

func (e *evidence) equilibria(whole *mat.Dense) equilibria {
	m := len(e.spec.Inputs)
	q := equilibria{evidence: e, k: lti.Block(whole, 0, 0, m, e.loop)}
	b, open := lti.Block(e.b, 0, 0, e.loop, m), lti.Identity(e.loop)
	open.Sub(open, lti.Close(lti.Block(e.a, 0, 0, e.loop, e.loop), b, q.k))
	var inverse mat.Dense
	_ = inverse.Inverse(open) // the loop is stable; a poor condition number only reflects units
	q.settle = lti.Product(closing(q.k), &inverse)
	q.byInput = lti.Product(q.settle, b)
	direct := lti.Block(q.byInput, e.loop, 0, m, m)
	direct.Add(direct, lti.Identity(m))
	return q
}

// cheapest returns the w whose equilibrium under a push costs least, with the
// errors of some states weighing more by a factor, and that equilibrium.
func (q equilibria) cheapest(push mat.Vector, states []int, factor float64) (w, settled []float64) {
	m, n := len(q.spec.Inputs), len(q.spec.States)
	c := mat.NewDense(q.loop+m, q.loop+m, nil)
	c.Copy(q.spec.Cost.Q.Dense())
	lti.Block(c, q.loop, q.loop, m, m).Copy(q.spec.Cost.R.Dense())
	for at := n; at < q.loop; at++ {
		if q.terms[at].Of == controllers.OfIntegral {
			c.Set(at, at, q.q.At(at, at))
		}
	}
	for _, i := range states {
		c.Set(i, i, factor*c.At(i, i))
	}
	var both mat.Dense
	both.Augment(q.byInput, lti.Product(q.settle, push))
	w, _ = lsq.Explain(sandwich(&both, c), m, lsq.Span(0, m))
	floats.Scale(-1, w)
	return w, mat.Col(nil, 0, lti.Product(&both, mat.NewVecDense(m+1, append(w[:m:m], 1))))
}

// push returns the constant term that s gains if it is measured from origin.
func (q equilibria) push(origin mat.Vector) *mat.VecDense {
	var push mat.VecDense
	push.MulVec(q.a, origin)
	push.SubVec(&push, origin)
	// An integral sums the error, not the state, and has no such term.
	clear(push.RawVector().Data[len(q.spec.States):])
	return push.SliceVec(0, q.loop).(*mat.VecDense)
}

// trim returns u0: the input at rest, plus whatever best offsets the rest of the constant term.
func (q equilibria) trim() []float64 {
	rest, m := q.model.Rest, len(q.model.Rest)
	origin, memory := mat.NewVecDense(len(q.terms), nil), lti.Identity(m)
	for j, name := range q.spec.Inputs {
		earlier := q.steady(controllers.OfInput, name)
		origin.AddScaledVec(origin, rest[j], earlier)
		column := lti.Block(memory, 0, j, m, 1)
		column.Add(column, lti.Product(q.k, earlier.SliceVec(0, q.loop)))
	}
	push := q.push(origin)
	for i := range q.spec.States {
		push.SetVec(i, push.AtVec(i)+floats.Dot(q.b.RawRowView(i), rest)+q.model.Offset[i])
	}
	// The law's earlier inputs are measured from u0, so a change of u0 acts through them too.
	w, _ := q.cheapest(push, nil, 1)
	u0 := slices.Clone(rest)
	if change := lsq.SolveSquare(memory, w); change != nil {
		floats.Add(u0, change)
	}
	return u0
}

// hold is the input that holds one state at a reference of 1.
type hold struct {
	state string
	input []float64
}

// feedforward returns what each setpoint needs beyond feedback. A state that
// cannot rest away from zero, such as a velocity, gets none.
func (q equilibria) feedforward() (holds []hold) {
	// Factors on an error's weight: enough to show that it can be removed, and to remove it.
	const trial, exact = 1e4, 1e9
	pushOf := func(i int) mat.Vector { return q.push(q.steady(controllers.OfError, q.spec.States[i])) }
	holdable := slices.DeleteFunc(slices.Clone(q.setpoints), func(i int) bool {
		_, settled := q.cheapest(pushOf(i), []int{i}, trial)
		return settled[i] < -0.5 || settled[i] > 0.5
	})
	for _, i := range holdable {
		w, _ := q.cheapest(pushOf(i), holdable, exact)
		for j := range w {
			// Smaller than this beside the feedback, it is the roundoff of a pure integrator.
			if gain := q.k.At(j, i); w[j]*w[j] > 1e-12*gain*gain {
				holds = append(holds, hold{q.spec.States[i], w})
				break
			}
		}
	}
	return holds
}
