package autopilot

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog"
)

// A Log can be read from start to end, more than once. A logfile.Log is one.
type Log interface {
	Format() string
	Scan(context.Context, flightlog.Visitor) (*flightlog.Index, error)
}

// A survey is the first pass over a log. It keeps the vehicle's changes of state
// and a coarse outline of each signal: enough to choose the segments, which the
// second pass then resamples.
type survey struct {
	flightlog.Index
	tracks []track // one for each source
	states [stateCount][]event
	date   time.Time // of the zero of the log's clock
}

// A state is something that holds until it changes.
type state int

const (
	stateArmed state = iota
	stateLanded
	stateMode
	stateWingborne // a VTOL out of hover, or no rotorcraft at all
	stateResets    // changes whenever the estimated attitude jumps
	stateTrial     // gains other than the parameters are being flown
	stateSweep     // ArduPilot's SID_AXIS
	stateCount
)

type event struct {
	time  float64
	value int
}

// set records a state's value.
func (s *survey) set(which state, time, value float64) error {
	events := s.states[which]
	if n := len(events); !(math.Abs(value) < 1<<30) || math.IsNaN(time-time) || n > 0 && (events[n-1].value == int(value) || s.stale(time)) {
		return nil
	} else if n == flightlog.MaxEvents {
		return fault.Input("its vehicle changes state over %d times; check that the file is the log as it came off the vehicle", n)
	}
	s.states[which] = append(events, event{time, int(value)})
	return nil
}

// stale says whether a time is long before the signals that have been read,
// as after a restart of the clock.
func (s *survey) stale(time float64) bool {
	return slices.ContainsFunc(s.tracks, func(t track) bool { return t.restarted() || time < t.last-4*maxLeap })
}

// setDate dates the log by the first plausible reading of UTC, in s since 1970.
func (s *survey) setDate(clock, utc float64) {
	const y2010, y2100 = 1262304000, 4102444800
	if s.date.IsZero() && utc > y2010 && utc < y2100 && clock >= 0 && clock < y2100 {
		s.date = time.UnixMilli(int64((utc - clock) * 1e3))
	}
}

// turn records that a state has just become 0 or 1, and so was the other before.
func (s *survey) turn(which state, time, value float64) error {
	if len(s.states[which]) == 0 {
		s.states[which] = []event{{math.Inf(-1), 1 - int(value)}}
	}
	return s.set(which, time, value)
}

// when returns the times during which a state passes a test. Its first value
// holds from the start.
func (s *survey) when(which state, test func(int) bool) (spans []interval) {
	from, events := math.Inf(-1), s.states[which]
	for i, e := range events {
		to := math.Inf(1)
		if i+1 < len(events) {
			to = max(from, events[i+1].time)
		}
		if test(e.value) && to > from {
			spans = append(spans, interval{from, to})
		}
		from = to
	}
	return spans
}

// at returns a state's value at a time; before its first event, that event's.
func (s *survey) at(which state, time float64) (value int, known bool) {
	events := s.states[which]
	if len(events) == 0 {
		return 0, false
	}
	i, _ := slices.BinarySearchFunc(events, time, func(e event, t float64) int { return cmp.Compare(e.time, t) })
	return events[max(0, i-1)].value, true
}

// cellSeconds is the grain at which faulty data are dropped.
const cellSeconds = 0.25

// maxCells bounds a track: a day's flight.
const maxCells = 24 * 3600 / cellSeconds

// A cell outlines a track from one sample to another, about cellSeconds later.
type cell struct {
	interval
	steps   int32
	longest float32 // step
	thrust  float32 // summed over the steps
	peak    peaks
}

func (c *cell) step() float64 { return (c.to - c.from) / float64(c.steps) }

// A track is what the survey learned of one source.
type track struct {
	source
	tap
	cells   []cell
	open    cell
	samples int
	windows windows // of a gyro

	step    float64  // the usual one, in the stretches that are used
	columns []column // those of gives that it was chosen for
}

