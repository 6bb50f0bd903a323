package plant

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// rig surrounds any dynamics with actuators and sensors: limits, trim, delay
// and lag on the way in, noise on the way out.
type rig struct {
	dynamics
	file     *File
	actuator problem.Actuator
	rng      *rand.Rand
	n, m     int
	// keep is the share of an actuator's error left after a step, and mean its
	// average over the step.
	keep, mean float64

	state, next       []float64 // the dynamics' state, then the delay line, then the lags
	previous, applied []float64
	coloured          []float64 // sensor noise, in deviations
}

func newRig(f *File, s problem.Spec, d dynamics, rng *rand.Rand) *rig {
	n, m := len(s.States), len(s.Inputs)
	r := &rig{dynamics: d, file: f, actuator: f.Limits.Actuator(m, f.Dt), rng: rng, n: n, m: m}
	size := d.size() + f.Delay*m
	if f.Lag > 0 {
		size += m
		r.keep = math.Exp(-f.Dt / f.Lag)
		r.mean = f.Lag / f.Dt * (1 - r.keep)
	}
	r.state, r.next, r.previous, r.applied, r.coloured = make([]float64, size), make([]float64, size), make([]float64, m), make([]float64, m), make([]float64, n)
	return r
}

func (r *rig) State() []float64 { return r.state }

func (r *rig) Start(x []float64) {
	clear(r.state)
	copy(r.state, x)
	for i := range r.previous {
		r.previous[i] = r.file.Trim.At(i)
	}
	for i := 0; r.file.Noise.Sensor != nil && i < r.n; i++ {
		r.coloured[i] = r.rng.NormFloat64()
	}
}

func (r *rig) Measure(x []float64) {
	copy(x, r.state[:r.n])
	noise := &r.file.Noise
	for i := 0; noise.Relative > 0 && i < r.n; i++ {
		x[i] *= 1 + clippedNormal(noise.Relative, r.rng)
	}
	for i := 0; noise.Bias != nil && i < r.n; i++ {
		x[i] += noise.Bias.At(i)
	}
	if noise.Sensor != nil {
		fresh := math.Sqrt(1 - noise.SensorPole*noise.SensorPole)
		for i := range r.coloured {
			r.coloured[i] = noise.SensorPole*r.coloured[i] + fresh*r.rng.NormFloat64()
			x[i] += noise.Sensor.At(i) * r.coloured[i]
		}
	}
}

func (r *rig) Step(u []float64) {
	if r.actuator.Limited() {
		r.actuator.Clip(u, r.previous)
		copy(r.previous, u)
	}
	if f := r.file; f.Trim == nil && len(r.state) == r.size() {
		r.advance(r.next, r.state, u)
	} else {
		for i := range u {
			r.applied[i] = u[i] - f.Trim.At(i)
		}
		r.drive(r.next, r.state, r.applied)
	}
	r.state, r.next = r.next, r.state
	for i := 0; r.file.Noise.Process != nil && i < r.n; i++ {
		r.state[i] += r.file.Noise.Process.At(i) * r.rng.NormFloat64()
	}
}

// drive passes u, which it overwrites, through the delay and lag into the dynamics.
func (r *rig) drive(next, state, u []float64) {
	size := r.size()
	lags := size + r.file.Delay*r.m
	if lags > size {
		copy(next[size+r.m:lags], state[size:])
		copy(next[size:], u)
		copy(u, state[lags-r.m:lags])
	}
	for i, position := range state[lags:] {
		gap := position - u[i]
		next[lags+i], u[i] = u[i]+r.keep*gap, u[i]+r.mean*gap
	}
	r.advance(next[:size], state[:size], u)
}

func (r *rig) Linearise() (a, b *mat.Dense) {
	size := len(r.state)
	if l, ok := r.dynamics.(*linear); ok && size == l.size() {
		return l.a, l.b
	}
	j := lti.Jacobian(size, make([]float64, size+r.m), func(next, in []float64) {
		copy(r.applied, in[size:])
		r.drive(next, in[:size], r.applied)
	})
	return lti.Block(j, 0, 0, size, size), lti.Block(j, 0, size, size, r.m)
}

func (r *rig) Ideal() bool {
	l, ok := r.dynamics.(*linear)
	noise := r.file.Noise
	return ok && !r.actuator.Limited() && noise.Relative == 0 &&
		!slices.ContainsFunc(slices.Concat(l.offset, r.file.Trim, noise.Sensor, r.file.Uncertainty.Sensor, noise.Bias, noise.Process), func(v float64) bool { return v != 0 })
}
