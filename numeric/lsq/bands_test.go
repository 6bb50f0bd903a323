package lsq

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func whiteColumns(rng *rand.Rand, count, rows int) [][]float64 {
	columns := grid(count, rows)
	for _, c := range columns {
		for k := range c {
			c[k] = rng.NormFloat64()
		}
	}
	return columns
}

func split(columns [][]float64, block, folds int, pole float64) []Bands {
	s := NewSplitter(len(columns), folds, pole)
	for from := 0; from < len(columns[0]); from += block {
		var part [][]float64
		for _, c := range columns {
			part = append(part, c[from:min(from+block, len(c))])
		}
		s.Add(part)
	}
	return s.Bands()
}

func TestBandsSumToTheGramMatrix(t *testing.T) {
	for _, rows := range []int{1, 2, 127, 128, 513, 3001} {
		columns := whiteColumns(rand.New(rand.NewPCG(1, 2)), 5, rows)
		folds := split(columns, 77, 2, 0)
		total := folds[0].Plus(folds[1]).Total()
		for i, a := range columns {
			for j, b := range columns {
				if got, want := total.Gram.At(i, j), floats.Dot(a, b); math.Abs(got-want) > 1e-9 || total.Rows != float64(rows) {
					t.Fatalf("%d rows: entry (%d,%d) is %g over %g rows, want %g", rows, i, j, got, total.Rows, want)
				}
			}
		}
	}
}

func TestBandsIgnoreBlockBoundaries(t *testing.T) {
	columns := whiteColumns(rand.New(rand.NewPCG(1, 2)), 3, 2500)
	whole := split(columns, 2500, 1, 0.99)[0]
	for _, block := range []int{1, 33, 512} {
		for b, band := range split(columns, block, 1, 0.99)[0] {
			if band.Rows != whole[b].Rows || !mat.Equal(band.Gram, whole[b].Gram) {
				t.Errorf("blocks of %d rows change band %d", block, b)
			}
		}
	}
}

func TestWhiteGain(t *testing.T) {
	for b, band := range split(whiteColumns(rand.New(rand.NewPCG(1, 2)), 1, 1<<19), 4096, 1, 0.99)[0] {
		if got, want := band.Gram.At(0, 0)/band.Rows, WhiteGain(b, 0.99); math.Abs(got/want-1) > 0.1 {
			t.Errorf("band %d has mean square %g, want %g", b, got, want)
		}
	}
}

func TestExplainSkipsADependentColumn(t *testing.T) {
	// The columns are a, 2a, b and 3a + 4b, for orthogonal unit vectors a and b.
	gram := mat.NewDense(4, 4, []float64{1, 2, 0, 3, 2, 4, 0, 6, 0, 0, 1, 4, 3, 6, 4, 25})
	if c, left := Explain(gram, 3, []int{0, 1, 2}); !floats.EqualApprox(c, []float64{3, 0, 4}, 1e-12) || left > 1e-7 {
		t.Errorf("coefficients %v leave %g", c, left)
	}
	if _, left := Explain(gram, 3, []int{0, 1}); math.Abs(left-0.8) > 1e-12 {
		t.Errorf("a alone leaves %g, want 0.8", left)
	}
}

// Under red noise, weighting by bands beats least squares, and knows its own error.
func TestRegressionWhitensAndIsCalibrated(t *testing.T) {
	const trials = 200
	rng := rand.New(rand.NewPCG(3, 4))
	var weighted, plain, claimed, drawn float64
	for range trials {
		c, red := whiteColumns(rng, 2, 1024), 0.0
		for k, x := range c[0] {
			red = 0.98*red + c[1][k]
			c[1][k] = 2*x + red
		}
		s := Regression{Data: split(c, 1024, 1, 0)[0].Pool(16), Regressors: 1}.Solve()
		weighted += math.Pow(s.Coefficients.At(0, 0)-2, 2)
		plain += math.Pow(floats.Dot(c[0], c[1])/floats.Dot(c[0], c[0])-2, 2)
		claimed += s.Covariance([]float64{1}).At(0, 0)
		drawn += math.Pow(s.Draw(rng, 1).At(0, 0)-s.Coefficients.At(0, 0), 2)
	}
	if plain < 10*weighted || math.Abs(math.Log(claimed/weighted)) > 0.4 || math.Abs(math.Log(drawn/claimed)) > 0.4 {
		t.Errorf("squared errors: weighted %.3g, plain %.3g, claimed %.3g, drawn %.3g", weighted, plain, claimed, drawn)
	}
}

func TestInstrumentsRemoveBias(t *testing.T) {
	c := whiteColumns(rand.New(rand.NewPCG(5, 6)), 3, 20_000)
	for k, instrument := range c[2] {
		noise := c[1][k]
		c[0][k] = instrument + noise
		c[1][k] = 2*c[0][k] + noise
	}
	all := split(c, 4096, 1, 0)[0]
	r := Regression{Data: all.Select([]int{0, 1}), Regressors: 1}
	biased := r.Solve().Coefficients
	r.Explained = all.Explained([]int{2}).Select([]int{0, 1})
	sound := r.Solve().Coefficients
	if math.Abs(biased.At(0, 0)-2.5) > 0.03 || math.Abs(sound.At(0, 0)-2) > 0.03 {
		t.Errorf("least squares gives %g and the instrument %g; want 2.5 and 2", biased.At(0, 0), sound.At(0, 0))
	}
	if bad, good := r.Misfit(biased).Ratio(), r.Misfit(sound).Ratio(); bad < 100 || good > 3 {
		t.Errorf("their misfits are %g and %g", bad, good)
	}
}

func BenchmarkSplitter(b *testing.B) {
	for _, rows := range []int{200, 4096} {
		columns, s := whiteColumns(rand.New(rand.NewPCG(1, 2)), 20, rows), NewSplitter(20, 1, 0.99)
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			for b.Loop() {
				s.Add(columns)
				s.Break()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
