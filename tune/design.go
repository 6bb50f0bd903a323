package tune

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
)

var (
	// effortWeight prices command slew where the firmware feeds the target's
	// rate forward, and error could otherwise be bought with any amount of it:
	// 1% more slew must cut the error by this many per cent.
	effortWeight = 0.4
	// gainSpread is how far battery, payload and air move the plant's gain on an
	// ordinary day. The error is averaged over it, so that feed-forward is not
	// matched to one flight.
	gainSpread = 1.1
	// An integrator on a double integrator is unstable at low gain as well as at
	// high. At weakGain, as with a heavy load or saturated motors, the peak
	// sensitivity must stay below weakSensitivity.
	weakGain, weakSensitivity = 0.5, 4.0
	// aim leaves room within each limit for rounding and a finer grid.
	aim = 0.985
	// penalty is the cost, in log error, of passing a limit by all of itself.
	penalty = 20.0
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
	law            pid.Axis // scratch
}

func (s *study) designer() *designer {
	d := &designer{flown: s.Flown, params: s.Params, loop: s.grid.Loop(s.Flown), plant: s.plant,
		envelope: s.grid.Envelope(s.plant, s.VerifiedHz), active: []cascade.Plant{s.plant}}
	// The draws miss bias, so the design also faces a little more gain and delay.
	const biasGain, biasDelay = 1.05, 0.03
	lag := cascade.TotalLag(s.Flown, *s.Model)
	for _, m := range append([]controllers.AxisModel{s.Model.Perturbed(biasGain, biasDelay*lag), s.Model.Perturbed(1/biasGain, biasDelay*lag)}, s.models...) {
		d.plants = append(d.plants, s.grid.Plant(m))
	}
	typical, scaleK := d.typical(), param(s.Params, pid.TermK)
	for _, p := range s.Params {
		k := knob{term: p.Term, low: p.Min, high: float64(p.Max)}
		switch p.Term {
		case pid.TermK:
			continue // it only rescales the others; see realise
		case pid.TermD:
			if s.Flown.Yaw && p.Flown == 0 {
				continue // yaw's own lead does D's work, without its noise
			}
			fallthrough
		case pid.TermP, pid.TermI:
			if scaleK != nil {
				k.high *= float64(scaleK.Max) / s.Flown.K
				k.low /= s.Flown.K / max(scaleK.Min, min(s.Flown.K, 1))
			}
		}
		// Some integral action is always needed, to hold the trim.
		size := *typical.Setting(p.Term)
		if least := size / 30; k.low < least {
			k.low, k.off = min(least, k.high), k.low == 0 && (p.Term == pid.TermD || p.Term == pid.TermFF || p.Term == pid.TermDFF)
		}
		k.high = max(k.low, min(k.high, 1000*size))
		d.knobs = append(d.knobs, k)
	}
	return d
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
	lag := cascade.TotalLag(a, m)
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
	return &d.law, outside
}

func (d *designer) point(a pid.Axis) []float64 {
	x := make([]float64, len(d.knobs))
	for i, k := range d.knobs {
		x[i] = math.Log(min(max(*a.Setting(k.term), k.low), k.high))
	}
	return x
}

// cost is the logarithm of the error, plus a penalty for each limit passed.
func (d *designer) cost(x []float64) float64 {
	law, outside := d.at(x)
	d.loop.Set(*law)
	worst := 0.0
	for _, p := range d.active {
		worst = max(worst, d.loop.Sensitivity(p, 1))
	}
	if math.IsInf(worst, 1) {
		return 1e3 + floats.Sum(x) + 2*outside // lower gains lead back to stability
	}
	f := d.loop.Perform(d.plant, 1)
	over := func(use float64) float64 { return math.Log(max(1, min(use/aim, 100))) }
	excess := over(worst/cascade.MostSensitivity) + over(d.loop.Sensitivity(d.plant, weakGain)/weakSensitivity)
	for _, use := range d.envelope.Usage(*law, d.loop, f) {
		excess += over(use)
	}
	cost := math.Log(f.Error)
	if cascade.Shaped(*law) {
		cost = math.Log(math.Hypot(d.loop.Perform(d.plant, gainSpread).Error, d.loop.Perform(d.plant, 1/gainSpread).Error)) + effortWeight*math.Log(f.Slew)
	}
	return cost + penalty*excess + 0.02*outside
}

// descend runs one simplex search of the given size from x.
func (d *designer) descend(x []float64, size float64) ([]float64, float64) {
	result, err := optimize.Minimize(optimize.Problem{Func: d.cost}, x,
		&optimize.Settings{FuncEvaluations: 120 * len(x), Converger: &optimize.FunctionConverge{Absolute: 1e-3, Iterations: 6 * len(x)}},
		&optimize.NelderMead{SimplexSize: size})
	if err != nil {
		return x, math.Inf(1)
	}
	law, _ := d.at(result.X)
	return d.point(*law), result.F
}

// worstPlant returns the design model on which gains are most sensitive.
func (d *designer) worstPlant(a pid.Axis) (worst cascade.Plant, sensitivity float64) {
	d.loop.Set(a)
	worst, sensitivity = d.plant, d.loop.Sensitivity(d.plant, 1)
	for _, p := range d.plants {
		if s := d.loop.Sensitivity(p, 1); s > sensitivity {
			worst, sensitivity = p, s
		}
	}
	return worst, sensitivity
}

// search returns the best gains found, as the parameters will hold them.
func (d *designer) search() pid.Axis {
	const mostRounds, settled = 14, 0.002
	x, cost := d.descend(d.point(d.typical()), 0.5)
	if y, other := d.descend(d.point(d.flown), 0.5); other < cost {
		x, cost = y, other
	}
	// The simplex stalls on the limits, so it restarts, in turn up and down.
	for round, calm := 0, 0; round < mostRounds && calm < 2; round++ {
		law, _ := d.at(x)
		worst, sensitivity := d.worstPlant(*law)
		if sensitivity > (1+aim)/2*cascade.MostSensitivity && !slices.ContainsFunc(d.active, func(p cascade.Plant) bool { return p.Model == worst.Model }) {
			d.active, cost = append(d.active, worst), math.Inf(1)
		}
		y, next := d.descend(x, []float64{-0.3, 0.3}[round%2])
		if calm++; next < cost-settled {
			calm = 0
		}
		if next < cost {
			x, cost = y, next
		}
	}
	law, _ := d.at(x)
	return d.realise(*law)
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
