package mapped

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/collect/table"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// clockNames are what a time column is usually called, likeliest first.
var clockNames = []string{"time", "t", "timestamp", "time_stamp", "datetime", "elapsed"}

var spelling = strings.NewReplacer(" ", "_", "-", "_", "\u00a0", "_", "[0].", ".")

// fold makes names equal that differ only as people vary them.
func fold(name string) string { return spelling.Replace(strings.ToLower(strings.TrimSpace(name))) }

// columns finds a table's columns by name.
type columns struct {
	*table.Table
	headers, names []string // folded
}

func columnsOf(t *table.Table) columns {
	c := columns{Table: t}
	for _, column := range t.Columns {
		c.headers, c.names = append(c.headers, fold(column.Header)), append(c.names, fold(column.Name))
	}
	return c
}

// unitStart matches, as its one group, what may stand between a name and its unit.
var unitStart = regexp.MustCompile(`([_/ -]+)|[a-z]()(?:Deg|Dps|Rad)|^(?i:time)()[^_/ -]`)

var unitJoints = strings.NewReplacer("_per_", "/", "_", "/")

// endings yields each way to read a name such as pitch_deg_s, PitchDeg or TimeUS
// as a stem and a unit, shortest stem first. One letter is a unit only if it is
// s: gyro_m and motor_a have none.
func endings(name string) iter.Seq2[string, string] {
	return func(yield func(stem, unit string) bool) {
		for _, match := range unitStart.FindAllStringSubmatchIndex(name, -1) {
			// Only one group takes part in a match, and the others are at -1.
			end, start := max(match[2], match[4], match[6]), max(match[3], match[5], match[7])
			unit := unitJoints.Replace(name[start:])
			if _, known := problem.UnitNamed(unit); known && end > 0 && (len(unit) > 1 || fold(unit) == "s") && !yield(name[:end], unit) {
				return
			}
		}
	}
}

// splitUnit parts a name from the longest unit that ends it, if any does.
func splitUnit(name string) (stem, unit string) {
	for stem, unit := range endings(name) {
		return stem, unit
	}
	return name, ""
}

// unitAfter returns the unit that follows a folded stem in column i's name.
func (c columns) unitAfter(i int, folded string) string {
	if strings.HasPrefix(c.names[i], folded) {
		for stem, unit := range endings(c.Columns[i].Name) {
			if fold(stem) == folded {
				return unit
			}
		}
	}
	return ""
}

// find returns the column with the first of the spellings that any has, and its
// unit; -1 if there is none. The closest kind of match wins, and a tie is an error.
func (c columns) find(spellings ...string) (index int, unit string, err error) {
	for _, want := range spellings {
		folded := fold(want)
		for _, matches := range []func(i int) bool{
			func(i int) bool { return c.Columns[i].Header == want },
			func(i int) bool { return c.headers[i] == folded },
			func(i int) bool { return c.names[i] == folded },
			func(i int) bool { return c.unitAfter(i, folded) != "" },
		} {
			index = -1
			for i := range c.Columns {
				if matches(i) && index >= 0 {
					return 0, "", fault.Input("%s: columns %d (%q) and %d (%q) could both be %q; rename one, or name one exactly under log: in the problem file",
						c.Path, index+1, c.Columns[index].Header, i+1, c.Columns[i].Header, want)
				} else if matches(i) {
					index = i
				}
			}
			if index >= 0 {
				return index, cmp.Or(c.Columns[index].Unit, c.unitAfter(index, folded)), nil
			}
		}
	}
	return -1, "", nil
}

// missing says that no column is called name, and which there are.
func (c columns) missing(name, remedy string) error {
	const most = 60
	stream, _, _ := strings.Cut(fold(name), ".")
	var all, near []string
	for i, column := range c.Columns {
		all = append(all, column.Header)
		if strings.HasPrefix(c.names[i], stream+".") {
			near = append(near, column.Header)
		}
	}
	if near == nil && c.IsFlight() {
		return fault.Input("%s has no field %q; fields are named as in RATE.R or IMU[1].GyrX, and `collect inspect` lists them. %s", c.Path, name, remedy)
	} else if near != nil {
		all = near
	}
	list := fmt.Sprintf("%.60q", all[:min(most, len(all))])
	if len(all) > most {
		list += fmt.Sprintf(" and %d more", len(all)-most)
	}
	return fault.Input("%s has no column %q; it has %s. %s", c.Path, name, list, remedy)
}

// findClock looks for a time column under its usual names, other than a signal's,
// or else for the only column with the word time in its name.
func (c columns) findClock(signals []string) (int, string, error) {
	timed := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return !slices.Contains(strings.Split(name, "_"), "time") })
	if len(timed) > 1 {
		timed = nil
	}
	return c.find(slices.DeleteFunc(slices.Concat(clockNames, timed), func(name string) bool { return problem.Index(signals, name) >= 0 })...)
}

// clockUnit returns the unit at the end of a name such as boot_ms or TimeUS.
func (c columns) clockUnit(i int) string {
	_, unit := splitUnit(c.Columns[i].Name)
	return unit
}

// prefixed returns the names that follow prefix in the table's columns.
func prefixed(t *table.Table, prefix string) (signals []string) {
	for _, c := range t.Columns {
		if len(c.Name) > len(prefix) && fold(c.Name[:len(prefix)]) == prefix {
			signals = append(signals, c.Name[len(prefix):])
		}
	}
	return signals
}
