package multicopter

import (
	"cmp"
	"context"
	"io"
	"math"
	"math/rand/v2"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/internal/stream"
)

// A flight starts and ends with this long on the ground, and in calm hover.
const ground, calm = 1.0, 2.5

// A sample is the state of the flight at one step of the loop.
type sample struct {
	micros                 float64
	airborne               bool
	gyro, rate, setpoint   [3]float64
	command, angle, target [3]float64
	stick                  [3]float64
	yawRate, thrust, sweep float64
	motors                 [4]float64
	swept                  int // the axis, from 1, whose command has the sweep added
	step                   int
	loopHz, logHz          float64
	position               bool
}

// due says whether a stream logged at hz has a row at this step.
func (s *sample) due(hz float64) bool { return s.step%max(1, int(s.loopHz/hz+0.5)) == 0 }

// A recorder writes a firmware's log.
type recorder interface {
	record(*sample)
	Flush() error
}

// mixer is a quad X's: each motor's share of roll, pitch and yaw.
var mixer = [4][3]float64{{-0.7, 0.7, 0.7}, {0.7, -0.7, 0.7}, {0.7, 0.7, -0.7}, {-0.7, -0.7, -0.7}}

// Fly flies a sortie and writes the autopilot's log of it.
func (v *Vehicle) Fly(ctx context.Context, w io.Writer, sortie Sortie) error {
	if err := v.Check(); err != nil {
		return err
	}
	params, firmware := v.params(), v.Autopilot.Firmware
	settings, rng := autopilot.Settings(firmware, params), stream.New(sortie.Seed, stream.Train, sortie.Index)
	s := sample{loopHz: settings[0].LoopHz, logHz: cmp.Or(v.Autopilot.LogHz, settings[0].LoopHz), position: v.Autopilot.Mode == autopilot.Position}
	dt, seconds, size := 1/s.loopHz, cmp.Or(sortie.Seconds, 60), cmp.Or(sortie.Size, 0.5)
	var log recorder
	if firmware == pid.PX4 {
		log = newULog(w, params, sortie, s.logHz)
	} else {
		log = newDataFlash(w, params, sortie, s.logHz)
	}
	var axes [3]*axis
	for i, model := range v.Models() {
		axes[i] = newAxis(model, settings[i], v.Gust*[...]float64{1, 1, 0.2}[i], rng)
	}
	rotor, wander := 0.0, newColoured(1, dt, rng)
	for ; float64(s.step)*dt < seconds+2*(ground+calm); s.step++ {
		if s.step%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		const bootSeconds = 30
		t := float64(s.step)*dt - ground - calm
		s.micros, s.airborne = math.Round((bootSeconds+float64(s.step)*dt)*1e6), t >= -calm && t < seconds+calm
		s.swept, s.sweep, s.thrust = 0, 0, 0
		rotor += 2 * math.Pi * v.VibrationHz * (1 + 0.05*wander.next()) * dt
		for i, a := range axes {
			active, turn := t >= 0 && t < seconds, t-float64(i)*seconds/3
			switch s.stick[i] = 0; {
			case sortie.Manoeuvre == Hover:
			case sortie.Manoeuvre != Sweep && active:
				s.stick[i] = a.hand.step(size, dt)
			case sortie.Manoeuvre != Sweep:
				s.stick[i] = a.hand.step(0, dt)
			case firmware == pid.PX4:
				s.stick[i] = 0.6 * size * chirp(turn, seconds/3)
			case turn >= 0 && turn < seconds/3:
				s.swept, s.sweep = i+1, 0.15*size*chirp(turn, seconds/3)
			}
			s.gyro[i] = a.sensed + v.GyroNoise*rng.NormFloat64() + v.Vibration*math.Sin(rotor+2*float64(i))
			a.control(&s, i, dt)
		}
		if s.airborne {
			s.thrust = cmp.Or(v.Hover, 0.5)
			for i, given := range s.mix() {
				axes[i].move(s.command[i], given, dt)
			}
		}
		log.record(&s)
	}
	return log.Flush()
}

// mix sets the motors, and returns the commands that they really give.
func (s *sample) mix() (given [3]float64) {
	for m, shares := range mixer {
		s.motors[m] = min(max(s.thrust+shares[0]*s.command[0]+shares[1]*s.command[1]+shares[2]*s.command[2], 0), 1)
		for i, share := range shares {
			given[i] += s.motors[m] / (4 * share)
		}
	}
	return given
}

