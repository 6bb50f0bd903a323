package tune

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
)

const (
	// effortWeight prices command slew where the firmware feeds the target's
	// rate forward, and error could otherwise be bought with any amount of it:
	// 1% more slew must cut the error by this many per cent. Yaw's costs more,
	// since it takes much of the motors' range for little torque.
	effortWeight, yawEffortWeight = 0.7, 1.2
	// freeSlew, in full ranges per second, is too little to be worth saving.
	freeSlew = 0.25
	// gainSpread is how far battery, payload and air move the plant's gain on an
	// ordinary day. The error is averaged over it, so that feed-forward is not
	// matched to one flight.
	gainSpread = 1.1
	// An integrator on a double integrator is unstable at low gain as well as at
	// high. At weakGain, as with a heavy load or saturated motors, the peak
	// sensitivity must stay below weakSensitivity.
	weakGain, weakSensitivity = 0.5, 4.0
	// stretch widens the design draws; see stretched.
	stretch = 2
	// aim leaves room within each limit for rounding and a finer grid.
	aim = 0.985
	// penalty is the cost, in log error, of passing a limit by all of itself.
	penalty = 100.0
)

// knob is one searched setting. The search runs in its logarithm.
type knob struct {
	term      pid.Term
	low, high float64
	off       bool // low stands for zero
}

// designer searches one axis's gains.
type designer struct {
	flown    pid.Axis
	params   []controllers.Param
	knobs    []knob
	loop     *cascade.Loop
	plant    cascade.Plant
	envelope *cascade.Envelope
	// plants are the design models. Only those in active, which have each been
	// the worst at some point, are evaluated during a search.
	plants, active []cascade.Plant
	// I is at least trimRate times P, up to mostI.
	trimRate, mostI float64
	flownError      float64  // on the fitted model
	softness        float64  // of the limits
	law             pid.Axis // scratch
}

func (s *study) designer() *designer {
	d := &designer{flown: s.Flown, params: s.Params, loop: s.grid.Loop(s.Flown), plant: s.plant,
		envelope: s.grid.Envelope(s.plant, s.VerifiedHz)}
	d.flownError = d.assess(s.Flown).Error
	// The draws miss bias, so the design also faces a little more gain and delay.
	const biasGain, biasDelay = 1.04, 0.04
	lag := cascade.DeadTime(s.Flown, *s.Model)
	models := []controllers.AxisModel{s.Model.Perturbed(biasGain, biasDelay*lag), s.Model.Perturbed(1/biasGain, biasDelay*lag)}
	for _, m := range s.models {
		models = append(models, m, stretched(*s.Model, m))
	}
	for _, m := range models {
		m.Delay = max(m.Delay, 0) // only noise, or skew in the log, makes it negative
		d.plants = append(d.plants, s.grid.Plant(m))
	}
	d.active = []cascade.Plant{d.plants[0]}
	typical, scaleK := d.typical(), param(s.Params, pid.TermK)
	for _, p := range s.Params {
		k := knob{term: p.Term, low: p.Min, high: float64(p.Max)}
		switch p.Term {
		case pid.TermK:
			continue // it only rescales the others; see realise
		case pid.TermAngleP:
			k.low = max(k.low, min(p.Flown, typical.AngleP)/2) // or a heading could wander for long
		case pid.TermP, pid.TermI, pid.TermD:
			if p.Term == pid.TermD && s.Flown.Yaw && p.Flown == 0 && !cascade.Shaped(s.Flown) {
				continue // it would buy little but noise
			}
			if scaleK != nil {
				k.high *= float64(scaleK.Max) / s.Flown.K
				k.low /= s.Flown.K / max(scaleK.Min, min(s.Flown.K, 1))
			}
		}
		size := *typical.Setting(p.Term)
		if least := size / 30; k.low < least {
			k.low, k.off = min(least, k.high), k.low == 0 && (p.Term == pid.TermD || p.Term == pid.TermFF || p.Term == pid.TermDFF)
		}
		k.high = max(k.low, min(k.high, 1000*size))
		if d.knobs = append(d.knobs, k); p.Term == pid.TermI {
			d.trimRate, d.mostI = 0.5, k.high
			if s.Flown.Yaw {
				d.trimRate = 0.1
			}
		}
	}
	return d
}

// stretched returns a draw moved further from the fit. The worst of a few dozen
// draws lies about two of their standard deviations out, and those understate
// the true error by a fifth; stretched, it lies over three true ones out.
func stretched(fit, draw controllers.AxisModel) controllers.AxisModel {
	centre, row := fit.Row(), draw.Row()
	for i := range row {
		row[i] += (stretch - 1) * (row[i] - centre[i])
	}
	m := controllers.ModelOfRow(row)
	m.Gain, m.Lag, m.Drag, m.ModeDamping = max(m.Gain, draw.Gain/2), max(m.Lag, draw.Lag/2), max(m.Drag, 0), draw.ModeDamping
	// Yaw's lead sets its gain beyond the band, where the fit only extrapolates.
	const moreLead = 1.1
	m.Lead = moreLead * max(m.Lead, 0)
	return m
}

