package kernel

import "math"

func dotGo[T Float](x, y []T) T {
	var a, b, c, d T
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		a, b, c, d = a+x[0]*y[0], b+x[1]*y[1], c+x[2]*y[2], d+x[3]*y[3]
	}
	for i, v := range x {
		a += v * y[i]
	}
	return (a + b) + (c + d)
}

func mulVecGo(dst, a, x []float32) {
	for i := range dst {
		dst[i] = dotGo(x, a[i*len(x):])
	}
}

func axpyGo[T Float](y []T, alpha T, x []T) {
	for i, v := range x[:len(y)] {
		y[i] += alpha * v
	}
}

func gramGo(dst, a [][]float64) {
	for i, x := range a {
		j := i
		for ; j+4 <= len(a); j += 4 {
			var s0, s1, s2, s3 float64
			b0, b1, b2, b3 := a[j][:len(x)], a[j+1][:len(x)], a[j+2][:len(x)], a[j+3][:len(x)]
			for k, v := range x {
				s0, s1, s2, s3 = s0+v*b0[k], s1+v*b1[k], s2+v*b2[k], s3+v*b3[k]
			}
			d := dst[i][j : j+4]
			d[0], d[1], d[2], d[3] = d[0]+s0, d[1]+s1, d[2]+s2, d[3]+s3
		}
		for ; j < len(a); j++ {
			dst[i][j] += dotGo(x, a[j])
		}
	}
}

func mulAddGo[T Float](c, start, a, b *Matrix[T]) {
	for i := range c.Rows {
		row, k := c.Row(i), 0
		copy(row, start.Row(i))
		left, step := a.Data[i*a.RowStep:], a.ColStep
		for ; k+4 <= a.Cols; k += 4 {
			a0, a1, a2, a3 := left[k*step], left[(k+1)*step], left[(k+2)*step], left[(k+3)*step]
			b0, b1, b2, b3 := b.Row(k)[:len(row)], b.Row(k + 1)[:len(row)], b.Row(k + 2)[:len(row)], b.Row(k + 3)[:len(row)]
			for j := range row {
				row[j] += a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; k < a.Cols; k++ {
			axpyGo(row, left[k*step], b.Row(k))
		}
	}
}

// tanhTable holds the eleventh convergent x·P(x²)/Q(x²) of Lambert's continued
// fraction x/(1 + x²/(3 + x²/(5 + …))): P from its highest power down, then Q
// without the constant that it shares with P, then the range outside which
// tanh is taken as constant.
var tanhTable = [13]float32{
	1. / lambert, 2145. / lambert, 675675. / lambert, 64324260. / lambert, 1964187225. / lambert, 1,
	66. / lambert, 45045. / lambert, 7567560. / lambert, 413513100. / lambert, 6547290750. / lambert,
	7.5, -7.5,
}

const lambert = 13749310575 // 1·3·5·…·21

func tanhGo(values []float32) {
	t := &tanhTable
	for i, x := range values {
		if x > t[11] { // min and max are several times slower
			x = t[11]
		} else if x < t[12] {
			x = t[12]
		}
		s := x * x
		values[i] = x * (((((t[0]*s+t[1])*s+t[2])*s+t[3])*s+t[4])*s + t[5]) / (((((t[6]*s+t[7])*s+t[8])*s+t[9])*s+t[10])*s + t[5])
	}
}

func tanhSlopeGo(d, h []float32) {
	for i, v := range h[:len(d)] {
		d[i] -= d[i] * (v * v)
	}
}

func adamGo(w, mean, square, x, y []float32, rates *[6]float32) {
	keep1, take1, keep2, take2, rate, epsilon := rates[0], rates[1], rates[2], rates[3], rates[4], rates[5]
	for i, factor := range x {
		w, mean, square := w[i*len(y):][:len(y)], mean[i*len(y):][:len(y)], square[i*len(y):][:len(y)]
		for j, g := range y {
			g *= factor
			mean[j] = keep1*mean[j] + take1*g
			square[j] = keep2*square[j] + take2*g*g
			w[j] -= rate * mean[j] / float32(math.Sqrt(float64(square[j]+epsilon)))
		}
	}
}
