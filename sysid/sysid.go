// Package sysid identifies one axis of a multicopter from closed-loop flight.
//
// Under feedback the command is mostly an echo of the rate, so a plain
// regression learns the inverse of the controller. An instrument z, which moves
// the command but knows nothing of gusts or noise, removes that bias: at the
// true model, the residual
//
//	e = (s + drag)·rate - drive(s)·gyro(s)·command
//
// has no cross-spectrum with z. The fit minimises that cross-spectrum over its
// standard error. The standard error is recomputed for each candidate model
// (continuously updated GMM: Hansen, Heaton and Yaron, 1996), which keeps
// weakly excited frequencies from pulling the fit towards the controller.
package sysid

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// A Record is an evenly sampled stretch of flight on one axis.
type Record struct {
	Rate, Command, Instrument []float64
	// Attitude serves only to measure vibration, and may be nil.
	Attitude []float64
	// Spoiled is 1 where the command did not reach the motors, otherwise 0. It
	// may be nil.
	Spoiled []float64
	// Gyro is the response, at a frequency in Hz, of the filters that Rate has passed.
	Gyro func(hz float64) complex128
	// Records of one log share Log, and those with one kind of instrument Kind.
	Log, Kind int
}

const (
	windowSeconds = 2.56
	// Hann windows a third of their length apart weigh every sample alike. Their
	// overlap multiplies the variance of a sum by overlapVariance.
	overlap         = 3
	overlapVariance = 1.5
	firstBin        = 2  // below it a window leaks the trim
	highestHz       = 40 // no multicopter's rate loop crosses over near it
	vibrationHz     = 20 // above it the attitude shakes and does not move
	// mostSpoiled is the share of a window's weight that saturation may take.
	mostSpoiled = 0.02
)

// The terms of the residual in one window and bin. Windowing a filtered signal
// is not quite filtering a windowed one: to first order the difference is the
// filter's slope in s times the transform under the window's derivative, so
// carrying that transform removes most of the leakage.
const (
	accel   = iota // s·rate
	rate           // multiplies drag
	command        // multiplies -drive
	leak           // multiplies drive's slope
	terms
)

type cell struct {
	z complex128
	v [terms]complex128
}

type window struct {
	cells     []cell
	log, kind int
	weight    float64
}

// Spectra are the windowed transforms of one axis's records.
type Spectra struct {
	Hz      []float64 // of the bins that a fit may use
	Seconds float64   // of flight that the windows cover

	windows []window
	stepHz  float64
	// ratePower is the variance of the rate in every bin from 0 to the Nyquist
	// frequency, and the others those of the command and the attitude.
	ratePower, commandPower, attitudePower []float64
	toVariance                             float64 // turns a squared transform into variance
}

