// Package cascade analyses one axis of a multicopter's attitude and rate loops
// on an identified model: in the frequency domain, under each firmware's exact
// discrete law, and in time, with its nonlinearities.
//
// With the target attitude r, the attitude θ and the rate ω, either law is
//
//	u = angle·(r - θ) + feed·r - rate·ω
//
// With G = ω/u, the return difference at the actuator is 1 + G·rate while the
// attitude loop is open, and 1 + G·(rate + angle/s) once it is closed. Peak
// sensitivity is the largest inverse of either.
package cascade

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
)

// Points per decade of frequency. Coarse finds a peak sensitivity of 2 to
// within 1%.
const (
	Coarse = 24
	Fine   = 80
)

// A Grid holds what does not change while one axis's gains do: the frequencies,
// the fixed filters, and the spectra of sticks, gusts and noise. It is safe for
// concurrent use.
type Grid struct {
	W []float64 // rad/s, rising

	flown      pid.Axis
	conditions controllers.Conditions
	width      []float64    // of each frequency's cell, rad/s
	back       []complex128 // 1/z
	gyro       []complex128
	integral   []complex128
	slope      []complex128 // the filtered derivative
	output     []complex128
	// ArduPilot's notches on the rate setpoint and on the rate error.
	targetNotch, errorNotch []complex128
	// Variance in each cell: of the target, the gusts, the filtered gyro and the
	// attitude's vibration.
	sticks, gusts, noise, jitter []float64
	// hardest is the target's peak acceleration, and crest that over its RMS.
	hardest, crest float64
}

// NewGrid prepares to analyse gains that share the fixed filters of flown, on
// models near m.
func NewGrid(flown pid.Axis, m controllers.AxisModel, c controllers.Conditions, perDecade int) *Grid {
	const lowest = 0.2 // rad/s: far below any attitude loop
	highest := 0.95 * math.Pi * flown.LoopHz
	w := floats.LogSpan(make([]float64, 2+int(float64(perDecade)*math.Log10(highest/lowest))), lowest, highest)
	refine := func(hz, halfWidth float64, points int) {
		for _, at := range floats.Span(make([]float64, points), hz-halfWidth, hz+halfWidth) {
			if at *= 2 * math.Pi; at > lowest && at < highest {
				w = append(w, at)
			}
		}
	}
	if m.ModeHz > 0 {
		refine(m.ModeHz, m.ModeHz/4, 2*perDecade)
	}
	for _, n := range flown.Notches {
		refine(n.Hz, n.BandwidthHz, perDecade/2)
	}
	for _, hz := range c.PeakHz {
		refine(hz, hz/20, 3)
	}
	slices.Sort(w)
	g := &Grid{W: slices.Compact(w), flown: flown, conditions: c}
	dt, filters := 1/flown.LoopHz, flown.Filters()
	for i, w := range g.W {
		back, hz := cmplx.Rect(1, -w*dt), w/(2*math.Pi)
		integral := complex(dt, 0) / (1 - back)
		if flown.Firmware == pid.PX4 {
			integral *= back // it integrates after forming the command
		}
		g.width = append(g.width, (g.W[min(i+1, len(g.W)-1)]-g.W[max(i-1, 0)])/2)
		g.back, g.integral = append(g.back, back), append(g.integral, integral)
		g.gyro = append(g.gyro, flown.GyroResponse(hz))
		g.slope = append(g.slope, (1-back)*complex(flown.LoopHz, 0)*filters.D.Response(hz, flown.LoopHz))
		g.output = append(g.output, filters.Output.Response(hz, flown.LoopHz))
		g.targetNotch, g.errorNotch = append(g.targetNotch, filters.TargetNotch.Response(hz, flown.LoopHz)), append(g.errorNotch, filters.ErrorNotch.Response(hz, flown.LoopHz))
	}
	g.setDemands()
	return g
}

// lowPass is the response of y += a(x - y).
func lowPass(a float64, back complex128) complex128 {
	d := 1 - scale(back, 1-a)
	return scale(cmplx.Conj(d), a/norm(d))
}

