package multicopter

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/hindgain/hindgain/flightlog/dataflash"
	"github.com/hindgain/hindgain/flightlog/ulog"
)

// fastLogging is the rate from which a log's parameters ask for fast logging.
const fastLogging = 100

type px4Log struct {
	*ulog.Writer
	ballast int

	rate, setpoint, torque, thrust, attitude, target, motors, sticks, landed, status, gyro, other func(...float64)
}

func newULog(out io.Writer, params map[string]float64, sortie Sortie, logHz float64) recorder {
	l := &px4Log{Writer: ulog.NewWriter(out), ballast: sortie.Ballast}
	l.Info("sys_name", "PX4")
	l.Info("ver_hw", "HINDGAIN_SIMULATOR")
	l.Info("sys_uuid", fmt.Sprintf("%036x", sortie.Serial))
	l.Release(1, 15, 0)
	if logHz >= fastLogging {
		params["SDLOG_PROFILE"] = float64(int(params["SDLOG_PROFILE"]) | 16)
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		l.Param(name, params[name])
	}
	const sampled = "uint64_t timestamp_sample;"
	topics := []struct {
		row          *func(...float64)
		name, fields string
	}{
		{&l.rate, "vehicle_angular_velocity", sampled + "float[3] xyz;"},
		{&l.setpoint, "vehicle_rates_setpoint", "float roll;float pitch;float yaw;"},
		{&l.torque, "vehicle_torque_setpoint", sampled + "float[3] xyz;"},
		{&l.thrust, "vehicle_thrust_setpoint", sampled + "float[3] xyz;"},
		{&l.attitude, "vehicle_attitude", sampled + "float[4] q;uint8_t quat_reset_counter;uint8_t[7] _padding0;"},
		{&l.target, "vehicle_attitude_setpoint", "float yaw_sp_move_rate;float[4] q_d;"},
		{&l.motors, "actuator_motors", "float[4] control;"},
		{&l.sticks, "manual_control_setpoint", "float roll;float pitch;float yaw;"},
		{&l.landed, "vehicle_land_detected", "bool landed;"},
		{&l.status, "vehicle_status", "uint8_t arming_state;uint8_t nav_state;uint8_t vehicle_type;"},
		{&l.gyro, "sensor_combined", "float[3] gyro_rad;"},
		{&l.other, "estimator_innovations", "float[16] values;"},
	}
	for _, t := range topics {
		l.Format(t.name, "uint64_t timestamp;"+t.fields)
	}
	for _, t := range topics {
		*t.row = l.Subscribe(t.name, 0)
	}
	return l
}

func (l *px4Log) record(s *sample) {
	t := s.micros
	if s.due(10) {
		const armed, position, stabilized, rotaryWing = 2, 2, 15, 1
		l.status(t, armed, pick(s.position, position, stabilized), rotaryWing)
		l.landed(t, pick(s.airborne, 0, 1))
		l.motors(t, s.motors[0], s.motors[1], s.motors[2], s.motors[3])
	}
	if s.due(pick(s.logHz >= fastLogging, 50, 5)) {
		l.sticks(t, s.stick[0], -s.stick[1], s.stick[2])
	}
	if s.logHz < fastLogging && s.due(200) {
		l.gyro(t, s.gyro[0], s.gyro[1], s.gyro[2])
	}
	if s.due(pick(s.logHz >= fastLogging, s.logHz, min(s.logHz, 20))) {
		w, x, y, z := quaternion(s.angle)
		l.attitude(t, t, w, x, y, z)
		w, x, y, z = quaternion(s.target)
		l.target(t, s.yawRate, w, x, y, z)
	}
	if s.due(s.logHz) {
		l.rate(t, t, s.rate[0], s.rate[1], s.rate[2])
		l.setpoint(t, s.setpoint[0], s.setpoint[1], s.setpoint[2])
		l.torque(t, t, s.command[0], s.command[1], s.command[2])
		l.thrust(t, t, 0, 0, -s.thrust)
		for range l.ballast {
			l.other(t, s.gyro[0], s.gyro[1], s.gyro[2])
		}
	}
}

func pick(first bool, a, b float64) float64 {
	if first {
		return a
	}
	return b
}

// quaternion turns through yaw, then pitch, then roll.
func quaternion(angles [3]float64) (w, x, y, z float64) {
	sr, cr := math.Sincos(angles[0] / 2)
	sp, cp := math.Sincos(angles[1] / 2)
	sy, cy := math.Sincos(angles[2] / 2)
	return cr*cp*cy + sr*sp*sy, sr*cp*cy - cr*sp*sy, cr*sp*cy + sr*cp*sy, cr*cp*sy - sr*sp*cy
}

