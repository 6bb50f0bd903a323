package lsq

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestTriangleMergesAndSolvesInAnyUnits(t *testing.T) {
	const regressors, responses, rows = 7, 2, 300
	rng := rand.New(rand.NewPCG(1, 1))
	all := mat.NewDense(rows, regressors+responses, nil)
	all.Apply(func(_, j int, _ float64) float64 { return math.Pow(100, float64(j-3)) * rng.NormFloat64() }, all)
	parts := []*Triangle{NewTriangle(regressors, responses), NewTriangle(regressors, responses)}
	for from := 0; from < rows; from += 50 {
		columns := make([][]float64, regressors+responses)
		for j := range columns {
			columns[j] = mat.Col(nil, j, all)[from : from+50]
		}
		parts[from/50%2].Add(columns)
	}
	parts[0].Merge(parts[1])
	r := parts[0].Dense()
	got := Solve(r.Slice(0, regressors, 0, regressors), r.Slice(0, regressors, regressors, regressors+responses))
	// The residual of a least-squares solution is orthogonal to every regressor.
	a := all.Slice(0, rows, 0, regressors).(*mat.Dense)
	var residual mat.Dense
	residual.Mul(a, got)
	residual.Sub(&residual, all.Slice(0, rows, regressors, regressors+responses))
	for i := range regressors {
		for j := range responses {
			if cosine := mat.Dot(a.ColView(i), residual.ColView(j)) / mat.Norm(a.ColView(i), 2) / mat.Norm(residual.ColView(j), 2); !(math.Abs(cosine) < 1e-13) {
				t.Errorf("regressor %d and residual %d have cosine %g", i, j, cosine)
			}
		}
	}
}

func TestSingularSystemsAreRefused(t *testing.T) {
	a := mat.NewDense(2, 2, []float64{1, 2, 0, 0})
	if Solve(a, a) != nil || SolveSquare(a, []float64{1, 1}) != nil || Spectrum(a)[1] > 1e-15 {
		t.Error("a singular matrix passed")
	}
}

func TestTriangleOfFewerRowsThanColumns(t *testing.T) {
	const regressors = 80
	rng, all := rand.New(rand.NewPCG(2, 2)), NewTriangle(regressors, 1)
	for range 4 {
		columns := make([][]float64, regressors+1)
		for j := range columns {
			for range 4 {
				columns[j] = append(columns[j], rng.NormFloat64())
			}
		}
		part := NewTriangle(regressors, 1)
		part.Add(columns)
		all.Merge(part)
	}
	if values := Spectrum(all.Dense().Slice(0, regressors, 0, regressors)); !(values[15] > 0.1 && values[16] < 1e-12) {
		t.Errorf("16 rows gave the singular values %.1g", values)
	}
}
