package mapped

import (
	"math"

	"github.com/hindgain/hindgain/problem"
)

// dial watches a column that may be an angle which wraps around. One that does
// stays within a single turn, and moves either by a little or by almost a turn.
// A column that ever does otherwise is left alone from then on.
type dial struct {
	turn          float64
	stated, angle bool // the problem says that it wraps; its unit, that it could

	refuted, wrapped bool
	low, high, swift float64 // its range, and its largest step short of a wrap
	last, turns      float64 // its newest value as logged, and the turns added to that
	seen             int
	east, north      float64 // the sum of its directions
}

// dialsFor returns the ways in which a state's column may wrap.
func dialsFor(wrap *float64, columnUnit, stateUnit string, weight float64) (dials []dial) {
	unit, known := problem.UnitNamed(columnUnit)
	if columnUnit == "" {
		unit, known = problem.UnitNamed(stateUnit)
		unit.Size *= math.Abs(weight)
	}
	switch {
	case wrap != nil && *wrap > 0:
		return []dial{{turn: *wrap, stated: true}}
	case wrap != nil || known && unit.SI != "rad" && unit.SI != "1":
		return nil
	case unit.SI == "rad":
		return []dial{{turn: 2 * math.Pi / unit.Size, angle: true}}
	}
	return []dial{{turn: 2 * math.Pi}, {turn: 360}}
}

// observe takes the next value, and returns the turns that it must gain to
// follow on from the last. Across a gap any move is possible.
func (d *dial) observe(v float64, gap bool) float64 {
	move := v - d.last
	d.last = v
	if d.seen == 0 {
		d.low, d.high, move = v, v, 0
	}
	d.seen++
	if v < d.low || v > d.high || d.seen == 1 {
		d.low, d.high = min(d.low, v), max(d.high, v)
		const roundoff = 1.001
		if d.low < -d.turn/2*roundoff || d.high > d.turn*roundoff || d.high-d.low > d.turn*roundoff {
			d.refuted = !d.stated
		}
	}
	if size := math.Abs(move); size <= d.turn/4 {
		if size > d.swift && !gap {
			d.swift = size
		}
		return 0
	}
	turns := -math.Round(move / d.turn)
	// With no unit to go by, the wrap must also be as smooth as the rest.
	rest := math.Abs(move + turns*d.turn)
	if !gap && !d.stated && (rest > d.turn/4 || !d.angle && rest > 3*d.swift) {
		d.refuted = true
	}
	if d.refuted {
		return 0
	}
	d.wrapped = d.wrapped || !gap && turns != 0
	if !d.wrapped && !d.stated {
		return 0
	}
	return turns
}

// survey takes a value that came step after the last; NaN if it begins a take.
func (d *dial) survey(v, step float64) {
	if d.refuted {
		return
	}
	const every = 16
	d.observe(v, !(step >= 0))
	if d.seen%every == 1 {
		north, east := math.Sincos(2 * math.Pi * v / d.turn)
		d.east, d.north = d.east+east, d.north+north
	}
}

// home returns the value near which each take starts: where the surveyed angle
// mostly points if it points anywhere, so that takes agree even when that is at
// the seam, and otherwise zero.
func (d *dial) home() float64 {
	const every, concentrated = 16, 0.8
	if math.Hypot(d.east, d.north) < concentrated*float64(d.seen)/every {
		return 0
	}
	return math.Atan2(d.north, d.east) / (2 * math.Pi) * d.turn
}

// wraps says whether the column is known to wrap.
func (d *dial) wraps() bool { return d.stated || d.wrapped && !d.refuted }

// unwrap makes values continuous in place. They follow one logged at the time
// before, which is NaN at the start of a take.
func (d *dial) unwrap(values, time []float64, before, gap, home float64) {
	for k, v := range values {
		if d.refuted && d.turns == 0 {
			return
		}
		// Nearly every value is nothing new.
		if v >= d.low && v <= d.high && math.Abs(v-d.last) <= d.swift && d.turns == 0 && !math.IsNaN(before) {
			d.last, before = v, time[k]
			continue
		}
		if !present(v) {
			continue
		}
		d.turns += d.observe(v, !(time[k]-before <= gap))
		if math.IsNaN(before) {
			d.turns = 0
			if d.wraps() {
				d.turns = math.Round((home - v) / d.turn)
			}
		}
		before = time[k]
		if d.turns != 0 {
			values[k] += d.turns * d.turn
		}
	}
}
