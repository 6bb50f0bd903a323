package controllers

import (
	"encoding/json"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// AxisModel is how one axis of a multicopter answers its command, in SI:
//
//	rate/command = Gain (1 + Lead s) exp(-Delay s) / ((s + Drag)(1 + Lag s))
//
// times 1 + ModeShare s²/(s² + 2ζω s + ω²) if the frame has a resonance at
// ω = 2π ModeHz. Delay includes the half step for which a command is held.
type AxisModel struct {
	Gain  float64 `json:"gain"` // rad/s² per unit of command
	Lag   float64 `json:"lag_s"`
	Delay float64 `json:"delay_s"`
	Lead  float64 `json:"lead_s"`
	Drag  float64 `json:"drag_per_s"`

	ModeHz      float64 `json:"mode_hz,omitempty"`
	ModeDamping float64 `json:"mode_damping,omitempty"` // ζ
	ModeShare   float64 `json:"mode_share,omitempty"`
}

// Drive returns angular acceleration over command, before drag, at w rad/s,
// and its derivative with respect to s.
func (m AxisModel) Drive(w float64) (b, slope complex128) {
	lag := complex(1, -m.Lag*w) * complex(1/(1+m.Lag*w*m.Lag*w), 0)
	common := cmplx.Rect(m.Gain, -m.Delay*w) * lag
	b = common * complex(1, m.Lead*w)
	slope = common*complex(m.Lead, 0) - b*(complex(m.Delay, 0)+complex(m.Lag, 0)*lag)
	if m.ModeHz > 0 {
		s, omega := complex(0, w), 2*math.Pi*m.ModeHz
		poles := 1 / complex(omega*omega-w*w, 2*m.ModeDamping*omega*w)
		flex := complex(m.ModeShare, 0) * s * poles
		slope = slope*(1+flex*s) + b*flex*(2-s*poles*complex(2*m.ModeDamping*omega, 2*w))
		b *= 1 + flex*s
	}
	return b, slope
}

// Response returns rate over command at w rad/s.
func (m AxisModel) Response(w float64) complex128 {
	b, _ := m.Drive(w)
	return b * complex(m.Drag, -w) * complex(1/(m.Drag*m.Drag+w*w), 0)
}

// Phase returns that of the response, in rad, unwrapped from low frequency.
func (m AxisModel) Phase(w float64) float64 {
	phase := math.Atan(m.Lead*w) - math.Atan(m.Lag*w) - math.Atan2(w, m.Drag) - m.Delay*w
	if omega := 2 * math.Pi * m.ModeHz; omega > 0 {
		loss := 2 * m.ModeDamping * omega * w
		phase += math.Atan2(loss, omega*omega-(1+m.ModeShare)*w*w) - math.Atan2(loss, omega*omega-w*w)
	}
	return phase
}

// Perturbed returns the model with its gain multiplied and its delay extended.
func (m AxisModel) Perturbed(gain, delay float64) AxisModel {
	m.Gain *= gain
	m.Delay += delay
	return m
}

// Row returns the fields in the order of their declaration.
func (m AxisModel) Row() [8]float64 {
	return [8]float64{m.Gain, m.Lag, m.Delay, m.Lead, m.Drag, m.ModeHz, m.ModeDamping, m.ModeShare}
}

// ModelOfRow is the inverse of [AxisModel.Row].
func ModelOfRow(r [8]float64) AxisModel {
	return AxisModel{r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]}
}

// Check reports a model, found under key, that no multicopter could have.
func (m AxisModel) Check(key string) error {
	return fault.First(problem.CheckRange(key+".gain", m.Gain, 1e-3, 1e6), problem.CheckRange(key+".lag_s", m.Lag, 0, 10),
		problem.CheckRange(key+".delay_s", m.Delay, -0.1, 1), problem.CheckRange(key+".lead_s", m.Lead, 0, 1000*m.Lag),
		problem.CheckRange(key+".drag_per_s", m.Drag, 0, 1e3), problem.CheckRange(key+".mode_hz", m.ModeHz, 0, 1e3),
		problem.CheckRange(key+".mode_damping", m.ModeDamping, min(m.ModeHz, 1e-3), 0.99), problem.CheckRange(key+".mode_share", m.ModeShare, -100, 100))
}

// AxisModels are stored one to a row: gain, lag, delay, lead and drag, then the
// resonance's three numbers if there is one.
type AxisModels []AxisModel

// MarshalJSON writes the rows.
func (models AxisModels) MarshalJSON() ([]byte, error) {
	rows := make([][]float64, len(models))
	for i, m := range models {
		row := m.Row()
		if rows[i] = row[:]; m.ModeHz == 0 {
			rows[i] = row[:5]
		}
	}
	return json.Marshal(rows)
}

