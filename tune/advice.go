package tune

import (
	"fmt"
	"slices"
	"strings"
)

func (s *study) nextFlight() string { return s.current.NextFlight() }

// guidedNote names position control as a cause, if it took most of the flight.
func (s *study) guidedNote() string {
	if s.guided == 0 || s.guided < s.seconds/2 {
		return ""
	}
	return fmt.Sprintf("; in %s mode, flown for %.0f s, the attitude setpoint holds position feedback, so only the sticks count", s.guidedMode, s.guided)
}

// resonanceNote names the frequencies at which the gain was held down.
func (s *study) resonanceNote() string {
	all := s.Conditions.PeakHz
	if s.Model.ModeHz > 0 {
		all = []float64{s.Model.ModeHz}
	}
	var names []string
	for _, hz := range all {
		names = append(names, fmt.Sprintf("%.0f", hz))
	}
	return fmt.Sprintf(" Gain is held down at %s Hz, where the frame may resonate.", strings.Join(slices.Compact(names), ", "))
}

func (s *study) unsaturate() string {
	const heavy = 0.7
	if s.thrust > heavy {
		return "Lighten the vehicle or charge its battery until it hovers below 70% thrust. " + s.nextFlight()
	}
	return s.nextFlight() + " If the motors still reach their limits, use a quarter of the sticks' travel."
}

func (s *study) calmDown() string {
	return "Halve the rate P and D gains of each axis that shook, and check the frame and the flight controller's mount. " + s.nextFlight()
}
