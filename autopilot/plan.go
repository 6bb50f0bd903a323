package autopilot

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hindgain/hindgain/controllers/pid"
)

// minLogHz is the slowest logging of rate and command that can be learned from.
const minLogHz = 20

const (
	shortest   = 3.0 // s in a segment
	finestStep = 1.0 / 2000
	// maxSegments is far more than a flight has, yet bounds a dataset's footer.
	maxSegments = 4096
)

// A plan is what to take from one log.
type plan struct {
	*Flight
	*survey
	log      Log
	fw       firmware
	by       [columnCount]*track
	lead     *track // the slower of the rate and the command
	timeline timeline
	tunings  []tuning
	spans    []interval // of the segments
}

// A tuning is the settings flown from a time on.
type tuning struct {
	from float64
	axes [3]pid.Axis
}

func newPlan(name string, log Log, fw firmware, s *survey) *plan {
	f := &Flight{Source: name, Seconds: s.To - s.From, Notes: slices.Clone(s.Notes), Signals: []Signal{}, Segments: []Segment{}}
	p := &plan{Flight: f, survey: s, log: log, fw: fw, by: s.choose(), timeline: timeline{{Source: name, From: s.From, To: s.To}}}
	fw.identify(s, f)
	if !s.date.IsZero() {
		f.Started = s.date.Add(time.Duration(s.From * 1e9)).UTC().Format(time.RFC3339)
	}
	last := p.readSettings()
	p.dropGround()
	airborne := p.timeline.used()
	p.measureRates(airborne)
	f.Logging = fw.faster(last, f.LogHz)
	if f.Refusal = p.unusable(last, len(airborne) > 0); f.Refusal == nil {
		p.dropFaults()
		p.cutSegments()
		if last.assumed != nil {
			p.note("assumed, since the log does not say: %s", strings.Join(last.assumed, ", "))
		}
	} else {
		p.timeline.drop(f.Refusal.Cause, interval{s.From, s.To})
	}
	if f.Refusal == nil && len(f.Segments) == 0 {
		f.Refusal = &Refusal{"no stretch of the flight is usable: " + p.losses(), p.NextFlight()}
		if len(s.Gaps) > 0 {
			f.Refusal.Advice = "The log has gaps, so format or replace the card. " + f.Refusal.Advice
		}
	}
	f.Timeline = p.timeline
	for i := range p.tracks { // the outlines of a long log are its main cost in memory
		if t := &p.tracks[i]; t != p.lead {
			t.cells, t.windows = nil, windows{}
		}
	}
	return p
}

func (p *plan) note(format string, args ...any) {
	p.Flight.Notes = append(p.Flight.Notes, fmt.Sprintf(format, args...))
}

// readSettings follows the parameters through the log, and returns the last.
func (p *plan) readSettings() *settings {
	values := maps.Clone(p.survey.Params)
	var last *settings
	read := func(from float64) {
		last = &settings{values: values, version: p.Version}
		for i := range p.Flown {
			last.knobs = nil
			p.Flown[i] = p.fw.axis(last, i)
			p.Knobs[i] = last.knobs
		}
		if n := len(p.tunings); n == 0 || !reflect.DeepEqual(p.tunings[n-1].axes, p.Flown) {
			p.tunings = append(p.tunings, tuning{from, p.Flown})
		}
	}
	read(math.Inf(-1))
	for _, c := range p.Changes {
		if values[c.Name] = c.Value; p.fw.relevant(c.Name) {
			read(max(c.Time, p.tunings[len(p.tunings)-1].from))
		}
	}
	// A parameter that only some axes have was lost from the log, and guessing
	// at a multiplier such as K would scale every gain wrongly.
	for _, k := range slices.Concat(p.Knobs[:]...) {
		for i, own := range p.Knobs {
			if k.Term != pid.TermErrorHz && last.missing == nil && !slices.ContainsFunc(own, func(o Knob) bool { return o.Term == k.Term }) {
				last.missing = []string{fmt.Sprintf("%s's counterpart of %s", AxisNames[i], k.Name)}
			}
		}
	}
	p.Flight.Params = maps.Clone(values)
	maps.DeleteFunc(p.Flight.Params, func(name string, _ float64) bool { return !p.fw.relevant(name) })
	return last
}

func (p *plan) rotorcraft() bool { return p.Vehicle == Multicopter || p.Vehicle == VTOL }

