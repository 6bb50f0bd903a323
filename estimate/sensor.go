package estimate

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
)

// sensors is the white noise on the measured states. Least squares takes it for
// excitation, so where it is much of some combination of the signals, the model
// is wrong by far more than its sampling error, and no residual shows it.
//
// It holds what one deviation of each state's noise adds to [x; u; 1]. Feedback
// passes the noise to u, unless it arose only in the recording.
type sensors struct{ *mat.Dense }

// The largest share of any combination of the signals that may be sensor noise:
// for a fit whose bias is worked out, and for one with instruments or earlier states.
const mostAllowed, mostUnallowed = 0.7, 0.3

// allowForSensors refuses data that sensor noise buries, and otherwise finds how
// far it may have moved the fit.
func (f *Fit) allowForSensors(own lsq.Regression) error {
	st := f.stats
	r := st.plain.regression(plainStructure(st.plain.m, true), -1, false)
	if len(r.Data) < 2 || st.white() {
		return nil
	}
	s, mostNoise := sensorsOf(r, f.Flown(), own.Noise(f.solution.Coefficients)[0].Gram), mostUnallowed
	if f.structure.order == 0 && !f.structure.instrumented {
		m := st.momentsFor(f.structure)
		f.bias = s.compensated(m, f.structure, st.whiteBands(m)).Solve().Coefficients
		f.bias.Sub(f.bias, f.solution.Coefficients)
		mostNoise = mostAllowed
	}
	if st.openLoop() {
		return nil // no feedback was holding a buried mode, so it is stable
	}
	return s.checkStates(r, st.whiteBands(&st.plain), st.Meta.States, mostNoise)
}

// openLoop says whether the inputs are unrelated to the states, beyond chance.
func (st *Statistics) openLoop() bool {
	n, one := st.plain.n, st.plain.one()
	chance := (float64(n) + significant*math.Sqrt(float64(2*n))) / float64(st.rows)
	for j := range st.plain.m {
		_, varying := lsq.Explain(st.raw, n+j, []int{one})
		if _, own := lsq.Explain(st.raw, n+j, append(lsq.Span(0, n), one)); own*own < (1-chance)*varying*varying {
			return false
		}
	}
	return true
}

// bandGains returns the mean square, in a band, of filtered white noise of unit
// variance, and half that of its step.
func bandGains(band int, pole float64) (level, step float64) {
	level = lsq.WhiteGain(band, pole)
	return level, (1 - (1-pole)*(1-pole)*level) / (2 * pole)
}

// whiteBand is Σv² and ΣvΔv over a band, for filtered white noise v of unit variance.
type whiteBand struct{ own, cross float64 }

// whiteBands returns what such noise would leave in each band of m.
func (st *Statistics) whiteBands(m *moments) (bands []whiteBand) {
	pole := sensorPole
	if m == st.history {
		pole = historyPole
	}
	data, _ := m.views(-1)
	// The filter starts from zero in each episode. That shows in the slowest band,
	// which has whatever the others leave of the total.
	rows, episodes, memory := data.Total().Rows, float64(st.episodes), 1/(1-pole*pole)
	ending := episodes * memory * (1 - math.Pow(pole, 2*rows/episodes))
	total := memory * (rows - pole*pole*ending)
	slowest := whiteBand{total, -(1-pole)*total - pole*ending}
	for b, band := range data[:len(data)-1] {
		level, step := bandGains(b, pole)
		bands = append(bands, whiteBand{band.Rows * level, -band.Rows * step})
		slowest = whiteBand{slowest.own - bands[b].own, slowest.cross - bands[b].cross}
	}
	return append(bands, slowest)
}

