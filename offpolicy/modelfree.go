package offpolicy

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/problem"
)

const (
	// Windows, in steps, are long once the data fill windowsPerUnknown of them for
	// each regressor, and short until then.
	shortWindow, longWindow = 2, 64
	windowsPerUnknown       = 4
	// maxRegressors bounds the QR factors at about 100 MB.
	maxRegressors = 1500
)

// bellman is the regression of a model-free learner: the critic monomials'
// change on monomials of s and u.
type bellman struct {
	terms  []controllers.Term
	n, m   int // entries of s and of u
	critic []monomial
	// regressors are monomials of [s; u; 1]. The last nuisance of them hold
	// the 1, and absorb a trim offset.
	regressors []monomial
	nuisance   int
	midpoints  bool // regress on s at the middle of each step, not its start
	filtered   bool // by the bank of octaves

	folds *lsq.Folds // the data, once gathered
}

// newBellman lays out the regression. own lists the learner's regressors.
func newBellman(s problem.Spec, terms []controllers.Term, own []monomial, degree int, midpoints bool) *bellman {
	n, m := len(terms), len(s.Inputs)
	b := &bellman{terms: terms, n: n, m: m, critic: monomials(n, 2, degree), regressors: own, midpoints: midpoints}
	// Only linear dynamics survive the filter, so a higher basis goes without.
	if degree == 2 {
		b.filtered, b.nuisance = true, n+m+1
		for v := range b.nuisance {
			b.regressors = append(b.regressors, monomial{v, n + m})
		}
	}
	return b
}

// layout identifies the regression in a statistics file.
func (b *bellman) layout() string {
	return fmt.Sprintf("%d changes on %d products of %v, midpoints %v", len(b.critic), len(b.regressors), b.terms, b.midpoints)
}

func (b *bellman) noFolds() *lsq.Folds { return lsq.NewFolds(folds, len(b.regressors), len(b.critic)) }

// short says whether so many rows are too few for long windows.
func (b *bellman) short(rows int64) bool {
	bands := 1
	if b.filtered {
		bands = octaves
	}
	return rows < int64(longWindow*windowsPerUnknown*len(b.regressors)/bands)
}

// pass gathers a regression's statistics.
type pass struct {
	*bellman
	rows            *rows
	bank            []*octave // nil if not filtered
	products        *products
	windows         []*windows // long, then short if the data are
	total           int64
	middle, scratch [][]float64

	free   chan [][][]float64 // room for a block's columns, by band
	summed chan struct{}      // closed once every block so far is in the windows
}

func (b *bellman) newPass(s problem.Spec, meta dataset.Meta) *pass {
	// The factors are [s; u; 1; Δs], and then the midpoints unless they replace s.
	rate, at, base := b.n+b.m+1, 2*b.n+b.m+1, 3*b.n+b.m+1
	if b.midpoints {
		at, base = 0, at
	}
	p := &pass{bellman: b, rows: newRows(s, b.terms, meta.Dt), products: newProducts(base, b.regressors, b.critic, at, rate), total: meta.Rows}
	p.middle, p.scratch = make([][]float64, b.n), make([][]float64, len(p.products.derived))
	strides, sizes := []int{1}, []int(nil)
	if b.filtered {
		p.bank, strides = newBank(len(p.rows.columns)), nil
		for i := range octaves {
			strides = append(strides, firstStride<<i)
		}
		at := positions(b.regressors)
		for i := range s.States {
			sizes = append(sizes, at[monomial{i, i}.key()])
		}
	}
	const ahead = 4
	p.free, p.summed = make(chan [][][]float64, ahead), make(chan struct{})
	close(p.summed)
	for range ahead {
		bands := make([][][]float64, len(strides))
		for i := range bands {
			bands[i] = make([][]float64, len(p.rows.columns))
		}
		p.free <- bands
	}
	// Short data get long windows too, for when they are merged with more.
	if p.windows = []*windows{newWindows(p.products, longWindow, strides, sizes, b.noFolds())}; b.short(meta.Rows) {
		p.windows = append(p.windows, newWindows(p.products, shortWindow, strides, sizes, b.noFolds()))
	}
	return p
}

// add splits a block into bands, and leaves their sums to another goroutine.
// Each such job waits for the one before, so the result is as if done in turn.
func (p *pass) add(e *dataset.Episode) {
	starts, columns, bands := !e.Continues, p.rows.of(e), <-p.free
	if p.bank == nil {
		for i, column := range columns {
			bands[0][i] = append(bands[0][i][:0], column...)
		}
	}
	for i, o := range p.bank {
		if starts {
			o.restart()
		}
		columns = o.split(bands[i], columns)
	}
	before, done := p.summed, make(chan struct{})
	p.summed = done
	go func() {
		defer close(done)
		<-before
		for i := 0; starts && i < len(p.windows); i++ {
			p.windows[i].closeAll()
		}
		for i, band := range bands {
			p.addBand(i, band)
		}
		p.free <- bands
	}()
}

func (p *pass) addBand(band int, columns [][]float64) {
	factors := slices.Clone(columns)
	for i, s := range factors[:p.n] {
		p.middle[i] = slices.Grow(p.middle[i][:0], len(s))[:len(s)]
		floats.AddScaledTo(p.middle[i], s, 0.5, factors[p.n+p.m+1+i])
	}
	if p.midpoints {
		copy(factors, p.middle)
	} else {
		factors = append(factors, p.middle...)
	}
	factors = p.products.expand(factors, p.scratch)
	for _, w := range p.windows {
		w.add(band, factors)
	}
}

func (p *pass) finish() *estimate.Products {
	<-p.summed
	all := &estimate.Products{Layout: p.layout(), Rows: p.total, Long: p.windows[0].finish()}
	if len(p.windows) > 1 {
		all.Short = p.windows[1].finish()
	}
	return all
}

func checkSize(method string, regressors float64) error {
	if regressors > maxRegressors {
		return fault.Input("%s would need %.0f regressors, over the limit of %d; use fewer signals or lower degrees under basis, or use --method addhp", method, regressors, maxRegressors)
	}
	return nil
}

func errSingular(method string) error {
	return fault.Data("%s's critic is singular or has no minimum in u: the data are too noisy or too few for it. Record with more exploration, or use --method addhp", method)
}