// The share of its pulse's range within which ArduPilot keeps a motor in flight.
const spinMin, spinMax = 0.15, 0.95

type ardupilotLog struct {
	*dataflash.Writer
	ballast, swept int
	airborne       bool
	low, high      float64 // a motor's pulse

	rate, attitude, sticks, motors, event, mode, setup, sweep, other *dataflash.Message
}

func newDataFlash(out io.Writer, params map[string]float64, sortie Sortie, logHz float64) recorder {
	w := dataflash.NewWriter(out)
	l := &ardupilotLog{Writer: w, ballast: sortie.Ballast, swept: -1, low: 1000 + 1000*params["MOT_SPIN_MIN"], high: 1000 + 1000*params["MOT_SPIN_MAX"],
		rate:     w.Define("RATE", "Qffffffffff", "TimeUS,RDes,R,ROut,PDes,P,POut,YDes,Y,YOut,AOut"),
		attitude: w.Define("ATT", "QccccCC", "TimeUS,DesRoll,Roll,DesPitch,Pitch,DesYaw,Yaw"),
		sticks:   w.Define("RCIN", "QHHHH", "TimeUS,C1,C2,C3,C4"),
		motors:   w.Define("RCOU", "QHHHH", "TimeUS,C1,C2,C3,C4"),
		event:    w.Define("EV", "QB", "TimeUS,Id"),
		mode:     w.Define("MODE", "QMB", "TimeUS,Mode,ModeNum"),
		setup:    w.Define("SIDS", "QB", "TimeUS,Ax"),
		sweep:    w.Define("SIDD", "Qf", "TimeUS,Targ"),
		other:    w.Define("XKF3", "Qffffffffffff", "TimeUS,IVN,IVE,IVD,IPN,IPE,IPD,IMX,IMY,IMZ,IYAW,IVT,RErr")}
	const start = 30e6
	message, param := w.Define("MSG", "QZ", "TimeUS,Message"), w.Define("PARM", "QNf", "TimeUS,Name,Value")
	message.Text("ArduCopter V4.6.0 (simulated by Hindgain)").Row(start)
	message.Text(fmt.Sprintf("Simulator 00000000 00000000 %08X", sortie.Serial)).Row(start)
	if logHz >= fastLogging {
		params["LOG_BITMASK"] = float64(int(params["LOG_BITMASK"]) | 1)
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		param.Text(name).Row(start, params[name])
	}
	return l
}

func (l *ardupilotLog) record(s *sample) {
	const toDegrees = 180 / math.Pi
	const landed, airborne, altHold, loiter, systemID, mixerRoll = 18, 28, 2, 5, 25, 10
	t := s.micros
	if s.airborne != l.airborne {
		l.airborne = s.airborne
		l.event.Row(t, pick(s.airborne, airborne, landed))
	}
	if s.swept != l.swept {
		mode := pick(s.swept > 0, systemID, pick(s.position, loiter, altHold))
		if l.swept = s.swept; s.swept > 0 {
			l.setup.Row(t, float64(mixerRoll+s.swept-1))
		}
		l.mode.Row(t, mode, mode)
	}
	if s.due(10) {
		pulse := func(i int) float64 { return l.low + (l.high-l.low)*s.motors[i] }
		l.sticks.Row(t, 1500+500*s.stick[0], 1500+500*s.stick[1], 1500, 1500+500*s.stick[2])
		l.motors.Row(t, pulse(0), pulse(1), pulse(2), pulse(3))
	}
	if !s.due(s.logHz) {
		return
	}
	if s.swept > 0 {
		l.sweep.Row(t, s.sweep)
	}
	tilt := func(angle float64) float64 { return math.Remainder(angle*toDegrees, 360) }
	heading := func(angle float64) float64 { return math.Mod(tilt(angle)+360, 360) }
	l.attitude.Row(t, tilt(s.target[0]), tilt(s.angle[0]), tilt(s.target[1]), tilt(s.angle[1]), heading(s.target[2]), heading(s.angle[2]))
	l.rate.Row(t, s.setpoint[0]*toDegrees, s.rate[0]*toDegrees, s.command[0], s.setpoint[1]*toDegrees, s.rate[1]*toDegrees, s.command[1],
		s.setpoint[2]*toDegrees, s.rate[2]*toDegrees, s.command[2], s.thrust)
	for range l.ballast {
		l.other.Row(t, s.gyro[0], s.gyro[1], s.gyro[2])
	}
}
