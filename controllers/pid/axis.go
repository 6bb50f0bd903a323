package pid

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

	K      float64 `json:"K"` // multiplies P, I and D; 1 on ArduPilot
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
	// lowest centre, where the notch costs the most phase.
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