func norm(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

func scale(z complex128, k float64) complex128 { return complex(k*real(z), k*imag(z)) }

// integrate returns z/s at w rad/s.
func integrate(z complex128, w float64) complex128 { return complex(imag(z)/w, -real(z)/w) }

// cell returns the index of the frequency nearest hz.
func (g *Grid) cell(hz float64) int {
	w := 2 * math.Pi * hz
	i, _ := slices.BinarySearch(g.W[:len(g.W)-1], w)
	if i > 0 && w-g.W[i-1] < g.W[i]-w {
		i--
	}
	return i
}

// A Plant is a model's response on a grid.
type Plant struct {
	Model    controllers.AxisModel
	response []complex128
}

// Plant evaluates a model.
func (g *Grid) Plant(m controllers.AxisModel) Plant {
	p := Plant{m, make([]complex128, len(g.W))}
	for i, w := range g.W {
		p.response[i] = m.Response(w)
	}
	return p
}

// A Loop is one set of gains on a grid. Set changes it in place, so that a
// search allocates nothing.
type Loop struct {
	*Grid
	forward     []complex128 // command per unit of rate setpoint
	angle, feed []complex128
	sensed      []complex128 // command per unit of filtered rate
	rate        []complex128 // and per unit of true rate
	whole       []complex128 // rate + angle/s
}

// Loop evaluates gains.
func (g *Grid) Loop(a pid.Axis) *Loop {
	cells := func() []complex128 { return make([]complex128, len(g.W)) }
	l := &Loop{g, cells(), cells(), cells(), cells(), cells(), cells()}
	l.Set(a)
	return l
}

// Set replaces the gains.
func (l *Loop) Set(a pid.Axis) {
	dt := 1 / a.LoopHz
	target, miss := pid.Smoothing(a.TargetHz, dt), pid.Smoothing(a.ErrorHz, dt)
	if a.IMax == 0 {
		a.I = 0 // the integrator is pinned
	}
	for i, w := range l.W {
		back := l.back[i]
		pi := complex(a.K*a.P, 0) + scale(l.integral[i], a.K*a.I)
		all := pi + scale(l.slope[i], a.K*a.D)
		var forward, feed complex128
		if a.Firmware == pid.PX4 {
			forward = (pi + complex(a.FF, 0)) * l.output[i]
			l.sensed[i], l.angle[i] = all*l.output[i], scale(forward, a.AngleP)
			if a.Yaw {
				feed = forward * complex(0, w)
			}
		} else {
			difference := scale(1-back, a.LoopHz)
			l.sensed[i] = all * lowPass(miss, back) * l.errorNotch[i]
			if forward = l.sensed[i]; a.StaleTarget {
				forward *= back
			}
			forward = (forward + complex(a.FF, 0) + scale(difference, a.DFF)) * lowPass(target, back) * l.targetNotch[i]
			// The rate loop runs first, on the setpoint of the step before.
			if l.angle[i] = scale(forward*back, a.AngleP); !a.Unshaped {
				feed = forward * difference
			}
		}
		l.forward[i], l.feed[i], l.rate[i] = forward, feed, l.sensed[i]*l.gyro[i]
		l.whole[i] = l.rate[i] + integrate(l.angle[i], w)
	}
}

// Sensitivity returns the peak sensitivity on a plant whose gain is multiplied
// by gain: the worse of attitude loop open and closed, +Inf if either is
// unstable.
func (l *Loop) Sensitivity(p Plant, gain float64) float64 {
	return 1 / math.Sqrt(min(clearance(p.response, l.rate, gain), clearance(p.response, l.whole, gain)))
}

// clearance returns the least of |1 + gain·G·C|², or zero if the loop is
// unstable. Followed down from the Nyquist frequency, a stable return
// difference ends between 45° of lead and 315° of lag, since the loop has at
// most three integrators.
func clearance(plant, controller []complex128, gain float64) float64 {
	last := len(plant) - 1
	before := 1 + scale(plant[last]*controller[last], gain)
	if norm(before-1) >= 1 {
		return 0
	}
	least, turns := norm(before), 0
	for i := last - 1; i >= 0; i-- {
		now := 1 + scale(plant[i]*controller[i], gain)
		if n := norm(now); n < least {
			least = n
		}
		if below := imag(now) < 0; below != (imag(before) < 0) {
			// The chord meets the negative real axis if it turns the right way.
			if cross := real(before)*imag(now) - imag(before)*real(now); below && cross > 0 {
				turns++
			} else if !below && cross < 0 {
				turns--
			}
		}
		before = now
	}
	if phase := cmplx.Phase(before) + 2*math.Pi*float64(turns); !(phase > -1.75*math.Pi && phase < 0.25*math.Pi) {
		return 0
	}
	return least
}

// loopGain returns the rate loop's largest gain from cell from to cell to-1.
func (l *Loop) loopGain(p Plant, from, to int) (gain float64) {
	for i := from; i < to; i++ {
		gain = max(gain, norm(p.response[i]*l.rate[i]))
	}
	return math.Sqrt(gain)
}