// UnmarshalJSON reads the rows.
func (models *AxisModels) UnmarshalJSON(text []byte) error {
	var rows [][]float64
	if err := json.Unmarshal(text, &rows); err != nil {
		return err
	}
	*models = make(AxisModels, len(rows))
	for i, numbers := range rows {
		var row [8]float64
		if copy(row[:], numbers); len(numbers) != 5 && len(numbers) != len(row) {
			return errors.New("a held-out model needs 5 numbers, or 8 with a resonance")
		}
		(*models)[i] = ModelOfRow(row)
	}
	return nil
}

// Conditions are what a flight showed of one axis besides its dynamics.
type Conditions struct {
	Gust float64 `json:"gust"` // RMS angular acceleration that the command does not explain, rad/s²
	Room float64 `json:"room"` // the command at which a motor saturates, from hover
	// NoisePower is the variance of the filtered rate that the command does
	// not explain, in (rad/s)², in bands centred on NoiseHz.
	NoiseHz    []float64 `json:"noise_hz"`
	NoisePower []float64 `json:"noise_power"`
	// JitterPower is that of the attitude's vibration, in rad², if the log shows it.
	JitterPower []float64 `json:"jitter_power,omitempty"`
	// Aliased means that the log was slower than the loop, so the noise may
	// really lie at any frequency.
	Aliased bool `json:"aliased,omitempty"`
	// PeakHz lists narrow peaks of the rate that may be resonances.
	PeakHz []float64 `json:"peak_hz,omitempty"`
	// WatchedHz is how far up a resonance would have been among them.
	WatchedHz float64 `json:"watched_hz,omitempty"`
}

func (c Conditions) check(key string) error {
	if len(c.NoiseHz) != len(c.NoisePower) || len(c.NoiseHz) > maxCurve || len(c.PeakHz) > maxCurve {
		return fault.Key(key, "needs one noise_power for each noise_hz, and at most %d bands or peaks", maxCurve)
	}
	for _, power := range slices.Concat(c.NoisePower, c.JitterPower) {
		if err := problem.CheckRange(key+".noise_power", power, 0, 1e12); err != nil {
			return err
		}
	}
	return fault.First(problem.CheckRange(key+".gust", c.Gust, 0, 1e9), problem.CheckRange(key+".room", c.Room, 0.01, 1))
}

// maxCurve bounds the points of a stored curve.
const maxCurve = 2000

// Evidence is what a flight measured on one axis, kept for the report's plots.
// Parts that a refusal prevented are absent.
type Evidence struct {
	// Trace is the flight, thinned to the extremes of short stretches.
	Trace []TracePiece `json:"trace,omitempty"`
	// Coherence is that of the instrument with the command at each of Hz. It
	// counts as excitation above Threshold.
	Hz        []float64 `json:"hz,omitempty"`
	Coherence []float64 `json:"coherence,omitempty"`
	Threshold float64   `json:"threshold,omitempty"`
	// Measured is the response at the coherent frequencies. HeldOut is the same
	// from half of the flight, and Trained the model fitted to the other half.
	Measured Measurement `json:"measured,omitzero"`
	HeldOut  Measurement `json:"held_out,omitzero"`
	Trained  *AxisModel  `json:"trained,omitempty"`
}

// TracePiece is one stretch of a log: seconds on its clock, and rates in rad/s.
type TracePiece struct {
	Source   string    `json:"source"`
	Time     []float64 `json:"time"`
	Setpoint []float64 `json:"setpoint"`
	Rate     []float64 `json:"rate"`
}

// Measurement is rate over command, with the gyro's filters taken out.
type Measurement struct {
	Hz       []float64 `json:"hz"`
	Gain     []float64 `json:"gain"`      // rad/s per unit of command
	PhaseDeg []float64 `json:"phase_deg"` // on the model's branch
	Error    []float64 `json:"error"`     // standard error, as a share of Gain and in rad of phase
}

func (e *Evidence) check(key string) error {
	ok := len(e.Hz) == len(e.Coherence)
	for _, m := range []Measurement{e.Measured, e.HeldOut} {
		n := len(m.Hz)
		ok = ok && len(m.Gain) == n && len(m.PhaseDeg) == n && len(m.Error) == n && n <= maxCurve
	}
	for _, p := range e.Trace {
		ok = ok && len(p.Setpoint) == len(p.Time) && len(p.Rate) == len(p.Time)
	}
	if !ok {
		return fault.Key(key, "has curves whose lengths do not match; fit the gains again")
	}
	if e.Trained != nil {
		return e.Trained.Check(key + ".trained")
	}
	return nil
}
