// Package lsq solves least-squares problems whose rows arrive in a stream. Its
// statistics have a fixed size, and merging two equals having seen both streams.
package lsq

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/kernel"
)

// Triangle holds the top rows [R₁₁ R₁₂] of the QR factor of [A B], which is all
// that min‖AX - B‖ needs. Unlike a Gram matrix it does not square the condition
// number, and it is unaffected by the columns' units.
type Triangle struct {
	Regressors int       `json:"regressors"` // columns of A
	Responses  int       `json:"responses"`  // columns of B
	R          []float64 `json:"R"`          // row-major, Regressors by Regressors+Responses
}

// NewTriangle returns the factor of no rows.
func NewTriangle(regressors, responses int) *Triangle {
	return &Triangle{regressors, responses, make([]float64, regressors*(regressors+responses))}
}

// Add takes in a block of rows, given as the columns of [A B], and overwrites it.
func (t *Triangle) Add(columns [][]float64) {
	width := t.Regressors + t.Responses
	for j, v := range columns[:t.Regressors] {
		// Rows that are themselves triangular end in zeros, which change nothing.
		for len(v) > 0 && v[len(v)-1] == 0 {
			v = v[:len(v)-1]
		}
		// The Householder reflection that folds column j into row j.
		row, below := t.R[j*width:(j+1)*width], kernel.Dot(v, v)
		// With fewer rows than columns, roundoff is reflected again and again, and
		// shrinks until its reciprocal would overflow.
		if below < 1e-290 {
			continue
		}
		norm := -math.Copysign(math.Sqrt(row[j]*row[j]+below), row[j])
		head := row[j] - norm
		scale := 1 / (norm * head)
		row[j] = norm
		for k := j + 1; k < width; k++ {
			column := columns[k][:len(v)]
			amount := (head*row[k] + kernel.Dot(v, column)) * scale
			row[k] += amount * head
			kernel.Axpy(column, amount, v)
		}
	}
}

// Merge takes in the rows that other has seen.
func (t *Triangle) Merge(other *Triangle) {
	columns, r := make([][]float64, t.Regressors+t.Responses), other.Dense()
	for j := range columns {
		columns[j] = mat.Col(nil, j, r)
	}
	t.Add(columns)
}

// Dense returns a view of [R₁₁ R₁₂].
func (t *Triangle) Dense() *mat.Dense {
	return mat.NewDense(t.Regressors, t.Regressors+t.Responses, t.R)
}

// Solve returns the X that minimises ‖AX - B‖ for A with at least as many rows
// as columns, or nil if A is singular.
func Solve(a, b mat.Matrix) *mat.Dense {
	scaled, sizes := unitColumns(a)
	var qr mat.QR
	var x mat.Dense
	if qr.Factorize(scaled); qr.SolveTo(&x, false, b) != nil {
		return nil
	}
	for j, size := range sizes {
		floats.Scale(1/size, x.RawRowView(j))
	}
	return &x
}

// Spectrum returns the singular values of a, largest first, with its columns
// scaled to unit length so that units do not matter.
func Spectrum(a mat.Matrix) []float64 {
	scaled, sizes := unitColumns(a)
	var svd mat.SVD
	if sum := mat.Sum(scaled); sum-sum != 0 || !svd.Factorize(scaled, mat.SVDNone) {
		return make([]float64, len(sizes))
	}
	return svd.Values(nil)
}

func unitColumns(a mat.Matrix) (*mat.Dense, []float64) {
	scaled := mat.DenseCopyOf(a)
	rows, cols := scaled.Dims()
	sizes := make([]float64, cols)
	for j := range sizes {
		if sizes[j] = mat.Norm(scaled.ColView(j), 2); sizes[j] == 0 {
			sizes[j] = 1
		}
	}
	for i := range rows {
		floats.Div(scaled.RawRowView(i), sizes)
	}
	return scaled, sizes
}

// SolveSquare returns the x for which Ax = b, or nil if A is singular. A large
// condition number is not taken for singularity, as it may only reflect units.
func SolveSquare(a mat.Matrix, b []float64) []float64 {
	var lu mat.LU
	x := mat.NewVecDense(len(b), nil)
	lu.Factorize(a)
	if err := lu.SolveVecTo(x, false, mat.NewVecDense(len(b), b)); err == mat.Condition(math.Inf(1)) || math.IsNaN(mat.Sum(x)*0) {
		return nil
	}
	return x.RawVector().Data
}
