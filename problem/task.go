package problem

import (
	"cmp"

	"github.com/hindgain/hindgain/fault"
)

// Task is the flight on which validation scores a controller.
type Task struct {
	Seconds float64 `json:"seconds,omitempty"` // default collect.seconds
	// Initial is the deviation of each state's random first error. It
	// defaults to zero with a reference or a start, and to 0.1/√Qᵢᵢ without.
	Initial   Each      `json:"initial,omitempty"`
	Start     Each      `json:"start,omitempty"` // added to the first error
	Reference Reference `json:"reference,omitzero"`
}

// TaskSteps returns the number of transitions in the task.
func (s Spec) TaskSteps(dt float64) int { return steps(cmp.Or(s.Task.Seconds, s.Collect.Seconds), dt) }

// TaskInitial returns the deviation of each state's first error in the task.
func (s Spec) TaskInitial() []float64 {
	if len(s.Task.Initial) == 0 && (s.Task.Reference.Stated() || s.Task.Start != nil) {
		return make([]float64, len(s.States))
	}
	return typical(s.Task.Initial, s.Cost.Q)
}

func (t Task) check(s Spec) error {
	return fault.First(CheckRange("task.seconds", t.Seconds, 0, 1e9), t.Initial.CheckSizes("task.initial", len(s.States)),
		t.Start.Check("task.start", len(s.States)), t.Reference.check(s))
}
