package fleet

import (
	"encoding/json"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/report"
	"github.com/hindgain/hindgain/validate"
)

// Summary is the outcome of a batch.
type Summary struct {
	Logs     []*Result // in the order of their names
	Vehicles []*Vehicle
}

// Totals is a summary in a few numbers.
type Totals struct {
	Logs     int            `json:"logs"`
	Reused   int            `json:"reused"`
	Verdicts map[string]int `json:"verdicts"`
	Vehicles int            `json:"vehicles"`
	Drift    []string       `json:"drift"`
	Files    []string       `json:"files"`
}

// Totals counts the summary, whose files are given.
func (s *Summary) Totals(files []string) *Totals {
	t := &Totals{Logs: len(s.Logs), Verdicts: map[string]int{}, Vehicles: len(s.Vehicles), Drift: []string{}, Files: files}
	for _, log := range s.Logs {
		t.Verdicts[log.Verdict]++
		if log.Reused {
			t.Reused++
		}
	}
	for _, v := range s.Vehicles {
		for _, drift := range v.Drift {
			t.Drift = append(t.Drift, v.Name+": "+drift)
		}
	}
	return t
}

// Table returns one row per log.
func (s *Summary) Table() *Table {
	vehicleOf := map[*Result]*Vehicle{}
	for _, v := range s.Vehicles {
		for _, log := range v.Logs {
			vehicleOf[log] = v
		}
	}
	t := &Table{rows: len(s.Logs)}
	for i, log := range s.Logs {
		v := vehicleOf[log]
		if v == nil {
			v = new(Vehicle)
		}
		for _, cell := range [][2]string{{"log", log.Name}, {"verdict", log.Verdict}, {"vehicle", v.Name}, {"started", log.Started}, {"firmware", log.Firmware},
			{"reason", log.Reason}, {"vehicle_drift", strings.Join(v.Drift, " ")}, {"report", log.Page}} {
			t.setText(cell[0], i, cell[1])
		}
		if f := log.Fit; f != nil {
			t.setNumber("stable", i, f.Stable)
			t.setNumber("cost", i, float64(f.Cost))
			t.setNumber("baseline_cost", i, nanIfZero(float64(f.BaselineCost)))
			t.setMargin("", i, f.Margins...)
			t.setText("K", i, asJSON(f.K))
			t.setText("model", i, asJSON(f.Model))
		}
	}
	// Axis by axis, so that the order of the columns does not depend on the logs.
	for a, name := range autopilot.AxisNames {
		for i, log := range s.Logs {
			if a < len(log.Axes) {
				t.setAxis(name+"_", i, log.Axes[a])
			}
		}
	}
	return t
}

func (t *Table) setAxis(prefix string, row int, a Axis) {
	t.setText(prefix+"verdict", row, a.Verdict)
	if a.Model == nil {
		return
	}
	t.setNumber(prefix+"model_gain", row, a.Model.Gain)
	t.setNumber(prefix+"model_lag_s", row, a.Model.Lag)
	t.setNumber(prefix+"model_delay_s", row, a.Model.Delay)
	t.setMargin(prefix, row, a.Margin)
	for _, p := range a.Params {
		t.setNumber(prefix+strings.ToLower(string(p.Term))+"_flown", row, p.Flown)
		t.setNumber(prefix+strings.ToLower(string(p.Term)), row, p.Proposed)
	}
}

// setMargin writes the worst of each figure.
func (t *Table) setMargin(prefix string, row int, margins ...validate.Margin) {
	m := validate.WorstMargin(margins...)
	t.setNumber(prefix+"peak_sensitivity", row, nanIfZero(float64(m.Sensitivity)))
	t.setNumber(prefix+"phase_margin_deg", row, float64(m.PhaseDeg))
	t.setNumber(prefix+"gain_margin_db", row, float64(m.GainDB()))
}

func nanIfZero(v float64) float64 {
	if v == 0 {
		return math.NaN()
	}
	return v
}

func asJSON[T problem.Matrix | *problem.Model](v T) string {
	text, _ := json.Marshal(v) // both passed their checks, so are finite
	return strings.TrimSuffix(string(text), "null")
}

// WriteIndex writes the summary as a web page that links to the given files.
func (s *Summary) WriteIndex(w io.Writer, files []string, command string) error {
	page, listed := report.Fleet{Files: files, Command: command}, map[*Result]bool{}
	for _, v := range s.Vehicles {
		for _, log := range v.Logs {
			page.Logs, listed[log] = append(page.Logs, log.entry(v.Name)), true
		}
		entry := report.FleetVehicle{Name: v.Name, Drift: v.Drift, Verdict: Refused, Reason: "None of its logs could be used."}
		if p := v.Pooled; p != nil {
			entry.Link, entry.Verdict, entry.Reason = p.Page, p.Verdict, p.Reason
		}
		page.Vehicles = append(page.Vehicles, entry)
	}
	for _, log := range slices.DeleteFunc(slices.Clone(s.Logs), func(r *Result) bool { return listed[r] }) {
		page.Logs = append(page.Logs, log.entry(""))
	}
	return report.WriteFleet(w, page)
}

func (r *Result) entry(vehicle string) report.FleetLog {
	date, _ := time.Parse(time.RFC3339, r.Started) // zero if the log has none
	entry := report.FleetLog{Name: r.Name, Link: r.Page, Vehicle: vehicle, Date: date, Verdict: r.Verdict, Reason: r.Reason}
	for _, a := range r.Axes {
		axis := report.FleetAxis{Name: a.Name, Verdict: a.Verdict}
		if m := a.Margin; a.Model != nil {
			axis.Gain, axis.Lag, axis.Delay = a.Model.Gain, a.Model.Lag, a.Model.Delay
			axis.Sensitivity, axis.PhaseDeg, axis.GainDB = float64(m.Sensitivity), float64(m.PhaseDeg), float64(min(m.GainUpDB, m.GainDownDB))
		}
		for _, p := range a.Params {
			axis.Params = append(axis.Params, report.FleetParam{Name: p.Name, Flown: p.Flown, Proposed: p.Proposed})
		}
		entry.Axes = append(entry.Axes, axis)
	}
	if f := r.Fit; f != nil {
		entry.Fit = &report.FleetFit{Cost: float64(f.Cost), BaselineCost: float64(f.BaselineCost), Stable: f.Stable}
	}
	return entry
}
