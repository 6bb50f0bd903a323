package lsq

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/kernel"
)

// Band is Σ rrᵀ over the rows r of one frequency band.
type Band struct {
	Rows float64
	Gram *mat.Dense
}

// Bands holds the second moments of a time series octave by octave, so that a
// regression can afterwards trust each octave as far as its noise allows.
// Methods never change their receiver.
type Bands []Band

func (b Band) plus(other Band) Band {
	var sum mat.Dense
	sum.Add(b.Gram, other.Gram)
	return Band{b.Rows + other.Rows, &sum}
}

// Plus returns the moments of both series.
func (b Bands) Plus(other Bands) Bands {
	sum := make(Bands, len(b))
	for i := range b {
		sum[i] = b[i].plus(other[i])
	}
	return sum
}

// Total returns the sum over all bands.
func (b Bands) Total() Band { return b.Pool(math.Inf(1))[0] }

// Pool joins the slowest bands until each has at least the given rows.
func (b Bands) Pool(rows float64) Bands {
	pooled := slices.Clone(b)
	for i := len(pooled) - 1; i > 0; i-- {
		if pooled[i].Rows < rows || pooled[i-1].Rows < rows {
			pooled[i-1] = pooled[i-1].plus(pooled[i])
			pooled = slices.Delete(pooled, i, i+1)
		}
	}
	return pooled
}

// Mix returns the moments of new columns, each a row of t times the old ones.
func (b Bands) Mix(t *mat.Dense) Bands {
	mixed, back := make(Bands, len(b)), mat.DenseCopyOf(t.T())
	for i, band := range b {
		mixed[i] = Band{band.Rows, times(times(t, band.Gram), back)}
	}
	return mixed
}

// times returns ab, several times faster than gonum at these sizes.
func times(a, b *mat.Dense) *mat.Dense {
	view := func(m *mat.Dense) kernel.Matrix[float64] {
		r := m.RawMatrix()
		return kernel.Matrix[float64]{Data: r.Data, Rows: r.Rows, Cols: r.Cols, RowStep: r.Stride, ColStep: 1}
	}
	product := mat.NewDense(a.RawMatrix().Rows, b.RawMatrix().Cols, nil)
	kernel.Mul(view(product), view(a), view(b))
	return product
}

// Select returns the moments of the given columns.
func (b Bands) Select(columns []int) Bands {
	chosen := make(Bands, len(b))
	for i, band := range b {
		chosen[i] = Band{band.Rows, Submatrix(band.Gram, columns, columns)}
	}
	return chosen
}

// Submatrix copies the given rows and columns of m.
func Submatrix(m *mat.Dense, rows, columns []int) *mat.Dense {
	sub := mat.NewDense(len(rows), len(columns), nil)
	for i, row := range rows {
		from, to := m.RawRowView(row), sub.RawRowView(i)
		for j, column := range columns {
			to[j] = from[column]
		}
	}
	return sub
}

// Span returns the count indices that start at first.
func Span(first, count int) []int {
	indices := make([]int, count)
	for i := range indices {
		indices[i] = first + i
	}
	return indices
}

// Explained returns the moments of the part of each column that the instrument
// columns explain within its band. Each band's Rows is the instruments' rank.
func (b Bands) Explained(instruments []int) Bands {
	explained := make(Bands, len(b))
	for i, band := range b {
		cross := Submatrix(band.Gram, instruments, Span(0, band.Gram.RawMatrix().Cols))
		factor := Factorise(Submatrix(band.Gram, instruments, instruments))
		factor.forward(cross)
		explained[i] = Band{float64(factor.Rank), times(mat.DenseCopyOf(cross.T()), cross)}
	}
	return explained
}

// Cholesky is the factor LLᵀ of a Gram matrix that may be singular. A column that
// the earlier ones explain to roundoff is left out, and gets a coefficient of zero.
type Cholesky struct {
	Rank int
	l    *mat.Dense
}

// Factorise overwrites gram with its factor.
func Factorise(gram *mat.Dense) Cholesky {
	// Sums of many products are good to about this share of their size.
	const roundoff = 1e-13
	c := Cholesky{l: gram}
	for i := range gram.RawMatrix().Rows {
		row := gram.RawRowView(i)
		for j := range i {
			if earlier := gram.RawRowView(j); earlier[j] > 0 {
				row[j] = (row[j] - kernel.Dot(row[:j], earlier[:j])) / earlier[j]
			} else {
				row[j] = 0
			}
		}
		left := row[i] - kernel.Dot(row[:i], row[:i])
		if left > roundoff*row[i] && left > 0 {
			row[i] = math.Sqrt(left)
			c.Rank++
		} else {
			row[i] = 0
		}
	}
	return c
}

// divide scales row i of x by 1/Lᵢᵢ, and returns it.
func (c Cholesky) divide(x *mat.Dense, i int) []float64 {
	row, pivot := x.RawRowView(i), c.l.At(i, i)
	for j := range row {
		if row[j] /= pivot; pivot == 0 {
			row[j] = 0
		}
	}
	return row
}

// forward replaces x by L⁻¹x.
func (c Cholesky) forward(x *mat.Dense) {
	raw := x.RawMatrix()
	for i := range raw.Rows {
		row, l := x.RawRowView(i), c.l.RawRowView(i)[:i]
		if raw.Stride == 1 {
			row[0] -= kernel.Dot(l, raw.Data[:i])
		} else {
			for j, v := range l {
				kernel.Axpy(row, -v, x.RawRowView(j))
			}
		}
		c.divide(x, i)
	}
}

// backward replaces x by L⁻ᵀx.
func (c Cholesky) backward(x *mat.Dense) {
	raw := x.RawMatrix()
	for i := raw.Rows - 1; i >= 0; i-- {
		row, l := c.divide(x, i), c.l.RawRowView(i)[:i]
		if raw.Stride == 1 {
			kernel.Axpy(raw.Data[:i], -row[0], l)
		} else {
			for j, v := range l {
				kernel.Axpy(x.RawRowView(j), -v, row)
			}
		}
	}
}

// Solve overwrites x with the solution for that right side, and returns it.
func (c Cholesky) Solve(x *mat.Dense) *mat.Dense {
	c.forward(x)
	c.backward(x)
	return x
}

// Explain regresses one column of a Gram matrix on others. It returns their
// coefficients, and the share of the column's RMS that they leave unexplained.
func Explain(gram *mat.Dense, column int, others []int) (coefficients []float64, left float64) {
	if len(others) == 0 {
		return nil, min(1, math.Ceil(gram.At(column, column)))
	}
	cross := Submatrix(gram, others, []int{column})
	factor := Factorise(Submatrix(gram, others, others))
	factor.forward(cross)
	coefficients = cross.RawMatrix().Data
	if size := gram.At(column, column); size > 0 {
		left = math.Sqrt(max(0, 1-kernel.Dot(coefficients, coefficients)/size))
	}
	factor.backward(cross)
	return coefficients, left
}
