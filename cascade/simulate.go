package cascade

import (
	"math"

	"gonum.org/v1/gonum/floats"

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

	// line is a ring of the latest commands. The delayed one lies share of the
	// way from the oldest but one to the oldest.
	line   []float64
	newest int
	share  float64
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
	s.newest = s.after(s.newest)
	s.line[s.newest] = applied
	oldest := s.after(s.newest)
	delayed := s.share*s.line[oldest] + (1-s.share)*s.line[s.after(oldest)]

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

func (s *Sim) after(i int) int {
	if i+1 == len(s.line) {
		return 0
	}
	return i + 1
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

// A bootstrap cannot see bias, so gains must also cope with a model whose gain
// is multiplied by these and whose delay is extended by [ExtraDelay].
const LowGain, HighGain = 0.7, 1.25

// ExtraDelay returns a quarter of the dead time, and at least 2 ms.
func ExtraDelay(a pid.Axis, m controllers.AxisModel) float64 { return max(0.002, DeadTime(a, m)/4) }

// Recovered is the most that [Unrecovered] may return for gains fit to fly.
const Recovered = 0.1

// Unrecovered flies a ±30° reversal through a strong gust, on a model and its
// perturbations, and returns the share of the motion, or of the command's room,
// that is still there after 10 s. Saturation lowers a loop's gain, so gains that
// are stable in small motions may fail to recover from large ones.
func Unrecovered(a pid.Axis, model controllers.AxisModel, room float64) (left float64) {
	// The gust leaves the motors half of their room to answer it.
	m := Manoeuvre{Step: 30 * math.Pi / 180, Reverse: 0.7, Gust: min(2*KickOf(a), room*model.Gain/2), Seconds: 12}
	delay := ExtraDelay(a, model)
	for _, model := range []controllers.AxisModel{model, model.Perturbed(LowGain, delay), model.Perturbed(HighGain, delay)} {
		target, angle, command := m.Fly(a, model, room)
		end := len(angle) * 5 / 6
		left = max(left, floats.Distance(target[end:], angle[end:], math.Inf(1))/m.Step, (floats.Max(command[end:])-floats.Min(command[end:]))/room)
	}
	return left
}
