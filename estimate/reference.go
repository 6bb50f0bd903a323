package estimate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/numeric/lsq"
)

// Referenced lists the states whose reference is not always zero.
func (st *Statistics) Referenced() (states []int) {
	for i := 0; st.plain.Ref && i < st.plain.n; i++ {
		if at := st.plain.ref(i); st.plain.folds[0].Total().Gram.At(at, at) > 0 {
			states = append(states, i)
		}
	}
	return states
}

// Generator is the linear system that made some states' references.
type Generator struct {
	// Step is r⁺ - r for every state, in terms of those references.
	Step *mat.Dense
	// Lacking names references that follow from the others, leaving Step open.
	Lacking    []string
	Moves      bool // false if they are constant within each episode
	Excitation []controllers.Excitation
}

// Generator returns the system behind the references of the given states, or
// nil if their next values do not follow linearly from their present ones.
func (st *Statistics) Generator(states []int) *Generator {
	// Well above the roundoff of a reference stored in single precision.
	const exact = 1e-3
	l := st.plain
	if !l.Ref || len(states) == 0 {
		return nil
	}
	total := l.folds[0].Total()
	gram := lsq.Submatrix(total.Gram, lsq.Span(l.ref(0), 2*l.n), lsq.Span(l.ref(0), 2*l.n))
	g := &Generator{Step: mat.NewDense(l.n, len(states), nil)}
	for at, i := range states {
		if _, left := lsq.Explain(gram, l.n+i, states); left > exact {
			return nil
		}
		_, own := lsq.Explain(gram, i, slices.Delete(slices.Clone(states), at, at+1))
		name := "ref_" + st.Meta.States[i]
		// The constant's column has been through the same filter.
		g.Excitation = append(g.Excitation, controllers.Excitation{Signal: name, RMS: math.Sqrt(gram.At(i, i) / total.Gram.At(l.one(), l.one())), Independent: own})
		if g.Moves = g.Moves || gram.At(l.n+i, l.n+i) > 0; !(own > leastIndependent) {
			g.Lacking = append(g.Lacking, name)
		}
	}
	others := slices.DeleteFunc(lsq.Span(0, l.n), func(i int) bool { return slices.Contains(states, i) })
	for i := range l.n {
		coefficients, _ := lsq.Explain(gram, l.n+i, slices.Concat(states, others))
		g.Step.SetRow(i, coefficients[:len(states)])
	}
	return g
}
