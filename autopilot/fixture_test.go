package autopilot

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/flightlog/dataflash"
	"github.com/hindgain/hindgain/flightlog/logfile"
	"github.com/hindgain/hindgain/flightlog/ulog"
)

// truth is the value that the fixtures log for a column at time t, in SI. Yaw
// turns steadily, so it wraps.
func truth(c column, t float64) float64 {
	v := 0.2 * math.Sin((1+0.1*float64(c))*t+float64(c))
	if c.isAngle() && c%3 == 2 {
		v += 0.5 * (t - start)
	}
	return v
}

func truths(first column, t, scale float64) []float64 {
	return []float64{scale * truth(first, t), scale * truth(first+1, t), scale * truth(first+2, t)}
}

const start = 10.0 // of a fixture's clock

// A script is a log of known signals, at 100 Hz unless it says otherwise.
type script struct {
	seconds float64
	params  map[string]float64 // laid over the usual; NaN removes one
	old     bool               // PX4 1.9, or Copter 3.3
	every   map[string]int     // write a stream at every nth step; -1 for never
	// edit may change a row, or return nil to lose it.
	edit func(stream string, t float64, row []float64) []float64
}

// play calls step at each time with a function that writes a row.
func (s script) play(streams map[string]func(...float64), step func(t float64, write func(string, ...[]float64))) {
	for k := 0; k <= int(100*s.seconds); k++ {
		t := start + float64(k)/100
		step(t, func(stream string, parts ...[]float64) {
			row := slices.Concat(append([][]float64{{t * 1e6}}, parts...)...)
			if n := s.every[stream]; streams[stream] == nil || n < 0 || n > 0 && k%n != 0 {
				return
			} else if s.edit != nil {
				row = s.edit(stream, t, row)
			}
			if row != nil {
				streams[stream](row...)
			}
		})
	}
}

func (s script) eachParam(usual map[string]float64, write func(string, float64)) {
	maps.Copy(usual, s.params)
	for _, name := range slices.Sorted(maps.Keys(usual)) {
		if !math.IsNaN(usual[name]) {
			write(name, usual[name])
		}
	}
}

func quaternion(a []float64) []float64 {
	sr, cr := math.Sincos(a[0] / 2)
	sp, cp := math.Sincos(a[1] / 2)
	sy, cy := math.Sincos(a[2] / 2)
	return []float64{cr*cp*cy + sr*sp*sy, sr*cp*cy - cr*sp*sy, cr*sp*cy + sr*cp*sy, cr*cp*sy - sr*sp*cy}
}

