package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/hindgain/hindgain/flightlog"
	"github.com/hindgain/hindgain/flightlog/logfile"
)

const (
	// window is how many records are put in order of time together. Loggers
	// write each stream in order, but the streams a little out of step.
	window = 1 << 13
	// suspect is how many seconds around damage may hold wrong values.
	suspect = 0.05
)

func fieldName(s *flightlog.Stream, f flightlog.Field) string {
	if s.Instance == 0 {
		return s.Name + "." + f.Name
	}
	return fmt.Sprintf("%s[%d].%s", s.Name, s.Instance, f.Name)
}

// openFlight presents a log as a table with a row per record, in which the
// fields of every other stream are empty.
func openFlight(ctx context.Context, path string) (*Table, error) {
	log, err := logfile.Open(path)
	if err != nil {
		return nil, err
	}
	index, err := log.Scan(ctx, nil)
	if err != nil {
		return nil, err
	}
	t := &Table{Path: path, Format: log.Format(), Notes: index.Notes, Columns: []Column{{Header: "time", Name: "time", Unit: "s", Numeric: true}}}
	columns := map[string]int{}
	for _, s := range index.Streams {
		for _, f := range s.Fields {
			if name := fieldName(s, f); s.Timed && f.Kind != flightlog.Text && columns[name] == 0 {
				columns[name] = len(t.Columns)
				t.Columns = append(t.Columns, Column{Header: name, Name: name, Unit: f.Unit, Numeric: true})
			}
		}
	}
	damage := slices.DeleteFunc(index.Gaps, func(g flightlog.Gap) bool { return !g.Damage })
	slices.SortFunc(damage, func(a, b flightlog.Gap) int { return cmp.Compare(a.To, b.To) })
	t.scan = func(ctx context.Context, picks []int, _ int, visit func([][]float64) error) error {
		m := &merger{picks: picks, damage: damage, visit: visit, block: newBlock(len(picks), window)}
		if _, err := log.Scan(ctx, func(s *flightlog.Stream) func(flightlog.Row) error { return m.receiver(s, columns) }); err != nil {
			return err
		}
		return m.flush(len(m.records))
	}
	return t, nil
}

// merger puts the records of several streams in order of time.
type merger struct {
	picks       []int
	damage      []flightlog.Gap
	visit       func([][]float64) error
	records     []record
	spare       [][]float64
	block, view [][]float64
}

type record struct {
	time   float64
	values []float64 // one per pick
}

// receiver returns the function that takes a stream's rows, or nil if none of
// its fields is picked.
func (m *merger) receiver(s *flightlog.Stream, columns map[string]int) func(flightlog.Row) error {
	fields := make([]*flightlog.Field, len(m.picks))
	wanted := false
	for i, f := range s.Fields {
		for j, pick := range m.picks {
			if pick > 0 && columns[fieldName(s, f)] == pick {
				fields[j], wanted = &s.Fields[i], true
			}
		}
	}
	if !wanted || !s.Timed {
		return nil
	}
	last := math.Inf(-1)
	return func(row flightlog.Row) (err error) {
		if row.Time < last { // what follows is another flight, not to be shuffled in
			err = m.flush(len(m.records))
		} else if len(m.records) == window {
			err = m.flush(window / 2)
		}
		last = row.Time
		if i := sort.Search(len(m.damage), func(i int) bool { return m.damage[i].To+suspect >= row.Time }); i < len(m.damage) && m.damage[i].From-suspect <= row.Time {
			return err
		}
		r := record{time: row.Time}
		if n := len(m.spare); n > 0 {
			r.values, m.spare = m.spare[n-1], m.spare[:n-1]
		} else {
			r.values = make([]float64, len(fields))
		}
		for j, f := range fields {
			if r.values[j] = math.NaN(); f != nil {
				r.values[j] = f.Number(row.Data)
			} else if m.picks[j] == 0 {
				r.values[j] = row.Time
			}
		}
		m.records = append(m.records, r)
		return err
	}
}

// flush passes on the earliest n records.
func (m *merger) flush(n int) error {
	if n == 0 {
		return nil
	}
	slices.SortStableFunc(m.records, func(a, b record) int { return cmp.Compare(a.time, b.time) })
	for i, r := range m.records[:n] {
		for j, v := range r.values {
			m.block[j][i] = v
		}
		m.spare = append(m.spare, r.values)
	}
	m.records, m.view = slices.Delete(m.records, 0, n), head(m.view, m.block, n)
	return m.visit(m.view)
}
