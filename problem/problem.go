// Package problem describes what to control and what good control means:
// signals, cost, limits, the baseline controller, the task and the gates that
// gains must pass. It says nothing of the true plant, so learners may read all
// of it. Everything is SI, and feedback is u = -Kx.
package problem

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
)

// Limits on a problem's size.
const (
	MaxStates = 64
	MaxInputs = 16
	MaxSteps  = 1_000_000_000 // in one simulated dataset
	maxName   = 128           // bytes in a signal's name
)

// Spec is a problem file. Only States, Inputs and Cost are required.
type Spec struct {
	Name       string   `json:"name,omitempty"`
	States     []string `json:"states"`
	Inputs     []string `json:"inputs"`
	StateUnits []string `json:"state_units,omitempty"`
	InputUnits []string `json:"input_units,omitempty"`
	Method     string   `json:"method,omitempty"`
	Cost       Cost     `json:"cost"`
	Limits     Limits   `json:"limits,omitzero"`
	Baseline   Baseline `json:"baseline,omitzero"`
	Task       Task     `json:"task,omitzero"`
	Collect    Collect  `json:"collect,omitzero"`
	Gates      Gates    `json:"gates,omitzero"`
	Log        Mapping  `json:"log,omitzero"`
	Model      *Model   `json:"model,omitempty"` // stated by the user, for learners that need one
	Learn      Learn    `json:"learn,omitzero"`
	Basis      Basis    `json:"basis,omitzero"`
	Robust     Robust   `json:"robust,omitzero"`
	Adapt      Adapt    `json:"adapt,omitzero"`
	Neural     Neural   `json:"neural,omitzero"`
}

// Load reads and checks a problem file.
func Load(path string) (Spec, error) {
	data, err := config.Read(path, config.MaxYAML)
	if err != nil {
		return Spec{}, err
	}
	return Parse(path, data)
}

// Parse reads and checks the text of the problem file at path. Files that it
// names are read relative to path and become part of the result.
func Parse(path string, data []byte) (Spec, error) {
	var s Spec
	places, err := config.YAML(path, data, &s)
	if err == nil {
		err = s.checkSignals()
		if err == nil {
			err = fault.First(s.Cost.resolve(s), s.Task.Reference.resolve(filepath.Dir(path)), underCollect(s.Collect.Reference.resolve(filepath.Dir(path))))
		}
		if err == nil {
			err = s.Check()
		}
		err = places.Locate(err)
	}
	if err != nil {
		return Spec{}, err
	}
	return s, nil
}

// Check reports the first thing wrong with the problem.
func (s Spec) Check() error {
	if err := s.checkSignals(); err != nil {
		return err
	}
	n, m := len(s.States), len(s.Inputs)
	if err := fault.First(s.Cost.check(n, m), s.Limits.Check(m)); err != nil {
		return err
	}
	if s.Model != nil {
		if err := s.Model.Check("model", n, m); err != nil {
			return err
		}
	}
	return fault.First(s.Baseline.check(s), s.Task.check(s), s.Collect.check(s), s.Gates.check(),
		s.Log.check(s), s.Learn.check(s), s.Basis.check(), s.Robust.check(s), s.Adapt.check(s), s.Neural.check(s))
}

func (s Spec) checkSignals() error {
	return fault.First(CheckSignals(s.States, s.Inputs),
		checkUnits("state_units", s.StateUnits, len(s.States)), checkUnits("input_units", s.InputUnits, len(s.Inputs)))
}

// CheckSignals reports missing, surplus or repeated names. Names that differ
// only in letter case count as repeated, because files are matched without it.
func CheckSignals(states, inputs []string) error {
	seen := map[string]bool{}
	check := func(key string, names []string, most int) error {
		if len(names) == 0 || len(names) > most {
			return fault.Key(key, "has %d names; list between 1 and %d, as in %s: [a, b]", len(names), most, key)
		}
		for i, name := range names {
			at := fmt.Sprintf("%s[%d]", key, i)
			if strings.TrimSpace(name) == "" || len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) {
				return fault.Key(at, "a name is one line of 1 to %d characters", maxName)
			}
			if seen[strings.ToLower(name)] {
				return fault.Key(at, "%q is used twice (letter case is ignored); rename one", name)
			}
			seen[strings.ToLower(name)] = true
		}
		return nil
	}
	return fault.First(check("states", states, MaxStates), check("inputs", inputs, MaxInputs))
}

func checkUnits(key string, units []string, n int) error {
	if len(units) != 0 && len(units) != n {
		return fault.Key(key, "has %d entries; give %d, one per signal", len(units), n)
	}
	return nil
}

// Index finds name among names, ignoring letter case, or returns -1.
func Index(names []string, name string) int {
	return slices.IndexFunc(names, func(s string) bool { return strings.EqualFold(s, name) })
}

// CheckName reports a value of key that is not one of names.
func CheckName(key, name string, names ...string) error {
	if Index(names, name) < 0 {
		return fault.Key(key, "%q is not one of %s", name, strings.Join(names, ", "))
	}
	return nil
}

// CheckRange reports a value of key outside [lo, hi].
func CheckRange[T int | float64](key string, v, lo, hi T) error {
	if !(lo <= v && v <= hi) {
		return fault.Key(key, "is %v; give a value from %v to %v", v, lo, hi)
	}
	return nil
}

// typicalShare of 1/√weight is a small disturbance: it adds 0.01 to the cost
// of a step.
const typicalShare = 0.1

// typical returns the given sizes, or else typicalShare/√Wᵢᵢ; zero for a
// signal that has no weight.
func typical(given Each, w Weights) []float64 {
	sizes := make([]float64, len(w))
	for i := range sizes {
		if sizes[i] = given.At(i); len(given) == 0 && w[i][i] > 0 {
			sizes[i] = typicalShare / math.Sqrt(w[i][i])
		}
	}
	return sizes
}
