package plant

import (
	"math"
	"math/rand/v2"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// stall is the pitch motion of an aircraft that can lock into a deep stall:
//
//	α̇ = q,  q̇ = -stiffness·m(α) - damping·q - power·elevator
//
// m has slope 1 at the stable trims 0 and ±deep. It is a sine between them,
// with an unstable trim halfway, and a straight line beyond.
type stall struct {
	stiffness, damping, power, deep float64
	dt                              float64
	alpha, q                        int // their places among the problem's states
}

func stallBody(f *File, s problem.Spec) (body, error) {
	nominal := stall{stiffness: 4, damping: 0.25, power: 0.85, deep: math.Pi / 3, dt: f.Dt,
		alpha: problem.Index(s.States, "alpha"), q: problem.Index(s.States, "q")}
	if len(s.States) != 2 || len(s.Inputs) != 1 || nominal.alpha < 0 || nominal.q < 0 {
		return nil, fault.Key("kind", "a stall plant has the states alpha and q, and one input; list those in the problem")
	}
	if f.A != nil || f.B != nil {
		return nil, fault.Key("kind", "a stall plant takes parameters, not A and B")
	}
	err := f.constants(map[string]*float64{"stiffness": &nominal.stiffness, "damping": &nominal.damping, "power": &nominal.power, "deep": &nominal.deep})
	// These ranges keep the motion slow beside the integrator's step.
	err = fault.First(err, problem.CheckRange("dt", f.Dt, 0, 1), problem.CheckRange("parameters.stiffness", nominal.stiffness, 0, 400),
		problem.CheckRange("parameters.damping", nominal.damping, 0, 20), problem.CheckRange("parameters.power", nominal.power, -1e3, 1e3),
		problem.CheckRange("parameters.deep", nominal.deep, 0.01, math.Pi))
	return func(rng *rand.Rand) dynamics {
		p, u := nominal, f.Uncertainty
		p.stiffness *= u.factor(u.Dynamics, rng)
		p.damping *= u.factor(u.Dynamics, rng)
		p.power *= u.factor(u.Input, rng)
		return &p
	}, err
}

func (*stall) size() int { return 2 }

func (p *stall) moment(alpha float64) float64 {
	if math.Abs(alpha) > p.deep {
		return alpha - math.Copysign(p.deep, alpha)
	}
	wave := 2 * math.Pi / p.deep
	return math.Sin(wave*alpha) / wave
}

// advance takes leapfrog steps, which add no energy of their own to a swing.
func (p *stall) advance(next, x, u []float64) {
	const longest = 0.01 // s
	steps := math.Ceil(p.dt/longest - 1e-9)
	h, alpha, q := p.dt/steps, x[p.alpha], x[p.q]
	for range int(steps) {
		alpha += h / 2 * q
		q = (q*(1-h/2*p.damping) - h*(p.stiffness*p.moment(alpha)+p.power*u[0])) / (1 + h/2*p.damping)
		alpha += h / 2 * q
	}
	next[p.alpha], next[p.q] = alpha, q
}
