package cascade

import (
	"math"
	"math/cmplx"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/numeric/lti"
)

// The standard demands, which stand in for weights that a user would have to set.
const (
	moveEvery = 2.0  // s between stick movements
	tiltMove  = 0.35 // rad: a movement of roll or pitch
	turnMove  = 0.7  // rad: a movement of yaw on ArduPilot
	nudgeMove = 0.12 // rad: one of yaw where no limit on acceleration shapes it
	pilotLag  = 0.15 // s: a brisk hand, twice over
	holdRate  = 2.0  // rad/s: a stick is not held for long

	// Kick is the angular acceleration of a standard gust in roll or pitch, in
	// rad/s². It lasts KickSeconds, and yaw gets a tenth of it.
	Kick        = 6.0
	KickSeconds = 0.5
	kickEvery   = 12.0 // s
	// GustCorner is where the spectrum of gusts begins to fall, in rad/s.
	GustCorner = 2.0

	// noiseFloorHz parts vibration from the vehicle's own motion.
	noiseFloorHz = 5.0
)

// KickOf returns the size of the standard gust on an axis.
func KickOf(a pid.Axis) float64 {
	if a.Yaw {
		return Kick / 10
	}
	return Kick
}

// Shaped reports whether the firmware smooths the sticks into a target whose
// rate it feeds forward.
func Shaped(a pid.Axis) bool { return a.Firmware == pid.ArduPilot && !a.Unshaped }

// setDemands spreads the sticks, the gusts and the logged noise over the grid.
func (g *Grid) setDemands() {
	a := g.flown
	move, first, second := tiltMove, pilotLag, pilotLag
	if a.Yaw {
		move = nudgeMove
	}
	if Shaped(a) {
		if first = max(a.InputTC, 0.05); a.Yaw {
			move, first = turnMove, 0.4
		}
		// The limit on acceleration acts as a second lag. A limited move starts
		// and reverses at full acceleration, which has the spectrum of about
		// twice one start.
		if second = 0.02; a.AccelMax > 0 {
			second = max(second, move/(2*a.AccelMax*first))
		}
	}
	gust := g.conditions.Gust*g.conditions.Gust + KickOf(a)*KickOf(a)*KickSeconds/kickEvery
	n := len(g.W)
	g.sticks, g.gusts, g.noise = make([]float64, n), make([]float64, n), make([]float64, n)
	g.jitter = make([]float64, n)
	acceleration := 0.0 // its variance
	for i, w := range g.W {
		w2, share := w*w, g.width[i]/math.Pi
		g.sticks[i] = share * move * move / moveEvery / ((w2 + holdRate*holdRate) * (1 + first*first*w2) * (1 + second*second*w2))
		g.gusts[i] = share * gust * 2 * GustCorner / (w2 + GustCorner*GustCorner)
		acceleration += g.sticks[i] * w2 * w2
	}
	if g.hardest = move / (first * second); Shaped(a) && a.AccelMax > 0 {
		g.hardest = min(g.hardest, a.AccelMax)
	}
	g.crest = g.hardest / math.Sqrt(acceleration)
	for i, hz := range g.conditions.NoiseHz {
		if hz >= noiseFloorHz {
			g.noise[g.cell(hz)] += g.conditions.NoisePower[i]
		}
		if i < len(g.conditions.JitterPower) {
			g.jitter[g.cell(hz)] += g.conditions.JitterPower[i]
		}
	}
}

// Performance is how a stable loop meets the standard demands.
type Performance struct {
	// StickError and GustError are RMS attitude errors, rad. Error combines
	// them: as independent errors where the firmware shapes the target, and
	// otherwise by their geometric mean, because following an unshaped step
	// would swamp any gust.
	Error, StickError, GustError float64
	// Peak is the largest attitude per unit of target, without feed-forward of
	// the target's rate, and RatePeak the largest rate per unit of its setpoint.
	Peak, RatePeak float64
	// NoiseGain is RMS command per unit of white gyro noise at the loop rate,
	// and CommandNoise the RMS command from the logged noise.
	NoiseGain, CommandNoise float64
	Slew                    float64 // RMS rate of change of the command, per s
	PeakCommand             float64 // in one stick movement, were it shaped as the target's acceleration
}

