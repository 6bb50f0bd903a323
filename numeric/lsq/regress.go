package lsq

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/kernel"
)

const (
	// reweightings is enough for the weights to settle well inside their own
	// sampling error. A fixed count keeps the result a smooth function of the data.
	reweightings = 4
	// shrinkage of the residuals' correlations keeps a nearly noise-free
	// combination of responses from taking all the weight.
	shrinkage = 0.05
	// maxJoint bounds the unknowns that are solved for together.
	maxJoint = 400
)

// Regression explains the columns of some [Bands] by their leading ones, the
// regressors, weighting each band by the inverse covariance of its residuals.
// That whitens the noise whatever its colour, so it approaches the
// prediction-error estimate, which feedback does not bias.
type Regression struct {
	Data Bands
	// Explained, if not nil, is the part of Data that instruments explain, and
	// makes the estimate two-stage least squares.
	Explained Bands
	// Fallback is the weight of plain least squares beside the instruments. It
	// settles the directions in which they are too weak to.
	Fallback   float64
	Regressors int
	// Tolerance is the share of a response's RMS below which a residual counts as exact.
	Tolerance float64
	// Separately ignores the correlation between responses, which is quicker.
	Separately bool
}

// Solution is the result of a [Regression].
type Solution struct {
	Coefficients *mat.Dense // regressors by responses
	factors      []Cholesky // of the normal equations of each group of responses
}

// Solve finds the coefficients.
func (r Regression) Solve() Solution {
	p, moments := r.Regressors, r.Data
	if r.Explained != nil {
		moments = make(Bands, len(r.Data))
		for b, band := range r.Data {
			var own mat.Dense
			own.Scale(r.Fallback, band.Gram)
			moments[b] = Band{Gram: &own}.plus(r.Explained[b])
		}
	}
	responses := r.Data[0].Gram.RawMatrix().Rows - p
	total := moments.Total().Gram
	s := Solution{Coefficients: Factorise(Submatrix(total, Span(0, p), Span(0, p))).Solve(Submatrix(total, Span(0, p), Span(p, responses)))}
	for round := range reweightings {
		group := 1
		if round >= reweightings/2 && !r.Separately && p*responses <= maxJoint {
			group = responses
		}
		noise := r.Noise(s.Coefficients)
		if r.Explained != nil {
			r.distrust(noise, s.Coefficients)
		}
		s.factors = s.factors[:0]
		for first := 0; first < responses; first += group {
			s.solveGroup(moments, noise, first, group)
		}
	}
	return s
}

// distrust raises the noise of a band to the part of its residual that the
// instruments explain, if that is more: there the model or an instrument is wrong.
func (r Regression) distrust(noise Bands, coefficients *mat.Dense) {
	for b, band := range r.Explained.Mix(Residuals(coefficients)) {
		for i := range band.Gram.RawMatrix().Rows {
			noise[b].Gram.Set(i, i, max(noise[b].Gram.At(i, i), band.Gram.At(i, i)/max(1, band.Rows)))
		}
	}
}

// solveGroup solves Σ W⊗M·vec(X) = Σ vec(CW) for count responses, with W the
// inverse noise, M the regressors' moments and C their moments with the responses.
func (s *Solution) solveGroup(moments, noise Bands, first, count int) {
	p, members := s.Coefficients.RawMatrix().Rows, Span(first, count)
	left, right := mat.NewDense(p*count, p*count, nil), make([]float64, p*count)
	for b, band := range moments {
		covariance, weights := Submatrix(noise[b].Gram, members, members), mat.NewDense(count, count, nil)
		for i := range count {
			weights.Set(i, i, 1)
			covariance.Set(i, i, covariance.At(i, i)*(1+shrinkage+float64(count)/max(1, noise[b].Rows)))
		}
		Factorise(covariance).Solve(weights)
		for i := range count {
			for j, w := range weights.RawRowView(i) {
				kernel.Axpy(right[i*p:][:p], w, band.Gram.RawRowView(p + first + j)[:p])
				for k := 0; k < p && j <= i; k++ {
					kernel.Axpy(left.RawRowView(i*p + k)[j*p:][:p], w, band.Gram.RawRowView(k)[:p])
				}
			}
		}
	}
	factor := Factorise(left)
	factor.Solve(mat.NewDense(len(right), 1, right))
	for i := range count {
		s.Coefficients.SetCol(first+i, right[i*p:][:p])
	}
	s.factors = append(s.factors, factor)
}