// Transform windows records sampled every dt seconds, for fits up to topHz.
func Transform(records []Record, dt, topHz float64) *Spectra {
	n := smooth(int(math.Round(windowSeconds / dt)))
	s := &Spectra{stepHz: 1 / (float64(n) * dt), ratePower: make([]float64, n/2), commandPower: make([]float64, n/2),
		attitudePower: make([]float64, n/2), toVariance: 16 / (3 * float64(n) * float64(n))}
	for k := firstBin; k < n/2 && float64(k)*s.stepHz <= min(topHz, highestHz); k++ {
		s.Hz = append(s.Hz, float64(k)*s.stepHz)
	}
	fft, hann := fourier.NewFFT(n), make([]float64, n)
	for i := range hann {
		hann[i] = (1 - math.Cos(2*math.Pi*float64(i)/float64(n))) / float64(n) // sums to 1
	}
	var y, u, z []complex128
	for _, r := range records {
		spare, covered := len(r.Rate)-n, 0
		if spare < 0 {
			continue
		}
		gyro, slope := s.filter(r.Gyro)
		hops := (spare*overlap + n/2) / n
		for hop := range hops + 1 {
			from := hop * spare / max(hops, 1)
			to := from + n
			if r.Spoiled != nil && floats.Dot(hann, r.Spoiled[from:to]) > mostSpoiled {
				continue
			}
			s.Seconds += float64(to-max(from, covered)) * dt
			covered = to
			y, u, z = fft.Coefficients(y, r.Rate[from:to]), fft.Coefficients(u, r.Command[from:to]), fft.Coefficients(z, r.Instrument[from:to])
			w := window{make([]cell, len(s.Hz)), r.Log, r.Kind, 1}
			for i, hz := range s.Hz {
				k := i + firstBin
				yk, uk := tapered(y, k), tapered(u, k)
				w.cells[i] = cell{tapered(z, k), [terms]complex128{accel: complex(0, 2*math.Pi*hz)*yk - s.sloped(y, k), rate: yk,
					command: gyro[i]*uk - slope[i]*s.sloped(u, k), leak: gyro[i] * s.sloped(u, k)}}
			}
			for k := firstBin; k < n/2; k++ {
				s.ratePower[k] += norm(tapered(y, k))
				s.commandPower[k] += norm(tapered(u, k))
			}
			if s.windows = append(s.windows, w); r.Attitude != nil {
				y = fft.Coefficients(y, r.Attitude[from:to])
				for k := int(vibrationHz / s.stepHz); k < n/2; k++ {
					s.attitudePower[k] += norm(tapered(y, k))
				}
			}
		}
	}
	for _, power := range [][]float64{s.ratePower, s.commandPower, s.attitudePower} {
		floats.Scale(s.toVariance/float64(max(1, len(s.windows))), power)
	}
	s.pool()
	return s
}

// pool makes the windows of different logs and instruments add up. It drops
// those in which the instrument is idle, which would only dilute coherence, and
// replaces each group's instrument by the command that it predicts.
func (s *Spectra) pool() {
	const idle = 1e-5 // of the mean power
	var groups []*Spectra
	seen := map[[2]int]bool{}
	for _, first := range s.windows {
		if key := [2]int{first.log, first.kind}; !seen[key] {
			seen[key] = true
			group := s.subset(func(_ int, w window) bool { return [2]int{w.log, w.kind} == key })
			powers := make([]float64, len(group.windows))
			for i, w := range group.windows {
				for _, c := range w.cells {
					powers[i] += norm(c.z)
				}
			}
			least := idle * floats.Sum(powers) / float64(len(powers))
			groups = append(groups, group.subset(func(i int, _ window) bool { return powers[i] >= least }))
		}
	}
	if len(groups) == 0 {
		return
	}
	s.windows = slices.MaxFunc(groups, func(a, b *Spectra) int { return len(a.windows) - len(b.windows) }).windows
	if groups = slices.DeleteFunc(groups, func(g *Spectra) bool { return len(g.Excitation().Bins) < LeastBins }); len(groups) == 0 {
		return
	}
	s.windows = nil
	for _, group := range groups {
		if s.windows = append(s.windows, group.windows...); len(groups) == 1 {
			return
		}
		predicts := make([]complex128, len(s.Hz))
		for _, m := range group.moments(group.Excitation().Bins) {
			predicts[m.bin] = scale(m.cross[command], 1/m.zz)
		}
		for _, w := range group.windows {
			for bin := range w.cells {
				w.cells[bin].z *= predicts[bin]
			}
		}
	}
}

// tapered returns bin k under a Hann window, from the plain transform x.
func tapered(x []complex128, k int) complex128 { return 0.5*x[k] - 0.25*(x[k-1]+x[k+1]) }

// sloped returns bin k under the Hann window's derivative.
func (s *Spectra) sloped(x []complex128, k int) complex128 {
	return complex(0, -math.Pi*s.stepHz/2) * (x[k-1] - x[k+1])
}

