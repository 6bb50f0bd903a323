package sysid

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Peak is a narrow rise in the spectrum of the rate.
type Peak struct {
	Hz      float64
	Command float64 // RMS of the command in it
}

// Peaks returns the frequencies between fromHz and toHz where the rate's power
// is ten times that a quarter lower and a quarter higher.
func (s *Spectra) Peaks(fromHz, toHz float64) []Peak {
	const prominence = 10
	return s.rises(fromHz, toHz, 4, func(below, at, above float64) bool { return at > prominence*max(below, above) })
}

// Bumps returns the frequencies where the rate's power stands clear of its
// trend from a seventh lower to a seventh higher, as a resonance does that only
// gusts excite. Where the sticks move the rate, their own spectrum has bumps.
func (s *Spectra) Bumps(fromHz, toHz float64) []Peak {
	// Chance scatters the logarithm of that ratio by about 1.3/√windows.
	const least, deviations = 2, 5
	prominence := max(least, math.Exp(deviations*1.3/math.Sqrt(float64(len(s.windows)))))
	return s.rises(fromHz, toHz, 7, func(below, at, above float64) bool { return at > prominence*math.Sqrt(below*above) })
}

// rises returns each bin that is the largest within 1/width of its frequency
// either way, if it stands out from the power at the ends of that reach.
func (s *Spectra) rises(fromHz, toHz float64, width int, standsOut func(below, at, above float64) bool) (peaks []Peak) {
	power := s.ratePower
	around := func(k int) float64 { return floats.Sum(power[k-1 : k+2]) }
	for k := max(int(fromHz/s.stepHz), 2*firstBin+1); float64(k)*s.stepHz < toHz; k++ {
		reach := max(2, k/width)
		if k+reach+1 >= len(power) {
			break
		}
		if power[k] == floats.Max(power[k-reach:k+reach+1]) && standsOut(around(k-reach), around(k), around(k+reach)) {
			peaks = append(peaks, Peak{float64(k) * s.stepHz, math.Sqrt(floats.Sum(s.commandPower[k-reach/2 : k+reach/2+1]))})
		}
	}
	return peaks
}
