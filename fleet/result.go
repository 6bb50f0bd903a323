// Package fleet summarises many logs: one row for each, grouped by vehicle, with
// the changes between a vehicle's flights.
package fleet

import (
	"strings"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/validate"
)

// FormatVersion is the version of the result files that this build writes.
const FormatVersion = 1

// Verdicts on a log.
const (
	Tuned     = "tuned"     // some axis has new gains
	Confirmed = "confirmed" // the flown gains are to be kept
	Passed    = "passed"    // a fit to a problem file passed validation
	Refused   = "refused"   // the data cannot support gains
	Failed    = "failed"    // the gains failed validation
	Unread    = "error"     // the file could not be processed
)

// Result is what became of one log, or of one vehicle's logs pooled.
type Result struct {
	FormatVersion int `json:"format_version"`
	// Key is a hash of the content and settings that gave this result, and
	// Files lists what was written beside it.
	Key   string   `json:"key"`
	Files []string `json:"files"`

	Verdict  string `json:"verdict"`
	Reason   string `json:"reason"`
	Board    string `json:"vehicle_id,omitempty"` // hashed
	Started  string `json:"started,omitempty"`
	Firmware string `json:"firmware,omitempty"`
	Axes     []Axis `json:"axes,omitempty"`
	Fit      *Fit   `json:"fit,omitempty"`

	Name    string `json:"-"` // the log's path in the batch, or the vehicle's name
	Page    string `json:"-"` // relative to the summary; empty if there is none
	Content string `json:"-"` // the log's hash, which its copies share
	Reused  bool   `json:"-"` // an earlier run had finished it
}

// Axis is one axis of a flight log that has a model to be trusted, or else only
// a name and a verdict.
type Axis struct {
	Name    string                 `json:"name"`
	Verdict string                 `json:"verdict"`
	Model   *controllers.AxisModel `json:"model,omitempty"`
	// GainError and LateError are the standard errors of the model's gain and
	// of its lag plus delay.
	GainError float64             `json:"gain_error,omitempty"`
	LateError float64             `json:"late_error,omitempty"`
	Margin    validate.Margin     `json:"margin,omitzero"`
	Params    []controllers.Param `json:"params,omitempty"`
}

// Fit is a recording fitted to a problem file.
type Fit struct {
	Stable       float64           `json:"stable"`
	Cost         problem.Float     `json:"cost"`          // median
	BaselineCost problem.Float     `json:"baseline_cost"` // 0 with no baseline
	Margins      []validate.Margin `json:"margins,omitempty"`
	K            problem.Matrix    `json:"K,omitempty"`
	Model        *problem.Model    `json:"model,omitempty"`
}

// OfTune summarises the report of a flight log.
func OfTune(r *validate.Report) Result {
	a := r.Autopilot
	result := Result{Verdict: Refused, Reason: r.Verdict, Board: a.VehicleID, Started: a.Started, Firmware: string(a.Firmware)}
	if r.Passed {
		result.Verdict = Confirmed
	} else {
		result.Reason = strings.Join(append([]string{r.Verdict}, a.Next...), " ")
	}
	for _, found := range a.Axes {
		axis := Axis{Name: found.Name, Verdict: string(found.Verdict)}
		if found.Proposed != nil && found.ModelLow != nil {
			const deviations = 3.29 // between the 5th and 95th percentiles
			low, high := found.ModelLow, found.ModelHigh
			axis.Model, axis.Margin, axis.Params = found.Model, found.Proposed.Margin, found.Params
			axis.GainError, axis.LateError = (high.Gain-low.Gain)/deviations, max(high.Lag-low.Lag, high.Delay-low.Delay)/deviations
		}
		result.Axes = append(result.Axes, axis)
		if found.Verdict == controllers.Tuned {
			result.Verdict = Tuned
		}
	}
	return result
}

// OfFit summarises a fit to a problem file and its validation.
func OfFit(g *controllers.Gains, r *validate.Report) Result {
	c := r.Candidate
	result := Result{Verdict: Failed, Reason: r.Verdict, Fit: &Fit{Stable: c.Stable.Share, Cost: c.CostQuantiles.P50, Margins: c.Margins, K: g.K, Model: g.Model}}
	if r.Passed {
		result.Verdict = Passed
	}
	if r.Baseline != nil {
		result.Fit.BaselineCost = r.Baseline.CostQuantiles.P50
	}
	return result
}

// usable says whether the result holds gains that may be flown.
func (r *Result) usable() bool {
	return r.Verdict == Tuned || r.Verdict == Confirmed || r.Verdict == Passed
}
