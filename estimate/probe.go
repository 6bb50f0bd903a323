package estimate

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/problem"
)

const (
	// historyPole is lower than sensorPole: instruments already deal with
	// sensor noise, and a gust would otherwise swamp every band.
	historyPole = 0.9
	// nearlyDependent is the share of its own below which a signal costs the fit six digits.
	nearlyDependent = 1e-3
	// screenDelay is the delay, in steps, that data must rule out to go unsearched.
	screenDelay = 2
	// predictorOrder covers a PID with a filtered derivative.
	predictorOrder = 2
	// Unless the problem states more, history is looked for this far back.
	usualOrder, usualDepth = 3, 64
	// inputColumns bounds lags times inputs, and stepColumns order times states.
	inputColumns = 128
	stepColumns  = maxHidden - inputColumns
)

// probe checks the plain model on a sample of the data: whatever the noise, a
// true model's errors are unrelated to the instruments. If it fails, and
// history or instruments do better, it gathers their moments from all the data.
func (st *Statistics) probe(ctx context.Context, s problem.Spec, sample *dataset.Memory, all dataset.Source) error {
	asked := asksForHistory(s.Learn)
	excitation, err := st.excitation()
	if err != nil {
		return nil // the fit says so, unless these are merged with better data first
	}
	plain := st.plain.regression(plainStructure(st.plain.m, true), -1, false)
	solution := plain.Solve()
	exact := exact(plain, solution)
	if exact && !asked {
		if slices.ContainsFunc(excitation, func(x controllers.Excitation) bool { return x.Independent < nearlyDependent }) {
			st.clean = sample
		}
		return nil
	}
	source, err := chooseInstruments(ctx, s.Learn.Instruments, sample)
	if err != nil {
		return err
	}
	st.dithered, st.unexplored = source.name == "dither" && len(source.signals) == st.plain.m, source.unexplored && !exact
	l := layout{n: st.plain.n, m: st.plain.m, Instruments: source.name, Signals: len(source.signals)}
	blind := false
	if !asked {
		l.Depth = min(screenDelay, int(st.rows)/st.episodes/4)
		screen, err := source.gather(ctx, l, 1, sample)
		if err != nil {
			return err
		}
		misfit := screen.comparison(plainStructure(l.m, true), -1).Misfit(solution.Coefficients)
		st.misfit, blind = misfit.Ratio(), l.Depth > 0 && !screen.excludesDelay()
		if !blind && misfit.Chi2 < misfit.Freedom+3*math.Sqrt(2*misfit.Freedom) {
			return nil
		}
	}
	// History costs each episode its first rows, so short episodes get less.
	l.Depth = min(usualDepth, inputColumns/l.m, int(st.rows)/st.episodes/4)
	l.Order = min(usualOrder, stepColumns/l.n, l.Depth)
	if s.Learn.Order != nil {
		l.Order = *s.Learn.Order
	}
	if l.Depth = max(l.Order, min(l.Depth, (maxHidden-l.n*l.Order)/l.m)); s.Learn.Delay != nil {
		l.Depth = max(l.Depth, *s.Learn.Delay+l.Order+1)
	}
	if l.n*l.Order+l.m*l.Depth > maxHidden {
		return fault.Input("learn.order and learn.delay ask for %d earlier values, over the limit of %d; lower them", l.n*l.Order+l.m*l.Depth, maxHidden)
	}
	if st.history, err = source.gather(ctx, l, 2, sample); err != nil {
		return err
	}
	found, _, err := st.history.choose(ctx, s.Learn, AnyState)
	switch st.spare = !asked && found.plain() && st.misfit < tolerable; {
	case st.spare && !blind:
		st.history, st.spare = nil, false
	case err == nil && all != dataset.Source(sample):
		st.history, err = source.gather(ctx, l, 2, all)
	}
	return err
}

// excludesDelay says whether a delay of the layout's depth fits clearly worse
// than none. Passing a check means little on data that could not have failed it.
func (m *moments) excludesDelay() bool {
	size := func(delay int) float64 {
		s := plainStructure(m.m, true)
		for j := range s.paths {
			s.paths[j].delay = delay
		}
		r := m.comparison(s, -1)
		return r.Misfit(r.Solve().Coefficients).LogSize
	}
	return size(m.Depth) > size(0)+3*simplerMargin
}

