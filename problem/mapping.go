package problem

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/fault"
)

// Limits on a mapping's size.
const (
	maxSum    = 512 // columns in all sums together
	maxRanges = 10_000
)

// NoClock, as the time column, says that rows are [Mapping.Dt] apart.
const NoClock = "none"

// Mapping says how a recording's columns become the problem's signals.
type Mapping struct {
	Time    Clock   `json:"time,omitzero"`
	Episode string  `json:"episode,omitempty"` // a column whose change begins an episode; default episode_id
	Dt      float64 `json:"dt,omitempty"`      // s; default the step of the slowest state or input
	// Gap is the longest wait for a sample, in seconds, that is bridged. It
	// defaults to one and a half of each column's usual steps.
	Gap    float64 `json:"gap,omitempty"`
	Ranges []Range `json:"ranges,omitempty"` // default the whole recording
	// Signals is keyed by a state, an input, ref_<state> or dither_<input>.
	// One that is left out is the column of its own name.
	Signals map[string]Source `json:"signals,omitempty"`
}

// Clock is a recording's time column.
type Clock struct {
	Column string `json:"column,omitempty"`
	Unit   string `json:"unit,omitempty"`
}

// SetShorthand reads a clock written as its column alone.
func (c *Clock) SetShorthand(column string) { c.Column = column }

// Range selects seconds on a recording's clock. A calendar clock counts from
// its first row.
type Range struct {
	From *float64 `json:"from,omitempty"`
	To   *float64 `json:"to,omitempty"`
	File string   `json:"file,omitempty"` // the recording's name; default every one
}

// Source makes one signal: Scale × (Column, or Sum, converted from Unit) + Offset.
type Source struct {
	Column string             `json:"column,omitempty"`
	Sum    map[string]float64 `json:"sum,omitempty"`  // each column's weight
	Unit   string             `json:"unit,omitempty"` // of the columns; default their headers'
	Scale  *float64           `json:"scale,omitempty"`
	Offset float64            `json:"offset,omitempty"`
	// Wrap is one turn of a state that wraps around, as its column counts; 0
	// says that it never does. By default degrees and radians are recognised.
	Wrap *float64 `json:"wrap,omitempty"`
}

// SetShorthand reads a source written as its column alone.
func (s *Source) SetShorthand(column string) { s.Column = column }

// Source returns the entry of Signals for a key in any letter case.
func (m Mapping) Source(key string) (Source, bool) {
	for name, source := range m.Signals {
		if strings.EqualFold(name, key) {
			return source, true
		}
	}
	return Source{}, false
}

func (m Mapping) check(s Spec) error {
	if u, ok := UnitNamed(m.Time.Unit); m.Time.Unit != "" && (!ok || u.SI != "s") {
		return fault.Key("log.time.unit", "%q is not one of s, ms, us, ns, min, h", m.Time.Unit)
	}
	if m.Dt != 0 {
		if err := CheckRange("log.dt", m.Dt, 1e-9, 3600); err != nil {
			return err
		}
	} else if strings.EqualFold(m.Time.Column, NoClock) {
		return fault.Key("log.time", "is %s, so log.dt must give the seconds between rows", NoClock)
	}
	if len(m.Ranges) > maxRanges {
		return fault.Key("log.ranges", "has %d entries, over the limit of %d", len(m.Ranges), maxRanges)
	}
	for i, r := range m.Ranges {
		if r.From == nil && r.To == nil || r.From != nil && r.To != nil && !(*r.From < *r.To) {
			return fault.Key(fmt.Sprintf("log.ranges[%d]", i), "needs from before to, in seconds, as in {from: 10, to: 40}")
		}
	}
	keys := slices.Concat(s.States, s.Inputs)
	for _, state := range s.States {
		keys = append(keys, "ref_"+state)
	}
	for _, input := range s.Inputs {
		keys = append(keys, "dither_"+input)
	}
	seen, summed := map[int]bool{}, 0
	for _, name := range slices.Sorted(maps.Keys(m.Signals)) {
		key, i := "log.signals."+name, Index(keys, name)
		if seen[i] {
			return fault.Key(key, "is given twice (letter case is ignored); remove one")
		}
		if seen[i], summed = true, summed+len(m.Signals[name].Sum); summed > maxSum {
			return fault.Key(key+".sum", "brings the summed columns over the limit of %d", maxSum)
		}
		if err := fault.First(CheckName(key, name, keys...), m.Signals[name].check(key, i < len(s.States))); err != nil {
			return err
		}
	}
	return CheckRange("log.gap", m.Gap, 0, 3600)
}

func (s Source) check(key string, state bool) error {
	_, known := UnitNamed(s.Unit)
	switch {
	case s.Column != "" && s.Sum != nil:
		return fault.Key(key, "has both column and sum; give one")
	case s.Sum != nil && len(s.Sum) == 0:
		return fault.Key(key+".sum", "is empty; give columns with their weights, as in {left: 1, right: -1}")
	case s.Unit != "" && !known:
		return fault.Key(key+".unit", "%q is not one of %s; convert it with scale", s.Unit, unitNames())
	case s.Scale != nil && *s.Scale == 0:
		return fault.Key(key+".scale", "is zero, which would erase the signal; leave it out for 1")
	case s.Wrap != nil && (!state || *s.Wrap < 0):
		return fault.Key(key+".wrap", "is one turn of a state, such as 360, or 0 for never; its reference follows it")
	}
	return nil
}
