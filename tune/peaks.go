package tune

import (
	"slices"

	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/sysid"
)

// Peaks below this range are the pilot's, and those above it the rotors'.
const lowestPeakHz, highestPeakHz = 3, 40

// peaks returns those that may be the frame's or the loop's.
func (s *study) peaks(spectra *sysid.Spectra) []sysid.Peak {
	return spectra.Peaks(lowestPeakHz, min(highestPeakHz, s.logHz/2))
}

// suspects returns the frequencies at which the frame may resonate: the peaks,
// the fit's hint if it is not zero, and in roll and pitch, bumps from the top of
// the verified band up. Beyond watchedHz a resonance might show in none of these.
func (s *study) suspects(peaks []sysid.Peak, hintHz float64) (hz []float64, watchedHz float64) {
	for _, p := range peaks {
		hz = append(hz, p.Hz)
	}
	if hintHz > 0 {
		hz = append(hz, hintHz)
	}
	if s.index != yaw {
		from := max(cascade.LowestModeHz, 0.8*s.VerifiedHz)
		for _, bump := range s.spectra.Rate().Bumps(from, min(highestPeakHz, s.logHz/2)) {
			// A slow log cannot tell a frequency from its alias.
			if hz = append(hz, bump); s.logHz-bump < highestPeakHz {
				hz = append(hz, s.logHz-bump)
			}
		}
		const coarsestHz = 1 // wider bins would hide a resonance
		fastestHz := s.logHz
		for _, f := range s.flights {
			if gyro := f.Noise; gyro != nil && gyro.StepHz <= coarsestHz {
				// Its windows do not overlap, so each is worth two of the rate's.
				spectrum := sysid.Spectrum{Power: gyro.Power[s.index], StepHz: gyro.StepHz, Windows: 2 * gyro.Windows}
				hz, fastestHz = append(hz, spectrum.Bumps(from, highestPeakHz)...), max(fastestHz, gyro.Hz())
			}
		}
		watchedHz = round(min(highestPeakHz, usableShare*fastestHz), 4)
	}
	// Many logs find one resonance at many nearby frequencies.
	const apart = 1.02
	tidy(hz)
	slices.Sort(hz)
	var distinct []float64
	for _, f := range hz {
		if n := len(distinct); n == 0 || f > apart*distinct[n-1] {
			distinct = append(distinct, f)
		}
	}
	return distinct, watchedHz
}

// oscillation returns the frequency of the peak that takes most of the command,
// if that is over 3% of its range; otherwise zero.
func oscillation(peaks []sysid.Peak) float64 {
	largest := sysid.Peak{Command: 0.03}
	for _, p := range peaks {
		if p.Command > largest.Command {
			largest = p
		}
	}
	return largest.Hz
}