// Residuals returns the mix of columns that the coefficients leave unexplained.
func Residuals(coefficients *mat.Dense) *mat.Dense {
	p, responses := coefficients.Dims()
	mix := mat.NewDense(responses, p+responses, nil)
	for i := range responses {
		for j := range p {
			mix.Set(i, j, -coefficients.At(j, i))
		}
		mix.Set(i, p+i, 1)
	}
	return mix
}

// Noise returns the covariance of the residuals in each band, no smaller than
// the tolerance or the roundoff of the sums.
func (r Regression) Noise(coefficients *mat.Dense) Bands {
	const roundoff = 1e-14
	mix := Residuals(coefficients)
	noise := r.Data.Mix(mix)
	for b, band := range r.Data {
		covariance := noise[b].Gram
		for i := range mix.RawMatrix().Rows {
			size := 0.0
			for j, v := range mix.RawRowView(i) {
				size += math.Abs(v) * math.Sqrt(max(0, band.Gram.At(j, j)))
			}
			floor := roundoff*size*size + r.Tolerance*r.Tolerance*band.Gram.At(r.Regressors+i, r.Regressors+i)
			covariance.Set(i, i, max(0, covariance.At(i, i))+floor)
		}
		covariance.Scale(1/max(1, band.Rows), covariance)
	}
	return noise
}

// Misfit measures how much of a regression's residuals its instruments explain.
type Misfit struct {
	// Chi2 is relative to the residuals' own size, and for a true model is
	// about χ² with Freedom degrees of freedom. It levels off for a poor one.
	Chi2, Freedom float64
	// LogSize does not level off, and so can guide a search.
	LogSize float64
	// Missed is the largest share, in any one response, of what the
	// instruments explain that the model does not, beyond twice the noise.
	Missed float64
}

// Misfit returns that of the coefficients.
func (r Regression) Misfit(coefficients *mat.Dense) (m Misfit) {
	noise, explained := r.Noise(coefficients), r.Explained.Mix(Residuals(coefficients))
	for i := range coefficients.RawMatrix().Cols {
		var chi2, freedom, whole float64
		for b, band := range explained {
			if left, variance := max(0, band.Gram.At(i, i)), noise[b].Gram.At(i, i); variance > 0 && band.Rows > 0 {
				chi2, freedom = chi2+left/variance, freedom+band.Rows
				whole += r.Explained[b].Gram.At(r.Regressors+i, r.Regressors+i) / variance
				m.LogSize += band.Rows * math.Log(variance+left/band.Rows)
			}
		}
		m = m.Plus(Misfit{Chi2: chi2, Freedom: freedom, Missed: (chi2 - 2*freedom) / max(1, whole)})
	}
	return m
}

// Plus returns the misfit over two sets of data.
func (m Misfit) Plus(other Misfit) Misfit {
	return Misfit{m.Chi2 + other.Chi2, m.Freedom + other.Freedom, m.LogSize + other.LogSize, max(m.Missed, other.Missed)}
}

// Ratio returns Chi2 per degree of freedom: about 1 for a true model.
func (m Misfit) Ratio() float64 { return m.Chi2 / max(1, m.Freedom) }

// Draw returns coefficients that the data support as well as the solution's,
// with their sampling error multiplied by scale.
func (s Solution) Draw(rng *rand.Rand, scale float64) *mat.Dense {
	draw, column := mat.DenseCopyOf(s.Coefficients), 0
	p, _ := draw.Dims()
	for _, factor := range s.factors {
		step := make([]float64, factor.l.RawMatrix().Rows)
		for i := range step {
			step[i] = scale * rng.NormFloat64()
		}
		factor.backward(mat.NewDense(len(step), 1, step))
		for i, v := range step {
			draw.Set(i%p, column+i/p, draw.At(i%p, column+i/p)+v)
		}
		column += len(step) / p
	}
	return draw
}

// Covariance returns that of the error in one combination of the regressors'
// coefficients, responses by responses.
func (s Solution) Covariance(combination []float64) *mat.Dense {
	p, responses := s.Coefficients.Dims()
	covariance, first := mat.NewDense(responses, responses, nil), 0
	for _, factor := range s.factors {
		count := factor.l.RawMatrix().Rows / p
		x := mat.NewDense(p*count, count, nil)
		for i := range p * count {
			x.Set(i, i/p, combination[i%p])
		}
		factor.forward(x)
		covariance.Slice(first, first+count, first, first+count).(*mat.Dense).Mul(x.T(), x)
		first += count
	}
	return covariance
}
