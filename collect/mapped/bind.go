package mapped

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/collect/table"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// role is what a signal is to the problem, which decides how it is resampled.
type role int

const (
	state  role = iota // interpolated
	ref                // held
	input              // held, and averaged over each step
	dither             // as an input
)

// overStep says whether the role's values belong to steps, not to instants.
func (r role) overStep() bool { return r == input || r == dither }

// partners pairs a role with the one that must share its unit.
var partners = map[role]role{ref: state, dither: input}

var prefixes = [...]string{state: "x_", ref: "ref_", input: "u_", dither: "dither_"}

// signal is one column of the dataset: offset plus its weighted terms.
type signal struct {
	role   role
	index  int // among the states or the inputs
	name   string
	unit   string
	terms  []*term
	offset float64

	key string // in log.signals
	// bare says that neither the header nor the mapping tells its column's unit,
	// and converted that the header's unit changed its values.
	bare, converted bool
}

// term is one column of the recording, as one signal uses it.
type term struct {
	signal *signal
	header string
	weight float64
	dials  []dial // the ways in which it may wrap around
	pace          // as surveyed
	// standing marks a slow reference, which holds for up to its gap whatever follows.
	standing bool
}

// recording is one file and how the problem's signals come from it.
type recording struct {
	table   *table.Table
	mapping problem.Mapping
	signals []*signal
	terms   []*term
	picks   []int // the terms' columns, then those of time and episode if there are any
	notes   []string

	time, episode int     // places in picks, or -1
	perSecond     float64 // ticks of the time column; 0 if nothing says
	ranges        []problem.Range

	pacer  *term // the column on whose samples the steps fall
	locked bool  // whether those are a whole number of steps apart
}

// bind finds the columns that the problem needs.
func bind(t *table.Table, s problem.Spec) (*recording, error) {
	r, c := &recording{table: t, mapping: s.Log}, columnsOf(t)
	for _, role := range []role{state, ref, input, dither} {
		names, units := s.States, s.StateUnits
		if role.overStep() {
			names, units = s.Inputs, s.InputUnits
		}
		for i, name := range names {
			sig := &signal{role: role, index: i, name: name}
			if i < len(units) {
				sig.unit = units[i]
			}
			if err := r.bindSignal(c, sig); err != nil {
				return nil, err
			}
		}
	}
	for _, span := range s.Log.Ranges {
		if span.File == "" || strings.EqualFold(filepath.Base(span.File), filepath.Base(t.Path)) {
			r.ranges = append(r.ranges, span)
		}
	}
	if r.ranges == nil && s.Log.Ranges != nil {
		return nil, fault.Input("%s: every entry of log.ranges is for another file; add one for this, as in {from: 0, file: %q}", t.Path, filepath.Base(t.Path))
	}
	return r, fault.First(r.checkPartners(), r.bindClock(c, slices.Concat(s.States, s.Inputs)))
}

func (r *recording) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// impliedUnit returns the unit of angle or length, or of their rates, that ends
// a column's name. A signal whose own name gives a unit takes the column as it is.
func impliedUnit(column, signal string) string {
	_, name := splitUnit(column)
	_, own := splitUnit("x_" + signal)
	unit, _ := problem.UnitNamed(name)
	if own != "" || unit.Loose || !strings.HasPrefix(unit.SI, "rad") && !strings.HasPrefix(unit.SI, "m") {
		return ""
	}
	return name
}

