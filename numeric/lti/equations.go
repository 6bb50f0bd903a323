package lti

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/kernel"
)

// maxDoublings covers 2⁴⁰ steps. A pole closer than about 1e-11 to the unit
// circle therefore counts as unstable, as roundoff could put it on either side.
const maxDoublings = 40

// Lyapunov returns P = Q + AᵀPA, the sum of (Aᵀ)ᵏQAᵏ, by doubling. It fails with
// [ErrUnstable] unless Aᵏ tends to zero.
func Lyapunov(a, q mat.Matrix) (*mat.Dense, error) {
	n, _ := a.Dims()
	p := mat.DenseCopyOf(q)
	square := func(data []float64) kernel.Matrix[float64] { return kernel.Dense(n, n, data) }
	work := make([]float64, 2*n*n)
	sum, power, next, t := square(p.RawMatrix().Data), square(mat.DenseCopyOf(a).RawMatrix().Data), square(work[:n*n]), square(work[n*n:])
	// The terms left out are of the order of this, squared.
	const negligible = 1e-10
	for range maxDoublings {
		size := math.Sqrt(kernel.Dot(power.Data, power.Data))
		if size < negligible {
			return p, nil
		}
		if !(size < 1e100) {
			break
		}
		kernel.Mul(t, sum, power)
		kernel.MulAdd(sum, sum, power.Transposed(), t)
		kernel.Mul(next, power, power)
		power, next = next, power
	}
	return nil, ErrUnstable
}

// errNoMinimum means that a quadratic is not convex in u.
var errNoMinimum = errors.New("the critic has no minimum in u")

// Greedy returns the K for which u = -Kx minimises uᵀ·suu·u + 2uᵀ·sux·x.
func Greedy(suu, sux mat.Matrix) (*mat.Dense, error) {
	var factor mat.Cholesky
	var k mat.Dense
	if !Finite(suu) || !factor.Factorize(Symmetric(suu)) || factor.SolveTo(&k, sux) != nil {
		return nil, errNoMinimum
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
	power, next := kernel.Dense(n, n, mat.DenseCopyOf(a).RawMatrix().Data), kernel.Dense(n, n, make([]float64, n*n))
	for range maxDoublings {
		// Any norm bounds the spectral radius.
		if size := math.Sqrt(kernel.Dot(power.Data, power.Data)); size < 0.5 || !(size < 1e100) {
			return size < 0.5
		}
		kernel.Mul(next, power, power)
		power, next = next, power
	}
	return false
}
