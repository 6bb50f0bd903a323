package sysid

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers"
)

// A Bootstrap draws models that the flight supports as well as the fitted one.
// It is a wild block bootstrap: each draw adds to the cross-spectra every
// block's own residual times a normal number, and fits again. Unlike
// resampling, that keeps every frequency of a sweep in every draw.
type Bootstrap struct {
	fit    *Fit
	blocks [][]complex128 // by block and bin
}

// Bootstrap prepares the draws.
func (f *Fit) Bootstrap() *Bootstrap {
	const blockWindows, mostBlocks = 4, 200
	windows := f.spectra.windows
	size := max(blockWindows, len(windows)/mostBlocks)
	b := &Bootstrap{fit: f}
	for block := range slices.Chunk(windows, size) {
		sums := make([]complex128, len(f.bins))
		for i, m := range f.objective.moments {
			c := coefficients(f.Model, m.w)
			for _, w := range block {
				cell := &w.cells[m.bin]
				sums[i] += scale(cmplx.Conj(cell.z)*dot(&c, &cell.v), w.weight)
			}
		}
		b.blocks = append(b.blocks, sums)
	}
	return b
}

// Draw returns one model. It is safe for concurrent use.
func (b *Bootstrap) Draw(rng *rand.Rand) controllers.AxisModel {
	o := b.fit.objective
	o.moments = slices.Clone(o.moments)
	for _, block := range b.blocks {
		k := rng.NormFloat64()
		for i, sum := range block {
			o.moments[i].cross[accel] += scale(sum, k)
		}
	}
	for j := range o.free {
		// The prior is evidence too. A unit of cost is two of log-likelihood.
		o.centre[j] += o.spread[j] * rng.NormFloat64() / math.Sqrt2
	}
	p, _ := o.solve(b.fit.at)
	return p.model()
}

// Explained returns the share of the instrument's effect on the rate that a
// model predicts in the given bins. Plain R² would count gusts against it.
func (s *Spectra) Explained(bins []int, model controllers.AxisModel) float64 {
	var missed, total float64
	for _, m := range s.moments(bins) {
		c := coefficients(model, m.w)
		variance := m.variance(&c)
		missed += norm(dot(&c, &m.cross)) / variance
		total += norm(m.cross[accel]+c[rate]*m.cross[rate]) / variance
	}
	if !(total > 0) {
		return 0
	}
	return 1 - missed/total
}

// HoldOut refits on alternate blocks of about 7 s, and scores each refit on the
// other blocks, in the verified band. It returns the mean score, one of the refits, and the response
// that this refit had to predict.
func (f *Fit) HoldOut() (score float64, trained controllers.AxisModel, tested controllers.Measurement) {
	const blockWindows = 8
	verified, _ := slices.BinarySearch(f.spectra.Hz, f.VerifiedHz()+f.spectra.stepHz/2)
	count, _ := slices.BinarySearch(f.bins, verified)
	for half := range 2 {
		train := f.spectra.subset(func(i int, _ window) bool { return i/blockWindows%2 == half })
		test := f.spectra.subset(func(i int, _ window) bool { return i/blockWindows%2 != half })
		o := f.objective
		o.moments = train.moments(f.bins)
		p, _ := o.solve(f.at)
		trained = p.model()
		score += test.Explained(f.bins[:max(count, min(LeastBins, len(f.bins)))], trained) / 2
		tested = measure(test.moments(f.bins), trained)
	}
	return score, trained, tested
}

// Measured returns the response in the fitted bins.
func (f *Fit) Measured() controllers.Measurement { return measure(f.objective.moments, f.Model) }

// VerifiedHz returns the highest coherent frequency at which the third of an
// octave just below measures the response to within 25%, and which is itself
// measured to within 50%. Coherence alone
// overstates it: the command follows the sticks long after the rate's answer has
// sunk into noise.
func (f *Fit) VerifiedHz() float64 {
	const within, span, binsPerSample = 0.25, 1.26, 2 // neighbouring bins share their noise
	m := f.Measured()
	for top := len(m.Hz) - 1; top >= 0; top-- {
		information, bins := 0.0, 0.0
		for i := top; i >= 0 && m.Hz[i]*span >= m.Hz[top]; i-- {
			information, bins = information+1/(m.Error[i]*m.Error[i]), bins+1
		}
		if m.Error[top] <= 2*within && information/min(bins, binsPerSample)*within*within >= 1 {
			return m.Hz[top]
		}
	}
	return 0
}

// measure returns the response that would leave no residual in each bin, where
// its standard error is under 100%.
func measure(moments []moment, model controllers.AxisModel) (out controllers.Measurement) {
	for _, m := range moments {
		c := coefficients(model, m.w)
		predicted := -c[command]*m.cross[command] - c[leak]*m.cross[leak]
		over := 1 + dot(&c, &m.cross)/predicted
		if uncertainty := math.Sqrt(m.variance(&c) / 2 / norm(predicted)); uncertainty < 1 && norm(over) > 0 {
			out.Hz, out.Error = append(out.Hz, m.w/(2*math.Pi)), append(out.Error, uncertainty)
			out.Gain = append(out.Gain, cmplx.Abs(model.Response(m.w)*over))
			out.PhaseDeg = append(out.PhaseDeg, (model.Phase(m.w)+cmplx.Phase(over))*180/math.Pi)
		}
	}
	return out
}

// Gust returns the RMS of the unexplained angular acceleration, in rad/s²,
// taking its spectrum to fall beyond corner rad/s as it does in the lowest bins.
func (f *Fit) Gust(corner float64) float64 {
	var variance float64
	moments := f.spectra.moments([]int{0, 1, 2})
	for _, m := range moments {
		c := coefficients(f.Model, m.w)
		density := m.power(&c) * f.spectra.toVariance / (2 * math.Pi * f.spectra.stepHz)
		variance += density * math.Pi * (m.w*m.w + corner*corner) / (2 * corner)
	}
	return math.Sqrt(variance / float64(len(moments)))
}

// Noise returns the variance of the rate that the command does not explain, in
// bands an eighth of an octave wide. Above the fitted bins that is all of it.
// jitter is the variance of the attitude's vibration in the same bands.
func (f *Fit) Noise() (hz, power, jitter []float64) {
	s := f.spectra
	bins := slices.Clone(s.ratePower)
	for _, m := range f.objective.moments {
		c := coefficients(f.Model, m.w)
		bins[m.bin+firstBin] = min(bins[m.bin+firstBin], m.power(&c)*s.toVariance/(m.w*m.w))
	}
	for from := firstBin; from < len(bins); {
		to := min(len(bins), from+1+from/11)
		hz, power = append(hz, s.stepHz*float64(from+to-1)/2), append(power, floats.Sum(bins[from:to]))
		jitter, from = append(jitter, floats.Sum(s.attitudePower[from:to])), to
	}
	return hz, power, jitter
}
