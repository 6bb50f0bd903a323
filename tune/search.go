package tune

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/controllers/pid"
)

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
//
// A simplex stalls against a hard limit, but slides along a soft one. So the
// limits start soft and harden in stages, and the starts are weeded as they do.
func (d *designer) search() pid.Axis {
	// Stiffness can come from I or from attitude P, and each way has its own optimum.
	calm := d.typical()
	firm, tight := calm, calm
	firm.I, firm.AngleP, firm.TargetHz, firm.ErrorHz = 5*calm.I, calm.AngleP/2, 50, 15
	tight.I, tight.AngleP = calm.I/5, 2*calm.AngleP
	type candidate struct {
		x    []float64
		cost float64
	}
	field := []candidate{{x: d.point(calm)}, {x: d.point(firm)}, {x: d.point(tight)}, {x: d.point(d.flown)}}
	for _, stage := range []struct {
		softness, size float64
		keep           int
	}{{15, 0.6, 3}, {4, -0.4, 2}, {1, 0.2, 1}, {0.2, -0.1, 1}} {
		d.softness = stage.softness
		for i := range field {
			field[i].x, field[i].cost = d.descend(field[i].x, stage.size)
		}
		slices.SortStableFunc(field, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
		field = field[:stage.keep]
		d.enlist(field[0].x)
	}
	const mostRounds, hard = 8, 0.002
	x := field[0].x
	d.softness = hard
	for round := 0; round < 2 || round < mostRounds && d.enlist(x); round++ {
		x, _ = d.descend(x, []float64{0.03, -0.08}[round%2])
	}
	return d.realise(d.spare(x))
}

// design searches, and while the gains found do not recover from saturation,
// searches again with less I, which is what winds up.
func (d *designer) design(room float64) pid.Axis {
	const retries = 4
	law := d.search()
	i := slices.IndexFunc(d.knobs, func(k knob) bool { return k.term == pid.TermI })
	for try := 0; i >= 0 && try < retries && cascade.Unrecovered(law, d.plant.Model, room) > cascade.Recovered/2; try++ {
		k := &d.knobs[i]
		k.high = max(k.low, law.K*law.I/d.flown.K/2)
		d.mostI = k.high
		law = d.search()
	}
	return law
}

// enlist makes the worst design model at x active if it breaks the limit, and
// reports whether it did.
func (d *designer) enlist(x []float64) bool {
	law, _ := d.at(x)
	worst, sensitivity := d.worstPlant(*law)
	if sensitivity <= (1+aim)/2*cascade.MostSensitivity || slices.ContainsFunc(d.active, func(p cascade.Plant) bool { return p.Model == worst.Model }) {
		return false
	}
	d.active = append(d.active, worst)
	return true
}

// spare returns the gains at x, but with each setting as flown where that costs
// next to nothing: the fewer parameters change, the easier a tune is to check.
func (d *designer) spare(x []float64) pid.Axis {
	const nothing = 0.01
	defer func(active []cascade.Plant) { d.active = active }(d.active)
	d.active = d.plants
	best, _ := d.at(x)
	law := *best
	cost := d.judge(&law)
	for _, k := range d.knobs {
		trial := law
		if *trial.Setting(k.term) = *d.flown.Setting(k.term); k.term != pid.TermI && d.judge(&trial) < cost+nothing {
			law = trial
		}
	}
	return law
}
