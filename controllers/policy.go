package controllers

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// A Controller writes the input u for the measured state x and the reference
// ref, which may be nil for zero. Call Act once per step.
type Controller interface{ Act(u, x, ref []float64) }

// A Policy is a Controller whose whole state can be reset and inspected. It is
// not safe for concurrent use. One made from a gain file answers a NaN or
// infinite reading with its last output (kind pid: zero), and keeps its state.
type Policy interface {
	Controller
	// Reset returns to the state before the first call.
	Reset()
	// Memory returns the live state: integrators, filters and history.
	Memory() []float64
}

// Policy checks the gains and returns a controller that runs them. It does not
// copy their weights.
func (g *Gains) Policy() (Policy, error) {
	if err := g.Check(); err != nil {
		return nil, err
	}
	return g.Run(g.Limits()), nil
}

// Run returns a controller for gains that have passed Check, under the given
// limits in place of their own.
func (g *Gains) Run(limits problem.Limits) Policy {
	if g.Kind == KindPID {
		return g.Autopilot.policy(g)
	}
	m := len(g.Inputs)
	p := &termPolicy{dt: g.Dt, u0: make([]float64, m), zero: make([]float64, len(g.States)), asked: make([]float64, m),
		previous: make([]float64, m), actuator: limits.Actuator(m, g.Dt)}
	copy(p.u0, g.U0)
	var size int
	p.terms, p.lines, size = g.layTerms()
	p.memory, p.f = make([]float64, size), make([]float64, len(p.terms))
	switch g.Kind {
	case KindLinear:
		p.law = func(u, f []float64) { feedback(u, p.u0, g.K, f) }
	case KindBasis:
		psi := make([]float64, len(g.Monomials))
		p.law = func(u, f []float64) {
			for i, factors := range g.Monomials {
				psi[i] = 1
				for _, j := range factors {
					psi[i] *= f[j]
				}
			}
			feedback(u, p.u0, g.K, psi)
		}
	case KindMLP:
		p.law = g.Network.law(g)
	}
	p.nudged = make([]float64, m)
	p.Reset()
	return p
}

// feedback sets u = u0 - Kf.
func feedback(u, u0 []float64, k problem.Matrix, f []float64) {
	for i, row := range k {
		sum := u0[i]
		for j, x := range f[:len(row)] {
			sum -= row[j] * x
		}
		u[i] = sum
	}
}

// termPolicy runs a memoryless law of the terms, then the limits.
type termPolicy struct {
	law          func(u, f []float64)
	terms, lines []tap
	actuator     problem.Actuator
	dt           float64
	started      bool

	u0, zero, memory, previous []float64
	f, asked, nudged           []float64 // scratch
}

func (p *termPolicy) Memory() []float64 { return p.memory }

func (p *termPolicy) Reset() {
	p.started = false
	clear(p.memory)
	copy(p.previous, p.u0)
}

func (p *termPolicy) Act(u, x, ref []float64) {
	if ref == nil {
		ref = p.zero
	}
	if !finite(x) || !finite(ref) {
		copy(u, p.previous)
		return
	}
	if !p.started {
		// History starts as if the signals had always had their first values.
		p.started = true
		for _, l := range p.lines {
			for i := range l.length {
				if l.from != fromIntegral && l.from != fromInput {
					p.memory[l.at+i] = l.now(nil, x, ref)
				}
			}
		}
	}
	for i, t := range p.terms {
		if t.length > 0 {
			p.f[i] = p.memory[t.at]
		} else {
			p.f[i] = t.now(nil, x, ref)
		}
	}
	p.law(u, p.f)
	limited := false
	if p.actuator.Limited() {
		copy(p.asked, u)
		p.actuator.Clip(u, p.previous)
		limited = !slices.Equal(p.asked, u)
	}
	copy(p.previous, u)
	for _, l := range p.lines {
		if l.from != fromIntegral {
			copy(p.memory[l.at+1:l.at+l.length], p.memory[l.at:])
			if p.memory[l.at] = l.now(u, x, ref); l.from == fromInput {
				p.memory[l.at] -= p.u0[l.signal]
			}
		} else if change := l.now(u, x, ref) * p.dt; !limited || !p.windsUp(l, change, u) {
			p.memory[l.at] += change
		}
	}
}

func finite(values []float64) bool {
	for _, v := range values {
		if v-v != 0 {
			return false
		}
	}
	return true
}

// windsUp says whether adding change to an integrator would push a limited
// output further past its limit.
func (p *termPolicy) windsUp(integrator tap, change float64, u []float64) bool {
	i := slices.Index(p.terms, integrator)
	before := p.f[i]
	p.f[i] += change
	p.law(p.nudged, p.f)
	p.f[i] = before
	for j, asked := range p.asked {
		if (p.nudged[j]-asked)*(asked-u[j]) > 0 {
			return true
		}
	}
	return false
}

// Linearise returns the Jacobian of one step of p, which should have no
// limits, about the n states x held on a reference equal to them. It maps
// [memory; x] to [next memory; u], and leaves p reset.
func Linearise(p Policy, x []float64, m int) *mat.Dense {
	defer p.Reset()
	p.Reset()
	p.Act(make([]float64, m), x, x)
	memory := p.Memory()
	size := len(memory)
	return lti.Jacobian(size+m, slices.Concat(memory, x), func(out, in []float64) {
		copy(memory, in)
		p.Act(out[size:], in[size:], x)
		copy(out, memory)
	})
}
