package problem

import "github.com/hindgain/hindgain/fault"

// maxModelStates leaves room for history and delay beside the measured states.
const maxModelStates = 4 * MaxStates

// Model is x⁺ = Ax + Bu + Offset over a step of Dt seconds, or ẋ = the same
// when Dt is zero. The problem's states come first; any others are hidden.
type Model struct {
	A      Matrix    `json:"A"`
	B      Matrix    `json:"B"`
	Offset []float64 `json:"offset,omitempty"`
	Dt     float64   `json:"dt"`
}

// Check reports a model, found under key, that does not suit n measured states
// and m inputs.
func (d Model) Check(key string, n, m int) error {
	size := min(max(n, len(d.A)), maxModelStates)
	if d.Offset != nil && len(d.Offset) != size {
		return fault.Key(key+".offset", "has %d entries; give %d, one per row of A", len(d.Offset), size)
	}
	return fault.First(d.A.Check(key+".A", size, size, "states by states"), d.B.Check(key+".B", size, m, "states by inputs"),
		CheckRange(key+".dt", d.Dt, 0, 1e6))
}
