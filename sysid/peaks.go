package sysid

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Spectrum is a signal's power in bins from 0 Hz to the Nyquist frequency,
// averaged over some Hann windows.
type Spectrum struct {
	Power   []float64
	StepHz  float64
	Windows int
}

// Rate returns the spectrum of the rate.
func (s *Spectra) Rate() Spectrum { return Spectrum{s.ratePower, s.stepHz, len(s.windows)} }

// A Peak is a narrow rise in the spectrum of the rate.
type Peak struct {
	Hz      float64
	Command float64 // RMS of the command in it
}

// Peaks returns the frequencies between fromHz and toHz where the rate's power
// is ten times that a quarter lower and a quarter higher.
func (s *Spectra) Peaks(fromHz, toHz float64) (peaks []Peak) {
	const prominence, width = 10, 4
	for _, k := range s.Rate().rises(fromHz, toHz, width, func(below, at, above float64) bool { return at > prominence*max(below, above) }) {
		half := max(1, k/width/2)
		peaks = append(peaks, Peak{float64(k) * s.stepHz, math.Sqrt(floats.Sum(s.commandPower[k-half : min(k+half+1, len(s.commandPower))]))})
	}
	return peaks
}

// Bumps returns the frequencies where the power stands clear of its trend from
// a seventh lower to a seventh higher, as a resonance does that only gusts
// excite. Where the sticks move the rate, their own spectrum has bumps.
func (s Spectrum) Bumps(fromHz, toHz float64) (hz []float64) {
	// Chance scatters the logarithm of that ratio by about 1.3/√windows.
	const least, deviations, width = 2, 5, 7
	prominence := max(least, math.Exp(deviations*1.3/math.Sqrt(float64(s.Windows))))
	for _, k := range s.rises(fromHz, toHz, width, func(below, at, above float64) bool { return at > prominence*math.Sqrt(below*above) }) {
		hz = append(hz, float64(k)*s.StepHz)
	}
	return hz
}

// rises returns each bin that is the largest within 1/width of its frequency
// either way, if it stands out from the power at the ends of that reach.
func (s Spectrum) rises(fromHz, toHz float64, width int, standsOut func(below, at, above float64) bool) (bins []int) {
	last := len(s.Power) - 1
	around := func(k int) float64 { return floats.Sum(s.Power[k-1 : k+2]) }
	for k := max(int(fromHz/s.StepHz), 2*firstBin+1); k < last && float64(k)*s.StepHz < toHz; k++ {
		reach := max(2, k/width)
		// Past the Nyquist frequency the spectrum only repeats itself.
		below, above := around(k-reach), around(k-reach)
		if k+reach < last {
			above = around(k + reach)
		}
		if s.Power[k] == floats.Max(s.Power[k-reach:min(k+reach, last)+1]) && standsOut(below, around(k), above) {
			bins = append(bins, k)
		}
	}
	return bins
}
