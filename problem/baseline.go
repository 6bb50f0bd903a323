package problem

import (
	"fmt"

	"github.com/hindgain/hindgain/fault"
)

// Baseline is the controller that flies during collection and that learned
// gains must beat: u = U0 - K (x - ref) plus the output of each PID loop.
type Baseline struct {
	PID []Loop `json:"pid,omitempty"`
	K   Matrix `json:"K,omitempty"`
	U0  Each   `json:"u0,omitempty"`
}

// Loop adds P·e + I·∫e + D·ė to Input, with e = ref - State.
type Loop struct {
	Input string `json:"input"`
	State string `json:"state"`
	// Rate names a state that measures the derivative of State. Without it
	// the derivative is a filtered difference.
	Rate     string  `json:"rate,omitempty"`
	P        float64 `json:"p,omitempty"`
	I        float64 `json:"i,omitempty"`
	D        float64 `json:"d,omitempty"`
	FilterHz float64 `json:"filter_hz,omitempty"` // derivative low-pass; default a tenth of the sample rate, none with Rate
	IMax     float64 `json:"i_max,omitempty"`     // bound on the integral term; 0 is none
	// DOnMeasurement leaves the reference out of the derivative.
	DOnMeasurement bool `json:"d_on_measurement,omitempty"`
}

// Stated says whether the problem has a baseline.
func (b Baseline) Stated() bool { return len(b.PID) > 0 || b.K != nil }

func (b Baseline) check(s Spec) error {
	for i, l := range b.PID {
		key := fmt.Sprintf("baseline.pid[%d]", i)
		err := fault.First(CheckName(key+".input", l.Input, s.Inputs...), CheckName(key+".state", l.State, s.States...))
		if err == nil && l.Rate != "" {
			err = CheckName(key+".rate", l.Rate, s.States...)
		}
		if err == nil && (l.FilterHz < 0 || l.IMax < 0) {
			err = fault.Key(key, "filter_hz and i_max cannot be negative")
		}
		if err != nil {
			return err
		}
	}
	if most := MaxStates; len(b.PID) > most {
		return fault.Key("baseline.pid", "has %d loops, over the limit of %d", len(b.PID), most)
	}
	if b.K != nil {
		if err := b.K.Check("baseline.K", len(s.Inputs), len(s.States), "inputs by states"); err != nil {
			return err
		}
	}
	return b.U0.Check("baseline.u0", len(s.Inputs))
}