// sensorsOf measures the noise in the plain model's regression, given the gain that
// flew. Hidden dynamics can pass for noise there, so left, the fastest residuals
// of the model that allows for them, bounds it.
func sensorsOf(r lsq.Regression, flown, left *mat.Dense) sensors {
	coefficients := r.Solve().Coefficients
	m, n := flown.Dims()
	s, noise, fastest := sensors{mat.NewDense(n+m+1, n, nil)}, r.Noise(coefficients), r.Data[0]
	level, _ := bandGains(0, sensorPole)
	for i, variance := range sensorVariances(plainStructure(m, true).realise(n, coefficients).A, noise) {
		s.Set(i, i, math.Sqrt(min(max(0, variance), left.At(i, i)/level)))
	}
	// The fastest residuals are the noise's steps, so an input is related to them
	// if the feedback saw that noise. Most of it must show, as assuming none is safer.
	related := lti.Product(lti.Block(fastest.Gram, n, 0, m, r.Regressors+n), lsq.Residuals(coefficients).T())
	for j := range m {
		passed, seen := s.RawRowView(n+j), 0.0
		for i := range n {
			passed[i] = -flown.At(j, i) * s.At(i, i)
			seen -= passed[i] * 2 * s.At(i, i) * related.At(j, i) / (fastest.Rows * noise[0].Gram.At(i, i))
		}
		if seen < 0.6*floats.Dot(passed, passed) {
			clear(passed)
		}
	}
	return s
}

// sensorVariances reads the diagonal of the sensors' covariance Σ off the two
// fastest bands of the residuals. A band has step·(AΣ + ΣAᵀ) + level·C, where C
// takes in any process noise.
func sensorVariances(a *mat.Dense, noise lsq.Bands) []float64 {
	n, fast, next := a.RawMatrix().Rows, noise[0].Gram, noise[1].Gram
	level, step := bandGains(0, sensorPole)
	nextLevel, nextStep := bandGains(1, sensorPole)
	equations := mat.NewDense(n*n, n+1, nil) // one per entry, with its right side last
	for i := range n {
		for j := range n {
			row, size := equations.RawRowView(i*n+j), math.Sqrt(fast.At(i, i))*math.Sqrt(fast.At(j, j))
			row[j] += a.At(i, j) / size
			row[i] += a.At(j, i) / size
			row[n] = (fast.At(i, j)/level - next.At(i, j)/nextLevel) / (step/level - nextStep/nextLevel) / size
		}
	}
	variances, _ := lsq.Explain(lti.Product(equations.T(), equations), n, lsq.Span(0, n))
	return variances
}

// checkStates refuses data in which some combination of the signals is mostly
// sensor noise, with every octave counting alike. Feedback keeps an unstable mode
// that small if it is hard to move, and the model would then leave it out.
func (s sensors) checkStates(r lsq.Regression, white []whiteBand, names []string, mostNoise float64) error {
	p, bands := r.Regressors, r.Data
	signal := mat.NewDense(p, p, nil)
	for b, band := range bands {
		var part mat.Dense
		part.Scale(1/(white[b].own*float64(len(bands))), lti.Block(band.Gram, 0, 0, p, p))
		signal.Add(signal, &part)
	}
	shares := lti.Product(s.T(), lsq.Factorise(signal).Solve(mat.DenseCopyOf(s)))
	if lti.Radius(shares) < mostNoise {
		return nil
	}
	concerned := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		i := slices.Index(names, name)
		return shares.At(i, i) < mat.Trace(shares)/float64(2*len(names))
	})
	return fault.Data("these signals lack excitation: %s (beyond what the other signals explain, they move no more than their sensor noise). Record again with stronger exploration on every input, or from larger first errors", strings.Join(concerned, ", "))
}

// compensated poses a structure's fit on moments with the noise taken out.
func (s sensors) compensated(m *moments, form structure, whites []whiteBand) lsq.Regression {
	r := m.regression(form, -1, false)
	// Leaving a little in keeps a combination that is all noise from being singular.
	r.Fallback = 0.05
	noise, steps := mat.NewDense(m.next(m.n), m.n, nil), mat.NewDense(m.next(m.n), m.n, nil)
	noise.Copy(lti.Block(s.Dense, 0, 0, m.n+m.m, m.n))
	lti.Block(steps, m.next(0), 0, m.n, m.n).Copy(s)
	noise, steps = lti.Product(form.mix(m.layout), noise), lti.Product(form.mix(m.layout), steps)
	own, cross := lti.Product(noise, noise.T()), lti.Product(noise, steps.T())
	for b, white := range whites {
		var clean mat.Dense
		clean.Apply(func(i, j int, v float64) float64 {
			return v - white.own*own.At(i, j) - white.cross*(cross.At(i, j)+cross.At(j, i))
		}, r.Data[b].Gram)
		r.Explained = append(r.Explained, lsq.Band{Rows: math.Inf(1), Gram: &clean})
	}
	return r
}
