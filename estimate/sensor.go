package estimate

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
)

// The largest share of any combination of the signals that may be sensor noise:
// for a fit whose bias is worked out, and for one with instruments or earlier states.
const mostAllowed, mostUnallowed = 0.7, 0.3

// allowForSensors refuses data that white sensor noise buries, and otherwise finds
// how far it may have moved the fit. Least squares takes such noise for excitation,
// and is then wrong by far more than its sampling error, which no residual shows.
func (f *Fit) allowForSensors(own lsq.Regression) error {
	st := f.stats
	r := st.plain.regression(plainStructure(st.plain.m, true), -1, false)
	if len(r.Data) < 2 || st.white() {
		return nil
	}
	plain := r.Solve().Coefficients
	// Hidden dynamics can pass for noise, but not in the model that has them.
	level, _ := bandGains(0, sensorPole)
	variances, left := sensorVariances(r, plain), own.Noise(f.solution.Coefficients)[0].Gram
	for i, v := range variances {
		variances[i] = min(max(0, v), left.At(i, i)/level)
	}
	workedOut := f.structure.order == 0 && !f.structure.instrumented
	if fedBack(r, plain) {
		// The noise then excites the plant too, and checkAboveNoise covers the inputs.
		// Earlier inputs carry it, so only instruments can show what it did to their fit.
		// A model that fails their check has been widened for it already.
		if f.structure.hidden() && workedOut && f.Explains() {
			f.biasFrom(st.history.regression(f.structure, -1, true))
		}
		return st.checkUnburied(r, append(lsq.Span(0, st.plain.n), st.plain.one()), variances, mostAllowed)
	}
	mostNoise := mostUnallowed
	if workedOut {
		mostNoise = mostAllowed
		f.biasFrom(withoutNoise(own, variances, st.whiteBands(st.momentsFor(f.structure))))
	}
	if st.openLoop() {
		return nil // no feedback was holding a buried mode, so it is stable
	}
	return st.checkUnburied(r, lsq.Span(0, r.Regressors), variances, mostNoise)
}

// biasFrom sets the fit's bias to its distance from one that has none.
func (f *Fit) biasFrom(unbiased lsq.Regression) {
	f.bias = unbiased.Solve().Coefficients
	f.bias.Sub(f.bias, f.solution.Coefficients)
}

// beyondChance says whether count regressors explain more than a given share of
// a signal's square, over what they would by chance.
func beyondChance(left, share float64, count int, rows float64) bool {
	return 1-left*left > share+(float64(count)+significant*math.Sqrt(float64(2*count)))/rows
}

// fedBack says whether the fastest residuals, which are the steps of the sensor
// noise, explain some of an input.
func fedBack(r lsq.Regression, coefficients *mat.Dense) bool {
	const some = 0.003 // small, as an input is mostly signal even in that band
	p, n := coefficients.Dims()
	var mix mat.Dense
	mix.Stack(lsq.Residuals(coefficients), lti.Block(lti.Identity(p+n), n, 0, p-n-1, p+n))
	fastest := r.Data[:1].Mix(&mix)[0]
	return slices.ContainsFunc(lsq.Span(n, p-n-1), func(input int) bool {
		_, left := lsq.Explain(fastest.Gram, input, lsq.Span(0, n))
		return beyondChance(left, some, n, fastest.Rows)
	})
}

// openLoop says whether the inputs are unrelated to the states.
func (st *Statistics) openLoop() bool {
	n, one := st.plain.n, st.plain.one()
	return !slices.ContainsFunc(lsq.Span(n, st.plain.m), func(input int) bool {
		_, varying := lsq.Explain(st.raw, input, []int{one})
		_, left := lsq.Explain(st.raw, input, append(lsq.Span(0, n), one))
		return beyondChance(left/varying, 0, n, float64(st.rows))
	})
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

// sensorVariances reads the diagonal of the sensors' covariance Σ off the two
// fastest bands of the plain model's residuals. A band has step·(AΣ + ΣAᵀ) + level·C,
// where C takes in any process noise.
func sensorVariances(r lsq.Regression, coefficients *mat.Dense) []float64 {
	p, n := coefficients.Dims()
	a, noise := plainStructure(p-n-1, true).realise(n, coefficients).A, r.Noise(coefficients)
	fast, next := noise[0].Gram, noise[1].Gram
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

// checkUnburied refuses data in which some combination of these signals is mostly
// sensor noise, with every octave counting alike. Feedback keeps an unstable mode
// that small if it is hard to move, and the model would then leave it out.
func (st *Statistics) checkUnburied(r lsq.Regression, signals []int, variances []float64, mostNoise float64) error {
	p, n := len(signals), st.plain.n
	signal, noise := mat.NewDense(p, p, nil), mat.NewDense(p, n, nil)
	for b, white := range st.whiteBands(&st.plain) {
		var part mat.Dense
		part.Scale(1/(white.own*float64(len(r.Data))), lsq.Submatrix(r.Data[b].Gram, signals, signals))
		signal.Add(signal, &part)
	}
	for i, v := range variances {
		noise.Set(i, i, math.Sqrt(v))
	}
	shares := lti.Product(noise.T(), lsq.Factorise(signal).Solve(mat.DenseCopyOf(noise)))
	if lti.Radius(shares) < mostNoise {
		return nil
	}
	var concerned []string
	for i, name := range st.Meta.States {
		if !(shares.At(i, i) < mat.Trace(shares)/float64(2*n)) {
			concerned = append(concerned, name)
		}
	}
	return fault.Data("these signals lack excitation: %s (beyond what the other signals explain, they move no more than their sensor noise). Record again with stronger exploration on every input", strings.Join(concerned, ", "))
}

// withoutNoise returns the regression with the noise taken out of its moments.
// The states must be its first regressors.
func withoutNoise(r lsq.Regression, variances []float64, bands []whiteBand) lsq.Regression {
	// Leaving a little in keeps a combination that is all noise from being singular.
	r.Fallback = 0.05
	for b, white := range bands {
		clean := mat.DenseCopyOf(r.Data[b].Gram)
		for i, v := range variances {
			step := r.Regressors + i
			clean.Set(i, i, clean.At(i, i)-v*white.own)
			clean.Set(i, step, clean.At(i, step)-v*white.cross)
			clean.Set(step, i, clean.At(i, step))
		}
		// No instruments are behind these rows, so none can cast doubt on a band.
		r.Explained = append(r.Explained, lsq.Band{Rows: math.Inf(1), Gram: clean})
	}
	return r
}
