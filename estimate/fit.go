package estimate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// System is s⁺ = As + Bu + Offset, where s is x and then the hidden states.
type System struct {
	A, B   *mat.Dense
	Offset []float64
}

// Fit is a model and its uncertainty.
type Fit struct {
	System
	Hidden []Past
	// Rest is the input that holds the plant at rest, or nil if it needs no trim.
	Rest    []float64
	Summary controllers.Fit
	// Doubt multiplies the sampling error of a model that does not explain the
	// data. It is 1 if the model does, or was not checked, as by [Episodes].
	Doubt float64
	// Captured is the least share, over the states, of the response to the
	// instruments that the model accounts for.
	Captured float64
	// Rivals are models of other forms that fit about as well. Draws do not
	// cover their differences.
	Rivals []*Fit

	stats     *Statistics
	structure structure
	solution  lsq.Solution
	widening  float64    // of the solution's sampling error
	bias      *mat.Dense // how far sensor noise may have moved the coefficients; nil for not at all
}

// tolerable is the largest misfit at which a model counts as explaining the data.
const tolerable = 2

// Explains says whether the model's errors look like noise.
func (f *Fit) Explains() bool { return f.Doubt*f.Doubt <= tolerable }

// Fit finds the model. It follows the problem's learn options, and ignores its cost.
func (st *Statistics) Fit(ctx context.Context, s problem.Spec, form Form) (*Fit, error) {
	excitation, err := st.excitation()
	if err = fault.First(err, st.suits(s.Learn)); err != nil {
		return nil, err
	}
	chosen, rivals := plainStructure(st.plain.m, true), []structure(nil)
	if st.history != nil {
		if chosen, rivals, err = st.history.choose(ctx, s.Learn, form); err != nil {
			return nil, err
		}
	}
	f, r, err := st.solve(ctx, chosen, s.Learn.Trim)
	if err != nil {
		return nil, err
	}
	if err := fault.First(f.checkAboveNoise(r), f.allowForSensors(r)); err != nil {
		return nil, err
	}
	for _, other := range rivals {
		// Beside a model that explains the data, one with earlier states only has more noise.
		if f.Explains() && other.order > 0 {
			continue
		}
		if rival, _, err := st.solve(ctx, other, s.Learn.Trim); err == nil {
			f.Rivals = append(f.Rivals, rival)
		}
	}
	regressors := lsq.Span(0, r.Regressors)
	f.Summary = controllers.Fit{Rows: st.rows, Episodes: st.episodes, Excitation: excitation, Unknowns: r.Regressors, Notes: f.notes()}
	f.Summary.Rank, f.Summary.Condition = conditioning(lsq.Submatrix(r.Data.Total().Gram, regressors, regressors))
	return f, nil
}

// solve fits one structure, with a constant term if trim says so or, failing
// that, the data do.
func (st *Statistics) solve(ctx context.Context, s structure, trim *bool) (*Fit, lsq.Regression, error) {
	f, m, misfit := &Fit{stats: st, structure: s}, st.momentsFor(s), st.misfit
	r := m.regression(s, -1, s.instrumented)
	if rows := r.Data.Total().Rows; rows < float64(2*r.Regressors) {
		return nil, r, fault.Data("the episodes are too short for this much history: %.0f transitions are left; record longer ones, or lower learn.order and learn.delay", rows)
	}
	if f.solution, f.Captured = r.Solve(), 1; st.history != nil {
		measured := st.history.comparison(s, -1).Misfit(f.solution.Coefficients)
		misfit, f.Captured = measured.Ratio(), 1-measured.Missed
	}
	f.Doubt = math.Sqrt(max(1, misfit))
	if trim == nil && !f.showsOffset() || trim != nil && !*trim {
		f.structure.constant = false
		r = m.regression(f.structure, -1, s.instrumented)
		f.solution = r.Solve()
	}
	if st.clean != nil {
		if err := st.polish(ctx, f.solution.Coefficients); err != nil {
			return nil, r, err
		}
	}
	if !lti.Finite(f.solution.Coefficients) {
		return nil, r, fault.Data("the signals are too large or too nearly dependent to fit. %s", explore)
	}
	f.widening = max(f.Doubt, optimism(r))
	f.System, f.Hidden = f.structure.realise(m.n, f.solution.Coefficients), s.past(m.n)
	if f.structure.constant {
		f.Rest = f.rest()
	}
	return f, r, nil
}