// px4 writes the script as a ULog. during, if given, is called at each step.
func (s script) px4(during ...func(w *ulog.Writer, t float64)) []byte {
	var file bytes.Buffer
	w := ulog.NewWriter(&file)
	w.Info("sys_uuid", "000600000000383638393239510d0035002d")
	usual := map[string]float64{"MAV_TYPE": 2, "MAV_SYS_ID": 7, "IMU_GYRO_RATEMAX": 400, "IMU_GYRO_CUTOFF": 40, "IMU_DGYRO_CUTOFF": 30}
	for _, axis := range []string{"MC_ROLL", "MC_PITCH", "MC_YAW"} {
		maps.Copy(usual, map[string]float64{axis + "RATE_P": 0.125, axis + "RATE_I": 0.25, axis + "RATE_D": 0, axis + "RATE_K": 1, axis + "_P": 5})
	}
	s.eachParam(usual, w.Param)
	formats := map[string]string{
		"vehicle_rates_setpoint":    "float roll;float pitch;float yaw;",
		"vehicle_attitude_setpoint": "float[4] q_d;float yaw_sp_move_rate;",
		"vehicle_land_detected":     "bool landed;",
		"vehicle_status":            "uint8_t arming_state;uint8_t nav_state;uint8_t vehicle_type;",
		"battery_status":            "float scale;",
		"vehicle_gps_position":      "uint64_t time_utc_usec;int32_t lat;",
	}
	if s.old {
		w.Release(1, 9, 2)
		maps.Copy(formats, map[string]string{"vehicle_attitude": "float[4] q;uint8_t quat_reset_counter;float rollspeed;float pitchspeed;float yawspeed;",
			"actuator_controls_0": "uint64_t timestamp_sample;float[8] control;", "manual_control_setpoint": "float y;float x;float r;"})
	} else {
		w.Release(1, 15, 0)
		maps.Copy(formats, map[string]string{"vehicle_attitude": "float[4] q;uint8_t quat_reset_counter;", "vehicle_angular_velocity": "uint64_t timestamp_sample;float[3] xyz;",
			"vehicle_torque_setpoint": "uint64_t timestamp_sample;float[3] xyz;", "vehicle_thrust_setpoint": "float[3] xyz;",
			"manual_control_setpoint": "float roll;float pitch;float yaw;", "actuator_motors": "float[5] control;"})
	}
	names, streams := slices.Sorted(maps.Keys(formats)), map[string]func(...float64){}
	for _, name := range names {
		w.Format(name, "uint64_t timestamp;"+formats[name])
	}
	for _, name := range names {
		streams[name] = w.Subscribe(name, 0)
	}
	s.play(streams, func(t float64, write func(string, ...[]float64)) {
		for _, f := range during {
			f(w, t)
		}
		// The command is stamped with the time of the gyro sample, some while before it is published.
		measured := t - 0.002
		write("vehicle_status", []float64{2, 15, 1})
		write("vehicle_land_detected", []float64{0})
		if s.old {
			write("vehicle_attitude", quaternion(truths(colAttitude, t, 1)), []float64{0}, truths(colRate, t, 1))
		} else {
			write("vehicle_attitude", quaternion(truths(colAttitude, t, 1)), []float64{0})
		}
		write("vehicle_angular_velocity", []float64{measured * 1e6}, truths(colRate, measured, 1))
		write("vehicle_torque_setpoint", []float64{measured * 1e6}, truths(colCommand, measured, 1))
		write("actuator_controls_0", []float64{measured * 1e6}, truths(colCommand, measured, 1), []float64{0.5})
		write("vehicle_thrust_setpoint", []float64{0, 0, -0.5})
		write("vehicle_rates_setpoint", truths(colRateSetpoint, t, 1))
		write("vehicle_attitude_setpoint", quaternion(truths(colAttitudeSetpoint, t, 1)), []float64{truth(colYawRateCommand, t)})
		write("manual_control_setpoint", []float64{truth(colStick, t), -truth(colStick+1, t), truth(colStick+2, t)})
		write("actuator_motors", []float64{0.5, 0.5, 0.5, 0.5, math.NaN()})
		write("battery_status", []float64{1.25})
		write("vehicle_gps_position", []float64{(1.7e9 + t - start) * 1e6, 473977420})
	})
	w.Flush()
	return file.Bytes()
}

