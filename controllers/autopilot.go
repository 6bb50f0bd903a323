package controllers

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// Autopilot is the law of a gain file of kind pid: a multicopter's cascade on
// roll, pitch and yaw, as flown and as proposed.
type Autopilot struct {
	Aircraft
	Axes [3]Axis `json:"axes"`
}

// Aircraft says whose flight was tuned.
type Aircraft struct {
	Firmware        pid.Firmware `json:"firmware"`
	FirmwareVersion string       `json:"firmware_version,omitempty"`
	Vehicle         string       `json:"vehicle"`
	VehicleID       string       `json:"vehicle_id,omitempty"` // a hash of the board's id
	Started         string       `json:"started,omitempty"`    // of the last log, RFC 3339
	SystemID        int          `json:"system_id"`            // MAVLink's
	Notes           []string     `json:"notes,omitempty"`      // damage skipped, values assumed, logs left out
}

// Flew reports whether a log with this firmware and id may be the aircraft's.
func (a Aircraft) Flew(firmware pid.Firmware, id string) bool {
	return firmware == a.Firmware && (id == a.VehicleID || id == "" || a.VehicleID == "")
}

// Verdict is the decision on one axis.
type Verdict string

// The verdicts. Only a tuned axis changes any parameter.
const (
	Tuned   Verdict = "tuned"
	Keep    Verdict = "keep"
	Refused Verdict = "refused"
)

// Axis is one axis of an [Autopilot].
type Axis struct {
	Finding
	Flown    pid.Axis `json:"flown"`
	Proposed pid.Axis `json:"proposed"` // equal to Flown unless the axis is tuned
	// Retry is the flight to make should validation refuse the axis.
	Retry string `json:"retry,omitempty"`
	// Checks are the tests that the data and the model faced, up to the first
	// that failed.
	Checks     []Check    `json:"checks,omitempty"`
	Conditions Conditions `json:"conditions,omitzero"`
	// Draws are models as plausible as Model that took no part in the design.
	Draws    AxisModels `json:"held_out_models,omitempty"`
	Evidence Evidence   `json:"evidence,omitzero"`
}

// Finding is the decision on one axis, and its grounds.
type Finding struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`         // one sentence, with the measured cause of a refusal
	Next    string  `json:"next,omitempty"` // the flight to make, after a refusal or to go further
	// Params are all those that tuning may change, changed or not.
	Params []Param `json:"params,omitempty"`

	Seconds    float64    `json:"usable_s"`
	Instrument string     `json:"instrument,omitempty"`
	VerifiedHz float64    `json:"verified_hz,omitempty"` // the top of the coherent band
	Model      *AxisModel `json:"model,omitempty"`       // may be present, and untrusted, on a refused axis
}

// Param is one of the autopilot's parameters.
type Param struct {
	Name     string        `json:"name"`
	Term     pid.Term      `json:"term"`
	Flown    float64       `json:"flown"`
	Proposed float64       `json:"proposed"`
	Min      float64       `json:"min"` // the documented range
	Max      problem.Float `json:"max"`
}

// Changed reports whether the proposal differs from what flew.
func (p Param) Changed() bool { return p.Proposed != p.Flown }

// Check is one test and its outcome.
type Check struct {
	Name   string        `json:"name"`
	Passed bool          `json:"passed"`
	Value  problem.Float `json:"value"`
	Limit  float64       `json:"limit"`
	Detail string        `json:"detail"`
}

// Propose sets the axis's proposal, and its parameters to match.
func (a *Axis) Propose(law pid.Axis) {
	a.Proposed = law
	for i := range a.Params {
		a.Params[i].Proposed = *law.Setting(a.Params[i].Term)
	}
}

// Refuse leaves the axis as it flew.
func (a *Axis) Refuse(reason, next string) {
	a.Verdict, a.Reason, a.Next = Refused, reason, next
	a.Propose(a.Flown)
}

// Changes returns the parameters that the proposal changes.
func (a *Autopilot) Changes() (changed []Param) {
	for _, axis := range a.Axes {
		changed = append(changed, axis.Params...)
	}
	return slices.DeleteFunc(changed, func(p Param) bool { return !p.Changed() })
}

// Usable reports whether some axis was tuned or confirmed.
func (a *Autopilot) Usable() bool {
	return slices.ContainsFunc(a.Axes[:], func(axis Axis) bool { return axis.Verdict != Refused })
}

// maxAxisDraws bounds the held-out models of one axis.
const maxAxisDraws = 100_000

func (a *Autopilot) check(g *Gains) error {
	if len(g.States) != 6 || len(g.Inputs) != 3 {
		return fault.Key("states", "a gain file of kind pid has three rates then three angles, and three inputs")
	}
	for i := range a.Axes {
		if err := a.Axes[i].check(fmt.Sprintf("autopilot.axes[%d]", i), a.Firmware, g.Dt); err != nil {
			return err
		}
	}
	return nil
}

func (a *Axis) check(key string, firmware pid.Firmware, dt float64) error {
	for _, law := range []pid.Axis{a.Flown, a.Proposed} {
		if err := law.Check(); err != nil {
			return fault.Key(key, "%v", err)
		}
		if law.Firmware != firmware || !(law.LoopHz*dt > 0.999 && law.LoopHz*dt < 1.001) {
			return fault.Key(key, "has another firmware or loop rate than the file; fit the gains again")
		}
	}
	// What is validated is Proposed and what is exported is Params, so the two
	// must say the same.
	expected := a.Flown
	for _, p := range a.Params {
		setting := expected.Setting(p.Term)
		switch {
		case setting == nil || *setting != p.Flown:
			return fault.Key(key+".params", "%s does not match the flown settings; fit the gains again", p.Name)
		case p.Changed() && a.Verdict != Tuned:
			return fault.Key(key+".params", "%s changes although the axis is not tuned; fit the gains again", p.Name)
		case p.Changed() && !(p.Proposed >= p.Min && p.Proposed <= float64(p.Max)):
			return fault.Key(key+".params", "%s is %g, outside its range of %g to %g", p.Name, p.Proposed, p.Min, p.Max)
		}
		*setting = p.Proposed
	}
	switch {
	case !reflect.DeepEqual(expected, a.Proposed):
		return fault.Key(key+".proposed", "does not match params; change a gain in both places, or fit the gains again")
	case a.Verdict != Tuned && a.Verdict != Keep && a.Verdict != Refused:
		return fault.Key(key+".verdict", "%q is not one of tuned, keep, refused", a.Verdict)
	case a.Verdict != Refused && (a.Model == nil || len(a.Draws) == 0) || len(a.Draws) > maxAxisDraws:
		return fault.Key(key, "needs a model and from 1 to %d held_out_models; fit the gains again", maxAxisDraws)
	}
	for i, m := range a.Draws {
		if m.Check("") != nil {
			return m.Check(fmt.Sprintf("%s.held_out_models[%d]", key, i))
		}
	}
	if a.Model == nil {
		return a.Evidence.check(key + ".evidence")
	}
	return fault.First(a.Model.Check(key+".model"), a.Conditions.check(key+".conditions"), a.Evidence.check(key+".evidence"))
}
