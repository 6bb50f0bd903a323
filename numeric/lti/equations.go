package lti

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// maxDoublings covers 2⁴⁰ steps. A pole closer than about 1e-11 to the unit
// circle therefore counts as unstable, as roundoff could put it on either side.
const maxDoublings = 40

// Lyapunov returns P = Q + AᵀPA, the sum of (Aᵀ)ᵏQAᵏ, by doubling. It fails with
// [ErrUnstable] unless Aᵏ tends to zero.
func Lyapunov(a, q mat.Matrix) (*mat.Dense, error) {
	n, _ := a.Dims()
	p := mat.DenseCopyOf(q)
	sum, work := p.RawMatrix().Data, make([]float64, 4*n*n)
	power, transposed, t, next := work[:n*n], work[n*n:2*n*n], work[2*n*n:3*n*n], work[3*n*n:]
	mat.NewDense(n, n, power).Copy(a)
	// The terms left out are of the order of this, squared.
	const negligible = 1e-10
	for range maxDoublings {
		size := floats.Norm(power, 1)
		if size < negligible {
			return p, nil
		}
		if !(size < 1e100) {
			break
		}
		for i := range n {
			for j := range n {
				transposed[i*n+j] = power[j*n+i]
			}
		}
		square(t, sum, power, n)
		square(next, transposed, t, n)
		floats.Add(sum, next)
		square(next, power, power, n)
		power, next = next, power
	}
	return nil, ErrUnstable
}

// square sets dst = ab for n×n row-major matrices. gonum's checks cost more
// than the arithmetic at the sizes that validation runs thousands of times.
func square(dst, a, b []float64, n int) {
	for i := range n {
		row, out := a[i*n:(i+1)*n], dst[i*n:(i+1)*n]
		j := 0
		for ; j+4 <= n; j += 4 {
			var s0, s1, s2, s3 float64
			for k, x := range row {
				c := b[k*n+j : k*n+j+4]
				s0, s1, s2, s3 = s0+x*c[0], s1+x*c[1], s2+x*c[2], s3+x*c[3]
			}
			out[j], out[j+1], out[j+2], out[j+3] = s0, s1, s2, s3
		}
		for ; j < n; j++ {
			s := 0.0
			for k, x := range row {
				s += x * b[k*n+j]
			}
			out[j] = s
		}
	}
}

// ErrNoMinimum means that a quadratic is not convex in u.
var ErrNoMinimum = errors.New("the critic has no minimum in u")

// Greedy returns the K for which u = -Kx minimises uᵀ·suu·u + 2uᵀ·sux·x.
func Greedy(suu, sux mat.Matrix) (*mat.Dense, error) {
	var factor mat.Cholesky
	var k mat.Dense
	if !Finite(suu) || !factor.Factorize(Symmetric(suu)) || factor.SolveTo(&k, sux) != nil {
		return nil, ErrNoMinimum
	}
	return &k, nil
}

// Riccati solves the discrete regulator problem: the K that minimises
// Σ xᵀQx + uᵀRu for x⁺ = Ax + Bu, and the value matrix P. It uses the
// structure-preserving doubling algorithm, in which round k equals 2ᵏ sweeps of
// value iteration, and fails with [ErrUnstable] if K does not stabilise.
func Riccati(a, b, q, r mat.Matrix) (k, p *mat.Dense, err error) {
	n, _ := a.Dims()
	rb, err := Greedy(r, b.T())
	if err != nil {
		return nil, nil, err
	}
	power, g, p := mat.DenseCopyOf(a), Product(b, rb), mat.DenseCopyOf(q)
	for range maxDoublings {
		w := Product(g, p)
		w.Add(w, Identity(n))
		var lu mat.LU
		var wa, wg mat.Dense
		if !Finite(w) {
			break
		}
		lu.Factorize(w)
		if lu.SolveTo(&wa, false, power) != nil || lu.SolveTo(&wg, false, g) != nil {
			break
		}
		change := Product(power.T(), p, &wa)
		g.Add(g, Product(power, &wg, power.T()))
		p.Add(p, change)
		power = Product(power, &wa)
		if mat.Norm(change, 1) <= 0x1p-52*mat.Norm(p, 1) {
			suu := Product(b.T(), p, b)
			suu.Add(suu, r)
			if k, err = Greedy(suu, Product(b.T(), p, a)); err == nil && Radius(Close(a, b, k)) < 1 {
				return k, p, nil
			}
			break
		}
	}
	return nil, nil, fmt.Errorf("%w under any gain that this cost asks for", ErrUnstable)
}

// Stable says whether Aᵏ tends to zero. It squares A repeatedly, which is several
// times faster than finding its poles.
func Stable(a mat.Matrix) bool {
	n, _ := a.Dims()
	power, next := mat.DenseCopyOf(a).RawMatrix().Data, make([]float64, n*n)
	for range maxDoublings {
		// Any norm bounds the spectral radius.
		if size := floats.Norm(power, 1); size < 0.5 || !(size < 1e100) {
			return size < 0.5
		}
		square(next, power, power, n)
		power, next = next, power
	}
	return false
}
