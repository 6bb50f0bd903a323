package cascade

import (
	"math"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
)

// A Sim flies one axis in time under the firmware's own code path: its filters,
// square-root attitude law, integrator limits and input shaping, with motors
// that saturate.
type Sim struct {
	Angle, Command float64 // rad, and before saturation

	law       *pid.Cascade
	memory    []float64
	model     controllers.AxisModel
	dt, room  float64
	saturated float64

	// line holds the latest commands, newest first. The delayed one lies share
	// of the way from the last but one to the last.
	line  []float64
	share float64
	// The motor's state decays by keep in a step, and by mean on average over it.
	motor, keep, mean float64
	rate              float64
	bend, bendRate    float64 // the resonance
}

// NewSim returns a vehicle at rest whose command saturates at ±room.
func NewSim(a pid.Axis, m controllers.AxisModel, room float64) *Sim {
	s := &Sim{law: pid.NewCascade(a), model: m, dt: 1 / a.LoopHz, room: room}
	s.memory = make([]float64, s.law.MemorySize())
	// Holding the command supplies half a step of the delay. A delay shorter
	// than that is extrapolated.
	steps := max(m.Delay*a.LoopHz-0.5, -1)
	whole := max(int(steps), 0)
	s.line, s.share = make([]float64, whole+2), steps-float64(whole)
	if m.Lag > 0 {
		s.keep = math.Exp(-s.dt / m.Lag)
		s.mean = m.Lag / s.dt * (1 - s.keep)
	}
	return s
}

// Rate returns what a perfect gyro reads, in rad/s.
func (s *Sim) Rate() float64 { return s.rate + s.bendRate }

// Fly advances one step of the loop under a stick, which is an angle or on yaw
// a rate, and a gust in rad/s². It returns the target attitude.
func (s *Sim) Fly(stick, gust float64) (target float64) {
	target, rate := s.law.Shape(s.memory, stick)
	s.Follow(target, rate, gust, 0)
	return target
}

// Follow advances one step towards a target whose rate is fed forward, with
// noise in rad/s on the filtered gyro.
func (s *Sim) Follow(target, targetRate, gust, noise float64) {
	s.Command = s.law.Rate(s.memory, s.law.Attitude(target-s.Angle, targetRate), s.law.Measure(s.memory, s.Rate())+noise, s.saturated)
	applied := min(max(s.Command, -s.room), s.room)
	if s.saturated = 0; applied != s.Command {
		s.saturated = math.Copysign(1, applied)
	}
	copy(s.line[1:], s.line)
	s.line[0] = applied
	last := len(s.line) - 1
	delayed := s.line[last-1] + s.share*(s.line[last]-s.line[last-1])

	m, gap := &s.model, s.motor-delayed
	s.motor = delayed + gap*s.keep
	push := m.Gain * (delayed + gap*s.mean + m.Lead*gap*(s.keep-1)/s.dt)
	before := s.Rate()
	s.rate += s.dt * (push + gust - m.Drag*s.rate) / (1 + m.Drag*s.dt/2)
	if m.ModeHz > 0 {
		// The trapezoid rule, warped to keep the frequency, neither feeds nor
		// drains a lightly damped mode.
		h := s.dt / 2
		w := math.Tan(min(2*math.Pi*m.ModeHz*h, 1.5)) / h
		loss := h * w * (2*m.ModeDamping + h*w)
		next := (s.bendRate*(1-loss) + s.dt*(m.ModeShare*push-w*w*s.bend)) / (1 + loss)
		s.bend, s.bendRate = s.bend+h*(s.bendRate+next), next
	}
	s.Angle += s.dt * (before + s.Rate()) / 2
}

// A Manoeuvre is a stick movement and a gust, both from rest.
type Manoeuvre struct {
	Step    float64 // rad, at time zero
	Reverse float64 // s after which the stick goes to -Step; zero is never
	Gust    float64 // rad/s², for KickSeconds from time zero
	Seconds float64
}

// Fly returns the target, the attitude and the command at each step.
func (m Manoeuvre) Fly(a pid.Axis, model controllers.AxisModel, room float64) (target, angle, command []float64) {
	const brisk = 0.15 // s that a stick takes to move
	position := func(t float64) float64 {
		at := min(t/brisk, 1)
		if m.Reverse > 0 {
			at -= 2 * min(max(t-m.Reverse, 0)/(2*brisk), 1)
		}
		return m.Step * at
	}
	s, n := NewSim(a, model, room), int(m.Seconds*a.LoopHz)
	target, angle, command = make([]float64, n), make([]float64, n), make([]float64, n)
	for k := range n {
		t := float64(k) * s.dt
		stick, gust := position(t+s.dt), 0.0
		if a.Yaw {
			stick = (stick - position(t)) / s.dt
		}
		if t < KickSeconds {
			gust = m.Gust
		}
		angle[k] = s.Angle
		target[k] = s.Fly(stick, gust)
		command[k] = s.Command
	}
	return target, angle, command
}
