package validate

import (
	"io"
	"math"

	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/problem"
)

// FormatVersion is the version of the reports that this build writes.
const FormatVersion = 1

// Kinds of evidence.
const (
	Simulated  = "simulator"  // draws of a plant file
	Identified = "identified" // draws of a model fitted to data
)

// Report is report.json.
type Report struct {
	FormatVersion int    `json:"format_version"`
	Passed        bool   `json:"passed"`
	Verdict       string `json:"verdict"` // one sentence
	// Relaxed lists the gates that the problem file set below their defaults.
	Relaxed     []string `json:"relaxed_gates,omitempty"`
	Evidence    string   `json:"evidence"`
	Uncertainty string   `json:"uncertainty,omitempty"` // what the samples are draws of
	Gates       []Gate   `json:"gates"`
	Samples     int      `json:"samples"`
	Seed        uint64   `json:"seed"`
	// Exact says that costs come from Lyapunov equations, over an infinite
	// horizon, and not from flying the task.
	Exact bool `json:"exact_costs,omitempty"`

	States        []string     `json:"states,omitempty"`
	Inputs        []string     `json:"inputs,omitempty"`
	OpenLoopPoles [][2]float64 `json:"open_loop_poles,omitempty"` // nominal, discrete: real, imaginary
	Baseline      *Score       `json:"baseline,omitempty"`
	Candidate     *Score       `json:"candidate,omitempty"`

	// Autopilot holds the results per axis, for a flight log.
	Autopilot *Autopilot `json:"autopilot,omitempty"`

	GainsSHA256 string          `json:"gains_sha256,omitempty"` // of the very file validated
	Sources     []problem.Input `json:"sources,omitempty"`      // the plant file or held-out data
	Version     string          `json:"hindgain_version"`
}

// Gate is one requirement and its outcome.
type Gate struct {
	Name   string        `json:"name"`
	Passed bool          `json:"passed"`
	Value  problem.Float `json:"value"`
	Limit  float64       `json:"limit"`
	Detail string        `json:"detail"`
}

// Score is how one controller did.
type Score struct {
	Cost          problem.Float `json:"cost"` // the nominal plant on the problem's task
	CostQuantiles Quantiles     `json:"cost_quantiles"`
	Stable        Share         `json:"stable"`
	// TrackingError and Effort are the RMS of each error and each input:
	// medians over the stable samples.
	TrackingError []problem.Float `json:"tracking_error,omitempty"`
	Effort        []problem.Float `json:"effort,omitempty"`
	Saturation    float64         `json:"saturation"`   // mean share of steps with an input at a limit
	Worst         int             `json:"worst_sample"` // for --replay

	// The rest describe the nominal plant.
	SteadyError []problem.Float `json:"steady_error,omitempty"` // RMS over the task's last quarter
	Step        *StepResponse   `json:"step,omitempty"`
	Poles       [][2]float64    `json:"poles,omitempty"`
	Radius      problem.Float   `json:"spectral_radius,omitempty"`
	Margins     []Margin        `json:"margins,omitempty"`

	// Costs holds every sample's cost, +Inf if unstable.
	Costs []float64 `json:"-"`
	// Traces are present when Options.Traces is set.
	Traces *Traces `json:"-"`
}

// Quantiles of the held-out samples; an unstable sample counts as infinite.
type Quantiles struct {
	P05 problem.Float `json:"p05"`
	P25 problem.Float `json:"p25"`
	P50 problem.Float `json:"p50"`
	P75 problem.Float `json:"p75"`
	P95 problem.Float `json:"p95"`
	Max problem.Float `json:"max"`
}

// Share is a proportion of the samples, with its 95% Wilson interval.
type Share struct {
	Count int     `json:"count"`
	Share float64 `json:"share"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// StepResponse describes the task's last step of the reference.
type StepResponse struct {
	State     string        `json:"state"`
	Overshoot float64       `json:"overshoot"`   // share of the step
	Settling  problem.Float `json:"settling_s"`  // into a 5% band, from the step
	Error     float64       `json:"final_error"` // mean size over the last second
}

// Margin is the robustness of the loop broken at one input, the others closed.
type Margin struct {
	Input       string        `json:"input"`
	GainUpDB    problem.Float `json:"gain_up_db"`
	GainDownDB  problem.Float `json:"gain_down_db"`
	PhaseDeg    problem.Float `json:"phase_deg"`
	DelayS      problem.Float `json:"delay_s"`
	CrossoverHz float64       `json:"crossover_hz"`
	Sensitivity problem.Float `json:"peak_sensitivity"`
}

// GainDB returns the smaller of the two gain margins.
func (m Margin) GainDB() problem.Float { return min(m.GainUpDB, m.GainDownDB) }

// WorstMargin returns the worst of each figure; NaN if there are no margins.
func WorstMargin(margins ...Margin) Margin {
	if len(margins) == 0 {
		none := problem.Float(math.NaN())
		return Margin{GainUpDB: none, GainDownDB: none, PhaseDeg: none, DelayS: none, Sensitivity: none}
	}
	w := margins[0]
	for _, m := range margins[1:] {
		w = Margin{GainUpDB: min(w.GainUpDB, m.GainUpDB), GainDownDB: min(w.GainDownDB, m.GainDownDB), PhaseDeg: min(w.PhaseDeg, m.PhaseDeg),
			DelayS: min(w.DelayS, m.DelayS), Sensitivity: max(w.Sensitivity, m.Sensitivity)}
	}
	return w
}

// Write writes the report as JSON.
func (r *Report) Write(w io.Writer) error { return config.WriteJSON(w, r) }

// LoadReport reads a report.
func LoadReport(path string) (*Report, error) {
	data, err := config.Read(path, config.MaxJSON)
	if err != nil {
		return nil, err
	}
	r := new(Report)
	return r, config.JSON(path, "report", data, FormatVersion, r)
}
