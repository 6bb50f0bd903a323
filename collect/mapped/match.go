package mapped

import (
	"cmp"
	"fmt"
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

// suffixUnit returns the unit that follows name in a folded header such as pitch_deg
// or timeus. One letter is a unit only if it is s: gyro_m and motor_a have none.
func suffixUnit(header, name string) string {
	suffix, ok := strings.CutPrefix(header, name)
	if !ok || name != "time" && strings.IndexAny(suffix, "_/") != 0 {
		return ""
	}
	suffix = strings.ReplaceAll(strings.TrimLeft(suffix, "_/"), "_", "/")
	if _, known := problem.UnitNamed(suffix); !known || len(suffix) == 1 && suffix != "s" {
		return ""
	}
	return suffix
}

// find returns the column with the first of the spellings that any has, and its
// unit; -1 if there is none. The closest kind of match wins, and a tie is an error.
func (c columns) find(spellings ...string) (index int, unit string, err error) {
	for _, want := range spellings {
		folded := fold(want)
		for closeness, matches := range []func(i int) bool{
			func(i int) bool { return c.Columns[i].Header == want },
			func(i int) bool { return c.headers[i] == folded },
			func(i int) bool { return c.names[i] == folded },
			func(i int) bool { return suffixUnit(c.names[i], folded) != "" },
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
			if index >= 0 && closeness == 3 && c.Columns[index].Unit == "" {
				return index, suffixUnit(c.names[index], folded), nil
			} else if index >= 0 {
				return index, c.Columns[index].Unit, nil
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
		if all = append(all, column.Header); strings.HasPrefix(c.names[i], stream+".") {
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
	name := c.names[i]
	return cmp.Or(suffixUnit(name, "time"), suffixUnit(name, name[:max(0, strings.LastIndex(name, "_"))]))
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
