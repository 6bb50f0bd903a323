package robust

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// median returns the entry-by-entry median of the models, which a few badly
// identified ones cannot move.
func median(models []identified) identified {
	values := make([]float64, len(models))
	middle := func(length int, of func(identified) problem.Each) (row []float64) {
		for j := range length {
			for k, m := range models {
				values[k] = of(m).At(j)
			}
			slices.Sort(values)
			row = append(row, values[len(values)/2])
		}
		return row
	}
	n, inputs := len(models[0].B), len(models[0].B[0])
	centre := identified{Model: problem.Model{Dt: models[0].Dt, Offset: middle(n, func(m identified) problem.Each { return m.Offset })},
		rest: middle(inputs, func(m identified) problem.Each { return m.rest })}
	for i := range n {
		centre.A = append(centre.A, middle(n, func(m identified) problem.Each { return m.A[i] }))
		centre.B = append(centre.B, middle(inputs, func(m identified) problem.Each { return m.B[i] }))
	}
	return centre
}

// units are the sizes of the states and inputs that count as one, so that the
// search does not depend on the user's.
type units struct{ x, u []float64 }

// unitsOf gives each signal the size that costs one in a step. A state with no
// weight gets the size that costs one in all, under the Riccati value.
func unitsOf(s problem.Spec, value *mat.Dense) (u units) {
	for i, row := range s.Cost.Q {
		u.x = append(u.x, 1/math.Sqrt(cmp.Or(row[i], max(0, value.At(i, i)), 1)))
	}
	for i, row := range s.Cost.R {
		u.u = append(u.u, 1/math.Sqrt(row[i]))
	}
	return u
}

// weigh returns the quadratic form w on signals of the given sizes.
func weigh(w mat.Matrix, sizes []float64) *mat.Dense {
	d := mat.NewDiagDense(len(sizes), sizes)
	return lti.Product(d, w, d)
}

// scale returns a map from signals of the sizes in to those of the sizes out,
// in scaled units.
func scale(m mat.Matrix, out, in []float64) *mat.Dense {
	var scaled mat.Dense
	scaled.Apply(func(i, j int, v float64) float64 { return v * in[j] / out[i] }, m)
	return &scaled
}

// gain returns a scaled gain in the user's units.
func (u units) gain(scaled *mat.Dense) *mat.Dense {
	var k mat.Dense
	k.Apply(func(i, j int, v float64) float64 { return v * u.u[i] / u.x[j] }, scaled)
	return &k
}

// member returns a model in scaled units.
func (u units) member(m identified) member {
	return member{scale(m.A.Dense(), u.x, u.x), scale(m.B.Dense(), u.x, u.u)}
}
