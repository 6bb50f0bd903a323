//go:build !purego

package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var (
	vectors = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	wide    = vectors && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL
)

// edge is 256 bytes of ones and 256 of zeros. The assembly reads the mask for a
// partial vector from the right distance before the middle.
var edge [64]int64

func init() {
	for i := range len(edge) / 2 {
		edge[i] = -1
	}
}

// as returns the address of an element whose type is known to be U.
func as[U, T Float](p *T) *U { return (*U)(unsafe.Pointer(p)) }

func dot(x, y []float64) float64 {
	if !vectors || len(x) == 0 {
		return dotGo(x, y)
	}
	return dot64(&x[0], &y[0], len(x))
}

func mulVec(dst, a, x []float32) {
	if !vectors || len(a) == 0 {
		mulVecGo(dst, a, x)
		return
	}
	mulVec32(&dst[0], &a[0], &x[0], len(dst), len(x))
}

func axpy(y []float64, alpha float64, x []float64) {
	if !vectors || len(x) == 0 {
		axpyGo(y, alpha, x)
		return
	}
	axpy64(&y[0], &x[0], alpha, len(x))
}

func gram(dst, a [][]float64) {
	if !vectors {
		gramGo(dst, a)
		return
	}
	const chunk = 512 // six columns of this length stay in the first-level cache
	for from, n := 0, len(a[0]); from < n; from += chunk {
		for i := 0; i < len(a); {
			i += gramStrip(dst, a, i, from, min(chunk, n-from))
		}
	}
}

// gramStrip adds as many rows of dst, from row i on, as one tile has, and
// returns their number.
func gramStrip(dst, a [][]float64, i, from, n int) (rows int) {
	var sums [24]float64
	var padded [4][]float64
	j := i
	for ; j < len(a); j += 4 {
		right, cols := &a[j], min(4, len(a)-j)
		if cols < 4 {
			for k := range padded {
				padded[k] = a[j+k%cols]
			}
			right = &padded[0]
		}
		switch left := len(a) - i; {
		case left >= 6 && wide:
			rows = 6
			cross6(&sums, &a[i], right, from, n)
		case left >= 3:
			rows = 3
			cross3(&sums, &a[i], right, from, n)
		default:
			rows = 1
			cross1(&sums, &a[i], right, from, n)
		}
		for r := range rows {
			d, s := dst[i+r][j:j+cols], sums[4*r:][:4]
			if cols == 4 && j >= i+r {
				d[0], d[1], d[2], d[3] = d[0]+s[0], d[1]+s[1], d[2]+s[2], d[3]+s[3]
				continue
			}
			for k := range d {
				if j+k >= i+r {
					d[k] += s[k]
				}
			}
		}
	}
	return rows
}

func mulAdd[T Float](c, start, a, b *Matrix[T]) {
	if !vectors {
		mulAddGo(c, start, a, b)
		return
	}
	lanes := 32 / int(unsafe.Sizeof(c.Data[0]))
	if wide {
		lanes *= 2
	}
	// Tiles are 8 rows by one vector, 4 by two or 1 by four.
	i := 0
	if c.Cols <= lanes {
		i = mulRows(c, start, a, b, i, 8, lanes)
	}
	i = mulRows(c, start, a, b, i, 4, 2*lanes)
	mulRows(c, start, a, b, i, 1, 4*lanes)
}

// mulRows covers what it can of c, from row i on, with tiles of the given
// shape, and returns the first row left over.
func mulRows[T Float](c, start, a, b *Matrix[T], i, rows, cols int) int {
	tiles, size := (c.Rows-i)/rows, int(unsafe.Sizeof(c.Data[0]))
	for j := 0; j < c.Cols && tiles > 0; j += cols {
		pc, ps, pa, pb := &c.Data[i*c.RowStep+j], &start.Data[i*start.RowStep+j], &a.Data[i*a.RowStep], &b.Data[j]
		cRow, startRow, aRow, aCol, bRow, width := c.RowStep*size, start.RowStep*size, a.RowStep*size, a.ColStep*size, b.RowStep*size, min(cols, c.Cols-j)
		switch [2]int{size, rows} {
		case [2]int{4, 8}:
			mul32r8(as[float32](pc), as[float32](ps), as[float32](pa), as[float32](pb), cRow, startRow, aRow, aCol, bRow, tiles, a.Cols, width)
		case [2]int{4, 4}:
			mul32r4(as[float32](pc), as[float32](ps), as[float32](pa), as[float32](pb), cRow, startRow, aRow, aCol, bRow, tiles, a.Cols, width)
		case [2]int{4, 1}:
			mul32r1(as[float32](pc), as[float32](ps), as[float32](pa), as[float32](pb), cRow, startRow, aRow, aCol, bRow, tiles, a.Cols, width)
		case [2]int{8, 8}:
			mul64r8(as[float64](pc), as[float64](ps), as[float64](pa), as[float64](pb), cRow, startRow, aRow, aCol, bRow, tiles, a.Cols, width)
		case [2]int{8, 4}:
			mul64r4(as[float64](pc), as[float64](ps), as[float64](pa), as[float64](pb), cRow, startRow, aRow, aCol, bRow, tiles, a.Cols, width)
		case [2]int{8, 1}:
			mul64r1(as[float64](pc), as[float64](ps), as[float64](pa), as[float64](pb), cRow, startRow, aRow, aCol, bRow, tiles, a.Cols, width)
		}
	}
	return i + tiles*rows
}

func tanh(x []float32) {
	if !vectors || len(x) == 0 {
		tanhGo(x)
		return
	}
	tanh32(&x[0], len(x), &tanhTable)
}

func tanhSlope(d, h []float32) {
	if !vectors || len(d) == 0 {
		tanhSlopeGo(d, h)
		return
	}
	tanhSlope32(&d[0], &h[0], len(d))
}

func adam(w, mean, square, x, y []float32, rates *[6]float32) {
	if !vectors {
		adamGo(w, mean, square, x, y, rates)
		return
	}
	adam32(&w[0], &mean[0], &square[0], &x[0], &y[0], len(x), len(y), rates)
}
