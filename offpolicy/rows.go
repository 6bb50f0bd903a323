package offpolicy

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/problem"
)

// rows turns episodes into the columns [s; u; 1; s⁺ - s].
type rows struct {
	terms  []controllers.Term
	lines  []line
	lineOf []int // for each term, then each input
	lag    int   // the deepest
	dt     float64

	held    int // rows of history at the front of each line
	columns [][]float64
}

// line is one signal's recent history followed by the current block.
type line struct {
	of     string
	signal int
	// tracked says that references are among the terms. Otherwise they would
	// be an unmodelled input to x - ref, so then the line holds x itself.
	tracked bool
	values  []float64
}

func newRows(s problem.Spec, terms []controllers.Term, dt float64) *rows {
	r := &rows{terms: terms, dt: dt}
	names := controllers.Gains{States: s.States, Inputs: s.Inputs}
	for _, t := range slices.Concat(terms, controllers.TermsOf(controllers.OfInput, s.Inputs, 0)) {
		signal := names.SignalIndex(t)
		i := slices.IndexFunc(r.lines, func(l line) bool { return l.of == t.Of && l.signal == signal })
		if i < 0 {
			i, r.lines = len(r.lines), append(r.lines, line{of: t.Of, signal: signal, tracked: slices.ContainsFunc(terms, func(t controllers.Term) bool { return t.Of == controllers.OfRef })})
		}
		r.lineOf, r.lag = append(r.lineOf, i), max(r.lag, t.Lag)
	}
	r.columns = make([][]float64, len(r.lineOf)+1+len(terms))
	return r
}

// of returns the block's columns, valid until the next call. An episode's first
// rows, whose history is unknown, are left out, so the columns may be empty.
func (r *rows) of(e *dataset.Episode) [][]float64 {
	if !e.Continues {
		r.held = 0
	}
	n := e.Len()
	for i := range r.lines {
		r.lines[i].extend(e, r.held, r.dt)
	}
	end := r.held + n
	first := min(max(r.held, r.lag), end)
	r.held = min(end, r.lag)
	for i := range r.columns {
		r.columns[i] = slices.Grow(r.columns[i][:0], end-first)[:end-first]
	}
	if first == end {
		return r.columns
	}
	one := len(r.lineOf)
	for i, l := range r.lineOf {
		values, lag := r.lines[l].values, 0
		if i < len(r.terms) {
			lag = r.terms[i].Lag
			floats.SubTo(r.columns[one+1+i], values[first+1-lag:end+1-lag], values[first-lag:end-lag])
		}
		copy(r.columns[i], values[first-lag:])
	}
	for k := range r.columns[one] {
		r.columns[one][k] = 1
	}
	return r.columns
}

// extend keeps held values from before the block, and appends the block's.
func (l *line) extend(e *dataset.Episode, held int, dt float64) {
	sum := 0.0 // an integral's value on the block's first row
	if e.Continues {
		old := len(l.values)
		if l.of != controllers.OfInput {
			old-- // the block repeats this row
			sum = l.values[old]
		}
		copy(l.values, l.values[old-held:old])
	}
	l.values = l.values[:held]
	if l.of == controllers.OfInput {
		l.values = append(l.values, e.U[l.signal]...)
		return
	}
	l.values = append(l.values, e.X[l.signal]...)
	fresh := l.values[held:]
	switch {
	case l.of == controllers.OfRef && e.Ref == nil:
		clear(fresh)
	case l.of == controllers.OfRef:
		copy(fresh, e.Ref[l.signal])
	case l.of != controllers.OfState && l.tracked && e.Ref != nil:
		floats.Sub(fresh, e.Ref[l.signal])
	}
	for k := 0; l.of == controllers.OfIntegral && k < len(fresh); k++ {
		fresh[k], sum = sum, sum+fresh[k]*dt
	}
}
