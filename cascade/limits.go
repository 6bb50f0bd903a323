package cascade

import (
	"math"

	"github.com/hindgain/hindgain/controllers/pid"
)

// MostSensitivity is the peak sensitivity that a design may reach on any of
// its models. It guarantees a gain margin of 2 and a phase margin of 29°.
const MostSensitivity = 2.0

// Ringing is the peak sensitivity that gains may not pass on models that they
// were not designed for.
const Ringing = 2.3

// LowestModeHz is below any resonance of a multicopter's frame.
const LowestModeHz = 5

// A Limit is one bound on a proposal, besides its sensitivity.
type Limit int

// The limits.
const (
	Noise     Limit = iota // gain from gyro noise to the motors
	Band                   // the rate loop's gain where the flight did not measure it
	Step                   // distance from the flown rate P and I
	Resonance              // gain at a resonance, or a peak that may be one
	Slew                   // how fast the command moves
	Room                   // how near saturation a stick movement comes
	Overshoot              // peaking of the attitude and the rate over their setpoints
	Limits                 // how many there are
)

var limitWords = [Limits][2]string{
	Noise:     {"noise", "the gain from gyro noise to the motors"},
	Band:      {"band", "the rate loop's gain above the band that the log verified"},
	Step:      {"step", "the step away from the flown rate P and I"},
	Resonance: {"resonance", "the loop's gain at a resonance"},
	Slew:      {"slew", "the command's slew"},
	Room:      {"room", "the command in a brisk stick movement"},
	Overshoot: {"overshoot", "the response's peak over its setpoint"},
}

// String returns the limit's name.
func (l Limit) String() string { return limitWords[l][0] }

// Subject says in words what the limit bounds.
func (l Limit) Subject() string { return limitWords[l][1] }

const (
	// Noise gain may double. It may go on to twice the step allowed in P
	// while the logged noise moves the command by under quietCommand, and no
	// further: a clean log says nothing of tomorrow's chipped propeller.
	noiseStep, quietCommand = 2, 0.01
	// Yaw's default gains are far lower, for their vehicles, than roll's.
	tiltStep, yawStep = 4, 12
	// I acts where the model is surest, and usual gains have little of it.
	integralStep = 30
	// An arm or a mount may resonate beyond the verified band. Gain there may
	// grow to a loop gain of blindGain, or by watchedStep where the gyro would
	// have shown a bump, or else by less than a sound loop's gain margin.
	watchedStep, blindStep, blindGain = 2.5, 1.9, 0.1

	mostModeGain = 0.5 // below 1, a resonance is stable whatever its phase
	hiddenMode   = 10  // how far a resonance that was not measured may raise the response
	mostSlew     = 5.0 // full ranges per second, RMS
	roomShare    = 0.8
	overdrive    = 1.3 // over the command that following the target needs
	attitudePeak = 1.2
	ratePeak     = 2.0 // bounds feed-forward, which rate modes feel directly
)

// An Envelope holds the limits of one axis, several of which are relative to
// the gains that flew.
type Envelope struct {
	plant    Plant
	flown    *Loop
	before   Performance
	verified int       // the first cell that the log did not verify
	ceiling  []float64 // see blindCeiling
}

// Envelope returns the limits on a plant that was measured up to verifiedHz.
func (g *Grid) Envelope(p Plant, verifiedHz float64) *Envelope {
	flown := g.Loop(g.flown)
	verified := g.cell(verifiedHz)
	if g.W[verified] > 2*math.Pi*verifiedHz {
		verified = max(verified-1, 0)
	}
	e := &Envelope{plant: p, flown: flown, before: flown.Perform(p, 1), verified: verified}
	e.ceiling = e.blindCeiling()
	return e
}

// Usage returns the share of each limit that gains use: above 1 breaks it. l
// and f are their loop and its performance on the envelope's plant.
func (e *Envelope) Usage(a pid.Axis, l *Loop, f Performance) (use [Limits]float64) {
	flown, growth := l.flown, f.NoiseGain/e.before.NoiseGain
	step := float64(tiltStep)
	if a.Yaw {
		step = yawStep
	}
	use[Noise] = min(growth/noiseStep, max(growth/(noiseStep*step), f.CommandNoise/quietCommand))
	if use[Band] = l.loopGain(e.plant, e.verified, len(l.W)); !a.Yaw {
		use[Band] = max(use[Band], e.blindUse(l))
	}
	use[Step] = a.K / flown.K * max(a.P/flown.P/step, a.I/max(flown.I, flown.P/2)/integralStep)
	if e.plant.Model.ModeHz > 0 {
		use[Resonance] = l.modeGain(e.plant) / mostModeGain
	}
	for _, hz := range l.conditions.PeakHz {
		// Either the loop would bear a strong resonance there, or its gain is no
		// more than one that has flown.
		i := l.cell(hz)
		use[Resonance] = max(use[Resonance], min(hiddenMode*l.loopGain(e.plant, i, i+1)/mostModeGain, math.Sqrt(norm(l.whole[i])/norm(e.flown.whole[i]))))
	}
	use[Slew] = f.Slew / max(mostSlew, e.before.Slew)
	room := max(roomShare*l.conditions.Room, e.before.PeakCommand)
	if Shaped(a) {
		// An acceleration limit beyond the vehicle is no fault of the gains.
		room = max(room, overdrive*l.hardest/e.plant.Model.Gain)
	}
	use[Room] = f.PeakCommand / room
	if use[Overshoot] = f.RatePeak / ratePeak; !Shaped(a) && !a.Yaw {
		use[Overshoot] = max(use[Overshoot], f.Peak/attitudePeak)
	}
	return use
}

// blindCeiling returns, for each cell where a resonance could hide, the largest
// squared gain that roll and pitch may have. The last is for the grid's last cell.
func (e *Envelope) blindCeiling() (ceiling []float64) {
	l := e.flown
	for i := max(e.verified, l.cell(LowestModeHz)); i < len(l.W); i++ {
		step := watchedStep
		if l.W[i] > 2*math.Pi*l.conditions.WatchedHz {
			step = blindStep
		}
		ceiling = append(ceiling, max(step*step*norm(l.rate[i]), blindGain*blindGain/norm(e.plant.response[i])))
	}
	return ceiling
}

// blindUse returns the share of that ceiling that a loop uses.
func (e *Envelope) blindUse(l *Loop) float64 {
	squared := 0.0
	for i, gain := range l.rate[len(l.rate)-len(e.ceiling):] {
		squared = max(squared, norm(gain)/e.ceiling[i])
	}
	return math.Sqrt(squared)
}

// Rings reports whether the flown gains need calming: they are too sensitive,
// or pass too much of a resonance that the model holds.
func (e *Envelope) Rings() bool {
	return e.flown.Sensitivity(e.plant, 1) > MostSensitivity || e.plant.Model.ModeHz > 0 && e.flown.modeGain(e.plant) > 2*mostModeGain
}

// modeGain returns the rate loop's largest gain around the plant's resonance.
func (l *Loop) modeGain(p Plant) float64 {
	return l.loopGain(p, l.cell(0.85*p.Model.ModeHz), l.cell(1.25*p.Model.ModeHz)+1)
}
