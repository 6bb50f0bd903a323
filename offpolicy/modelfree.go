package offpolicy

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

const (
	// Windows are long once the data fill windowsPerUnknown of them for each
	// regressor, and short until then.
	shortWindow, longWindow = 2, 32
	windowsPerUnknown       = 8
	// modelFreeFilter is the pole of the filter on every signal. From 0.9 to 0.99
	// the wings' and quadrotor's noisy fits differ little.
	modelFreeFilter = 0.95
	// maxRegressors bounds the QR factors at about 100 MB.
	maxRegressors = 1500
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

func (b *bellman) add(e *dataset.Episode) {
	if !e.Continues {
		b.windows.close()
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

func checkSize(method string, regressors float64) error {
	if regressors > maxRegressors {
		return fault.Input("%s would need %.0f regressors, over the limit of %d; use fewer signals or lower degrees under basis, or use --method addhp", method, regressors, maxRegressors)
	}
	return nil
}

func errSingular(method string) error {
	return fault.Data("%s's critic is singular or has no minimum in u: the data are too noisy or too few for it. Record with more exploration, or use --method addhp", method)
}
