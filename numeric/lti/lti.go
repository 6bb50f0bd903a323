// Package lti is the linear-systems arithmetic that gonum lacks:
// discretisation, Lyapunov and Riccati equations, poles, frequency response
// and margins. Feedback is u = -Kx. Wrong shapes panic, as in gonum; numerical
// trouble is returned.
package lti

import (
	"cmp"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"
)

// ErrUnstable means that an equation has no solution because a system is not
// stable, or cannot be made so.
var ErrUnstable = errors.New("the system is not stable")

// Product returns the product of its arguments.
func Product(first mat.Matrix, rest ...mat.Matrix) *mat.Dense {
	var product *mat.Dense
	for _, m := range rest {
		product = new(mat.Dense)
		product.Mul(first, m)
		first = product
	}
	return product
}

// Identity returns the n×n identity.
func Identity(n int) *mat.Dense {
	m := mat.NewDense(n, n, nil)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}

// Block returns a view of the r×c block of m whose corner is at (i, j).
func Block(m *mat.Dense, i, j, r, c int) *mat.Dense { return m.Slice(i, i+r, j, j+c).(*mat.Dense) }

// Symmetric returns (m + mᵀ)/2.
func Symmetric(m mat.Matrix) *mat.SymDense {
	n, _ := m.Dims()
	s := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			s.SetSym(i, j, (m.At(i, j)+m.At(j, i))/2)
		}
	}
	return s
}

// Finite says whether m is free of NaN and infinity.
func Finite(m mat.Matrix) bool { sum := mat.Sum(m); return sum-sum == 0 }

// Upper returns the upper triangle of a square matrix, row by row.
func Upper(m *mat.Dense) (entries []float64) {
	for i := range m.RawMatrix().Rows {
		entries = append(entries, m.RawRowView(i)[i:]...)
	}
	return entries
}

// Distance returns the Frobenius distance between a and b, relative to the larger.
func Distance(a, b mat.Matrix) float64 {
	var gap mat.Dense
	gap.Sub(a, b)
	return mat.Norm(&gap, 2) / max(mat.Norm(a, 2), mat.Norm(b, 2), math.SmallestNonzeroFloat64)
}

// Stage returns Q + KᵀRK, the weight on x of a step's cost under u = -Kx.
func Stage(q, r, k mat.Matrix) *mat.Dense {
	stage := Product(k.T(), r, k)
	stage.Add(stage, q)
	return stage
}

// Close returns A - BK.
func Close(a, b, k mat.Matrix) *mat.Dense {
	loop := Product(b, k)
	loop.Sub(a, loop)
	return loop
}

// Discretise returns the exact step of ẋ = Ax + Bu over dt with u held.
func Discretise(a, b mat.Matrix, dt float64) (ad, bd *mat.Dense) {
	n, m := b.Dims()
	joint := mat.NewDense(n+m, n+m, nil)
	Block(joint, 0, 0, n, n).Scale(dt, a)
	Block(joint, 0, n, n, m).Scale(dt, b)
	var step mat.Dense
	step.Exp(joint)
	return mat.DenseCopyOf(Block(&step, 0, 0, n, n)), mat.DenseCopyOf(Block(&step, 0, n, n, m))
}

// Poles returns the eigenvalues of a, largest magnitude first, or nil if they
// cannot be computed.
func Poles(a mat.Matrix) []complex128 {
	var eigen mat.Eigen
	if !Finite(a) || !eigen.Factorize(a, mat.EigenNone) {
		return nil
	}
	poles := eigen.Values(nil)
	slices.SortStableFunc(poles, func(p, q complex128) int { return cmp.Compare(cmplx.Abs(q), cmplx.Abs(p)) })
	return poles
}

// Radius returns the spectral radius of a; a discrete system is stable when it
// is below 1. It is +Inf if it cannot be computed.
func Radius(a mat.Matrix) float64 {
	if poles := Poles(a); poles != nil {
		return cmplx.Abs(poles[0])
	}
	return math.Inf(1)
}

// Jacobian linearises f, which maps len(at) numbers to rows numbers, by central
// differences.
func Jacobian(rows int, at []float64, f func(out, in []float64)) *mat.Dense {
	j := mat.NewDense(rows, len(at), nil)
	// A power of two, so that scaling by it adds no roundoff to a linear f.
	fd.Jacobian(j, f, at, &fd.JacobianSettings{Formula: fd.Central, Step: 0x1p-17})
	return j
}
