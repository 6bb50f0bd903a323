package hdp

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/problem"
)

func TestHistoryStandsInForHiddenStates(t *testing.T) {
	for name, c := range map[string]struct {
		a, b                 problem.Matrix
		stateLags, inputLags int
		tolerance            float64
	}{
		"delay":      {problem.Matrix{{0.9, 1, 0}, {0, 0, 1}, {0, 0, 0}}, problem.Matrix{{0}, {0}, {1}}, 0, 2, 1e-9},
		"oscillator": {problem.Matrix{{1, 0.1}, {-0.1, 0.9}}, problem.Matrix{{0.01}, {0.1}}, 1, 1, 1e-9},
		"lag":        {problem.Matrix{{0.9, 1}, {0, 0.5}}, problem.Matrix{{0}, {0.5}}, 0, 7, 0.05},
	} {
		// An offset of -2B is balanced by a trim of 2.
		offset := floats.ScaleTo(make([]float64, len(c.b)), -2, slices.Concat(c.b...))
		md, err := newModel(problem.Model{A: c.a, B: c.b, Offset: offset, Dt: 1}, 1, 1, 0, 0.01)
		if check(t, err); md.stateLags != c.stateLags || md.inputLags != c.inputLags || math.Abs(md.trim[0]-2) > 1e-9 {
			t.Fatalf("%s: lags %d and %d, trim %g", name, md.stateLags, md.inputLags, md.trim)
		}
		rng, state := stream.New(1, "test", 0), make([]float64, len(c.a))
		xs, us := make([]float64, 8), make([]float64, 8) // newest first
		for range 50 {
			u, next := rng.NormFloat64(), make([]float64, len(state))
			for i, row := range c.a {
				next[i] = floats.Dot(row, state) + c.b[i][0]*u
			}
			if got := floats.Dot(md.theta.RawRowView(0), slices.Concat(xs[:c.stateLags+1], us[:c.inputLags], []float64{u})); math.Abs(got-next[0]) > c.tolerance {
				t.Fatalf("%s: predicted %g, want %g", name, got, next[0])
			}
			state, xs, us = next, slices.Insert(xs, 0, next[0]), slices.Insert(us, 0, u)
		}
	}
}