// optimism is the factor by which a regression understates its error on short
// data: the fit shrinks the residuals of a slowest band of few rows, and that
// raises the band's weight. The power matches the scatter of fits to random plants.
func optimism(r lsq.Regression) float64 {
	fitted := float64(r.Regressors) / r.Data[len(r.Data)-1].Rows
	return math.Pow(1-min(0.5, fitted), -2)
}

// momentsFor returns the moments on which a structure is fitted.
func (st *Statistics) momentsFor(s structure) *moments {
	switch {
	case !s.plain():
		return st.history
	case st.white():
		return st.unfiltered()
	}
	return &st.plain
}

// unfiltered returns the raw sums as moments of one band.
func (st *Statistics) unfiltered() *moments {
	return &moments{layout: layout{n: st.plain.n, m: st.plain.m}, folds: []lsq.Bands{{{Rows: float64(st.rows), Gram: st.raw}}}}
}

// white says whether plain least squares leaves white residuals, as process
// noise alone does. No filter can then improve on it.
func (st *Statistics) white() bool {
	// Slower bands also show where each episode's filter started.
	const bands = 4
	s := plainStructure(st.plain.m, true)
	raw := st.unfiltered().regression(s, -1, false)
	coefficients := raw.Solve().Coefficients
	level, banded := raw.Noise(coefficients)[0].Gram, st.plain.regression(s, -1, false).Noise(coefficients)
	for b := 0; b < bands; b++ {
		for i := range st.plain.n {
			if len(banded) <= bands || !(math.Abs(math.Log(banded[b].Gram.At(i, i)/lsq.WhiteGain(b, sensorPole)/level.At(i, i))) < significant*math.Sqrt(2/banded[b].Rows)) {
				return false
			}
		}
	}
	return true
}

// suits reports options that these statistics, gathered under others, cannot serve.
func (st *Statistics) suits(l problem.Learn) error {
	if !asksForHistory(l) {
		return nil
	}
	order, depth := 0, 0
	if l.Order != nil {
		order = *l.Order
	}
	if depth = order; l.Delay != nil {
		depth += *l.Delay + 1
	}
	if h := st.history; h == nil || h.Order < order || h.Depth < depth {
		return fault.Input("these statistics lack the history or instruments that the problem's learn section asks for; write them again with this problem file, or fit the datasets themselves")
	}
	return nil
}

// conditioning returns the rank and condition number of the columns behind a
// Gram matrix, each scaled to unit length.
func conditioning(gram *mat.Dense) (int, problem.Float) {
	var unit mat.Dense
	unit.Apply(func(i, j int, v float64) float64 {
		return v / max(math.Sqrt(gram.At(i, i))*math.Sqrt(gram.At(j, j)), math.SmallestNonzeroFloat64)
	}, gram)
	rank, condition := lsq.Factorise(gram).Rank, math.Inf(1)
	var eigen mat.EigenSym
	if lti.Finite(&unit) && eigen.Factorize(lti.Symmetric(&unit), false) {
		values := eigen.Values(nil)
		condition = math.Sqrt(floats.Max(values) / max(0, floats.Min(values)))
	}
	return rank, problem.Float(condition)
}

// significant is how many standard errors make an effect real.
const significant = 4.5

// showsOffset says whether the constant term is real, and large enough to
// matter beside the usual step. Slight nonlinearity leaves one that is not.
func (f *Fit) showsOffset() bool {
	const negligible = 1e-3
	p, n := f.solution.Coefficients.Dims()
	constant := make([]float64, p)
	constant[p-1] = 1
	covariance, st := f.solution.Covariance(constant), f.stats
	for i := range n {
		step := st.rms(st.plain.next(i))
		if math.Abs(f.solution.Coefficients.At(p-1, i)) > max(significant*math.Sqrt(covariance.At(i, i)), negligible*step) {
			return true
		}
	}
	return false
}