func (t *track) add(row flightlog.Row) error {
	time, ok := t.read(row)
	if !ok {
		return nil
	}
	if t.samples++; t.gyro {
		t.windows.add(time, t.raw)
		return nil
	}
	c := &t.open
	if t.samples == 1 {
		c.interval = interval{time, time}
	}
	step, grain := time-c.to, cellSeconds
	if t.implausible == nil && t.thrust == 0 {
		grain = shortest / 2 // nothing is dropped on this track's account
	}
	if step > grain {
		t.close() // so that a long gap takes no good data with it
	}
	if t.implausible != nil {
		for i, v := range t.raw {
			if size := float32(math.Abs(v)); size > c.peak[i] {
				c.peak[i] = size
			}
		}
	}
	if t.samples == 1 {
		return nil
	}
	if c.to, c.steps = time, c.steps+1; float32(step) > c.longest {
		c.longest = float32(step)
	}
	if t.thrust > 0 {
		c.thrust += float32(t.raw[t.thrust-1])
	}
	if c.to-c.from >= grain {
		if t.close(); len(t.cells) > maxCells {
			return fault.Input("it holds over 24 hours of data; use the log of a single flight")
		}
	}
	return nil
}

func (t *track) close() {
	if t.open.steps > 0 {
		t.cells, t.open = append(t.cells, t.open), cell{interval: interval{t.open.to, t.open.to}}
	}
}

// where returns the cells that pass a test.
func (t *track) where(test func(*cell) bool) (spans []interval) {
	for i := range t.cells {
		if c := &t.cells[i]; test(c) {
			spans = append(spans, c.interval)
		}
	}
	return spans
}

// each returns a function that passes a row to all of receivers, or nil for none.
func each(receivers []func(flightlog.Row) error) func(flightlog.Row) error {
	switch len(receivers) {
	case 0:
		return nil
	case 1:
		return receivers[0]
	}
	return func(row flightlog.Row) error {
		for _, receive := range receivers {
			if err := receive(row); err != nil {
				return err
			}
		}
		return nil
	}
}

// attach binds a tap to a stream for as long as no later stream of that name,
// with another layout, takes its place.
func attach(t *tap, src *source, s *flightlog.Stream, receive func(flightlog.Row) error) []func(flightlog.Row) error {
	if !t.bind(src, s) {
		return nil
	}
	own := &t.fields[0]
	return []func(flightlog.Row) error{func(row flightlog.Row) error {
		if own != &t.fields[0] {
			return nil
		}
		return receive(row)
	}}
}

func newSurvey(ctx context.Context, log Log, fw firmware) (*survey, error) {
	s := new(survey)
	for _, src := range fw.sources(s) {
		s.tracks = append(s.tracks, track{source: src, tap: newTap()})
	}
	index, err := log.Scan(ctx, func(stream *flightlog.Stream) func(flightlog.Row) error {
		var receivers []func(flightlog.Row) error
		for i := range s.tracks {
			t := &s.tracks[i]
			receivers = append(receivers, attach(&t.tap, &t.source, stream, t.add)...)
		}
		if stream.Instance == 0 {
			if watch := fw.watch(s, stream); watch != nil {
				receivers = append(receivers, watch)
			}
		}
		return each(receivers)
	})
	if err != nil {
		return nil, err
	}
	s.Index = *index
	for i, src := range fw.sources(s) {
		s.tracks[i].source = src
		s.tracks[i].close()
	}
	return s, nil
}

// samples returns how many usable rows a stream has.
func (s *survey) samples(stream string) (n int) {
	for i := range s.tracks {
		if t := &s.tracks[i]; t.stream == stream {
			n = max(n, t.samples)
		}
	}
	return n
}

// choose gives each column to the first track that has it, and returns the
// track of each column. Every sign of saturation counts, so that column goes to
// all that give it.
func (s *survey) choose() (by [columnCount]*track) {
	for i := range s.tracks {
		t := &s.tracks[i]
		for _, c := range t.gives {
			if !t.unfit && len(t.cells) > 0 && (by[c] == nil || c == colSaturated) {
				by[c], t.columns = cmp.Or(by[c], t), append(t.columns, c)
			}
		}
	}
	return by
}
