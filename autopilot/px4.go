package autopilot

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog"
)

type px4 struct{}

const px4Rotors = 12

func (px4) sources(s *survey) []source {
	const xyz, measured = "xyz[0] xyz[1] xyz[2]", "timestamp_sample"
	p := &settings{values: s.Params}
	rates, commands := within(reasonImplausible, maxRate, maxRate, maxRate), within(reasonImplausible, maxCommand, maxCommand, maxCommand)
	low, high := p.or("PWM_MAIN_MIN1|PWM_MAIN_MIN|PWM_MIN", 0), p.or("PWM_MAIN_MAX1|PWM_MAIN_MAX|PWM_MAX", 0)
	if low < 0 || high < 0 { // the channel defers to the common limit
		low, high = p.or("PWM_MAIN_MIN", 0), p.or("PWM_MAIN_MAX", 0)
	}
	// Until 1.14 both torque topics could be logged, at different rates.
	newTorque := s.samples("vehicle_torque_setpoint") >= s.samples("actuator_controls_0")
	return []source{
		{stream: "vehicle_angular_velocity", fields: xyz, stamp: measured, gives: axes(colRate), implausible: rates},
		{stream: "vehicle_attitude", fields: "rollspeed pitchspeed yawspeed", gives: axes(colRate), implausible: rates},
		{stream: "vehicle_torque_setpoint", fields: xyz, stamp: measured, gives: axes(colCommand), implausible: commands, unfit: !newTorque},
		{stream: "actuator_controls_0", fields: numbered("control[#]", 0, 3), stamp: measured, gives: append(axes(colCommand), colThrust), implausible: commands, thrust: 4, fullThrust: 1},
		{stream: "vehicle_thrust_setpoint", fields: "xyz[2]", gives: []column{colThrust}, convert: scaled(-1), thrust: 1, fullThrust: -1},
		{stream: "vehicle_rates_setpoint", fields: "roll pitch yaw", gives: axes(colRateSetpoint), implausible: within(reasonImplausible, 2*maxRate, 2*maxRate, 2*maxRate)},
		{stream: "vehicle_rates_setpoint", fields: "thrust_body[2]", gives: []column{colThrust}, convert: scaled(-1), thrust: 1, fullThrust: -1},
		{stream: "vehicle_attitude", fields: numbered("q[#]", 0, 3), stamp: measured, gives: axes(colAttitude), convert: euler, implausible: tumbling},
		{stream: "vehicle_attitude_setpoint", fields: numbered("q_d[#]", 0, 3) + " yaw_sp_move_rate?", gives: append(axes(colAttitudeSetpoint), colYawRateCommand),
			convert: func(out, raw []float64) { euler(out, raw); out[3] = orZero(raw[4]) }, implausible: tumbling},
		// Pushing the stick forward pitches the nose down.
		{stream: "manual_control_setpoint", fields: "roll|y pitch|x yaw|r", gives: axes(colStick), convert: scaled(1, -1, 1)},
		{stream: "actuator_motors", fields: numbered("control[#]?", 0, px4Rotors-1), gives: []column{colSaturated}, convert: px4Motors(p)},
		{stream: "actuator_outputs", fields: numbered("output[#]", 0, 3), gives: []column{colSaturated}, unfit: high <= low || s.samples("actuator_motors") > 0,
			convert: func(out, raw []float64) {
				out[0] = flag(slices.ContainsFunc(raw, func(v float64) bool { return math.Abs(v-low) <= 1 || math.Abs(v-high) <= 1 }))
			}},
		{stream: "multirotor_motor_limits", fields: "saturation_status", gives: []column{colSaturated}, convert: func(out, raw []float64) {
			const motorHigh, motorLow = 2, 4
			out[0] = flag(int(raw[0])&(motorHigh|motorLow) != 0)
		}},
		{stream: "battery_status", fields: "scale", gives: []column{colBatteryScale}, unfit: p.or("MC_BAT_SCALE_EN", 0) == 0},
		{stream: "sensor_combined", fields: numbered("gyro_rad[#]", 0, 2), gyro: true},
	}
}

// px4Motors says whether a rotor that lifts is at a limit. A VTOL's pusher is
// listed among the rotors, and rests at zero in hover.
func px4Motors(p *settings) func(out, raw []float64) {
	var lifts [px4Rotors]bool
	for i := range lifts {
		lifts[i] = p.or(fmt.Sprintf("CA_ROTOR%d_AZ", i), -1) != 0 && float64(i) < p.or("CA_ROTOR_COUNT", px4Rotors)
	}
	return func(out, raw []float64) {
		out[0] = 0
		for i, v := range raw {
			if lifts[i] && (v <= 0.001 || v >= 0.999) {
				out[0] = 1
			}
		}
	}
}

func orZero(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return v
}

