package validate

import (
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/problem"
)

// Autopilot holds a flight log's results per axis.
type Autopilot struct {
	controllers.Aircraft
	// Next says what to do now, in order.
	Next     []string       `json:"next,omitempty"`
	Axes     []Axis         `json:"axes"` // roll, pitch, yaw
	Timeline []problem.Span `json:"timeline,omitempty"`
	// Files names the parameter files written beside the report.
	Files []string `json:"parameter_files,omitempty"`
}

// Axis is the result on one axis.
type Axis struct {
	controllers.Finding
	// Checks are those of the data, then those of validation.
	Checks []Gate `json:"checks,omitempty"`
	// ModelLow and ModelHigh hold the 5th and 95th percentile of each of the
	// model's numbers over the held-out draws.
	ModelLow  *controllers.AxisModel `json:"model_p05,omitempty"`
	ModelHigh *controllers.AxisModel `json:"model_p95,omitempty"`
	// Flown and Proposed are absent on a refused axis, and equal on a kept one.
	Flown    *Figures `json:"flown,omitempty"`
	Proposed *Figures `json:"proposed,omitempty"`

	// Evidence and Fitted are for plots. Fitted needs a model and
	// [Options.Traces]; Predicted is Evidence.Trained's response, with no band.
	Evidence          controllers.Evidence `json:"-"`
	Fitted, Predicted *Band                `json:"-"`
}

// Band is a model's rate over command, with the 5th and 95th percentiles of
// the held-out draws.
type Band struct {
	Hz                            []float64
	Gain, GainLow, GainHigh       []float64 // rad/s per unit of command
	PhaseDeg, PhaseLow, PhaseHigh []float64
}

// Figures say how one set of gains flies the identified model. Errors,
// overshoot and settling are infinite if the loop is unstable.
type Figures struct {
	Stable bool `json:"stable"`
	// StickError and GustError are RMS attitude errors in rad, under standard
	// stick movements and gusts. Error combines them, and is the axis's cost.
	Error      problem.Float `json:"error"`
	StickError problem.Float `json:"stick_error"`
	GustError  problem.Float `json:"gust_error"`
	// Margin is the worse of attitude loop open and closed; its crossover is
	// the rate loop's.
	Margin
	// HeldOutSensitivity is the 95th percentile over the held-out draws.
	HeldOutSensitivity problem.Float `json:"held_out_sensitivity"`
	BandwidthHz        float64       `json:"bandwidth_hz"` // of the attitude loop
	// Overshoot, as a share, and Settling, into a 5% band, follow a brisk 10°
	// stick step.
	Overshoot problem.Float `json:"overshoot"`
	Settling  problem.Float `json:"settling_s"`
	// NoiseGain is RMS command per rad/s of white gyro noise; CommandNoise is
	// the RMS command that the logged noise causes, where full range is 1.
	NoiseGain    float64 `json:"noise_gain"`
	CommandNoise float64 `json:"command_noise"`
	Slew         float64 `json:"slew_per_s"`   // RMS rate of change of the command
	PeakCommand  float64 `json:"peak_command"` // in a standard stick movement

	Curves *Curves `json:"-"` // present with [Options.Traces]
}

// Curves are the responses of one set of gains on the identified model.
type Curves struct {
	// Time, in s, is shared by the attitudes, in rad, after the stick step
	// (whose setpoint is Target) and after a half-second gust.
	Time, Target, Step, Gust []float64
	// Hz is shared by the sensitivity with the attitude loop closed and open,
	// and by the command per rad/s of gyro noise.
	Hz, Sensitivity, RateSensitivity, Noise []float64
}
