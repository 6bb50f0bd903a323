package estimate

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/internal/parallel"
	"github.com/hindgain/hindgain/problem"
)

// Form says what a model's hidden states may be.
type Form int

const (
	// AnyState allows an actuator's lag as a state of its own.
	AnyState Form = iota
	// RecordedState allows only earlier values of the signals, which is what a
	// learner that works on the rows can see.
	RecordedState
	// NoHiddenState allows none.
	NoHiddenState
)

// family is a structure whose paths are yet to be found.
type family struct {
	order, taps  int
	delayed, lag bool
}

// families are listed simplest first.
var families = []family{{0, 1, false, false}, {0, 1, true, false}, {0, 1, true, true}, {0, 2, true, false},
	{1, 1, true, false}, {1, 2, true, false}, {2, 1, true, false}, {2, 3, true, false}, {3, 4, true, false}}

// A simpler structure is kept while its held-out misfit is within this factor
// and margin of the least.
const simplerFactor, simplerMargin = 1.2, 10

// choose returns the simplest structure that explains the held-out response to
// the instruments nearly as well as any. Prediction error would not do: history
// also predicts sensor noise, and so would always win.
func (m *moments) choose(ctx context.Context, learn problem.Learn, form Form) (structure, error) {
	allowed := slices.DeleteFunc(slices.Clone(families), func(f family) bool {
		return f.order > m.Order || f.taps > m.Depth+1 || f.lag && (form != AnyState || m.Depth < 8) || !f.delayed && learn.Delay != nil
	})
	if learn.Order != nil {
		allowed = []family{{order: *learn.Order, taps: *learn.Order + 1}, {*learn.Order, *learn.Order + 1, true, false}}
		if learn.Delay != nil {
			allowed = allowed[1:]
		}
	}
	if form == NoHiddenState {
		allowed = families[:1]
	}
	m.views(-1) // before the goroutines share them
	found, scores := make([]structure, len(allowed)), make([]float64, len(allowed))
	err := parallel.For(ctx, "", len(allowed), func(i int) error {
		found[i] = m.search(ctx, allowed[i], learn)
		for fold := range m.folds {
			scores[i] += m.comparison(found[i], 1-fold).Misfit(m.comparison(found[i], fold).Solve().Coefficients).Chi2
		}
		return ctx.Err()
	})
	if err != nil {
		return structure{}, err
	}
	debug("scores", scores, found)
	least := slices.Min(scores)
	s := found[max(0, slices.IndexFunc(scores, func(score float64) bool { return score <= simplerFactor*least+simplerMargin }))]
	if s.instrumented = learn.Instruments != "" && !strings.EqualFold(learn.Instruments, "none"); learn.Instruments == "" {
		// Least squares is the more precise, so it stays unless it is clearly biased.
		r := m.comparison(s, -1)
		biased, best := r.Misfit(m.regression(s, -1, false).Solve().Coefficients).Chi2, r.Misfit(r.Solve().Coefficients).Chi2
		s.instrumented = biased > 1.5*best+float64(3*r.Regressors*m.n)
		debug("iv", biased, best)
	}
	return s, nil
}

// search finds the paths that give a family its least misfit: first one path
// for all inputs, then each input's own.
func (m *moments) search(ctx context.Context, f family, learn problem.Learn) structure {
	best := structure{order: f.order, taps: f.taps, paths: make([]path, m.m), constant: true}
	if !f.delayed {
		return best
	}
	first, last := 0, min(m.Depth/2, m.Depth+1-f.taps)
	if learn.Delay != nil {
		first, last = *learn.Delay, *learn.Delay
	}
	least := math.Inf(1)
	vary := func(inputs []path, margin float64) {
		kept, bar := inputs[0], least-margin
		try := func(p path) float64 {
			for j := range inputs {
				inputs[j] = p
			}
			r := m.comparison(best, -1)
			misfit := r.Misfit(r.Solve().Coefficients).LogSize
			if misfit < bar {
				kept, least, bar = p, misfit, misfit
			}
			return misfit
		}
		// Stop well past the best delay: a delay that is too long fits very badly.
		record, recordAt := math.Inf(1), first
		for delay := first; delay <= min(last, recordAt+3+recordAt/2) && ctx.Err() == nil; delay++ {
			var misfit float64
			if f.lag {
				misfit = minimise(0.4, float64(m.Depth-delay)/2, func(steps float64) float64 { return try(path{delay, math.Exp(-1 / steps)}) })
			} else {
				misfit = try(path{delay: delay})
			}
			if misfit < record {
				record, recordAt = misfit, delay
			}
		}
		for j := range inputs {
			inputs[j] = kept
		}
	}
	vary(best.paths, 0)
	for j := 0; m.m > 1 && j < m.m; j++ {
		vary(best.paths[j:j+1], simplerMargin)
	}
	return best
}

// minimise returns the least value of f that golden-section search finds between
// lo and hi, on a logarithmic scale, to about 2%.
func minimise(lo, hi float64, f func(float64) float64) float64 {
	a, b := math.Log(lo), math.Log(max(lo, hi))
	x := b - (b-a)/math.Phi
	least := f(math.Exp(x))
	for math.Abs(b-a) > 0.05 {
		y := a + (b-a)/math.Phi
		if value := f(math.Exp(y)); value < least {
			a, x, least = x, y, value
		} else {
			a, b = y, a
		}
	}
	return least
}
