package lsq

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// Scatter returns √(weight·Σ(sample - centre)²), entry by entry. With the weight
// that suits how the samples were made, that is the centre's standard error.
func Scatter(samples []*mat.Dense, centre *mat.Dense, weight float64) *mat.Dense {
	var scatter mat.Dense
	scatter.Apply(func(i, j int, middle float64) (sum float64) {
		for _, sample := range samples {
			miss := sample.At(i, j) - middle
			sum += miss * miss
		}
		return math.Sqrt(weight * sum)
	}, centre)
	return &scatter
}
