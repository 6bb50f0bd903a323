package hdp

import (
	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/nn"
)

// law is the policy u = clip(f·linear + bound∘tanh(net(f))), in scaled units.
type law struct {
	net                 *nn.Net
	linear              nn.Matrix // -Kᵀ
	bound, lo, hi, step []float32
	previousAt          int // of the last input in f; negative if it is not there
}

// hold says which limit an input is held at.
type hold struct {
	side float32 // -1 below, +1 above, 0 if it is free
	rate bool    // the limit moves with the last input
}

// clip limits input i, asked for at the terms f.
func (l *law) clip(asked float32, f []float32, i int) (u float32, h hold) {
	u = asked
	if l.previousAt >= 0 {
		if lo := f[l.previousAt+i] - l.step[i]; u < lo {
			u, h = lo, hold{-1, true}
		} else if hi := f[l.previousAt+i] + l.step[i]; u > hi {
			u, h = hi, hold{1, true}
		}
	}
	if u < l.lo[i] {
		return l.lo[i], hold{-1, false}
	} else if u > l.hi[i] {
		return l.hi[i], hold{1, false}
	}
	return u, h
}

// actor runs a law on a batch of points.
type actor struct {
	*law
	pass *nn.Pass
	// w holds the points; f and u are views of their terms and inputs.
	w, f, u              nn.Matrix
	squashed, asked      nn.Matrix
	free, seed, gradient nn.Matrix
	holds                []hold
}

func (l *law) newActor(rows int) *actor {
	d, m := l.linear.Rows, l.linear.Cols
	w := nn.NewMatrix(rows, d+m)
	return &actor{law: l, pass: l.net.NewPass(rows), w: w, f: columns(w, 0, d), u: columns(w, d, m), asked: nn.NewMatrix(rows, m),
		free: nn.NewMatrix(rows, m), seed: nn.NewMatrix(rows, m), gradient: nn.NewMatrix(rows, d), holds: make([]hold, rows*m)}
}

// columns returns a view of count columns of m.
func columns(m nn.Matrix, from, count int) nn.Matrix {
	m.Data, m.Cols = m.Data[from:], count
	return m
}

// act fills in each point's input from its terms.
func (a *actor) act() {
	a.squashed = a.pass.Forward(a.f)
	kernel.Tanh(a.squashed.Data)
	kernel.Mul(a.asked, a.f, a.linear)
	for r, at := 0, 0; r < a.w.Rows; r++ {
		f, u := a.f.Row(r), a.u.Row(r)
		for i, bound := range a.bound {
			a.asked.Data[at] += bound * a.squashed.Data[at]
			u[i], a.holds[at] = a.clip(a.asked.Data[at], f, i)
			at++
		}
	}
}

// backward pulls free, a gradient in the inputs asked for, through the network.
func (a *actor) backward() nn.Matrix {
	for r, at := 0, 0; r < a.w.Rows; r++ {
		for _, bound := range a.bound {
			a.seed.Data[at] = a.free.Data[at] * bound
			at++
		}
	}
	kernel.TanhSlope(a.seed.Data, a.squashed.Data)
	return a.pass.Backward(a.seed)
}

// costate turns g, a gradient in the points, into one in the terms. An input at
// its rate limit follows the last input. A free one is taken as fixed, because
// the actor drives its gradient to zero, and what is left of that is noise which
// a high gain would magnify.
func (a *actor) costate(g nn.Matrix) nn.Matrix {
	for r, at := 0, 0; r < g.Rows; r++ {
		row, sum := g.Row(r), a.gradient.Row(r)
		for i, slope := range row[copy(sum, row):] {
			if a.holds[at].rate {
				sum[a.previousAt+i] += slope
			}
			at++
		}
	}
	return a.gradient
}

// prepare readies the step down Σ weight·L, where g is L's gradient in the
// points. A held input has no true gradient, which would leave it held for
// good; so it keeps g while g would draw it off the limit.
func (a *actor) prepare(g nn.Matrix, weights []float32) {
	for r, at := 0, 0; r < g.Rows; r++ {
		for _, slope := range g.Row(r)[a.f.Cols:] {
			a.free.Data[at] = weights[r] * slope
			if slope*a.holds[at].side < 0 {
				a.free.Data[at] = 0
			}
			at++
		}
	}
	a.backward()
}
