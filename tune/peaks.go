package tune

import (
	"slices"

	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/sysid"
)

// peaks returns those that may be the frame's or the loop's. Lower ones are the
// pilot's, and higher ones the rotors'.
func (s *study) peaks(spectra *sysid.Spectra) []sysid.Peak {
	const lowestHz = 3
	return spectra.Peaks(lowestHz, s.highestPeakHz())
}

func (s *study) highestPeakHz() float64 { return min(40, s.logHz/2) }

// suspects returns the frequencies at which the frame may resonate: the peaks,
// the fit's hint if it is not zero, and in roll and pitch, bumps from the top of
// the verified band up.
func (s *study) suspects(spectra *sysid.Spectra, peaks []sysid.Peak, hintHz float64) (hz []float64) {
	if s.index != yaw {
		peaks = slices.Concat(peaks, spectra.Bumps(max(cascade.LowestModeHz, 0.8*s.VerifiedHz), s.highestPeakHz()))
	}
	for _, p := range peaks {
		hz = append(hz, round(p.Hz, 4))
	}
	if hintHz > 0 {
		hz = append(hz, round(hintHz, 4))
	}
	slices.Sort(hz)
	return slices.Compact(hz)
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
