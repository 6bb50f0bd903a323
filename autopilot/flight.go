// Package autopilot knows what each firmware's signals and parameters mean. It
// turns PX4 and ArduPilot logs into evenly sampled flights, carries those
// through a dataset, and writes the parameter files that ground stations load.
//
// Everything is SI, in forward-right-down body axes. Arrays of three are roll,
// pitch and yaw.
package autopilot

import (
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/problem"
)

// AxisNames are the axes, in the order of every array of three.
var AxisNames = [3]string{"roll", "pitch", "yaw"}

// Vehicle is a class of airframe.
type Vehicle string

// The classes. Only a multicopter, or a PX4 VTOL in hover, yields segments.
const (
	Multicopter Vehicle = "multicopter"
	VTOL        Vehicle = "vtol"
	FixedWing   Vehicle = "fixed-wing"
	Helicopter  Vehicle = "helicopter"
	Other       Vehicle = "other"
)

// Flight is what one log says about a vehicle's attitude and rate loops.
type Flight struct {
	Source    string       `json:"source"` // the log's name, without its folder
	Firmware  pid.Firmware `json:"firmware"`
	Version   string       `json:"version,omitempty"`
	Vehicle   Vehicle      `json:"vehicle"`
	VehicleID string       `json:"vehicle_id,omitempty"` // a hash of the board's id, if it is logged
	Started   string       `json:"started,omitempty"`    // RFC 3339 in UTC, if the log has a date
	Seconds   float64      `json:"seconds"`              // the length of the whole log
	SystemID  int          `json:"system_id"`            // MAVLink's, for parameter files

	// Params are the gain, filter and logging parameters as the log ends, and
	// Flown is what they mean. A segment may have flown other values.
	Params map[string]float64 `json:"params"`
	Flown  [3]pid.Axis        `json:"flown"`
	Knobs  [3][]Knob          `json:"knobs"`

	LogHz   float64  `json:"log_hz"` // the slower of the rate and the command, in flight
	Signals []Signal `json:"signals"`
	// Logging says which parameter to set to what for a faster log; it is
	// empty from 150 Hz up.
	Logging string    `json:"logging,omitempty"`
	Noise   *Spectrum `json:"noise,omitempty"` // if a gyro was logged faster than the loops

	Timeline []problem.Span `json:"timeline"`
	Notes    []string       `json:"notes,omitempty"`   // damage skipped, and values assumed
	Refusal  *Refusal       `json:"refusal,omitempty"` // set exactly when there are no segments
	Segments []Segment      `json:"segments"`
}

// Knob is a parameter that this vehicle has and that tuning may change. The
// flown value may lie outside the range.
type Knob struct {
	Term pid.Term      `json:"term"`
	Name string        `json:"name"`
	Min  float64       `json:"min"` // the documented range
	Max  problem.Float `json:"max"` // infinite where none is documented
}

// Signal says which logged fields supplied a signal.
type Signal struct {
	Name string  `json:"name"`
	From string  `json:"from"`
	Hz   float64 `json:"hz"` // as logged
}

// Spectrum is the one-sided power density of the gyro in flight, in
// (rad/s)²/Hz, at 0, StepHz, 2·StepHz and on to half the stream's rate. It
// holds the vehicle's motion as well as noise.
type Spectrum struct {
	From    string       `json:"from"`
	StepHz  float64      `json:"step_hz"`
	Power   [3][]float64 `json:"power"`
	Windows int          `json:"windows"` // that were averaged
}

// Hz returns the stream's rate.
func (s *Spectrum) Hz() float64 { return 2 * s.StepHz * float64(len(s.Power[0])-1) }

// Refusal says why a log holds nothing to learn from.
type Refusal struct {
	Cause  string `json:"cause"`  // as measured
	Advice string `json:"advice"` // what to set and fly next
}

// Control says what moves the setpoints in a flight mode.
type Control string

// The classes of flight mode.
const (
	// Angle: the sticks set the attitude setpoint, which holds no feedback.
	Angle Control = "angle"
	// Rate: the sticks set the rate setpoint. On PX4 no attitude loop runs,
	// and the segment's attitude setpoint merely repeats its attitude.
	Rate Control = "rate"
	// Position: the sticks move a position loop, whose feedback is in the
	// roll and pitch setpoints.
	Position Control = "position"
	// Auto: as Position, but the sticks do nothing.
	Auto Control = "auto"
)

// Injection is the place where a sweep was added.
type Injection string

// The places.
const (
	IntoStick   Injection = "stick"   // the angle asked for, rad; on yaw the rate, rad/s
	IntoRate    Injection = "rate"    // the rate setpoint, rad/s
	IntoCommand Injection = "command" // the command, which is logged with it
)

// Segment is an airborne stretch with one mode, one set of gains and no gap.
// Its columns have Rows values each; they are not part of the JSON, and [Load]
// fills them.
type Segment struct {
	Start   float64     `json:"start"` // s on the log's clock
	Dt      float64     `json:"dt"`
	Rows    int         `json:"rows"`
	Mode    string      `json:"mode"` // the firmware's name for it
	Control Control     `json:"control"`
	Flown   [3]pid.Axis `json:"flown"`
	// Swept says, for each axis, where a sweep was added; empty for none.
	Swept [3]Injection `json:"swept"`
	// HasSticks says whether the pilot's sticks were logged.
	HasSticks bool `json:"has_sticks"`

	Axes           [3]Series `json:"-"`
	YawRateCommand []float64 `json:"-"` // fed forward to the rate setpoint, rad/s
	Thrust         []float64 `json:"-"` // 0 to 1
	Saturated      []float64 `json:"-"` // 1 while a motor is at a limit, otherwise 0
}

// Series are the signals of one axis, interpolated linearly by sample time.
type Series struct {
	Rate, RateSetpoint []float64 // Rate is what the controller used: it has passed the gyro's filters
	Command            []float64 // the whole of it, before the mixer saturates
	// Euler angles, continuous through ±π. The setpoint is the shaped target.
	Attitude, AttitudeSetpoint []float64
	Stick                      []float64 // ±1, signed as the axis; nil unless HasSticks
	Sweep                      []float64 // nil unless Swept
}