// euler turns a quaternion (w, x, y, z) into roll, pitch and yaw.
func euler(out, q []float64) {
	w, x, y, z := q[0], q[1], q[2], q[3]
	right, down := 2*(w*x+y*z), w*w-x*x-y*y+z*z // gravity's direction in the body
	out[0] = math.Atan2(right, down)
	out[1] = math.Atan2(2*(w*y-x*z), math.Sqrt(right*right+down*down))
	out[2] = math.Atan2(2*(w*z+x*y), w*w+x*x-y*y-z*z)
}

// tumbling judges a quaternion, whose x² + y² is the squared sine of half the tilt.
func tumbling(peak *peaks) string {
	switch largest := slices.Max(peak[:4]); {
	case largest > 1.01 || largest < 0.49:
		return reasonImplausible
	case math.Hypot(float64(peak[1]), float64(peak[2])) > math.Sin(maxTilt/2):
		return reasonTilted
	}
	return ""
}

func (px4) watch(s *survey, stream *flightlog.Stream) func(flightlog.Row) error {
	field := func(names string) flightlog.Field {
		f, _ := findField(stream, names)
		return f
	}
	switch stream.Name {
	case "vehicle_status":
		arming, mode, kind, rotary, transition := field("arming_state"), field("nav_state"), field("vehicle_type"), field("is_rotary_wing"), field("in_transition_mode")
		return func(r flightlog.Row) error {
			const armed, rotaryWing = 2, 1
			wingborne := r.Value(kind) > rotaryWing || r.Value(rotary) == 0 || r.Value(transition) == 1
			return fault.First(s.set(stateArmed, r.Time, flag(r.Value(arming) == armed || math.IsNaN(r.Value(arming)))),
				s.set(stateMode, r.Time, r.Value(mode)), s.set(stateWingborne, r.Time, flag(wingborne)))
		}
	case "vehicle_land_detected":
		landed, contact := field("landed"), field("ground_contact")
		return func(r flightlog.Row) error {
			return s.set(stateLanded, r.Time, flag(r.Value(landed) == 1 || r.Value(contact) == 1))
		}
	case "vehicle_attitude":
		if resets, ok := stream.Field("quat_reset_counter"); ok {
			return func(r flightlog.Row) error { return s.set(stateResets, r.Time, r.Value(resets)) }
		}
	case "vehicle_gps_position", "sensor_gps":
		utc := field("time_utc_usec")
		return func(r flightlog.Row) error { s.setDate(r.Time, r.Value(utc)/1e6); return nil }
	}
	return nil
}

func (px4) identify(s *survey, f *Flight) {
	p := &settings{values: s.Params}
	f.Firmware, f.VehicleID, f.SystemID = pid.PX4, hashID(s.Info["sys_uuid"]), int(p.or("MAV_SYS_ID", 1))
	// The bytes of a release are its major, minor and patch numbers and its kind.
	if v, _ := strconv.ParseUint(s.Info["ver_sw_release"], 10, 32); v>>24 > 0 {
		f.Version = fmt.Sprintf("%d.%d.%d", v>>24, v>>16&255, v>>8&255) + [...]string{"-dev", "-alpha", "-beta", "-rc", ""}[(v&255+1)/64]
	}
	hovers := slices.ContainsFunc(s.states[stateWingborne], func(e event) bool { return e.value == 0 })
	// The numbers are MAVLink's MAV_TYPE, and PX4's CA_AIRFRAME.
	switch kind, frame := int(p.or("MAV_TYPE", 0)), p.or("CA_AIRFRAME", 0); {
	case kind == 3 || kind == 4 || frame >= 10 && frame <= 12:
		f.Vehicle = Helicopter
	case kind >= 19 && kind <= 25:
		f.Vehicle = VTOL
	case kind == 1 || !hovers && len(s.states[stateWingborne]) > 0 && p.has("FW_RR_P"):
		f.Vehicle = FixedWing
	case slices.Contains([]int{0, 2, 13, 14, 15, 29, 35, 43}, kind):
		f.Vehicle = Multicopter
	default:
		f.Vehicle = Other
	}
}

func (px4) relevant(name string) bool {
	return hasPrefix(name, "MC_ROLL", "MC_PITCH", "MC_YAW", "MC_RR_", "MC_PR_", "MC_YR_", "MC_DTERM", "MC_TPA", "MC_BAT_SCALE", "MC_MAN_TILT", "MC_AIRMODE",
		"MPC_MAN_Y_TAU", "IMU_GYRO_", "IMU_DGYRO_", "SDLOG_PROFILE", "MAV_TYPE", "MAV_SYS_ID")
}

