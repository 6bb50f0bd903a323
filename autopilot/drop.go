package autopilot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hindgain/hindgain/controllers/pid"
)

const (
	clearance  = 2.0  // s kept clear of take-off and landing
	nearHover  = 0.8  // of the usual thrust: land detectors report take-off early
	idleThrust = 0.05 // below which motors have no authority
	settling   = 1.0  // s around a change of gains, whose time is only roughly logged
)

// dropGround leaves only hovering flight.
func (p *plan) dropGround() {
	p.timeline.drop("disarmed", p.when(stateArmed, func(v int) bool { return v == 0 })...)
	p.timeline.drop("on the ground", p.when(stateLanded, isSet)...)
	if !p.rotorcraft() {
		return
	}
	p.timeline.drop("forward flight or transition", p.when(stateWingborne, isSet)...)
	t := cmp.Or(p.by[colThrust], p.by[colCommand])
	if t == nil {
		return
	}
	thrust := func(c *cell) float64 {
		if t.thrust == 0 { // not logged: the land detector alone must do
			return 0.5
		}
		return float64(c.thrust) / float64(c.steps) / t.fullThrust
	}
	p.timeline.drop("motors at idle", t.where(func(c *cell) bool { return thrust(c) < idleThrust })...)
	var levels []float64
	for _, c := range t.inside(p.timeline.used()...) {
		levels = append(levels, thrust(c))
	}
	slices.Sort(levels)
	var edges []interval
	for _, span := range p.timeline.used() {
		flying := slices.DeleteFunc(t.inside(span), func(c *cell) bool { return thrust(c) < nearHover*levels[len(levels)/2] })
		if len(flying) == 0 {
			edges = append(edges, span)
			continue
		}
		// A log that starts or ends in mid-air has no take-off or landing there.
		if first := flying[0]; first != &t.cells[0] || span.from > p.From {
			edges = append(edges, interval{span.from, first.from + clearance})
		}
		if last := flying[len(flying)-1]; last != &t.cells[len(t.cells)-1] || span.to < p.To {
			edges = append(edges, interval{last.to - clearance, span.to})
		}
	}
	p.timeline.drop("take-off or landing", edges...)
}

func isSet(v int) bool { return v != 0 }

func widen(spans []interval, by float64) []interval {
	for i, s := range spans {
		spans[i] = interval{s.from - by, s.to + by}
	}
	return spans
}

// dropFaults removes from the flight whatever is missing, wrong or not flown by
// the logged gains, and splits it where the mode changes.
func (p *plan) dropFaults() {
	var damage, dropouts, resets, changes, modes []interval
	for _, g := range p.Gaps {
		if g.Damage {
			damage = append(damage, interval{g.From, g.To})
		} else {
			dropouts = append(dropouts, interval{g.From, g.To})
		}
	}
	// Streams reach the file up to a slow step apart, so a place is that vague.
	p.timeline.drop("damaged records", widen(damage, cellSeconds)...)
	p.timeline.drop("logger dropout", widen(dropouts, 0.05)...)
	for _, e := range p.states[stateResets][min(1, len(p.states[stateResets])):] {
		resets = append(resets, interval{e.time, e.time})
	}
	p.timeline.drop("estimator reset", widen(resets, cellSeconds)...)
	for _, t := range p.tunings[1:] {
		changes = append(changes, interval{t.from, t.from})
	}
	p.timeline.drop("change of gains", widen(changes, settling)...)
	p.timeline.drop("AutoTune's trial gains", p.when(stateTrial, isSet)...)
	for _, e := range slices.Concat(p.states[stateMode], p.states[stateSweep]) {
		modes = append(modes, interval{e.time, e.time})
	}
	p.timeline.drop("", modes...)
	barred := map[string][]interval{}
	var needsTarget []interval
	for _, span := range p.timeline.used() {
		if name, control := p.modeAt(span); control == "" {
			barred[name] = append(barred[name], span)
		} else if p.hasTarget(control) {
			needsTarget = append(needsTarget, span)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(barred)) {
		p.timeline.drop(name+" mode", barred[name]...)
	}
	everywhere := []interval{{p.From, p.To}}
	p.dropGaps(p.lead, everywhere)
	for i := range p.tracks {
		switch t := &p.tracks[i]; {
		case t.columns == nil || t == p.lead || t.columns[0] >= colThrust:
		case t.columns[0] == colAttitudeSetpoint:
			p.dropGaps(t, needsTarget)
		default:
			p.dropGaps(t, everywhere)
		}
	}
	if p.by[colAttitudeSetpoint] == nil {
		p.timeline.drop("attitude setpoint not logged", needsTarget...)
	}
}

// hasTarget says whether the attitude loop runs in a class of mode.
func (p *plan) hasTarget(c Control) bool { return c != Rate || p.Firmware != pid.PX4 }

func (p *plan) modeAt(span interval) (string, Control) {
	if number, known := p.at(stateMode, (span.from+span.to)/2); known {
		return p.fw.mode(number)
	}
	// Without the mode, the setpoints cannot be taken to be free of feedback.
	return "unknown", Position
}

// dropGaps removes the parts of spans that a track does not cover soundly.
func (p *plan) dropGaps(t *track, spans []interval) {
	drop := func(reason string, cuts []interval) { p.timeline.drop(reason, overlap(cuts, spans)...) }
	// Interpolation may bridge one lost sample, or a few that are close together.
	longest, slowest := max(2.6*t.step, 0.02), 1.5*t.step
	if t.columns[0].isAngle() {
		// These only instrument the fit, and a setpoint's rate varies with the mode.
		longest, slowest = max(3.6*t.step, 0.12), max(slowest, 0.12)
	}
	drop(fmt.Sprintf("%s logged slowly", t.stream), t.where(func(c *cell) bool { return c.step() > slowest && float64(c.longest) < 1.5*c.step() && c.steps > 1 }))
	gaps := t.where(func(c *cell) bool { return float64(c.longest) > longest || c.step() > slowest })
	drop("gap in "+t.stream, gaps)
	for _, edge := range []interval{{p.From, t.cells[0].from}, {t.cells[len(t.cells)-1].to, p.To}} {
		if edge.to-edge.from < cellSeconds {
			drop("edge of the log", []interval{edge})
		} else {
			drop(t.stream+" not logged", []interval{edge})
		}
	}
	for _, reason := range []string{reasonImplausible, reasonTilted} {
		if t.implausible != nil {
			// The sample that ends a cell also starts the next.
			drop(reason, widen(t.where(func(c *cell) bool { return t.implausible(&c.peak) == reason }), longest))
		}
	}
	if t == p.lead && t.restarted() {
		p.note("the log's clock starts again after %.1f s, and only what came before is used", t.last)
	} else if t.disordered > 0 && !t.restarted() {
		p.note("skipped %d rows of %s that were out of time order", t.disordered, t.stream)
	}
}

// overlap returns what two lists have in common. Each is in order of its starts.
func overlap(a, b []interval) (both []interval) {
	for len(a) > 0 && len(b) > 0 {
		if from, to := max(a[0].from, b[0].from), min(a[0].to, b[0].to); from < to {
			both = append(both, interval{from, to})
		}
		if a[0].to < b[0].to {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}
