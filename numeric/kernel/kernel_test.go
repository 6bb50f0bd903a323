package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// onEachPath runs a test on every path with the same inputs.
func onEachPath(t *testing.T, test func(*testing.T, *rand.Rand)) {
	eachPath(func(name string) {
		t.Run(name, func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	})
}

// whole returns small whole numbers, whose sums are exact in any order. NaNs
// follow them in memory, so a read past the end shows.
func whole[T Float](rng *rand.Rand, n int) []T {
	x := slices.Repeat([]T{T(math.NaN())}, n+64)
	for i := range n {
		x[i] = T(rng.IntN(17) - 8)
	}
	return x[:n]
}

// same compares got with want, and checks that got's NaNs were not overwritten.
func same[T Float](t *testing.T, what string, got, want []T, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("%s: entry %d of %d is %v, want %v", what, i, len(want), got[i], want[i])
		}
	}
	if slices.ContainsFunc(got[len(got):cap(got)], func(v T) bool { return !math.IsNaN(float64(v)) }) {
		t.Fatalf("%s wrote past its %d entries", what, len(got))
	}
}

func columns(rng *rand.Rand, count, n int) [][]float64 {
	c := make([][]float64, count)
	for i := range c {
		c[i] = whole[float64](rng, n)
	}
	return c
}

func plainDot[T Float](x, y []T) (sum T) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

func TestVectorsOfEveryLength(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 150 {
			x, y, d, h := whole[float64](rng, n), whole[float64](rng, n), whole[float32](rng, n), whole[float32](rng, n)
			if got, want := Dot(x, y), plainDot(x, y); got != want {
				t.Fatalf("length %d: Dot = %v, want %v", n, got, want)
			}
			a, product := whole[float32](rng, 2*n), whole[float32](rng, 2)
			MulVec(product, a, h)
			same(t, "MulVec", product, []float32{plainDot(h, a), plainDot(h, a[n:])}, 0)
			sum, sloped := slices.Clone(y), slices.Clone(d)
			for i := range n {
				sum[i] += 3 * x[i]
				sloped[i] *= 1 - h[i]*h[i]
			}
			Axpy(y, 3, x)
			TanhSlope(d, h)
			same(t, "Axpy", y, sum, 0)
			same(t, "TanhSlope", d, sloped, 0)
		}
	})
}

func TestGram(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for range 200 {
			n := rng.IntN([]int{20, 1200}[rng.IntN(2)])
			a := columns(rng, 1+rng.IntN(17), n)
			got, want := columns(rng, len(a), len(a)), make([][]float64, len(a))
			for i := range a {
				want[i] = slices.Clone(got[i])
				for j := i; j < len(a); j++ {
					want[i][j] += plainDot(a[i], a[j])
				}
			}
			Gram(got, a)
			for i := range got {
				same(t, fmt.Sprintf("row %d, length %d", i, n), got[i], want[i], 0)
			}
		}
	})
}

func testMul[T Float](t *testing.T, rng *rand.Rand) {
	random := func(rows, cols int) Matrix[T] { return Dense(rows, cols, whole[T](rng, rows*cols)) }
	for range 300 {
		m, depth, n := 1+rng.IntN(22), 1+rng.IntN(12), 1+rng.IntN([]int{8, 140}[rng.IntN(2)])
		a, b, c, start := random(m, depth), random(depth, n), random(m, n), random(m, n)
		if rng.IntN(2) == 0 {
			a = random(depth, m).Transposed()
		}
		start.RowStep *= rng.IntN(2)
		product, sum := make([]T, m*n), make([]T, m*n)
		for at := range product {
			i, j := at/n, at%n
			for k := range depth {
				product[at] += a.Data[i*a.RowStep+k*a.ColStep] * b.Row(k)[j]
			}
			sum[at] = product[at] + start.Row(i)[j]
		}
		MulAdd(c, start, a, b)
		same(t, "MulAdd", c.Data, sum, 0)
		Mul(c, a, b)
		same(t, "Mul", c.Data, product, 0)
	}
}

func TestMul32(t *testing.T) { onEachPath(t, testMul[float32]) }
func TestMul64(t *testing.T) { onEachPath(t, testMul[float64]) }

func TestTanh(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 200 {
			x, want := whole[float32](rng, n), make([]float32, n)
			for i := range x {
				x[i] = float32(4 * rng.NormFloat64())
				want[i] = float32(math.Tanh(float64(x[i])))
			}
			Tanh(x)
			same(t, "Tanh", x, want, 1e-6)
		}
		odd := []float32{float32(math.NaN()), float32(math.Inf(-1)), 0}
		if Tanh(odd); !math.IsNaN(float64(odd[0])) || math.Abs(float64(odd[1]+1)) > 1e-6 || odd[2] != 0 {
			t.Errorf("tanh of NaN, -Inf and 0 = %v", odd)
		}
	})
}

func TestAdam(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for cols := 1; cols < 40; cols++ {
			n := 3 * cols
			x, y, w, mean, square := whole[float32](rng, 3), whole[float32](rng, cols), whole[float32](rng, n), whole[float32](rng, n), whole[float32](rng, n)
			wantW, wantMean, wantSquare := make([]float32, n), make([]float32, n), make([]float32, n)
			for i := range w {
				square[i] = 1 + square[i]*square[i]
				g := x[i/cols] * y[i%cols]
				wantMean[i], wantSquare[i] = 0.5*mean[i]+0.5*g, 0.75*square[i]+0.25*g*g
				wantW[i] = w[i] - 0.1*wantMean[i]/float32(math.Sqrt(float64(wantSquare[i]+4)))
			}
			Adam{Beta1: 0.5, Beta2: 0.75, Rate: 0.1, Epsilon: 2}.Step(w, mean, square, x, y)
			same(t, "mean", mean, wantMean, 0)
			same(t, "square", square, wantSquare, 0)
			same(t, "weights", w, wantW, 1e-4)
		}
	})
}

func TestMismatchedShapesPanic(t *testing.T) {
	two, three := make([]float64, 2), make([]float64, 3)
	for name, call := range map[string]func(){
		"Dot":    func() { Dot(three, two) },
		"Axpy":   func() { Axpy(two, 1, three) },
		"Gram":   func() { Gram([][]float64{two, two}, [][]float64{three, two}) },
		"MulAdd": func() { MulAdd(Dense(1, 2, two), Dense(1, 2, two), Dense(1, 2, two), Dense(2, 2, three)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

func benchmark(b *testing.B, name string, flops int, call func()) {
	eachPath(func(path string) {
		b.Run(name+"/"+path, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				call()
			}
			b.ReportMetric(float64(flops)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	})
}

func BenchmarkGram(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{32, 512, 4096} {
		dst, a := columns(rng, 66, 66), columns(rng, 66, n)
		benchmark(b, fmt.Sprint(n), 66*67*n, func() { Gram(dst, a) })
	}
}

func benchmarkMul[T Float](b *testing.B, sizes ...int) {
	for _, n := range sizes {
		a, c := Dense(n, n, whole[T](rand.New(rand.NewPCG(1, 2)), n*n)), Dense(n, n, make([]T, n*n))
		benchmark(b, fmt.Sprint(n), 2*n*n*n, func() { Mul(c, a, a) })
	}
}

func BenchmarkMul32(b *testing.B) { benchmarkMul[float32](b, 32, 256) }
func BenchmarkMul64(b *testing.B) { benchmarkMul[float64](b, 4, 12, 32) }