// coloured is noise of unit variance with a corner frequency.
type coloured struct {
	rng              *rand.Rand
	keep, add, value float64
}

func newColoured(hz, dt float64, rng *rand.Rand) coloured {
	keep := math.Exp(-2 * math.Pi * hz * dt)
	return coloured{rng: rng, keep: keep, add: math.Sqrt(1 - keep*keep)}
}

func (c *coloured) next() float64 {
	c.value = c.keep*c.value + c.add*c.rng.NormFloat64()
	return c.value
}

// An axis is one loop and what it controls.
type axis struct {
	controllers.AxisModel
	law       *pid.Cascade
	memory    []float64
	hand      hand
	hold      positionHold
	saturated float64
	sweep     float64 // that waits for the next step

	pipe                       []float64 // commands on their way to the motors, newest first
	late                       float64   // the part of a step by which the delay exceeds whole ones
	keep                       float64   // of a motor's error, after a step
	flex                       pid.Biquad
	flexMemory                 [2]float64
	gust                       float64
	slow, fast                 coloured
	motor, rate, sensed, angle float64
}

func newAxis(m controllers.AxisModel, settings pid.Axis, gust float64, rng *rand.Rand) *axis {
	dt := 1 / settings.LoopHz
	// Holding the command for a step already delays it by half of one.
	steps, late := math.Modf(max(m.Delay/dt-0.5, 0))
	a := &axis{AxisModel: m, law: pid.NewCascade(settings), hand: hand{rng: rng}, pipe: make([]float64, int(steps)+2), late: late,
		keep: math.Exp(-dt / m.Lag), gust: gust, slow: newColoured(0.5, dt, rng), fast: newColoured(8, dt, rng)}
	if a.memory = make([]float64, a.law.MemorySize()); m.ModeHz > 0 && m.ModeHz < settings.LoopHz/2 {
		// s²/(s² + 2ζωs + ω²) by the bilinear transform, exact at ω.
		w := math.Tan(math.Pi * m.ModeHz * dt)
		scale := 1 / (1 + 2*m.ModeDamping*w + w*w)
		b := m.ModeShare * scale
		a.flex = pid.Biquad{B0: b, B1: -2 * b, B2: b, A1: 2 * (w*w - 1) * scale, A2: (1 - 2*m.ModeDamping*w + w*w) * scale}
	}
	return a
}

// control runs the autopilot for one step.
func (a *axis) control(s *sample, i int, dt float64) {
	if s.rate[i] = a.law.Measure(a.memory, s.gyro[i]); !s.airborne {
		s.command[i], s.setpoint[i], s.motors, a.sensed = 0, 0, [4]float64{}, 0
		return
	}
	demand := fullStick[i] * s.stick[i]
	if s.position && i < 2 {
		// The wind that turns the vehicle also pushes it.
		demand = a.hold.tilt(s.stick[i], a.angle, 0.3*a.gust*a.slow.value, dt)
	}
	target, forward := a.law.Shape(a.memory, demand)
	s.angle[i], s.target[i], s.yawRate = a.angle, target, forward
	s.setpoint[i] = a.law.Attitude(target-a.angle, forward)
	s.command[i], a.sweep = a.law.Rate(a.memory, s.setpoint[i], s.rate[i], a.saturated)+a.sweep, 0
	if s.swept == i+1 {
		a.sweep = s.sweep
	}
}

// move advances the airframe by one step.
func (a *axis) move(asked, given, dt float64) {
	if a.saturated = 0; math.Abs(asked-given) > 1e-9 {
		a.saturated = math.Copysign(1, asked-given)
	}
	last := len(a.pipe) - 1
	copy(a.pipe[1:], a.pipe)
	a.pipe[0] = given
	goal := (1-a.late)*a.pipe[last-1] + a.late*a.pipe[last]
	// The torque's mean over the step, exactly: lag·motor' = goal - motor.
	change := (goal - a.motor) * (1 - a.keep)
	torque := goal + (a.Lead-a.Lag)*change/dt
	before := a.rate
	a.motor += change
	a.rate += (a.Gain*torque + a.gust*(0.95*a.slow.next()+0.3*a.fast.next()) - a.Drag*a.rate) * dt / (1 + a.Drag*dt/2)
	a.angle += (before + a.rate) / 2 * dt
	a.sensed = a.rate + a.flex.Step(a.flexMemory[:], a.rate)
}
