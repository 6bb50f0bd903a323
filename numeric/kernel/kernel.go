// Package kernel holds the few inner loops that least squares and networks
// spend their time in.
//
// On amd64 each runs as AVX-512 or AVX2 assembly, written by the program in
// gen and chosen at start-up from the processor's features. Elsewhere, or when
// built with the tag purego, its portable twin runs. The paths add in different
// orders, so they agree to rounding, not bit for bit. Nothing here allocates,
// and mismatched shapes panic.
package kernel

//go:generate go run -tags generate ./gen -out kernel_amd64.s -stubs stubs_amd64.go -pkg kernel

// Float is an element type that the kernels serve.
type Float interface{ float32 | float64 }

func need(ok bool) {
	if !ok {
		panic("kernel: mismatched shapes")
	}
}

// Dot returns Σ x[i]·y[i].
func Dot(x, y []float64) float64 {
	need(len(x) == len(y))
	return dot(x, y)
}

// MulVec sets dst = ax, for the row-major matrix a.
func MulVec(dst, a, x []float32) {
	need(len(a) == len(dst)*len(x))
	mulVec(dst, a, x)
}

// Axpy adds alpha·x to y.
func Axpy(y []float64, alpha float64, x []float64) {
	need(len(x) == len(y))
	axpy(y, alpha, x)
}

// Gram adds Dot(a[i], a[j]) to dst[i][j] for j ≥ i, for columns of one length.
// It leaves the lower triangle alone.
func Gram(dst, a [][]float64) {
	for i, column := range a {
		need(len(column) == len(a[0]) && len(dst[i]) >= len(a))
	}
	if len(a) > 0 {
		gram(dst, a)
	}
}

// Matrix is a view of Data in which entry (i, j) is Data[i*RowStep+j*ColStep].
// A RowStep of zero repeats one row.
type Matrix[T Float] struct {
	Data                         []T
	Rows, Cols, RowStep, ColStep int
}

// Dense returns the row-major view of data.
func Dense[T Float](rows, cols int, data []T) Matrix[T] { return Matrix[T]{data, rows, cols, cols, 1} }

// Transposed returns the transpose as a view of the same data.
func (m Matrix[T]) Transposed() Matrix[T] {
	return Matrix[T]{m.Data, m.Cols, m.Rows, m.ColStep, m.RowStep}
}

// Row returns row i of a matrix whose ColStep is 1.
func (m *Matrix[T]) Row(i int) []T { return m.Data[i*m.RowStep:][:m.Cols] }

func (m *Matrix[T]) is(rows, cols int) bool {
	return m.Rows == rows && m.Cols == cols && rows > 0 && cols > 0 && m.RowStep >= 0 && m.ColStep >= 0 &&
		(rows-1)*m.RowStep+(cols-1)*m.ColStep < len(m.Data)
}

// MulAdd sets c = start + ab. Only a may be transposed, and none may be empty.
// start may be c itself; a and b must not overlap c.
func MulAdd[T Float](c, start, a, b Matrix[T]) {
	need(c.is(a.Rows, b.Cols) && start.is(a.Rows, b.Cols) && a.is(c.Rows, b.Rows) && b.is(a.Cols, c.Cols) &&
		c.ColStep == 1 && start.ColStep == 1 && b.ColStep == 1)
	mulAdd(&c, &start, &a, &b)
}

// Mul sets c = ab, under the conditions of [MulAdd].
func Mul[T Float](c, a, b Matrix[T]) {
	if c.RowStep == c.Cols {
		clear(c.Data[:c.Rows*c.Cols])
	} else {
		for i := range c.Rows {
			clear(c.Row(i))
		}
	}
	MulAdd(c, c, a, b)
}

// Tanh replaces each entry by its hyperbolic tangent, to within 1e-6.
func Tanh(x []float32) { tanh(x) }

// TanhSlope multiplies d by 1 - h², the slope of tanh where its value is h.
func TanhSlope(d, h []float32) {
	need(len(d) == len(h))
	tanhSlope(d, h)
}

// Adam holds the constants of one step of Kingma and Ba's optimiser (2015), with
// the bias corrections folded into Rate and Epsilon as in their section 2.
// A weight moves by Rate·mean/√(square + Epsilon²), to within 0.04%: the
// processor's own estimate of the root is several times faster than the exact one.
type Adam struct{ Beta1, Beta2, Rate, Epsilon float32 }

// Step updates the weights w and the running mean and mean square of their
// gradient, which is the outer product xyᵀ laid out row by row. The product is
// never stored; for a gradient that is, let x be {1}.
func (a Adam) Step(w, mean, square, x, y []float32) {
	need(len(w) > 0 && len(w) == len(x)*len(y) && len(mean) == len(w) && len(square) == len(w))
	adam(w, mean, square, x, y, &[6]float32{a.Beta1, 1 - a.Beta1, a.Beta2, 1 - a.Beta2, a.Rate, a.Epsilon * a.Epsilon})
}
