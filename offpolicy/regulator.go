package offpolicy

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/lti"
)

// regulator is the problem of minimising Σ zᵀCz for s⁺ = Gz. A discount is folded into G.
type regulator struct {
	g, c *mat.Dense
	n, m int // entries of s and of u
}

func (e *evidence) regulator(a, b *mat.Dense) regulator {
	var g mat.Dense
	g.Augment(a, b)
	g.Scale(math.Sqrt(e.spec.Cost.Gamma(e.dt)), &g)
	return regulator{&g, e.c, len(e.terms), len(e.spec.Inputs)}
}

// critic returns S = C + GᵀPG, for which Sz is the costate.
func (r regulator) critic(p *mat.Dense) *mat.Dense {
	s := sandwich(r.g, p)
	s.Add(s, r.c)
	return s
}

// sandwich returns MᵀPM. Both must be whole matrices, not views.
func sandwich(m, p *mat.Dense) *mat.Dense {
	rows, columns := m.Dims()
	outer, half := kernel.Dense(rows, columns, m.RawMatrix().Data), kernel.Dense(rows, columns, make([]float64, rows*columns))
	product := make([]float64, columns*columns)
	kernel.Mul(half, kernel.Dense(rows, rows, p.RawMatrix().Data), outer)
	kernel.Mul(kernel.Dense(columns, columns, product), outer.Transposed(), half)
	return mat.NewDense(columns, columns, product)
}

// actor returns the K that minimises the critic S over u.
func (r regulator) actor(s *mat.Dense) (*mat.Dense, error) {
	return lti.Greedy(lti.Block(s, r.n, r.n, r.m, r.m), lti.Block(s, r.n, 0, r.m, r.n))
}

// closing returns M = [I; -K], for which z = Ms.
func closing(k *mat.Dense) *mat.Dense {
	m, n := k.Dims()
	closed := mat.NewDense(n+m, n, nil)
	closed.Copy(lti.Identity(n))
	lti.Block(closed, n, 0, m, n).Scale(-1, k)
	return closed
}

// evaluate returns the P for which the actor k costs sᵀPs.
func (r regulator) evaluate(k *mat.Dense) (*mat.Dense, error) {
	closed := closing(k)
	return lti.Lyapunov(lti.Product(r.g, closed), sandwich(closed, r.c))
}

// improve is a round of policy iteration. It returns the next actor and k's value.
func (r regulator) improve(k *mat.Dense) (next, p *mat.Dense, err error) {
	if p, err = r.evaluate(k); err == nil {
		next, err = r.actor(r.critic(p))
	}
	return next, p, err
}

// sweep is a round of value iteration. It returns the best actor and the value
// with one step more to go than p.
func (r regulator) sweep(p *mat.Dense) (next, longer *mat.Dense, err error) {
	s := r.critic(p)
	if next, err = r.actor(s); err != nil {
		return nil, nil, err
	}
	return next, sandwich(closing(next), s), nil
}

// optimum solves the Riccati equation of the evidence's own model.
func (e *evidence) optimum() (*mat.Dense, error) {
	r := e.regulator(e.a, e.b)
	// With u = v - Fs the cost has no cross term.
	f, err := r.actor(r.c)
	if err != nil {
		return nil, err
	}
	// The solver pivots, so it needs the signals at comparable sizes.
	sizes := e.sizes()
	scale, back := mat.NewDiagDense(r.n, sizes), mat.NewDiagDense(r.n, nil)
	for i, size := range sizes {
		back.SetDiag(i, 1/size)
	}
	closed := lti.Product(closing(f), scale)
	k, _, err := lti.Riccati(lti.Product(back, r.g, closed), lti.Product(back, lti.Block(r.g, 0, r.n, r.n, r.m)), sandwich(closed, r.c), lti.Block(r.c, r.n, r.n, r.m, r.m))
	if err != nil {
		return nil, err
	}
	f.Add(f, lti.Product(k, back))
	return f, nil
}

// sizes returns the RMS, in the data, of the signal behind each term.
func (e *evidence) sizes() []float64 {
	names, sizes := controllers.Gains{States: e.spec.States, Inputs: e.spec.Inputs}, make([]float64, len(e.terms))
	for at, t := range e.terms {
		i := names.SignalIndex(t)
		if t.Of == controllers.OfInput {
			i += len(names.States)
		}
		sizes[at] = e.fit.Excitation[i].RMS
	}
	return sizes
}
