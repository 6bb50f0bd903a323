package offpolicy

import (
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
	length int
	done   *lsq.Folds
	queues [folds][][]float64

	open   []float64 // the window being summed
	filled int       // rows in it
}

func newWindows(p *products, length int, into *lsq.Folds) *windows {
	w := &windows{products: p, length: length, done: into, open: make([]float64, len(p.columns))}
	for i := range w.queues {
		w.queues[i] = make([][]float64, len(p.columns))
	}
	return w
}

func (w *windows) add(factors [][]float64) {
	for from, rows := 0, len(factors[0]); from < rows; {
		to := min(rows, from+w.length-w.filled)
		for i, sum := range w.columns {
			for _, pair := range sum {
				w.open[i] += kernel.Dot(factors[pair[0]][from:to], factors[pair[1]][from:to])
			}
		}
		w.filled, from = w.filled+to-from, to
		if w.filled == w.length {
			w.close()
		}
	}
}

// close ends the open window, however short.
func (w *windows) close() {
	if w.filled == 0 {
		return
	}
	part := int(w.done.Rows / dealt % folds)
	for i, v := range w.open {
		w.queues[part][i] = append(w.queues[part][i], v)
	}
	clear(w.open)
	w.filled, w.done.Rows = 0, w.done.Rows+1
	if len(w.queues[part][0]) == queued {
		w.factorise(part)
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
	w.close()
	for part := range folds {
		w.factorise(part)
	}
	return w.done
}
