package lti

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"
)

// Response returns C(zI - A)⁻¹B at z = exp(jθ), θ in radians per step, as its
// real and imaginary parts. It fails on a pole at z.
func Response(a, b, c mat.Matrix, theta float64) (re, im *mat.Dense, ok bool) {
	n, m := b.Dims()
	sin, cos := math.Sincos(theta)
	// The complex system, written as a real one of twice the size.
	left, right := mat.NewDense(2*n, 2*n, nil), mat.NewDense(2*n, m, nil)
	Block(left, 0, 0, n, n).Scale(-1, a)
	Block(left, n, n, n, n).Scale(-1, a)
	for i := range n {
		left.Set(i, i, left.At(i, i)+cos)
		left.Set(n+i, n+i, left.At(i, i))
		left.Set(i, n+i, -sin)
		left.Set(n+i, i, sin)
	}
	Block(right, 0, 0, n, m).Copy(b)
	var x mat.Dense
	// A poor condition number usually reflects mixed units, and is harmless.
	if err := x.Solve(left, right); err != nil && (err == mat.Condition(math.Inf(1)) || !Finite(&x)) {
		return nil, nil, false
	}
	return Product(c, Block(&x, 0, 0, n, m)), Product(c, Block(&x, n, 0, n, m)), true
}

// Margins says how far a stable loop is from instability. A margin that no
// crossing limits is +Inf.
type Margins struct {
	GainUp, GainDown float64 // factors, each above 1, by which the gain may rise and fall
	Phase            float64 // degrees
	Delay            float64 // s
	Crossover        float64 // highest frequency with |L| = 1, rad/s; 0 if none
	Peak             float64 // largest |1/(1+L)|
}

// MarginsOf reads the margins of a stable negative-feedback loop from its
// response l at the rising frequencies w, in rad/s.
func MarginsOf(w []float64, l []complex128) Margins {
	inf := math.Inf(1)
	m := Margins{GainUp: inf, GainDown: inf, Phase: inf, Delay: inf}
	onRealAxis := func(x float64) {
		// Beyond 120 dB a crossing is roundoff at an integrator or a zero.
		if x < -1e6 || x > -1e-6 {
			return
		}
		if x < -1 {
			m.GainDown = min(m.GainDown, -x)
		} else {
			m.GainUp = min(m.GainUp, -1/x)
		}
	}
	for i, now := range l {
		m.Peak = max(m.Peak, 1/cmplx.Abs(1+now))
		// A discrete loop ends on the real axis, at zero and Nyquist frequency.
		if math.Abs(imag(now)) <= 1e-9*math.Abs(real(now)) {
			onRealAxis(real(now))
		}
		if i == 0 {
			continue
		}
		before := l[i-1]
		if imag(before)*imag(now) < 0 && real(before)*real(now) > 0 {
			onRealAxis(real(before) + (real(now)-real(before))*imag(before)/(imag(before)-imag(now)))
		}
		if a, b := cmplx.Abs(before)-1, cmplx.Abs(now)-1; (a > 0) != (b > 0) {
			share := a / (a - b)
			lag := math.Pi + cmplx.Phase(before+(now-before)*complex(share, 0))
			m.Crossover = w[i-1] + share*(w[i]-w[i-1])
			m.Phase = min(m.Phase, min(lag, 2*math.Pi-lag)*180/math.Pi)
			m.Delay = min(m.Delay, lag/m.Crossover)
		}
	}
	return m
}