// rest returns the input that cancels the offset. If none does, as with a
// sensor's bias, it returns the mean input that flew.
func (f *Fit) rest() []float64 {
	coefficients, st := f.solution.Coefficients, f.stats
	p, n := coefficients.Dims()
	m := st.plain.m
	// Each regressor at x = 0 under a steady input, in terms of [u; 1].
	steady, row := mat.NewDense(p, m+1, nil), n*(1+f.structure.order)
	for j, path := range f.structure.paths {
		for t := 0; t < f.structure.taps || t == f.structure.taps && path.pole > 0; t++ {
			steady.Set(row, j, 1)
			row++
		}
	}
	steady.Set(p-1, m, 1)
	mean := mat.NewDense(m+1, 1, nil)
	mean.Scale(1/float64(st.rows), lti.Block(st.raw, n, n+m, m+1, 1))
	at := lti.Product(steady, mean)
	// drift is the step of x per unit of each input, and last at the mean input.
	drift := lti.Product(coefficients.T(), steady)
	drift.SetCol(m, mat.Col(nil, 0, lti.Product(coefficients.T(), at)))
	normal := lti.Product(drift.T(), lsq.Factorise(f.solution.Covariance(mat.Col(nil, 0, at))).Solve(mat.DenseCopyOf(drift)))
	for j := range m {
		// What the data leave open stays near the mean.
		normal.Set(j, j, normal.At(j, j)+f.Doubt*f.Doubt/(st.rms(n+j)*st.rms(n+j)))
	}
	change, left := lsq.Explain(normal, m, lsq.Span(0, m))
	rest := mat.Col(nil, 0, mean)[:m]
	if miss := left * math.Sqrt(normal.At(m, m)); miss < f.Doubt*(significant+math.Sqrt(float64(n))) || left < 1e-5 {
		floats.Sub(rest, change)
	}
	return rest
}

// notes says which choices were made.
func (f *Fit) notes() (notes []string) {
	note := func(format string, args ...any) {
		notes = append(notes, fmt.Sprintf(format, args...))
	}
	s, meta := f.structure, f.stats.Meta
	if s.order > 0 {
		note("The states do not show all the dynamics, so the model has order %d: it also uses that many earlier samples.", s.order)
	}
	for j, p := range s.paths {
		if p.pole > 0 {
			note("%s acts after a delay of %d steps, through a lag of %.3g s.", meta.Inputs[j], p.delay, -meta.Dt/math.Log(p.pole))
		} else if s.taps > 1 {
			note("%s acts after a delay of %d to %d steps.", meta.Inputs[j], p.delay, p.delay+s.taps-1)
		} else if p.delay > 0 {
			note("%s acts after a delay of %d steps.", meta.Inputs[j], p.delay)
		}
	}
	if s.constant {
		note("The dynamics have a constant term, from a trim or a sensor's bias.")
	}
	if s.instrumented {
		note("The model was fitted with the %s as instrument, so that disturbances under feedback do not bias it.", f.stats.history.Instruments)
	}
	if misfit := f.Doubt * f.Doubt; misfit > tolerable {
		note("No linear model explains these data fully (misfit %.3g, where 1 is noise alone), so the uncertainty is widened %.2g times.", misfit, f.Doubt)
	}
	return notes
}

// Flown estimates the gain K, inputs by states, of the feedback u = -Kx that flew.
func (f *Fit) Flown() *mat.Dense {
	l := f.stats.plain
	regressors := append(lsq.Span(0, l.n), l.one())
	if l.Ref {
		regressors = append(regressors, lsq.Span(l.ref(0), l.n)...)
	}
	data := l.folds[0].Select(slices.Concat(regressors, lsq.Span(l.n, l.m))).Pool(float64(16 + 2*len(regressors)))
	var k mat.Dense
	k.Scale(-1, lti.Block(lsq.Regression{Data: data, Regressors: len(regressors), Separately: true}.Solve().Coefficients, 0, 0, l.n, l.m).T())
	return &k
}