func (px4) axis(p *settings, i int) pid.Axis {
	name := "MC_" + [...]string{"ROLL", "PITCH", "YAW"}[i]
	a := pid.Axis{Firmware: pid.PX4, Yaw: i == 2, K: 1, LoopHz: p.assume("IMU_GYRO_RATEMAX", 250),
		IMax: p.or("MC_"+name[3:4]+"R_INT_LIM", 0.3), RateMax: p.or(name+"RATE_MAX", 0) * degree,
		GyroHz: p.assume("IMU_GYRO_CUTOFF", 30), DHz: p.or("IMU_DGYRO_CUTOFF", 0), InputTC: p.or("MC_MAN_TILT_TAU", 0)}
	if a.LoopHz == 0 { // as fast as the gyro, which is about this
		a.LoopHz = 1000
	}
	if a.DHz == 0 {
		a.DHz = p.or("MC_DTERM_CUTOFF", 0)
	}
	if !p.has("IMU_DGYRO_CUTOFF|MC_DTERM_CUTOFF") && p.version != "" && !p.before(1, 11) {
		a.DHz = p.assume("IMU_DGYRO_CUTOFF", 30)
	}
	a.DSecondOrder = a.DHz > 0 && p.before(1, 13) || p.or("MC_DTERM_CUTOFF", 0) > 0
	if a.Yaw {
		a.InputTC, a.YawWeight, a.OutputHz = p.or("MPC_MAN_Y_TAU", 0), p.or("MC_YAW_WEIGHT", 0), p.or("MC_YAW_TQ_CUTOFF", 0)
	}
	p.tunable(&a, pid.TermP, name+"RATE_P", [...]float64{0.01, 0.01, 0}[i], [...]float64{0.5, 0.6, 0.6}[i])
	p.tunable(&a, pid.TermI, name+"RATE_I", 0, unbounded)
	p.tunable(&a, pid.TermD, name+"RATE_D", 0, [...]float64{0.01, unbounded, unbounded}[i])
	p.tunable(&a, pid.TermFF, name+"RATE_FF", 0, unbounded)
	p.tunable(&a, pid.TermK, name+"RATE_K", 0.01, 5)
	p.tunable(&a, pid.TermAngleP, name+"_P", 0, [...]float64{12, 12, 5}[i])
	for _, n := range [][2]string{{"NF0_FRQ", "NF0_BW"}, {"NF1_FRQ", "NF1_BW"}, {"NF_FREQ", "NF_BW"}} {
		if hz := p.or("IMU_GYRO_"+n[0], 0); hz > 0 {
			a.Notches = append(a.Notches, pid.Notch{Hz: hz, BandwidthHz: p.or("IMU_GYRO_"+n[1], 20)})
		}
	}
	if p.or("IMU_GYRO_DNF_EN|IMU_GYRO_DYN_NF", 0) != 0 {
		a.Notches = append(a.Notches, pid.Notch{Hz: p.or("IMU_GYRO_DNF_MIN", 25), BandwidthHz: p.or("IMU_GYRO_DNF_BW", 15), Tracking: true})
	}
	return a
}

func (px4) mode(number int) (string, Control) {
	switch number {
	case 0:
		return "Manual", Angle
	case 1:
		return "Altitude", Angle
	case 15:
		return "Stabilized", Angle
	case 10:
		return "Acro", Rate
	case 2:
		return "Position", Position
	case 6:
		return "Position Slow", Position
	case 13:
		return "Termination", ""
	case 16:
		return "Rattitude", "" // which loop the sticks drive changes with their size
	}
	if name, ok := map[int]string{3: "Mission", 4: "Hold", 5: "Return", 14: "Offboard", 17: "Takeoff", 18: "Land", 21: "Orbit"}[number]; ok {
		return name, Auto
	}
	return fmt.Sprint("mode ", number), Auto
}

func (px4) faster(p *settings, hz float64) string {
	const usual, highRate = 1, 16
	profile := int(p.or("SDLOG_PROFILE", usual))
	switch {
	case hz >= 150:
		return ""
	case profile&highRate != 0 && profile&usual != 0:
		return "SDLOG_PROFILE already asks for the high rate, so the card is too slow or the log was thinned: clear its other bits (17) and use a faster card."
	}
	return fmt.Sprintf("Set SDLOG_PROFILE to %d (default and high rate) and reboot.", profile|usual|highRate)
}

func (px4) unsupported(_ *survey, p *settings, _ *Flight) *Refusal {
	scaled := math.Abs(p.or("MC_ROLL_TC", 0.2)-0.2)+math.Abs(p.or("MC_PITCH_TC", 0.2)-0.2) > 1e-6
	for _, term := range []string{"_P", "_I", "_D"} {
		scaled = scaled || p.or("MC_TPA_BREAK"+term+"|MC_TPA_BREAK", 1) < 1 && p.or("MC_TPA_RATE"+term+"|MC_TPA_SLOPE", 0) > 0
	}
	if scaled {
		return &Refusal{"this old PX4 scales its gains by MC_ROLL_TC, MC_PITCH_TC or MC_TPA_*, which is not modelled", "Reset those parameters to their defaults, or upgrade PX4, and fly again."}
	}
	return nil
}
