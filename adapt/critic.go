package adapt

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// critic is the value xᵀPx, improved by one sweep of value iteration a step.
type critic struct {
	n, m  int
	gamma float64
	cost  *mat.Dense // diag(Q, R)
	p     *mat.Dense
	best  *mat.Dense // Suu⁻¹Sux
	ready bool       // best is the outcome of a sweep

	s, pg *mat.Dense // scratch
}

func newCritic(s problem.Spec, dt float64) *critic {
	n, m := len(s.States), len(s.Inputs)
	c := &critic{n: n, m: m, gamma: s.Cost.Gamma(dt), cost: mat.NewDense(n+m, n+m, nil), p: mat.NewDense(n, n, nil),
		best: mat.NewDense(m, n, nil), s: mat.NewDense(n+m, n+m, nil), pg: mat.NewDense(n, n+m, nil)}
	c.cost.Copy(s.Cost.Q.Dense())
	lti.Block(c.cost, n, n, m, m).Copy(s.Cost.R.Dense())
	return c
}

// startFrom sets the value to that of the gain k, and says whether that is finite.
// Sweeps then fall monotonically, and every gain on the way improves on k.
func (c *critic) startFrom(l *model, k *mat.Dense) bool {
	stage := lti.Stage(lti.Block(c.cost, 0, 0, c.n, c.n), lti.Block(c.cost, c.n, c.n, c.m, c.m), k)
	loop := l.loop(k)
	loop.Scale(math.Sqrt(c.gamma), loop)
	p, err := lti.Lyapunov(loop, stage)
	if err == nil {
		c.p = p
	}
	return err == nil
}

// sweep forms S = C + γGᵀPG and minimises it over u. If the value has blown up,
// as under a model that no gain can stabilise, it starts again and reports false.
// It works in place, because it runs inside every control step.
func (c *critic) sweep(g *mat.Dense) bool {
	n, d := c.n, c.n+c.m
	c.pg.Zero()
	c.s.Copy(c.cost)
	for i := range n {
		pg := c.pg.RawRowView(i)
		for j, p := range c.p.RawRowView(i) {
			floats.AddScaled(pg, c.gamma*p, g.RawRowView(j)[:d])
		}
		for j, v := range g.RawRowView(i)[:d] {
			floats.AddScaled(c.s.RawRowView(j), v, pg)
		}
	}
	// Eliminating each input from every other row leaves P in the states' rows
	// and the gain in the inputs'.
	c.ready = true
	for u := n; u < d; u++ {
		pivot := c.s.RawRowView(u)
		c.ready = c.ready && pivot[u] > 0
		floats.Scale(1/pivot[u], pivot)
		for i := range d {
			if row := c.s.RawRowView(i); i != u {
				floats.AddScaled(row, -row[u], pivot)
			}
		}
	}
	for i := range n {
		for j := range n {
			c.p.Set(i, j, (c.s.At(i, j)+c.s.At(j, i))/2)
		}
	}
	for i := range c.m {
		copy(c.best.RawRowView(i), c.s.RawRowView(n+i))
	}
	if c.ready = c.ready && mat.Trace(c.p) < 1e16*mat.Trace(c.cost); !c.ready {
		c.p.Zero()
	}
	return c.ready
}
