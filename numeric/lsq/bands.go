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
	// Low, if not nil, is what rounding Gram left out. With it a sum is the same
	// in any order, which matters because residuals cancel most of Gram's digits.
	Low *mat.Dense
}

// Bands holds the second moments of a time series octave by octave, so that a
// regression can afterwards trust each octave as far as its noise allows.
// Methods never change their receiver.
type Bands []Band

func (b Band) plus(other Band) Band {
	sum := Band{Rows: b.Rows + other.Rows, Gram: new(mat.Dense)}
	if b.Low == nil || other.Low == nil {
		sum.Gram.Add(b.Gram, other.Gram)
		return sum
	}
	sum.Gram.CloneFrom(b.Gram)
	sum.Low = new(mat.Dense)
	sum.Low.Add(b.Low, other.Low)
	accumulate(sum.Gram.RawMatrix().Data, sum.Low.RawMatrix().Data, other.Gram.RawMatrix().Data)
	return sum
}

// accumulate adds x to the numbers high + low, and leaves high their nearest floats.
func accumulate(high, low, x []float64) {
	low, x = low[:len(high)], x[:len(high)]
	for i, h := range high {
		sum := h + x[i]
		part := sum - h
		left := low[i] + ((h - (sum - part)) + (x[i] - part))
		high[i] = sum + left
		low[i] = left - (high[i] - sum)
	}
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
// It is quickest when t is mostly zeros.
func (b Bands) Mix(t *mat.Dense) Bands {
	size, width := t.Dims()
	mixed, half := make(Bands, len(b)), make([]float64, width)
	for i, band := range b {
		mixed[i] = Band{Rows: band.Rows, Gram: mat.NewDense(size, size, nil)}
	}
	// Each row's entries that are not zero.
	at := make([][]int, size)
	for p := range at {
		for j, v := range t.RawRowView(p) {
			if v != 0 {
				at[p] = append(at[p], j)
			}
		}
	}
	for i, band := range b {
		out := mixed[i].Gram.RawMatrix().Data
		for p := range size {
			clear(half)
			for _, j := range at[p] {
				kernel.Axpy(half, t.At(p, j), band.Gram.RawRowView(j))
			}
			for q := range p + 1 {
				sum, row := 0.0, t.RawRowView(q)
				for _, j := range at[q] {
					sum += half[j] * row[j]
				}
				out[p*size+q], out[q*size+p] = sum, sum
			}
		}
	}
	return mixed
}

// Select returns the moments of the given columns.
func (b Bands) Select(columns []int) Bands {
	chosen := make(Bands, len(b))
	for i, band := range b {
		chosen[i] = Band{Rows: band.Rows, Gram: Submatrix(band.Gram, columns, columns)}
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
		rows, width := cross.Dims()
		y, gram := kernel.Dense(rows, width, cross.RawMatrix().Data), make([]float64, width*width)
		kernel.Mul(kernel.Dense(width, width, gram), y.Transposed(), y)
		explained[i] = Band{Rows: float64(factor.Rank), Gram: mat.NewDense(width, width, gram)}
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
