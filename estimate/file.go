package estimate

import (
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// FormatVersion is the version of the statistics files that this build writes.
const FormatVersion = 1

const fileKind = "statistics"

// file is a statistics file. A symmetric matrix is stored as its upper triangle,
// row by row.
type file struct {
	FormatVersion int             `json:"format_version"`
	Kind          string          `json:"kind"`
	Dt            float64         `json:"dt"`
	States        []string        `json:"states"`
	Inputs        []string        `json:"inputs"`
	Problem       *problem.Spec   `json:"problem,omitempty"`
	Data          []problem.Input `json:"data,omitempty"`
	Timeline      []problem.Span  `json:"timeline,omitempty"`
	Rows          int64           `json:"rows"`
	Episodes      int             `json:"episodes"`
	Misfit        float64         `json:"misfit"`
	Dithered      bool            `json:"dithered,omitempty"`
	Unexplored    bool            `json:"unexplored,omitempty"`
	Raw           []float64       `json:"raw"`
	Plain         storedMoments   `json:"plain"`
	Spare         bool            `json:"history_is_spare,omitempty"`
	History       *storedMoments  `json:"history,omitempty"`
	Products      *Products       `json:"products,omitempty"`
}

type storedMoments struct {
	layout
	Folds [][]storedBand `json:"folds"`
}

type storedBand struct {
	Rows int64     `json:"rows"`
	Sums []float64 `json:"sums"`
	Low  []float64 `json:"low_digits"`
}

func (m *moments) stored() *storedMoments {
	if m == nil {
		return nil
	}
	s := &storedMoments{layout: m.layout, Folds: make([][]storedBand, len(m.folds))}
	for f, bands := range m.folds {
		for _, b := range bands {
			s.Folds[f] = append(s.Folds[f], storedBand{int64(b.Rows), lti.Upper(b.Gram), lti.Upper(b.Low)})
		}
	}
	return s
}

// Write writes the statistics as JSON.
func (st *Statistics) Write(w io.Writer) error {
	m := st.Meta
	return config.WriteJSON(w, file{FormatVersion, fileKind, m.Dt, m.States, m.Inputs, m.Problem, st.Data, m.Timeline,
		st.rows, st.episodes, st.misfit, st.dithered, st.unexplored, lti.Upper(st.raw), *st.plain.stored(), st.spare, st.history.stored(), st.Products})
}

// Parse reads and checks the text of a statistics file; name is used in errors.
func Parse(name string, data []byte) (*Statistics, error) {
	var f file
	if err := config.JSON(name, "statistics file", data, FormatVersion, &f); err != nil {
		return nil, err
	}
	if f.Kind != fileKind {
		return nil, fault.Input("%s is neither a dataset nor a statistics file; `collect` writes the one and `fit --stats` the other", name)
	}
	st, err := f.statistics()
	if err != nil {
		return nil, fmt.Errorf("%s: %w; the file is damaged, so write it again", name, err)
	}
	return st, nil
}

func (f file) statistics() (st *Statistics, err error) {
	err = fault.First(problem.CheckSignals(f.States, f.Inputs), f.Products.check(), problem.CheckRange("dt", f.Dt, 1e-9, 3600), problem.CheckRange("misfit", f.Misfit, 0, 1e12),
		problem.CheckRange("rows", float64(f.Rows), 0, maxRows), problem.CheckRange("episodes", float64(f.Episodes), min(1, float64(f.Rows)), float64(f.Rows)))
	if err == nil && f.Problem != nil {
		err = f.Problem.Check()
	}
	if p := f.Plain; err == nil && (p.Order != 0 || p.Depth != 0 || p.Signals != 0) {
		err = fault.Key("plain", "cannot have history or instruments")
	}
	if h := f.History; err == nil && h != nil && (h.Ref || h.Signals == 0) {
		err = fault.Key("history", "needs instruments, and cannot have a reference")
	}
	if err != nil {
		return nil, err
	}
	st = &Statistics{Meta: dataset.Meta{Dt: f.Dt, States: f.States, Inputs: f.Inputs, Problem: f.Problem, Timeline: f.Timeline, HasRef: f.Plain.Ref},
		Data: f.Data, Products: f.Products, rows: f.Rows, episodes: f.Episodes, misfit: f.Misfit, spare: f.Spare, dithered: f.Dithered, unexplored: f.Unexplored}
	plain, err := f.moments("plain", &f.Plain, 1)
	if err != nil {
		return nil, err
	}
	st.plain = *plain
	if st.raw, err = gram("raw", f.Raw, plain.next(plain.n)); err == nil && f.History != nil {
		st.history, err = f.moments("history", f.History, 2)
	}
	return st, err
}

// maxRows bounds merged statistics, within the whole numbers that a float holds.
const maxRows = 1e15

func (f file) moments(key string, s *storedMoments, folds int) (*moments, error) {
	m := &moments{layout: s.layout, folds: make([]lsq.Bands, folds)}
	m.n, m.m = len(f.States), len(f.Inputs)
	err := fault.First(problem.CheckRange(key+".order", m.Order, 0, problem.MaxOrder), problem.CheckRange(key+".depth", m.Depth, m.Order, maxHidden),
		problem.CheckRange(key+".instrument_signals", m.Signals, 0, m.n+m.m), problem.CheckRange(key+".folds", len(s.Folds), folds, folds))
	for i := 0; err == nil && i < folds; i++ {
		err = problem.CheckRange(key+".folds", len(s.Folds[i]), lsq.Octaves+1, lsq.Octaves+1)
		for _, b := range s.Folds[i] {
			band := lsq.Band{Rows: float64(b.Rows)}
			if err = fault.First(err, problem.CheckRange(key+".rows", band.Rows, 0, float64(f.Rows))); err == nil {
				band.Gram, err = gram(key+".sums", b.Sums, m.width())
			}
			if err == nil && !slices.EqualFunc(b.Sums, b.Low, func(high, low float64) bool { return math.Abs(low) <= 0x1p-52*math.Abs(high) }) {
				err = fault.Key(key+".low_digits", "do not match the sums")
			} else if err == nil {
				band.Low = symmetric(b.Low, m.width())
			}
			m.folds[i] = append(m.folds[i], band)
		}
	}
	return m, err
}

// symmetric undoes [lti.Upper].
func symmetric(entries []float64, size int) *mat.Dense {
	rows := square(size)
	for i, row := range rows {
		entries = entries[copy(row[i:], entries):]
	}
	return lsq.Mirror(rows)
}

// gram is symmetric for entries that must be sums of products.
func gram(key string, entries []float64, size int) (*mat.Dense, error) {
	if want := size * (size + 1) / 2; len(entries) != want {
		return nil, fault.Key(key, "has %d entries, not %d", len(entries), want)
	}
	const largest, slack = 1e150, 1.000001
	m := symmetric(entries, size)
	for i := range size {
		for j, v := range m.RawRowView(i) {
			if !(v < largest && math.Abs(v) <= slack*math.Sqrt(m.At(i, i))*math.Sqrt(m.At(j, j))+1/largest) {
				return nil, fault.Key(key, "does not hold sums of products")
			}
		}
	}
	return m, nil
}

// Matches reports statistics of other signals than these.
func (st *Statistics) Matches(states, inputs []string) error {
	if !slices.Equal(states, st.Meta.States) || !slices.Equal(inputs, st.Meta.Inputs) {
		return fault.Input("these statistics are of states %q and inputs %q, not %q and %q; list the same signals in the same order", st.Meta.States, st.Meta.Inputs, states, inputs)
	}
	return nil
}

// Merge takes in other, as if one pass had seen the data of both.
func (st *Statistics) Merge(other *Statistics) error {
	if err := other.Matches(st.Meta.States, st.Meta.Inputs); err != nil {
		return err
	}
	switch a, b := st.history, other.history; {
	case math.Abs(other.Meta.Dt/st.Meta.Dt-1) > 1e-4:
		return fault.Input("these statistics have a step of %g s, and the others %g s; import the recordings with one log.dt", other.Meta.Dt, st.Meta.Dt)
	case st.plain.Ref != other.plain.Ref:
		return fault.Input("only some of these statistics have a reference; fit the datasets themselves")
	case float64(st.rows+other.rows) > maxRows:
		return fault.Input("the statistics cover over %g rows, which is the limit; merge fewer", float64(maxRows))
	case a != nil && b != nil && a.layout == b.layout:
		a.add(b)
		st.spare = st.spare && other.spare
	case a != nil && !st.spare || b != nil && !other.spare:
		return fault.Input("these statistics keep other history than the rest, because some of the data show hidden dynamics; state learn.delay or learn.order and write them all again, or fit the datasets themselves")
	default:
		st.history, st.spare = nil, false
	}
	st.plain.add(&other.plain)
	st.Products, st.clean = st.Products.plus(other.Products), nil
	st.raw.Add(st.raw, other.raw)
	st.rows, st.episodes = st.rows+other.rows, st.episodes+other.episodes
	st.misfit, st.dithered, st.unexplored = max(st.misfit, other.misfit), st.dithered || other.dithered, st.unexplored && other.unexplored
	st.Data, st.Meta.Timeline = slices.Concat(st.Data, other.Data), slices.Concat(st.Meta.Timeline, other.Meta.Timeline)
	return nil
}

func (m *moments) add(other *moments) {
	for f := range m.folds {
		m.folds[f] = m.folds[f].Plus(other.folds[f])
	}
	m.cache, m.candidates = nil, nil
}
