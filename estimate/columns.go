package estimate

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/numeric/kernel"
)

// kind is what a column is made from.
type kind int

const (
	ofState kind = iota
	ofStep       // x⁺ - x
	ofInput
	ofRef
	ofRefStep
	ofDither
	ofOne
	ofSurprise // the part of an input that a predictor misses
)

// tap is one signal, some steps ago.
type tap struct {
	of          kind
	signal, lag int
}

// taps returns count signals at each lag from first to last.
func taps(of kind, count, first, last int) (all []tap) {
	for lag := first; lag <= last; lag++ {
		for i := range count {
			all = append(all, tap{of, i, lag})
		}
	}
	return all
}

// layout arranges the columns whose moments are kept: x; u at lags 0 to Depth;
// the steps of x at lags 1 to Order; 1; the next step of x; the reference and
// its next step, if Ref is set; then the instruments.
type layout struct {
	n, m  int
	Order int  `json:"order,omitempty"`
	Depth int  `json:"depth,omitempty"`
	Ref   bool `json:"reference,omitempty"`
	// Instruments names their source, and Signals counts them.
	Instruments string `json:"instruments,omitempty"`
	Signals     int    `json:"instrument_signals,omitempty"`
}

func (l layout) input(j, lag int) int { return l.n + lag*l.m + j }
func (l layout) step(i, lag int) int  { return l.input(0, l.Depth+1) + (lag-1)*l.n + i }
func (l layout) one() int             { return l.step(0, l.Order+1) }
func (l layout) next(i int) int       { return l.one() + 1 + i }
func (l layout) ref(i int) int        { return l.next(l.n) + i }

// instrumentLags double, which gives every band each instrument at two phases.
var instrumentLags = []int{0, 1, 2, 4, 8, 16, 32}

// taps lists the columns, with the given instrument signals last.
func (l layout) taps(instruments []tap) []tap {
	all := slices.Concat(taps(ofState, l.n, 0, 0), taps(ofInput, l.m, 0, l.Depth), taps(ofStep, l.n, 1, l.Order), taps(ofOne, 1, 0, 0), taps(ofStep, l.n, 0, 0))
	if l.Ref {
		all = slices.Concat(all, taps(ofRef, l.n, 0, 0), taps(ofRefStep, l.n, 0, 0))
	}
	for _, lag := range instrumentLags {
		for _, t := range instruments {
			all = append(all, tap{t.of, t.signal, lag})
		}
	}
	return all
}

func (l layout) width() int { return len(l.taps(make([]tap, l.Signals))) }

// predictor gives each input from the signals that a controller could have used.
type predictor struct {
	taps         []tap
	coefficients [][]float64 // inputs by taps
}

// reader turns blocks of episodes into columns.
type reader struct {
	taps      []tap
	lines     []line // surprises last, since they are made from the others
	predictor predictor
	// reach is the deepest lag, and skip how many rows of an episode lack the
	// history that they need. An instrument may be anything that is
	// independent of the noise, so its history starts as zeros.
	reach, skip int
	seen        int // rows of this episode
	columns     [][]float64
	lineOf      map[tap]int
}

// line is one signal's last reach values, then the current block's.
type line struct {
	tap
	values, own []float64
}

func newReader(all []tap, skip int, p predictor) *reader {
	r := &reader{taps: all, predictor: p, skip: skip, columns: make([][]float64, len(all)), lineOf: map[tap]int{}}
	for _, t := range slices.Concat(p.taps, all) {
		r.reach = max(r.reach, t.lag)
		t.lag = 0
		if _, ok := r.lineOf[t]; !ok {
			r.lineOf[t], r.lines = len(r.lines), append(r.lines, line{tap: t})
		}
	}
	return r
}

// of returns the block's columns, which may be empty, valid until the next call.
func (r *reader) of(e *dataset.Episode) [][]float64 {
	if !e.Continues {
		r.seen = 0
	}
	rows := e.Len()
	for i := range r.lines {
		r.extend(&r.lines[i], e, rows)
	}
	first := min(rows, max(0, r.skip-r.seen))
	for i, t := range r.taps {
		r.columns[i] = r.view(t, rows)[first:]
	}
	r.seen += rows
	return r.columns
}

func (r *reader) view(t tap, rows int) []float64 {
	return r.lines[r.lineOf[tap{t.of, t.signal, 0}]].values[r.reach-t.lag:][:rows]
}

func (r *reader) extend(l *line, e *dataset.Episode, rows int) {
	var recorded []float64
	switch l.of {
	case ofState, ofStep:
		recorded = e.X[l.signal]
	case ofInput, ofSurprise:
		recorded = e.U[l.signal]
	case ofRef, ofRefStep:
		if e.Ref != nil {
			recorded = e.Ref[l.signal]
		}
	case ofDither:
		if e.Dither != nil {
			recorded = e.Dither[l.signal]
		}
	}
	step := l.of == ofStep || l.of == ofRefStep
	if r.reach == 0 && recorded != nil && !step {
		l.values = recorded
		return
	}
	held := l.own[max(0, len(l.own)-r.reach):]
	if r.seen == 0 {
		held = nil
	}
	l.own = slices.Grow(l.own[:0], r.reach+rows)[:r.reach+rows]
	clear(l.own[copy(l.own, held):r.reach])
	l.values = l.own
	switch fresh := l.own[r.reach:]; {
	case l.of == ofOne:
		for k := range fresh {
			fresh[k] = 1
		}
	case recorded == nil:
		clear(fresh)
	case step:
		floats.SubTo(fresh, recorded[1:], recorded[:rows])
	case l.of == ofSurprise:
		copy(fresh, recorded)
		for i, t := range r.predictor.taps {
			kernel.Axpy(fresh, -r.predictor.coefficients[l.signal][i], r.view(t, rows))
		}
		clear(fresh[:min(rows, max(0, predictorOrder-r.seen))])
	default:
		copy(fresh, recorded)
	}
}