// copter writes the script as a DataFlash log of a version, such as "4.5.1".
func (s script) copter(version string) []byte {
	var file bytes.Buffer
	w := dataflash.NewWriter(&file)
	w.Define("MSG", "Z", "Message").Text("ArduCopter V" + version + " (0123abcd)").Row()
	usual, rate, command, thrust := map[string]float64{"INS_GYRO_FILTER": 20, "LOG_BITMASK": 176126, "RC2_REVERSED": 1}, 1/degree, 1.0, 0.5
	for _, axis := range []string{"RLL", "PIT", "YAW"} {
		prefix, angle := "ATC_RAT_"+axis+"_", "ATC_ANG_"+axis+"_P"
		if s.old {
			prefix, angle, rate, command, thrust = "RATE_"+axis+"_", "STB_"+axis+"_P", 100/degree, 4500, 500
		}
		maps.Copy(usual, map[string]float64{prefix + "P": 0.125, prefix + "I": 0.25, prefix + "D": 0, prefix + "IMAX": 0.5 * command, angle: 5})
		if version < "4" {
			usual[prefix+"FILT"] = 10
		} else {
			maps.Copy(usual, map[string]float64{prefix + "FF": 0, prefix + "FLTT": 20, prefix + "FLTE": 2, prefix + "FLTD": 10})
		}
	}
	param := w.Define("PARM", "Nf", "Name,Value")
	s.eachParam(usual, func(name string, v float64) { param.Text(name).Row(v) })
	columns := "RDes,PDes,YDes,R,P,Y,ROut,POut,YOut,AOut"
	if s.old {
		columns = "RllDes,PitDes,YawDes,Rll,Pit,Yaw,RllOut,PitOut,YawOut,X"
	}
	streams := map[string]func(...float64){}
	define := func(name, format, columns string) {
		if s.old {
			row := w.Define(name, "I"+format, "TimeMS,"+columns).Row
			streams[name] = func(v ...float64) { v[0] /= 1e3; row(v...) }
		} else {
			streams[name] = w.Define(name, "Q"+format, "TimeUS,"+columns).Row
		}
	}
	define("RATE", "ffffffffff", columns)
	define("ATT", "ccCccC", "DesRoll,DesPitch,DesYaw,Roll,Pitch,Yaw")
	define("RCIN", "HHHH", "C1,C2,C3,C4")
	define("RCOU", "HHHH", "C1,C2,C3,C4")
	define("CTUN", "f", "ThrOut")
	define("MODE", "M", "Mode")
	define("EV", "B", "Id")
	if version >= "4.6" {
		define("ANG", "ffffff", "DesRoll,DesPitch,DesYaw,Roll,Pitch,Yaw")
	}
	for i := 0; version >= "4" && i < 3; i++ {
		define("PID"+"RPY"[i:i+1], "fffffB", "Act,P,I,D,FF,Flags")
	}
	s.play(streams, func(t float64, write func(string, ...[]float64)) {
		angles := slices.Concat(truths(colAttitudeSetpoint, t, 1/degree), truths(colAttitude, t, 1/degree))
		angles[2], angles[5] = math.Mod(angles[2]+360, 360), math.Mod(angles[5]+360, 360)
		write("CTUN", []float64{thrust})
		write("MODE", []float64{2})
		write("EV", []float64{0})
		write("ATT", angles)
		write("ANG", angles)
		write("RATE", truths(colRateSetpoint, t, rate), truths(colRate, t, rate), truths(colCommand, t, command), []float64{thrust})
		for i := range column(3) {
			u := truth(colCommand+i, t)
			write("PID"+"RPY"[i:i+1], []float64{truth(colRate+i, t), u / 2, u / 4, u / 8, u / 8, 0})
		}
		write("RCIN", []float64{1500 + 500*truth(colStick, t), 1500 - 500*truth(colStick+1, t), 1500, 1500 + 500*truth(colStick+2, t)})
		write("RCOU", []float64{1500, 1500, 1500, 1500})
	})
	w.Flush()
	return file.Bytes()
}

func pooled(t testing.TB, files ...[]byte) (dataset.Source, error) {
	var logs []*Surveyed
	for i, file := range files {
		log, err := logfile.FromBytes(string(rune('a'+i)), file)
		if err != nil {
			return nil, err
		}
		s, err := Survey(t.Context(), log.Path, log)
		if err != nil {
			return nil, err
		}
		logs = append(logs, s)
	}
	return Pool(logs...)
}

func load(t testing.TB, files ...[]byte) []*Flight {
	t.Helper()
	src, err := pooled(t, files...)
	if err != nil {
		t.Fatal(err)
	}
	flights, err := Load(t.Context(), src)
	if err != nil {
		t.Fatal(err)
	}
	return flights
}

// matchesTruth checks that a flight has segments, and that they hold the truth.
func matchesTruth(t *testing.T, f *Flight, tolerance float64) {
	t.Helper()
	if f.Refusal != nil {
		t.Fatalf("refused: %+v", f.Refusal)
	}
	for _, s := range f.Segments {
		for i, a := range s.Axes {
			for first, values := range map[column][]float64{colRate: a.Rate, colRateSetpoint: a.RateSetpoint, colCommand: a.Command,
				colAttitude: a.Attitude, colAttitudeSetpoint: a.AttitudeSetpoint, colStick: a.Stick} {
				c := first + column(i)
				if len(values) != s.Rows {
					t.Fatalf("%s has %d of %d rows", c.signal(), len(values), s.Rows)
				}
				turned := turns(values[0] - truth(c, s.Start))
				for k, v := range values {
					if at := s.Start + float64(k)*s.Dt; !(math.Abs(v-turned-truth(c, at)) < tolerance) {
						t.Fatalf("%s %s is %v at %.3f s, want %v", AxisNames[i], c.signal(), v-turned, at, truth(c, at))
					}
				}
			}
		}
	}
}

// reasonAt returns why the timeline drops a time, or "" if it is used.
func reasonAt(f *Flight, t float64) string {
	for _, s := range f.Timeline {
		if s.From <= t && t < s.To {
			return s.Dropped
		}
	}
	return "outside the log"
}

func signal(f *Flight, name string) Signal {
	for _, s := range f.Signals {
		if s.Name == name {
			return s
		}
	}
	return Signal{}
}
