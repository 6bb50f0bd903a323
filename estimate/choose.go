package estimate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/internal/parallel"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/problem"
)

// Form limits what a model's hidden states may be. Forms can be combined with |.
type Form int

// AnyState sets no limit.
const AnyState Form = 0

const (
	// NoLag leaves out an actuator's lag as a state of its own, which a learner
	// that works on the rows cannot see.
	NoLag Form = 1 << iota
	// NoEarlierStates leaves out earlier samples of the states.
	NoEarlierStates
	// NoHiddenState leaves out everything.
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

// plainRatio is the misfit below which a model needs no history. Sensor noise
// under feedback can raise a true model's this far.
const plainRatio = 1.5

// noiseFree is a misfit that only clean data reach.
const noiseFree = 0.2

// candidate is a family's best structure, and its misfit on held-out data.
type candidate struct {
	structure
	family family
	misfit lsq.Misfit
	score  float64
}

// near says whether c fits about as well as other.
func (c candidate) near(other candidate) bool {
	// On clean data earlier states always win, by fitting a lag's last digits, and
	// give a law that differences its measurements. Errors of a few percent will do.
	slight := other.misfit.Ratio() < noiseFree && c.misfit.LogSize < other.misfit.LogSize+2*c.misfit.Freedom
	return slight || c.score <= simplerFactor*other.score+simplerMargin
}

// compare finds and scores each family's best structure. The score is how much
// of the held-out response to the instruments it misses. Prediction error would
// not do: history also predicts sensor noise, and so would always win.
func (m *moments) compare(ctx context.Context, learn problem.Learn) ([]candidate, error) {
	key := fmt.Sprint(stated(learn.Order), stated(learn.Delay))
	if m.candidates != nil && m.key == key {
		return m.candidates, nil
	}
	allowed := slices.DeleteFunc(slices.Clone(families), func(f family) bool {
		return f.order > m.Order || f.taps > m.Depth+1 || f.lag && m.Depth < 8 || !f.delayed && stated(learn.Delay) > 0 || f.order > 0 && learn.Order != nil
	})
	if order := stated(learn.Order); order > 0 || order == 0 && learn.Delay != nil {
		allowed = []family{{order, order + 1, true, false}}
	}
	m.views(-1) // before the goroutines share them
	found := make([]candidate, len(allowed))
	err := parallel.For(ctx, "", len(allowed), func(i int) error {
		c := candidate{structure: m.search(ctx, allowed[i], learn), family: allowed[i]}
		for fold := range m.folds {
			c.misfit = c.misfit.Plus(m.comparison(c.structure, 1-fold).Misfit(m.comparison(c.structure, fold).Solve().Coefficients))
		}
		// Least squares is the more precise, so it stays unless it is clearly biased.
		r := m.comparison(c.structure, -1)
		biased, best := r.Misfit(m.regression(c.structure, -1, false).Solve().Coefficients).Chi2, r.Misfit(r.Solve().Coefficients).Chi2
		c.instrumented = biased > 1.5*best+float64(3*r.Regressors*m.n)
		found[i] = c
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	found = rank(m.trusted(found))
	m.candidates, m.key = found, key
	return found, nil
}

// trusted drops the candidates whose earlier states may be fitting something
// other than the plant.
func (m *moments) trusted(all []candidate) []candidate {
	const (
		farLess = 4    // a factor on the misfit
		little  = 0.03 // a share of the response
	)
	low, missed := math.Inf(1), math.Inf(1)
	for _, c := range all {
		if c.order < 2 {
			low = min(low, c.misfit.Chi2)
		}
		if c.order == 0 {
			missed = min(missed, c.misfit.Missed)
		}
	}
	// Earlier values of a state and of one computed from it, such as a position and
	// its filtered rate, are nearly dependent. A fit to both has false modes.
	redundant := missed < little && m.hasDerivedState()
	return slices.DeleteFunc(all, func(c candidate) bool {
		// A high order can imitate a vibration through the input's response to it.
		// So the third counts only if it explains the data, and the second also if it
		// leaves far less unexplained than the first.
		imitating := c.order > 1 && len(all) > 1 && c.misfit.Ratio() > tolerable && (c.order > 2 || farLess*c.misfit.Chi2 > low)
		return imitating || redundant && c.order > 0 && c.misfit.Ratio() > noiseFree
	})
}

// hasDerivedState says whether the unforeseen step of some state mostly follows from the others',
// even in the fastest band, where a sensor of its own would add noise.
func (m *moments) hasDerivedState() bool {
	const share = 0.3
	data, _ := m.views(-1)
	earlier := lsq.Span(m.step(0, 1), m.n*m.Order)
	for i := range m.n {
		others := slices.Delete(lsq.Span(m.next(0), m.n), i, i+1)
		_, alone := lsq.Explain(data[0].Gram, m.next(i), earlier)
		if _, left := lsq.Explain(data[0].Gram, m.next(i), slices.Concat(earlier, others)); left < share*alone {
			return true
		}
	}
	return false
}

// rank scores the candidates.
func rank(all []candidate) []candidate {
	for i, c := range all {
		// Chi2 levels off, and cannot order models that all fit poorly. Among those of
		// one order, the size of what they miss can.
		best := c
		for _, other := range all {
			if other.order == c.order && other.misfit.LogSize < best.misfit.LogSize && c.misfit.Ratio() > tolerable {
				best = other
			}
		}
		all[i].score = max(c.misfit.Chi2, best.misfit.Chi2*math.Exp(2*(c.misfit.LogSize-best.misfit.LogSize)/max(1, c.misfit.Freedom)))
	}
	return all
}

// stated returns an option's value, or -1.
func stated(option *int) int {
	if option == nil {
		return -1
	}
	return *option
}

// choose returns the simplest structure of the form that scores nearly as well
// as any, and the others that score about as well as it.
func (m *moments) choose(ctx context.Context, learn problem.Learn, form Form) (chosen structure, rivals []structure, err error) {
	all, err := m.compare(ctx, learn)
	if err != nil {
		return chosen, nil, err
	}
	if all = slices.Clone(all); learn.Instruments != "" {
		for i := range all {
			all[i].instrumented = !strings.EqualFold(learn.Instruments, "none")
		}
	}
	allowed := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool {
		return form&NoLag != 0 && c.family.lag || form&NoEarlierStates != 0 && c.order > 0 || form&NoHiddenState != 0 && c.hidden()
	})
	if len(allowed) == 0 {
		allowed = all // what the problem states outranks the form
	}
	best := slices.MinFunc(allowed, func(a, b candidate) int { return cmp.Compare(a.score, b.score) })
	best = allowed[max(0, slices.IndexFunc(allowed, func(c candidate) bool {
		return c.near(best) || !c.hidden() && c.misfit.Ratio() < plainRatio
	}))]
	for _, c := range allowed {
		if c.family != best.family && c.near(best) {
			rivals = append(rivals, c.structure)
		}
	}
	return best.structure, rivals, nil
}

// shortestLag is the least time constant that is looked for, in steps.
const shortestLag = 0.4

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
		longest := func(delay int) float64 { return float64(m.Depth-delay) / 2 }
		lagged := func(delay int, lo, hi float64) float64 {
			return minimise(lo, hi, func(steps float64) float64 { return try(path{delay, math.Exp(-1 / steps)}) })
		}
		// Stop well past the best delay: a delay that is too long fits very badly.
		record, recordAt := math.Inf(1), first
		for delay := first; delay <= min(last, recordAt+3+recordAt/2) && ctx.Err() == nil; delay++ {
			var misfit float64
			if f.lag {
				misfit = lagged(delay, shortestLag, longest(delay))
			} else {
				misfit = try(path{delay: delay})
			}
			if misfit < record {
				record, recordAt = misfit, delay
			}
		}
		// A mode of the plant can stand in for the lag, and give its misfit a second
		// valley. So look on either side too, for one that is far deeper.
		if found := kept; found.pole > 0 {
			steps := -1 / math.Log(found.pole)
			bar -= 10 * simplerMargin
			lagged(found.delay, shortestLag, steps/1.2)
			lagged(found.delay, min(1.2*steps, longest(found.delay)), longest(found.delay))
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
// lo and hi, on a logarithmic scale, to about 1%.
func minimise(lo, hi float64, f func(float64) float64) float64 {
	a, b := math.Log(lo), math.Log(max(lo, hi))
	x := b - (b-a)/math.Phi
	least := f(math.Exp(x))
	for math.Abs(b-a) > 0.02 {
		y := a + (b-a)/math.Phi
		if value := f(math.Exp(y)); value < least {
			a, x, least = x, y, value
		} else {
			a, b = y, a
		}
	}
	return least
}