// filter returns a response in each bin, and its derivative with respect to s.
func (s *Spectra) filter(response func(hz float64) complex128) (value, slope []complex128) {
	for _, hz := range s.Hz {
		h := s.stepHz / 2
		value = append(value, response(hz))
		slope = append(slope, (response(hz+h)-response(hz-h))/complex(0, 4*math.Pi*h))
	}
	return value, slope
}

// smooth returns the least even length from n up that the FFT does quickly.
func smooth(n int) int {
	for n = max(n+n%2, 8); ; n += 2 {
		rest := n
		for _, factor := range []int{2, 3, 5} {
			for rest%factor == 0 {
				rest /= factor
			}
		}
		if rest == 1 {
			return n
		}
	}
}

func norm(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

func scale(z complex128, k float64) complex128 { return complex(k*real(z), k*imag(z)) }

// subset returns the spectra of the windows that keep accepts.
func (s *Spectra) subset(keep func(i int, w window) bool) *Spectra {
	part := *s
	part.windows = nil
	for i, w := range s.windows {
		if keep(i, w) {
			part.windows = append(part.windows, w)
		}
	}
	part.Seconds *= float64(len(part.windows)) / float64(len(s.windows))
	return &part
}

// OfLog returns the spectra of one log's windows, and of all the others'.
func (s *Spectra) OfLog(log int) (own, others *Spectra) {
	return s.subset(func(_ int, w window) bool { return w.log == log }), s.subset(func(_ int, w window) bool { return w.log != log })
}

// moment holds one bin's sums over the windows.
type moment struct {
	bin   int
	w     float64                  // rad/s
	zz    float64                  // Σ|z|²
	cross [terms]complex128        // Σ z*·v
	gram  [terms][terms]complex128 // mean of v·v*, upper triangle
}

func (s *Spectra) moments(bins []int) []moment {
	all := make([]moment, len(bins))
	for b, bin := range bins {
		m := &all[b]
		m.bin, m.w = bin, 2*math.Pi*s.Hz[bin]
		for _, w := range s.windows {
			c := &w.cells[bin]
			z := scale(cmplx.Conj(c.z), w.weight)
			m.zz += w.weight * norm(c.z)
			for i, v := range c.v {
				m.cross[i] += z * v
				v = scale(v, w.weight/float64(len(s.windows)))
				for j := i; j < terms; j++ {
					m.gram[i][j] += v * cmplx.Conj(c.v[j])
				}
			}
		}
	}
	return all
}

// LeastBins is the fewest coherent bins that can support a fit.
const LeastBins = 4

// Excitation says at which frequencies the instrument moved the command.
type Excitation struct {
	Coherence []float64 // in each bin
	Threshold float64
	// Bins are the coherent ones, less any stragglers far above the rest.
	Bins []int
}

// Excitation measures the coherence of the instrument with the command.
func (s *Spectra) Excitation() Excitation {
	// Chance alone gives a coherence of 1.5/windows on average, and exceeds six
	// times that in one bin of 400.
	e := Excitation{Coherence: make([]float64, len(s.Hz)), Threshold: max(0.15, 6*overlapVariance/float64(max(1, len(s.windows))))}
	for bin := range s.Hz {
		var zu complex128
		var zz, uu float64
		for _, w := range s.windows {
			c := &w.cells[bin]
			zu, zz, uu = zu+cmplx.Conj(c.z)*c.v[command], zz+norm(c.z), uu+norm(c.v[command])
		}
		if zz*uu > 0 {
			e.Coherence[bin] = norm(zu) / (zz * uu)
		}
		if e.Coherence[bin] > e.Threshold {
			e.Bins = append(e.Bins, bin)
		}
	}
	// The band ends at the last bin below which most of an octave is coherent.
	for n := len(e.Bins); n > 0; n-- {
		top := e.Bins[n-1]
		octave := (top+firstBin+1)/2 - firstBin
		from, _ := slices.BinarySearch(e.Bins, octave)
		if 2*(n-from) > top-max(octave, 0)+1 {
			e.Bins = e.Bins[:n]
			return e
		}
	}
	e.Bins = nil
	return e
}