func param(params []controllers.Param, term pid.Term) *controllers.Param {
	if i := slices.IndexFunc(params, func(p controllers.Param) bool { return p.Term == term }); i >= 0 {
		return &params[i]
	}
	return nil
}

// typical returns calm gains scaled to the model, as a start for the search.
func (d *designer) typical() pid.Axis {
	a, m := d.flown, d.plant.Model
	lag := m.Lag + cascade.DeadTime(a, m)
	p := 0.3 / cmplx.Abs(m.Response(1/lag))
	a.P, a.I, a.D, a.AngleP = p/a.K, 0.1*p/lag/a.K, 0.3*p*lag/a.K, 0.15/lag
	a.FF, a.DFF, a.TargetHz, a.ErrorHz = 0.05*p, 0.5/m.Gain, 20, 5
	return a
}

// at returns the gains at a point of the search, and how far outside the ranges
// the point lies.
func (d *designer) at(x []float64) (law *pid.Axis, outside float64) {
	d.law = d.flown
	for i, k := range d.knobs {
		v := math.Exp(x[i])
		if v < k.low || v > k.high {
			v = min(max(v, k.low), k.high)
			outside += math.Abs(x[i] - math.Log(v))
		}
		if k.off && v == k.low {
			v = 0
		}
		*d.law.Setting(k.term) = v
	}
	// The standard gusts hold no lasting trim, such as an offset payload, so
	// they alone would let the integrator become too slow to find one.
	if least := min(d.law.P*d.trimRate, d.mostI); d.law.I < least {
		d.law.I, outside = least, outside+math.Log(least/d.law.I)
	}
	return &d.law, outside
}

func (d *designer) point(a pid.Axis) []float64 {
	x := make([]float64, len(d.knobs))
	for i, k := range d.knobs {
		x[i] = math.Log(min(max(*a.Setting(k.term), k.low), k.high))
	}
	return x
}

func (d *designer) cost(x []float64) float64 {
	const unstable, straying = 1e3, 0.02
	law, outside := d.at(x)
	if cost := d.judge(law); cost < unstable {
		return cost + straying*outside
	}
	return unstable + floats.Sum(x) + 2*outside // lower gains lead back to stability
}

// judge returns the logarithm of the error, plus a penalty for each limit
// passed; +Inf if the loop is unstable.
func (d *designer) judge(law *pid.Axis) float64 {
	d.loop.Set(*law)
	worst := 0.0
	for _, p := range d.active {
		worst = max(worst, d.loop.Sensitivity(p, 1))
	}
	if math.IsInf(worst, 1) {
		return worst
	}
	f := d.loop.Perform(d.plant, 1)
	over := func(use float64) float64 {
		if use <= aim {
			return 0
		}
		// Softness is the excess up to which the penalty is quadratic.
		excess := math.Log(min(use/aim, 100))
		return excess * excess / (excess + d.softness)
	}
	excess := over(worst/cascade.MostSensitivity) + over(d.loop.Sensitivity(d.plant, weakGain)/weakSensitivity)
	for _, use := range d.envelope.Usage(*law, d.loop, f) {
		excess += over(use)
	}
	cost := math.Log(f.Error)
	if cascade.Shaped(*law) {
		weight := effortWeight
		if law.Yaw {
			weight = yawEffortWeight
		}
		cost = math.Log(math.Hypot(d.loop.Perform(d.plant, gainSpread).Error, d.loop.Perform(d.plant, 1/gainSpread).Error)) + weight*math.Log(math.Hypot(f.Slew, freeSlew))
		// Saving effort is no reason to fly little better than before.
		cost += 2 * math.Log(max(1, f.Error/(0.95*worthwhile*d.flownError)))
	}
	// Attitude P trades against I along a nearly flat valley. A slight pull to
	// the flown value lets like flights give like gains.
	if d.flown.AngleP > 0 && law.AngleP > 0 {
		const pull = 0.03
		away := math.Log(law.AngleP / d.flown.AngleP)
		cost += pull * away * away
	}
	return cost + penalty*excess
}

// realise rounds gains to three digits within their ranges. PX4's K moves only
// as far as it must to bring P, I and D into theirs.
func (d *designer) realise(a pid.Axis) pid.Axis {
	if scale := param(d.params, pid.TermK); scale != nil {
		k := a.K
		if p := param(d.params, pid.TermP); p != nil && a.P < p.Min {
			k *= a.P / p.Min
		}
		for _, p := range d.params {
			if p.Term == pid.TermP || p.Term == pid.TermI || p.Term == pid.TermD {
				k = max(k, a.K*(*a.Setting(p.Term)/float64(p.Max)))
			}
		}
		if k != a.K {
			k = min(max(math.Ceil(100*k)/100, scale.Min), float64(scale.Max))
			a.P, a.I, a.D, a.K = a.P*a.K/k, a.I*a.K/k, a.D*a.K/k, k
		}
	}
	for _, p := range d.params {
		if v := a.Setting(p.Term); *v != p.Flown {
			*v = min(max(round(*v, 3), p.Min), float64(p.Max))
		}
		// A logged value is a float32, and may be this very number.
		if v := a.Setting(p.Term); float32(*v) == float32(p.Flown) {
			*v = p.Flown
		}
	}
	return a
}
