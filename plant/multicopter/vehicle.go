// Package multicopter simulates a quadrotor flown by PX4's or ArduPilot's own
// control law, and writes the log that the autopilot would.
//
// Each axis is a [controllers.AxisModel]; the axes meet only in the mixer, where
// motors saturate. Gyroscopic coupling, the thrust curve, battery sag and the
// estimator's errors are not modelled.
package multicopter

import (
	"bytes"
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/problem"
)

const kind = "multicopter"

// Vehicle is a plant file of kind multicopter.
type Vehicle struct {
	Kind      string                `json:"kind"`
	Roll      controllers.AxisModel `json:"roll"`
	Pitch     controllers.AxisModel `json:"pitch"`
	Yaw       controllers.AxisModel `json:"yaw"`
	Autopilot Autopilot             `json:"autopilot"`

	Hover       float64 `json:"hover,omitempty"`        // thrust, from 0 to 1; default 0.5
	Gust        float64 `json:"gust,omitempty"`         // RMS, rad/s², in roll and pitch; a fifth of it in yaw
	GyroNoise   float64 `json:"gyro_noise,omitempty"`   // RMS of each sample, rad/s
	Vibration   float64 `json:"vibration,omitempty"`    // amplitude on the gyro, rad/s
	VibrationHz float64 `json:"vibration_hz,omitempty"` // it wanders by 5%
	// Uncertainty is the share by which validation varies gain, lag and delay,
	// uniformly; default 0.05.
	Uncertainty *float64 `json:"uncertainty,omitempty"`
}

// Autopilot is what flies the vehicle.
type Autopilot struct {
	Firmware pid.Firmware       `json:"firmware"`
	Mode     autopilot.Control  `json:"mode,omitempty"`   // angle (the default) or position
	LogHz    float64            `json:"log_hz,omitempty"` // default the loop's rate
	Params   map[string]float64 `json:"params,omitempty"` // laid over the firmware's defaults
}

// Example returns a mid-size quadrotor on a firmware's default gains.
func Example(f pid.Firmware) *Vehicle {
	return &Vehicle{Kind: kind, Autopilot: Autopilot{Firmware: f}, Gust: 1, GyroNoise: 0.01, Vibration: 0.04, VibrationHz: 90,
		Roll:  controllers.AxisModel{Gain: 110, Lag: 0.035, Delay: 0.006, Drag: 0.4},
		Pitch: controllers.AxisModel{Gain: 90, Lag: 0.035, Delay: 0.006, Drag: 0.4},
		Yaw:   controllers.AxisModel{Gain: 14, Lag: 0.035, Delay: 0.006, Lead: 0.09, Drag: 0.4}}
}

// Is says whether the plant file at path is meant to be of kind multicopter.
// Whoever loads the file reports any fault in it.
func Is(path string) bool {
	var keys map[string]any
	data, err := config.Read(path, config.MaxYAML)
	if err != nil || yaml.NewDecoder(config.Text(bytes.NewReader(data))).Decode(&keys) != nil {
		return false
	}
	for key, value := range keys {
		if text, _ := value.(string); strings.EqualFold(key, "kind") && strings.EqualFold(text, kind) || strings.EqualFold(key, "autopilot") {
			return true
		}
	}
	return false
}

// Load reads and checks a plant file.
func Load(path string) (*Vehicle, error) {
	data, err := config.Read(path, config.MaxYAML)
	if err != nil {
		return nil, err
	}
	v := new(Vehicle)
	places, err := config.YAML(path, data, v)
	if err != nil {
		return nil, err
	}
	a := &v.Autopilot
	a.Firmware, a.Mode = pid.Firmware(strings.ToLower(string(a.Firmware))), autopilot.Control(strings.ToLower(string(a.Mode)))
	return v, places.Locate(v.Check())
}

// Check reports the first thing wrong with the vehicle.
func (v *Vehicle) Check() error {
	a := v.Autopilot
	err := fault.First(problem.CheckName("kind", v.Kind, kind),
		problem.CheckName("autopilot.firmware", string(a.Firmware), string(pid.PX4), string(pid.ArduPilot)),
		problem.CheckName("autopilot.mode", string(cmp.Or(a.Mode, autopilot.Angle)), string(autopilot.Angle), string(autopilot.Position)),
		problem.CheckRange("autopilot.log_hz", cmp.Or(a.LogHz, 1), 1, 2000), problem.CheckRange("hover", v.Hover, 0, 1), problem.CheckRange("gust", v.Gust, 0, 1000),
		problem.CheckRange("gyro_noise", v.GyroNoise, 0, 10), problem.CheckRange("vibration", v.Vibration, 0, 10),
		problem.CheckRange("vibration_hz", v.VibrationHz, 0, 2000), problem.CheckRange("uncertainty", v.Spread(), 0, 0.9))
	for i, m := range v.Models() {
		err = fault.First(err, m.Check(autopilot.AxisNames[i]), problem.CheckRange(autopilot.AxisNames[i]+".delay_s", m.Delay, 0, 1))
	}
	for _, name := range slices.Sorted(maps.Keys(a.Params)) {
		if _, known := defaults(a.Firmware)[strings.ToUpper(name)]; !known && err == nil {
			err = fault.Key("autopilot.params."+name, "is not a %s parameter that is simulated; those are %s",
				autopilot.FirmwareName(a.Firmware), strings.Join(slices.Sorted(maps.Keys(defaults(a.Firmware))), ", "))
		}
	}
	for i, axis := range autopilot.Settings(a.Firmware, v.params()) {
		if problem := fault.First(axis.Check(), problem.CheckRange("loop_hz", axis.LoopHz, 50, 2000)); err == nil && problem != nil {
			err = fault.Key("autopilot.params", "on %s, %v", autopilot.AxisNames[i], problem)
		}
	}
	return err
}