// measureRates finds each chosen track's usual step, in flight if there was any.
func (p *plan) measureRates(airborne []interval) {
	for i := range p.tracks {
		t := &p.tracks[i]
		if t.columns == nil {
			continue
		}
		cells := t.inside(airborne...)
		if len(cells) == 0 {
			cells = t.inside(interval{math.Inf(-1), math.Inf(1)})
		}
		t.step = usualStep(cells)
	}
	for c, t := range p.by {
		name := column(c).signal()
		if t == nil {
			continue
		}
		hz := round(1/t.step, 4)
		if column(c) == colSaturated {
			p.Signals = append(p.Signals, p.motors())
		} else if n := len(p.Signals) - 1; n < 0 || p.Signals[n].Name != name {
			p.Signals = append(p.Signals, Signal{name, t.stream, hz})
		} else if s := &p.Signals[n]; t != p.by[c-1] {
			s.From, s.Hz = s.From+", "+t.stream, min(s.Hz, hz)
		}
	}
	if rate, command := p.by[colRate], p.by[colCommand]; rate != nil && command != nil {
		if p.lead = rate; command.step > unlike*rate.step {
			p.lead = command
		}
		p.LogHz = round(1/p.lead.step, 4)
	}
}

// motors describes the signs of saturation, all of which count.
func (p *plan) motors() Signal {
	s := Signal{Name: colSaturated.signal()}
	for i := range p.tracks {
		if t := &p.tracks[i]; slices.Contains(t.columns, colSaturated) {
			s.From, s.Hz = strings.TrimPrefix(s.From+", "+t.stream, ", "), max(s.Hz, round(1/t.step, 4))
		}
	}
	return s
}

// unlike is the ratio of steps past which two tracks were logged at different rates.
const unlike = 1.2

// usualStep returns the step of the fastest logging that lasts: the rate can be
// raised in mid-flight.
func usualStep(cells []*cell) float64 {
	const lasting = 10 / cellSeconds
	slices.SortFunc(cells, func(a, b *cell) int { return cmp.Compare(a.step(), b.step()) })
	fast := cells[min(len(cells)/2, lasting)].step()
	cells = slices.DeleteFunc(cells, func(c *cell) bool { return c.step() > unlike*fast })
	// On a steady clock, the cells that differ from the median have lost samples.
	median := cells[len(cells)/2].step()
	if steady := slices.DeleteFunc(slices.Clone(cells), func(c *cell) bool { return math.Abs(c.step()/median-1) > 0.002 }); 3*len(steady) > 2*len(cells) {
		cells = steady
	}
	seconds, steps := 0.0, 0
	for _, c := range cells {
		seconds, steps = seconds+c.to-c.from, steps+int(c.steps)
	}
	return max(round(seconds/float64(steps), 6), 1e-6)
}

func round(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return v
}

// cutSegments makes a segment of each span that is left.
func (p *plan) cutSegments() {
	p.timeline.drop(fmt.Sprintf("under %g s long", shortest), slices.DeleteFunc(p.timeline.used(), func(s interval) bool { return s.to-s.from >= shortest })...)
	spans := p.timeline.used()
	p.spans = spans[:min(len(spans), maxSegments)]
	p.timeline.drop(fmt.Sprintf("past the limit of %d segments", maxSegments), spans[len(p.spans):]...)
	for _, span := range p.spans {
		i, _ := slices.BinarySearchFunc(p.tunings, span.from, func(t tuning, at float64) int { return cmp.Compare(t.from, at) })
		s := Segment{Flown: p.tunings[i-1].axes, HasSticks: p.by[colStick] != nil && len(p.by[colStick].inside(span)) > 0}
		s.Mode, s.Control = p.modeAt(span)
		if t := p.by[colSweep]; t != nil && s.Mode == systemID && len(t.inside(span)) > 0 {
			sid, _ := p.at(stateSweep, (span.from+span.to)/2)
			s.setSweep(sid)
		}
		p.Segments = append(p.Segments, s)
	}
	if len(p.spans) == 0 {
		return
	}
	if p.by[colSaturated] == nil {
		p.note("the motors are not logged, so saturation is judged from the commands and thrust alone")
	}
	p.Noise = p.spectrum()
}

// layOut places each segment's rows on a grid of the given step that starts on
// a logged sample, so that an evenly logged signal is not interpolated at all.
func (p *plan) layOut(dt float64) {
	for i, span := range p.spans {
		s, first := &p.Segments[i], span.from
		if cells := p.lead.inside(span); len(cells) > 0 {
			first = cells[0].from
		}
		s.Start, s.Dt = first+math.Ceil((span.from-first)/p.lead.step-1e-6)*p.lead.step, dt
		s.Rows = max(1, int((span.to-s.Start)/dt+1e-6))
	}
}
