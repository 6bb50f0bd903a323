package plant

import (
	"cmp"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"strings"

	"github.com/hindgain/hindgain/problem"
)

// exploration returns a function that writes the next sample of the problem's
// exploration noise at each call, or nil if it has none. Every kind has the
// stated RMS, and is independent between inputs.
func exploration(s problem.Spec, dt float64, rng *rand.Rand) func(dither []float64) {
	e, size, steps := s.Collect.Explore, s.ExploreSize(), s.Collect.Steps(dt)
	// The band, in radians per step.
	lo, hi := 2*math.Pi/float64(max(steps, 20)), 2*math.Pi/10
	if e.Hz != nil {
		lo, hi = min(2*math.Pi*e.Hz[0]*dt, math.Pi), min(2*math.Pi*e.Hz[1]*dt, math.Pi)
	}
	switch strings.ToLower(e.Kind) {
	case "none":
		return nil
	case "sines":
		return sines(size, cmp.Or(e.Count, 20), lo, hi, rng)
	case "chirp":
		return chirp(size, steps, lo, hi, rng)
	}
	pole := 0.9
	if e.Pole != nil {
		pole = *e.Pole
	}
	return coloured(size, pole, rng)
}

// coloured is first-order autoregressive noise, stationary from the start.
func coloured(size []float64, pole float64, rng *rand.Rand) func([]float64) {
	state, fresh := make([]float64, len(size)), math.Sqrt(1-pole*pole)
	for i := range state {
		state[i] = rng.NormFloat64()
	}
	return func(dither []float64) {
		for i := range state {
			state[i] = pole*state[i] + fresh*rng.NormFloat64()
			dither[i] = size[i] * state[i]
		}
	}
}

// sines sums tones of random frequency and phase, each a rotating phasor.
func sines(size []float64, count int, lo, hi float64, rng *rand.Rand) func([]float64) {
	phasors, turns := make([]complex128, len(size)*count), make([]complex128, len(size)*count)
	for i := range phasors {
		phasors[i] = cmplx.Rect(size[i/count]*math.Sqrt(2/float64(count)), 2*math.Pi*rng.Float64())
		turns[i] = cmplx.Rect(1, lo+(hi-lo)*rng.Float64())
	}
	return func(dither []float64) {
		for i := range dither {
			sum := 0.0
			for j := i * count; j < (i+1)*count; j++ {
				sum += imag(phasors[j])
				phasors[j] *= turns[j]
			}
			dither[i] = sum
		}
	}
}

// chirp sweeps the band logarithmically once per episode. Each input starts at
// its own point of the sweep, so that no two move together.
func chirp(size []float64, steps int, lo, hi float64, rng *rand.Rand) func([]float64) {
	phase, k := make([]float64, len(size)), 0
	for i := range phase {
		phase[i] = 2 * math.Pi * rng.Float64()
	}
	return func(dither []float64) {
		for i := range phase {
			_, along := math.Modf(float64(k)/float64(steps) + float64(i)/float64(len(size)))
			dither[i] = size[i] * math.Sqrt2 * math.Sin(phase[i])
			phase[i] += lo * math.Pow(hi/lo, along)
		}
		k++
	}
}
