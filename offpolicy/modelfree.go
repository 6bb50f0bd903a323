package offpolicy

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

const (
	// Windows are long once the data fill windowsPerUnknown of them for each
	// regressor, and short until then.
	shortWindow, longWindow = 2, 32
	windowsPerUnknown       = 8
	// maxRegressors bounds the QR factors at about 100 MB.
	maxRegressors = 1500
	// rankTolerance is the least singular value, relative to the largest, that
	// stands clear of roundoff.
	rankTolerance = 1e-12
)

// bellman gathers the statistics of a model-free learner: the regression of the
// critic monomials' change on monomials of s and u.
type bellman struct {
	terms  []controllers.Term
	n, m   int // entries of s and of u
	critic []monomial
	// regressors are monomials of [s; u; 1]. The last nuisance of them hold
	// the 1, and absorb a trim offset.
	regressors []monomial
	nuisance   int
	midpoints  bool // regress on s at the middle of each step, not its start

	rows            *rows
	windows         *windows
	middle, scratch [][]float64
}

// newBellman lays out the regression. own lists the learner's regressors.
func newBellman(s problem.Spec, meta dataset.Meta, terms []controllers.Term, own []monomial, degree int, midpoints bool) *bellman {
	n, m := len(terms), len(s.Inputs)
	b := &bellman{terms: terms, n: n, m: m, critic: monomials(n, 2, degree), regressors: own, midpoints: midpoints, middle: make([][]float64, n)}
	// Only linear dynamics survive the filter, so a higher basis goes without.
	alpha := 0.0
	if degree == 2 {
		alpha, b.nuisance = modelFreeFilter, n+m+1
		for v := range b.nuisance {
			b.regressors = append(b.regressors, monomial{v, n + m})
		}
	}
	b.rows = newRows(s, terms, meta.Dt, alpha)
	// The factors are [s; u; 1; Δs], and then the midpoints unless they replace s.
	rate, at, base := n+m+1, 2*n+m+1, 3*n+m+1
	if midpoints {
		at, base = 0, 2*n+m+1
	}
	length := shortWindow
	if meta.Rows >= int64(longWindow*windowsPerUnknown*len(b.regressors)) {
		length = longWindow
	}
	b.windows = newWindows(newProducts(base, b.regressors, b.critic, at, rate), length)
	b.scratch = make([][]float64, len(b.windows.derived))
	return b
}

var modelFreeFilter = 0.95

func (b *bellman) add(e *dataset.Episode) {
	if !e.Continues {
		b.windows.begin(0)
	}
	factors := slices.Clone(b.rows.of(e))
	for i, s := range factors[:b.n] {
		b.middle[i] = slices.Grow(b.middle[i][:0], len(s))[:len(s)]
		floats.AddScaledTo(b.middle[i], s, 0.5, factors[b.n+b.m+1+i])
	}
	if b.midpoints {
		copy(factors, b.middle)
	} else {
		factors = append(factors, b.middle...)
	}
	b.windows.add(b.windows.expand(factors, b.scratch))
}

// layout returns a learner's regression for the given terms.
type layout func(terms []controllers.Term) (*bellman, error)

// gather makes the pass over the data. The rare data that call for other terms
// than the usual ones, such as history, take a second pass.
func gather(ctx context.Context, s problem.Spec, src dataset.Source, lay layout) (*evidence, *bellman, error) {
	if err := s.Check(); err != nil {
		return nil, nil, err
	}
	b, err := lay(usualTerms(s, src.Meta()))
	if err != nil {
		return nil, nil, err
	}
	e, err := examine(ctx, s, src, b.add)
	if err == nil && !slices.Equal(e.terms, b.terms) {
		if b, err = lay(e.terms); err == nil {
			err = src.Scan(ctx, func(block *dataset.Episode) error { b.add(block); return nil })
		}
	}
	if err != nil {
		return nil, nil, err
	}
	b.windows.finish()
	return e, b, nil
}

// regression is the top of a QR factor: sums·X = changes, in the least-squares
// sense, with the nuisance regressors already eliminated.
type regression struct{ sums, changes *mat.Dense }

// regression reduces a factor to the learner's own regressors. Nuisance columns
// come last, so without an offset they are simply left off.
func (b *bellman) regression(t *lsq.Triangle, offset bool) regression {
	r, own := t.Dense(), t.Regressors-b.nuisance
	if !offset || b.nuisance == 0 {
		return regression{lti.Block(r, 0, 0, own, own), lti.Block(r, 0, t.Regressors, own, t.Responses)}
	}
	columns := make([][]float64, t.Regressors+t.Responses)
	for j := range columns {
		columns[j] = mat.Col(nil, j, r)
	}
	first := lsq.NewTriangle(t.Regressors, t.Responses)
	first.Add(slices.Concat(columns[own:t.Regressors], columns[:own], columns[t.Regressors:]))
	r = first.Dense()
	return regression{lti.Block(r, b.nuisance, b.nuisance, own, own), lti.Block(r, b.nuisance, t.Regressors, own, t.Responses)}
}

// checkRank records the regression's rank and conditioning, and refuses data
// that leave it undetermined.
func (r regression) checkRank(fit *controllers.Fit, method string) error {
	values := lsq.Spectrum(r.sums)
	fit.Unknowns, fit.Condition = len(values), problem.Float(values[0]/values[len(values)-1])
	fit.Rank = floats.Count(func(v float64) bool { return v > rankTolerance*values[0] }, values)
	if fit.Rank == fit.Unknowns {
		return nil
	}
	least := controllers.Excitation{Independent: math.Inf(1)}
	for _, x := range fit.Excitation {
		if x.Independent < least.Independent {
			least = x
		}
	}
	return fault.Data("%s needs products of the signals to vary independently, and these data give rank %d of %d; the signal that most lacks excitation is %s. Record more episodes, from different states and references and with more exploration, or use --method addhp",
		method, fit.Rank, fit.Unknowns, least.Signal)
}

// start returns a stabilising gain for policy iteration: the baseline's if the
// problem states one, otherwise the gain that the data show to have flown.
func (e *evidence) start() *mat.Dense {
	s := e.spec
	n, m := len(s.States), len(s.Inputs)
	if s.Baseline.Stated() {
		policy := controllers.Baseline(s, e.dt, problem.Limits{})
		size := len(policy.Memory())
		direct, k := controllers.Linearise(policy, make([]float64, n), m), mat.NewDense(m, len(e.terms), nil)
		for j, t := range e.terms {
			for i := 0; t.Of == controllers.OfError && t.Lag == 0 && i < m; i++ {
				k.Set(i, j, -direct.At(size+i, size+problem.Index(s.States, t.Signal)))
			}
		}
		if e.stabilises(k) {
			return k
		}
	}
	if e.stabilises(e.flown) {
		return e.flown
	}
	return nil
}