// Models returns the true dynamics of roll, pitch and yaw.
func (v *Vehicle) Models() [3]controllers.AxisModel {
	return [3]controllers.AxisModel{v.Roll, v.Pitch, v.Yaw}
}

// Spread returns the vehicle's uncertainty, or its default.
func (v *Vehicle) Spread() float64 {
	if v.Uncertainty == nil {
		return 0.05
	}
	return *v.Uncertainty
}

// Draw returns the dynamics of one vehicle within the uncertainty.
func (v *Vehicle) Draw(rng *rand.Rand) [3]controllers.AxisModel {
	vary := func() float64 { return 1 + v.Spread()*(2*rng.Float64()-1) }
	models, lag, delay := v.Models(), vary(), vary() // the axes share their motors
	for i := range models {
		m := &models[i]
		m.Gain, m.Lag, m.Delay = m.Gain*vary(), m.Lag*lag, m.Delay*delay
	}
	return models
}

// LogExtension returns that of the log that [Vehicle.Fly] writes.
func (v *Vehicle) LogExtension() string {
	if v.Autopilot.Firmware == pid.PX4 {
		return ".ulg"
	}
	return ".bin"
}

// params returns the parameters as the autopilot holds them, in 32 bits.
func (v *Vehicle) params() map[string]float64 {
	all := defaults(v.Autopilot.Firmware)
	for _, name := range slices.Sorted(maps.Keys(v.Autopilot.Params)) {
		all[strings.ToUpper(name)] = v.Autopilot.Params[name]
	}
	for name, value := range all {
		all[name] = float64(float32(value))
	}
	return all
}

// defaults returns the parameters of PX4 1.15 or ArduCopter 4.6.
func defaults(f pid.Firmware) map[string]float64 {
	if f == pid.PX4 {
		all := map[string]float64{"MAV_SYS_ID": 1, "MAV_TYPE": 2, "SDLOG_PROFILE": 1, "IMU_GYRO_RATEMAX": 400, "IMU_GYRO_CUTOFF": 40, "IMU_DGYRO_CUTOFF": 30,
			"IMU_GYRO_NF0_FRQ": 0, "IMU_GYRO_NF0_BW": 20, "MC_YAW_WEIGHT": 0.4, "MC_YAW_TQ_CUTOFF": 0, "MC_MAN_TILT_TAU": 0, "MPC_MAN_Y_TAU": 0.08,
			"MC_RR_INT_LIM": 0.3, "MC_PR_INT_LIM": 0.3, "MC_YR_INT_LIM": 0.3}
		addAxes(all, "MC_#", []string{"ROLL", "PITCH", "YAW"}, map[string][2]float64{"RATE_P": {0.15, 0.2}, "RATE_I": {0.2, 0.1}, "RATE_D": {0.003, 0},
			"RATE_FF": {}, "RATE_K": {1, 1}, "RATE_MAX": {220, 200}, "_P": {6.5, 2.8}})
		return all
	}
	all := map[string]float64{"SYSID_THISMAV": 1, "FRAME_CLASS": 1, "LOG_BITMASK": 176126, "SCHED_LOOP_RATE": 400, "INS_GYRO_FILTER": 20, "ATC_INPUT_TC": 0.15,
		"INS_HNTCH_ENABLE": 0, "INS_HNTCH_MODE": 0, "INS_HNTCH_FREQ": 80, "INS_HNTCH_BW": 40, "INS_HNTCH_ATT": 40, "INS_HNTCH_HMNCS": 1,
		"ATC_ACCEL_R_MAX": 110000, "ATC_ACCEL_P_MAX": 110000, "ATC_ACCEL_Y_MAX": 27000, "ATC_ANG_RLL_P": 4.5, "ATC_ANG_PIT_P": 4.5, "ATC_ANG_YAW_P": 4.5,
		"MOT_SPIN_MIN": spinMin, "MOT_SPIN_MAX": spinMax}
	addAxes(all, "ATC_RAT_#_", []string{"RLL", "PIT", "YAW"}, map[string][2]float64{"P": {0.135, 0.18}, "I": {0.135, 0.018}, "D": {0.0036, 0}, "FF": {}, "D_FF": {},
		"IMAX": {0.5, 0.5}, "FLTT": {20, 20}, "FLTE": {0, 2.5}, "FLTD": {20, 20}})
	return all
}

// addAxes adds parameters whose values are for roll and pitch, and for yaw.
func addAxes(all map[string]float64, prefix string, axes []string, values map[string][2]float64) {
	for i, axis := range axes {
		for name, value := range values {
			all[strings.Replace(prefix, "#", axis, 1)+name] = value[i/2]
		}
	}
}