// Perform measures the loop on a plant whose gain is multiplied by gain.
func (l *Loop) Perform(p Plant, gain float64) Performance {
	// Ringing earns no allowance of noise: sensitivity counts up to 3.
	const mostSensitivity = 3 * 3
	var stick, gust, peak, ratePeak, white, noise, jitter, logged, worst, slew, effort, effortRate float64
	drag2, rate2 := p.Model.Drag*p.Model.Drag, l.flown.LoopHz*l.flown.LoopHz
	for i, w := range l.W {
		g, w2 := scale(p.response[i], gain), w*w
		turn := integrate(g, w)
		s := 1 / norm(1+g*l.whole[i])
		stick += l.sticks[i] * s * norm(1+g*l.rate[i]-turn*l.feed[i])
		pushed := l.gusts[i] * s / (w2 + drag2) // variance of the rate
		gust += pushed / w2
		if follow := s * norm(turn*l.angle[i]); follow > peak {
			peak = follow
		}
		if follow, open := norm(g*l.forward[i]), norm(1+g*l.rate[i]); follow > ratePeak*open {
			ratePeak = follow / open
		}
		command := l.sticks[i] * s * norm(l.angle[i]+l.feed[i])
		effort += command
		effortRate += command * w2

		if s > mostSensitivity {
			s = mostSensitivity
		}
		// Vibration reaches the attitude unfiltered, and D_FF differentiates it back.
		passed, shaken := s*norm(l.sensed[i]), s*norm(l.angle[i])
		if white += l.width[i] * s * norm(l.rate[i]); w > 2*math.Pi*noiseFloorHz {
			white += l.width[i] * shaken / w2
		}
		noise, jitter = noise+l.noise[i]*passed, jitter+l.jitter[i]*shaken
		slew += (l.noise[i]*passed + l.jitter[i]*shaken + pushed*norm(l.whole[i])) * rate2 * norm(1-l.back[i])
		if logged += l.noise[i]; w > 2*math.Pi*noiseFloorHz && passed > worst {
			worst = passed
		}
	}
	if l.conditions.Aliased {
		noise = logged * worst
	}
	f := Performance{Error: math.Sqrt(math.Sqrt(stick * gust)), StickError: math.Sqrt(stick), GustError: math.Sqrt(gust),
		Peak: math.Sqrt(peak), RatePeak: math.Sqrt(ratePeak), NoiseGain: math.Sqrt(white / (math.Pi * l.flown.LoopHz)), CommandNoise: math.Sqrt(noise + jitter),
		Slew: math.Sqrt(slew + effortRate), PeakCommand: l.crest * math.Sqrt(effort)}
	if Shaped(l.flown) {
		f.Error = math.Sqrt(stick + gust)
	}
	return f
}

// Margins returns the margins of a stable loop at the actuator: each the worse
// of attitude loop open and closed, but the crossover that of the rate loop.
func (l *Loop) Margins(p Plant) lti.Margins {
	of := func(controller []complex128) lti.Margins {
		loop := make([]complex128, len(l.W))
		for i := range loop {
			loop[i] = p.response[i] * controller[i]
		}
		return lti.MarginsOf(l.W, loop)
	}
	a, b := of(l.rate), of(l.whole)
	return lti.Margins{GainUp: min(a.GainUp, b.GainUp), GainDown: min(a.GainDown, b.GainDown), Phase: min(a.Phase, b.Phase),
		Delay: min(a.Delay, b.Delay), Crossover: a.Crossover, Peak: max(a.Peak, b.Peak)}
}

// Bandwidth returns the frequency, in rad/s, at which the attitude first falls
// 3 dB below its target, without feed-forward of the target's rate.
func (l *Loop) Bandwidth(p Plant) float64 {
	before := 1.0
	for i, w := range l.W {
		now := norm(integrate(p.response[i], w)*l.angle[i]) / norm(1+p.response[i]*l.whole[i])
		if now < 0.5 {
			return w - (w-l.W[max(i-1, 0)])*(0.5-now)/(before-now)
		}
		before = now
	}
	return l.W[len(l.W)-1]
}

// Sensitivities returns, in one cell, the sensitivity with the attitude loop
// closed and open, and the command per unit of gyro noise.
func (l *Loop) Sensitivities(p Plant, cell int) (closed, open, noise float64) {
	g := p.response[cell]
	closed = 1 / math.Sqrt(norm(1+g*l.whole[cell]))
	return closed, 1 / math.Sqrt(norm(1+g*l.rate[cell])), closed * math.Sqrt(norm(l.rate[cell]))
}

// DeadTime returns the model's delay plus that of the gyro's filters, in s. With
// the motors' lag it sets the scale of everything that the loop can do.
func DeadTime(a pid.Axis, m controllers.AxisModel) float64 {
	const slow = 0.5 // Hz: below any filter
	return max(m.Delay, 0.5/a.LoopHz) - cmplx.Phase(a.GyroResponse(slow))/(2*math.Pi*slow)
}
