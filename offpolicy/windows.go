package offpolicy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/lsq"
)

// products lays out the regression of a model-free learner. Each of its columns
// is a sum, over a window of rows, of products of two factors.
type products struct {
	// derived lists the factors that are themselves products of two earlier
	// ones. They are numbered after the columns that a learner supplies.
	derived [][2]int
	known   map[string]int
	base    int
	columns [][][2]int // the regressors, then the responses
}

// factor returns the number of the factor that equals m.
func (p *products) factor(m monomial) int {
	if len(m) == 1 {
		return m[0]
	}
	if _, ok := p.known[m.key()]; !ok {
		p.derived = append(p.derived, [2]int{p.factor(m[1:]), m[0]})
		p.known[m.key()] = p.base + len(p.derived) - 1
	}
	return p.known[m.key()]
}

// newProducts regresses the change of each critic monomial on the regressor
// monomials. Factor rate+i is the change of variable i, and at+i its value at
// the middle of the step, so that the change of a quadratic is exact.
func newProducts(base int, regressors, critic []monomial, at, rate int) *products {
	p := &products{known: map[string]int{}, base: base}
	for _, m := range regressors {
		p.columns = append(p.columns, [][2]int{{p.factor(m[:len(m)/2]), p.factor(m[len(m)/2:])}})
	}
	for _, m := range critic {
		var sum [][2]int
		for i, v := range m {
			rest := slices.Delete(slices.Clone(m), i, i+1)
			for j := range rest {
				rest[j] += at
			}
			sum = append(sum, [2]int{p.factor(rest), rate + v})
		}
		p.columns = append(p.columns, sum)
	}
	return p
}

// expand appends the derived factors to the supplied ones, reusing scratch.
func (p *products) expand(factors, scratch [][]float64) [][]float64 {
	for i, pair := range p.derived {
		scratch[i] = slices.Grow(scratch[i][:0], len(factors[0]))[:len(factors[0])]
		factors = append(factors, floats.MulTo(scratch[i], factors[pair[0]], factors[pair[1]]))
	}
	return factors
}

const (
	// folds is how many parts the windows are dealt into, for the jackknife.
	folds = 4
	// dealt is how many windows in turn go to one part: enough for the parts to
	// be nearly independent despite the filter.
	dealt = 32
	// queued is how many windows a part gathers before factorising them.
	queued = 128
)

// windows sums a learner's Bellman equations over runs of rows. A sum of true
// equations is true, and summing first makes the QR factor that many times
// cheaper and averages sensor noise out of it.
type windows struct {
	*products
	sizes  []int    // the columns that hold the errors' squares; nil to weigh all windows alike
	open   []window // one per band
	done   *lsq.Folds
	queues [folds][][]float64
}

// window is a sum in the making.
type window struct {
	sums           []float64
	filled, length int // in rows
}

// newWindows returns windows of about so many steps, for bands whose rows are strides apart.
func newWindows(p *products, steps int, strides, sizes []int, into *lsq.Folds) *windows {
	w := &windows{products: p, sizes: sizes, done: into}
	for _, stride := range strides {
		w.open = append(w.open, window{sums: make([]float64, len(p.columns)), length: max(1, steps/stride)})
	}
	for i := range w.queues {
		w.queues[i] = make([][]float64, len(p.columns))
	}
	return w
}

func (w *windows) add(band int, factors [][]float64) {
	const few = 4 // rows, for which a call costs more than the products
	open := &w.open[band]
	for from, rows := 0, len(factors[0]); from < rows; {
		to := min(rows, from+open.length-open.filled)
		for i, sum := range w.columns {
			for _, pair := range sum {
				a, b := factors[pair[0]][from:to], factors[pair[1]][from:to]
				if len(a) > few {
					open.sums[i] += kernel.Dot(a, b)
					continue
				}
				total := 0.0
				for k, v := range a {
					total += v * b[k]
				}
				open.sums[i] += total
			}
		}
		open.filled, from = open.filled+to-from, to
		if open.filled == open.length {
			w.close(open)
		}
	}
}

// weight evens out the noise of the equations, which grows with the errors. Their
// geometric mean does so whatever their units.
func (w *windows) weight(sums []float64) float64 {
	var logs, count float64
	for _, i := range w.sizes {
		if sums[i] > 0 {
			logs, count = logs+math.Log(sums[i]), count+1
		}
	}
	return math.Exp(-logs / (2 * max(1, count)))
}

// close ends a window, however short.
func (w *windows) close(open *window) {
	if open.filled == 0 {
		return
	}
	part, weight := int(w.done.Rows/dealt%folds), w.weight(open.sums)
	for i, v := range open.sums {
		w.queues[part][i] = append(w.queues[part][i], weight*v)
	}
	clear(open.sums)
	open.filled, w.done.Rows = 0, w.done.Rows+1
	if len(w.queues[part][0]) == queued {
		w.factorise(part)
	}
}

func (w *windows) closeAll() {
	for i := range w.open {
		w.close(&w.open[i])
	}
}

func (w *windows) factorise(part int) {
	w.done.Parts[part].Add(w.queues[part])
	for i, column := range w.queues[part] {
		w.queues[part][i] = column[:0]
	}
}

// finish takes in whatever is pending, and returns the factors.
func (w *windows) finish() *lsq.Folds {
	w.closeAll()
	for part := range folds {
		w.factorise(part)
	}
	return w.done
}
