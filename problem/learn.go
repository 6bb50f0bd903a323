package problem

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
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
	// Instruments names what is taken to be independent of all noise: dither,
	// reference, input (its part that the past does not explain) or none.
	Instruments string `json:"instruments,omitempty"`
	// Integral gives states integral action, each with a time constant T in
	// seconds: the integrated error of state i has the weight Qᵢᵢ/T².
	Integral map[string]float64 `json:"integral,omitempty"`
	// Feedforward lists the states whose references the law may act on.
	Feedforward []string `json:"feedforward,omitempty"`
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
	err = fault.First(err, CheckName("learn.instruments", cmp.Or(l.Instruments, "none"), "dither", "reference", "input", "none"))
	for i, name := range l.Feedforward {
		err = fault.First(err, CheckName(fmt.Sprintf("learn.feedforward[%d]", i), name, s.States...))
	}
	for _, name := range slices.Sorted(maps.Keys(l.Integral)) {
		key := "learn.integral." + name
		if err = fault.First(err, CheckName(key, name, s.States...), CheckRange(key, l.Integral[name], 1e-6, 1e6)); err != nil {
			break
		}
		if i := Index(s.States, name); s.Cost.Q[i][i] == 0 {
			return fault.Key(key, "this state has no weight, so its integral would have none; give it one in cost")
		}
	}
	if len(l.Integral) > len(s.Inputs) {
		err = fault.First(err, fault.Key("learn.integral", "lists %d states, but %d inputs can hold only as many errors at zero; list fewer", len(l.Integral), len(s.Inputs)))
	}
	return err
}

// IntegralTime returns the time constant of a state's integral action, or zero.
func (l Learn) IntegralTime(state string) (seconds float64) {
	for name, t := range l.Integral {
		if strings.EqualFold(name, state) {
			seconds = max(seconds, t)
		}
	}
	return seconds
}
