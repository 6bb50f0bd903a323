package problem

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hindgain/hindgain/fault"
)

// Limits on a stated history, in steps.
const (
	MaxOrder = 16
	MaxDelay = 64
)

// Learn holds the options of the least-squares learners. Whatever is left out
// is chosen from the data.
type Learn struct {
	Iteration string `json:"iteration,omitempty"` // policy (the default) or value
	// Order is how many earlier samples of the states the law may use, and
	// Delay how many steps an input takes to act.
	Order *int `json:"order,omitempty"`
	Delay *int `json:"delay,omitempty"`
	// Trim says whether the dynamics have a constant term.
	Trim *bool `json:"trim,omitempty"`
	// Integral gives states integral action: each one's time constant, s.
	Integral map[string]float64 `json:"integral,omitempty"`
}

// ValueIteration says whether the problem asks for value iteration.
func (l Learn) ValueIteration() bool { return strings.EqualFold(l.Iteration, "value") }

func (l Learn) check(s Spec) error {
	err := CheckName("learn.iteration", cmp.Or(l.Iteration, "policy"), "policy", "value")
	if l.Order != nil {
		err = fault.First(err, CheckRange("learn.order", *l.Order, 0, MaxOrder))
	}
	if l.Delay != nil {
		err = fault.First(err, CheckRange("learn.delay", *l.Delay, 0, MaxDelay))
	}
	for name, seconds := range l.Integral {
		key := fmt.Sprintf("learn.integral.%s", name)
		err = fault.First(err, CheckName(key, name, s.States...), CheckRange(key, seconds, 1e-6, 1e6))
	}
	return err
}
