package pid

import (
	"math"

	"github.com/hindgain/hindgain/fault"
)

// Firmware names an autopilot whose control law this package implements.
type Firmware string

// The firmwares.
const (
	PX4       Firmware = "px4"
	ArduPilot Firmware = "ardupilot"
)

// Axis is the settings of one axis of a multicopter's cascade: an attitude
// loop that commands a rate loop that commands the mixer, whose range is about
// ±1. Angles are in rad and times in s. A filter or limit of zero is absent.
type Axis struct {
	Firmware Firmware `json:"firmware"`
	Yaw      bool     `json:"yaw,omitempty"`
	LoopHz   float64  `json:"loop_hz"`

	K      float64 `json:"K"` // multiplies P, I and D; on ArduPilot 1, but for the units of releases before 3.4
	P      float64 `json:"P"`
	I      float64 `json:"I"`
	D      float64 `json:"D"`
	FF     float64 `json:"FF"`
	DFF    float64 `json:"D_FF"`
	AngleP float64 `json:"angle_P"`
	IMax   float64 `json:"i_max"` // bound on the integral term; zero does pin it

	GyroHz   float64 `json:"gyro_hz"`             // second-order Butterworth on the rate
	Notches  []Notch `json:"notches,omitempty"`   // on the rate
	DHz      float64 `json:"d_hz"`                // first-order, on the derivative
	TargetHz float64 `json:"target_hz,omitempty"` // ArduPilot: first-order, on the rate setpoint
	ErrorHz  float64 `json:"error_hz,omitempty"`  // ArduPilot: first-order, on the rate error
	OutputHz float64 `json:"output_hz,omitempty"` // PX4 yaw: first-order, on the command
	// DSecondOrder makes the derivative's filter a Butterworth, as before PX4 1.13.
	DSecondOrder bool `json:"d_second_order,omitempty"`
	// StaleTarget forms the rate error from the filtered setpoint of the step
	// before, as ArduPilot 4.5 does.
	StaleTarget bool `json:"stale_target,omitempty"`
	// ArduPilot's notches inside the PID, before TargetHz and ErrorHz.
	TargetNotch *Notch `json:"target_notch,omitempty"`
	ErrorNotch  *Notch `json:"error_notch,omitempty"`

	RateMax   float64 `json:"rate_max,omitempty"`   // bound on the rate setpoint
	YawWeight float64 `json:"yaw_weight,omitempty"` // PX4: shrinks large yaw errors
	AccelMax  float64 `json:"accel_max,omitempty"`  // ArduPilot: shapes the target and bends the attitude law
	// InputTC is the time constant that shapes the sticks into the attitude
	// setpoint, or on yaw into the commanded rate.
	InputTC float64 `json:"input_tc,omitempty"`
	// Unshaped means that ArduPilot neither shapes its target nor feeds the
	// target's rate forward (ATC_RATE_FF_ENAB 0).
	Unshaped bool    `json:"unshaped,omitempty"`
	SlewMax  float64 `json:"slew_max,omitempty"` // ArduPilot: SMAX, which lowers P and D in an oscillation
	PDMax    float64 `json:"pd_max,omitempty"`   // ArduPilot: bound on the P and D terms together
}

// Notch is one notch filter on the measured rate.
type Notch struct {
	Hz          float64 `json:"hz"`
	BandwidthHz float64 `json:"bandwidth_hz"`
	DepthDB     float64 `json:"depth_db,omitempty"` // zero is infinitely deep
	// Tracking means that the centre follows the motors. Hz is then the
	// lowest centre. The laws leave such a notch out: its lag as flown is part
	// of the delay that a flight shows.
	Tracking bool `json:"tracking,omitempty"`
}

// Term names a setting of an [Axis] that tuning may change.
type Term string

// The terms, spelled as their keys in JSON.
const (
	TermP        Term = "P"
	TermI        Term = "I"
	TermD        Term = "D"
	TermFF       Term = "FF"
	TermDFF      Term = "D_FF"
	TermK        Term = "K"
	TermAngleP   Term = "angle_P"
	TermTargetHz Term = "target_hz"
	TermErrorHz  Term = "error_hz"
)

// Setting returns the field that holds a term, or nil for an unknown one.
func (a *Axis) Setting(t Term) *float64 {
	switch t {
	case TermP:
		return &a.P
	case TermI:
		return &a.I
	case TermD:
		return &a.D
	case TermFF:
		return &a.FF
	case TermDFF:
		return &a.DFF
	case TermK:
		return &a.K
	case TermAngleP:
		return &a.AngleP
	case TermTargetHz:
		return &a.TargetHz
	case TermErrorHz:
		return &a.ErrorHz
	}
	return nil
}

// maxNotches is twice what either firmware can run.
const maxNotches = 64

// Check reports a setting that the laws cannot run, by its key.
func (a *Axis) Check() error {
	if a.Firmware != PX4 && a.Firmware != ArduPilot {
		return fault.Key("firmware", "is %q; it must be %s or %s", a.Firmware, PX4, ArduPilot)
	}
	if !(a.LoopHz >= 10 && a.LoopHz <= 32000) {
		return fault.Key("loop_hz", "is %g; it must be from 10 to 32000", a.LoopHz)
	}
	if len(a.Notches) > maxNotches {
		return fault.Key("notches", "lists %d filters, over the limit of %d", len(a.Notches), maxNotches)
	}
	var err error
	size := func(key string, values ...float64) {
		for _, v := range values {
			if err == nil && !(v >= 0 && v <= math.MaxFloat32) {
				err = fault.Key(key, "is %g; it must be finite and not negative", v)
			}
		}
	}
	for _, t := range []Term{TermK, TermP, TermI, TermD, TermFF, TermDFF, TermAngleP, TermTargetHz, TermErrorHz} {
		size(string(t), *a.Setting(t))
	}
	size("i_max", a.IMax)
	size("gyro_hz", a.GyroHz)
	size("d_hz", a.DHz)
	size("output_hz", a.OutputHz)
	size("rate_max", a.RateMax)
	size("yaw_weight", a.YawWeight)
	size("accel_max", a.AccelMax)
	size("input_tc", a.InputTC)
	size("pd_max", a.PDMax)
	for _, n := range a.Notches {
		size("notches", n.Hz, n.BandwidthHz, n.DepthDB)
	}
	if n := a.TargetNotch; n != nil {
		size("target_notch", n.Hz, n.BandwidthHz, n.DepthDB)
	}
	if n := a.ErrorNotch; n != nil {
		size("error_notch", n.Hz, n.BandwidthHz, n.DepthDB)
	}
	return err
}