func (r *recording) bindSignal(c columns, sig *signal) error {
	key, spellings := sig.name, []string{prefixes[sig.role] + sig.name, sig.name}
	optional := sig.role == ref || sig.role == dither
	if optional {
		key, spellings = spellings[0], spellings[:1]
	}
	source, stated := r.mapping.Source(key)
	sig.key, sig.bare = key, source.Unit == "" && source.Scale == nil && source.Sum == nil && source.Offset == 0
	sum := source.Sum
	if sum == nil {
		sum = map[string]float64{source.Column: 1}
	}
	for _, name := range slices.Sorted(maps.Keys(sum)) {
		if name != "" {
			spellings = []string{name}
		}
		i, unit, err := c.find(spellings...)
		if err != nil || i < 0 && optional && !stated {
			return err
		}
		if i < 0 {
			return c.missing(cmp.Or(name, key), fmt.Sprintf("Name the right one in the problem file, as in log: {signals: {%s: COLUMN}}", key))
		}
		if unit == "" && name != "" {
			unit = impliedUnit(c.Columns[i].Name, sig.name)
		}
		sig.bare = sig.bare && unit == ""
		t := &term{signal: sig, header: c.Columns[i].Header}
		if t.weight, err = r.conversion(t, key, source, unit); err != nil {
			return err
		}
		t.weight *= sum[name]
		if source.Scale != nil {
			t.weight *= *source.Scale
		}
		if sig.role == state {
			t.dials = dialsFor(source.Wrap, cmp.Or(source.Unit, unit), sig.unit, t.weight)
		}
		sig.terms, r.terms, r.picks = append(sig.terms, t), append(r.terms, t), append(r.picks, i)
	}
	sig.offset, r.signals = source.Offset, append(r.signals, sig)
	return nil
}

func (r *recording) bindClock(c columns, signals []string) error {
	m := r.mapping
	pick := func(i int) int {
		if i < 0 {
			return -1
		}
		r.picks = append(r.picks, i)
		return len(r.picks) - 1
	}
	i, _, err := c.find(cmp.Or(m.Episode, "episode_id"))
	r.episode = pick(i)
	if err != nil {
		return err
	} else if i < 0 && m.Episode != "" {
		return c.missing(m.Episode, "Correct log.episode in the problem file")
	}
	var unit string
	switch {
	case c.IsFlight():
		r.time, r.perSecond = pick(0), 1
		return nil
	case strings.EqualFold(m.Time.Column, problem.NoClock):
		r.time = -1
		return nil
	case m.Time.Column != "":
		i, unit, err = c.find(m.Time.Column)
	default:
		i, unit, err = c.findClock(signals)
	}
	r.time = pick(i)
	if err != nil {
		return err
	} else if i < 0 {
		return c.missing(cmp.Or(m.Time.Column, "time"), "Name the clock in the problem file, as in log: {time: COLUMN}, or give log: {time: none, dt: SECONDS}")
	}
	r.setClockUnit(cmp.Or(m.Time.Unit, unit, c.clockUnit(i)))
	return nil
}

// otherTime matches the units of time that a clock is not read in. Anything else
// in its header, such as UTC, is not a unit.
var otherTime = regexp.MustCompile(`(?i)(^|[^a-z0-9])(mins|minute|hrs?|hour|days|msecs|usecs|ticks?|samples?|frames?|counts?)[^a-z]*$`)

func (r *recording) setClockUnit(name string) {
	if unit, known := problem.UnitNamed(name); known && unit.SI == "s" {
		r.perSecond = round(1/unit.Size, 1e-12)
	}
}

// unsure says whether a clock with this step is unlikely to count seconds, and
// nothing says what it does count. A spreadsheet's dates count days.
func (r *recording) unsure(step float64) bool {
	const briefest = 2e-5 // s; a second is 1.2e-5 days
	return r.time >= 0 && r.perSecond == 0 && (step >= 1-steady || step < briefest || otherTime.MatchString(r.clockHeader()))
}

// clockHeader returns the header of the time column, if there is one.
func (r *recording) clockHeader() string {
	if r.time < 0 {
		return ""
	}
	return r.table.Columns[r.picks[r.time]].Header
}

// has says whether any signal has the role.
func (r *recording) has(role role) bool {
	return slices.ContainsFunc(r.signals, func(s *signal) bool { return s.role == role })
}
