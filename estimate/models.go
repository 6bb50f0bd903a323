package estimate

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// Draw returns one of the systems that the data support as well as the fit's.
func (f *Fit) Draw(purpose string, index int) System {
	rng := stream.New(0, "model "+purpose, index)
	coefficients := f.solution.Draw(rng, f.widening)
	if f.bias != nil {
		var shift mat.Dense
		shift.Scale(rng.NormFloat64(), f.bias)
		coefficients.Add(coefficients, &shift)
	}
	return f.structure.realise(f.stats.plain.n, coefficients)
}

// Model returns the fitted system, with hidden states that are zero at rest.
func (f *Fit) Model() problem.Model { return f.modelOf(f.System) }

// modelOf rewrites a system so that its hidden states are zero for a plant that
// has been at rest: an earlier state becomes the change since then, and an
// earlier input its difference from Rest.
func (f *Fit) modelOf(s System) problem.Model {
	size, n := len(s.Offset), f.stats.plain.n
	change, shift := lti.Identity(size), mat.NewDense(size, 1, nil)
	for i, h := range f.Hidden {
		if !h.Input {
			change.Set(n+i, n+i, -1)
			change.Set(n+i, h.Signal, 1)
		} else if f.Rest != nil {
			shift.Set(n+i, 0, f.Rest[h.Signal])
		}
	}
	// change is its own inverse.
	model := problem.Model{A: problem.MatrixOf(lti.Product(change, s.A, change)), B: problem.MatrixOf(lti.Product(change, s.B)), Dt: f.stats.Meta.Dt}
	if f.Rest != nil {
		offset := lti.Product(s.A, shift)
		offset.Sub(offset, shift)
		floats.Add(offset.RawMatrix().Data, s.Offset)
		model.Offset = mat.Col(nil, 0, lti.Product(change, offset))
	}
	return model
}

// HeldOut returns draws for validation. Sampling error misses whatever changes
// between flights, so each input's strength is also varied by up to a tenth.
func (f *Fit) HeldOut() []problem.Model {
	// Large models get fewer draws, to keep a gain file to a few megabytes.
	size, n := len(f.Offset), f.stats.plain.n
	models := make([]problem.Model, min(100, max(16, 100_000/(size*size))))
	for i := range models {
		s, rng := f.Draw(stream.Validate, i), stream.New(0, "model strength", i)
		for j := range f.stats.plain.m {
			extra, rest := 0.1*(2*rng.Float64()-1), 0.0
			if f.Rest != nil {
				rest = f.Rest[j]
			}
			scale := func(m *mat.Dense, column int) {
				for row := range n {
					s.Offset[row] -= extra * m.At(row, column) * rest
					m.Set(row, column, (1+extra)*m.At(row, column))
				}
			}
			scale(s.B, j)
			for k, h := range f.Hidden {
				if h.Input && h.Signal == j {
					scale(s.A, n+k)
				}
			}
		}
		models[i] = f.modelOf(s)
	}
	return models
}