// asksForHistory says whether the options need more than the plain moments.
func asksForHistory(l problem.Learn) bool {
	return stated(l.Order) > 0 || stated(l.Delay) > 0 || l.Instruments != "" && !strings.EqualFold(l.Instruments, "none")
}

// exact says whether a model leaves too little unexplained for anything to hide in.
func exact(r lsq.Regression, s lsq.Solution) bool {
	const share = 1e-4
	total, noise := r.Data.Total(), lsq.Regression{Data: lsq.Bands{r.Data.Total()}, Regressors: r.Regressors}.Noise(s.Coefficients)[0].Gram
	for i := range noise.RawMatrix().Rows {
		if noise.At(i, i)*total.Rows > share*share*total.Gram.At(r.Regressors+i, r.Regressors+i) {
			return false
		}
	}
	return true
}

// instruments are signals that drive the inputs and are independent of the noise.
type instruments struct {
	name       string
	signals    []tap
	predictor  predictor
	unexplored bool // there is no such signal
}

// chooseInstruments prefers the dither, then a moving reference, and last the
// part of each input that feedback from the recorded states cannot explain.
func chooseInstruments(ctx context.Context, asked string, sample *dataset.Memory) (instruments, error) {
	n, m := len(sample.Info.States), len(sample.Info.Inputs)
	moving := func(of kind, count int, columns func(*dataset.Episode) [][]float64) []tap {
		return slices.DeleteFunc(taps(of, count, 0, 0), func(t tap) bool {
			return !slices.ContainsFunc(sample.Episodes, func(e *dataset.Episode) bool {
				c := columns(e)
				return c != nil && slices.Min(c[t.signal]) < slices.Max(c[t.signal])
			})
		})
	}
	dither := moving(ofDither, m, func(e *dataset.Episode) [][]float64 { return e.Dither })
	refs := moving(ofRef, n, func(e *dataset.Episode) [][]float64 { return e.Ref })
	asked = strings.ToLower(asked)
	free := asked == "" || asked == "none"
	switch {
	case asked == "dither" && len(dither) == 0 || asked == "reference" && len(refs) == 0:
		return instruments{}, fault.Data("learn.instruments is %s, but the data have no such column that moves; record one, or remove the option", asked)
	case asked == "dither" || free && len(dither) == m:
		return instruments{name: "dither", signals: dither}, nil
	case asked == "reference" || free && len(refs) > 0:
		return instruments{name: "reference", signals: slices.Concat(refs, dither)}, nil
	}
	past := slices.Concat(taps(ofOne, 1, 0, 0), taps(ofState, n, 0, 0), taps(ofStep, n, 1, predictorOrder), taps(ofInput, m, 1, predictorOrder))
	r, sums := newReader(slices.Concat(past, taps(ofInput, m, 0, 0)), predictorOrder, predictor{}), square(len(past)+m)
	err := sample.Scan(ctx, func(block *dataset.Episode) error { kernel.Gram(sums, r.of(block)); return nil })
	found, gram := instruments{name: "input", signals: taps(ofSurprise, m, 0, 0), predictor: predictor{taps: past}}, lsq.Mirror(sums)
	for j := range m {
		coefficients, left := lsq.Explain(gram, len(past)+j, lsq.Span(0, len(past)))
		found.predictor.coefficients = append(found.predictor.coefficients, coefficients)
		found.unexplored = found.unexplored || left < leastIndependent
	}
	return found, err
}

// gather makes a pass for the moments of a layout with these instruments.
func (in instruments) gather(ctx context.Context, l layout, folds int, src dataset.Source) (*moments, error) {
	r, splitter := newReader(l.taps(in.signals), l.Depth, in.predictor), lsq.NewSplitter(l.width(), folds, historyPole)
	err := src.Scan(ctx, func(block *dataset.Episode) error {
		if !block.Continues {
			splitter.Break()
		}
		splitter.Add(r.of(block))
		return nil
	})
	return &moments{layout: l, folds: splitter.Bands()}, err
}
