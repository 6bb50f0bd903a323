package autopilot

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog/ulog"
)

// Reported against PX4/flight_review: signals move between topics and releases.
func TestEveryEraGivesTheSameSignals(t *testing.T) {
	noPID := map[string]int{"PIDR": -1}
	for _, era := range []struct {
		name, rate, attitude string
		file                 []byte
	}{
		{"1.15.0", "vehicle_angular_velocity", "vehicle_attitude", script{seconds: 50}.px4()},
		{"1.9.2", "vehicle_attitude", "vehicle_attitude", script{seconds: 20, old: true}.px4()},
		{"3.3.3", "RATE", "ATT", script{seconds: 20, old: true}.copter("3.3.3")},
		{"3.6.12", "RATE", "ATT", script{seconds: 20}.copter("3.6.12")},
		{"4.0.7", "RATE", "ATT", script{seconds: 20, every: noPID}.copter("4.0.7")},
		{"4.5.1", "PIDR, PIDP, PIDY", "ATT", script{seconds: 20}.copter("4.5.1")},
		{"4.6.2", "PIDR, PIDP, PIDY", "ANG", script{seconds: 20, every: map[string]int{"ATT": 10}}.copter("4.6.2")},
	} {
		t.Run(era.name, func(t *testing.T) {
			f := load(t, era.file)[0]
			matchesTruth(t, f, 1.1e-3) // a stick's pulse has whole µs
			s := f.Segments[0]
			if f.Version != era.name || signal(f, "rate").From != era.rate || signal(f, "attitude").From != era.attitude || f.LogHz != 100 ||
				len(f.Segments) != 1 || float64(s.Rows)*s.Dt < f.Seconds-0.1 || s.Control != Angle || math.Abs(s.Thrust[9]-0.5) > 1e-9 {
				t.Errorf("read %s with %+v and %+v", f.Version, f.Signals, f.Timeline)
			}
		})
	}
}

func TestSettings(t *testing.T) {
	px4 := load(t, script{seconds: 5, params: map[string]float64{"MC_YAW_TQ_CUTOFF": 2, "IMU_GYRO_NF1_FRQ": 60, "MC_YAWRATE_MAX": 180}}.px4())[0]
	want := pid.Axis{Firmware: pid.PX4, Yaw: true, LoopHz: 400, K: 1, P: 0.125, I: 0.25, AngleP: 5, IMax: 0.3, GyroHz: 40, DHz: 30, OutputHz: 2,
		RateMax: math.Pi, Notches: []pid.Notch{{Hz: 60, BandwidthHz: 20}}}
	if !reflect.DeepEqual(px4.Flown[2], want) || px4.Flown[0].OutputHz != 0 || px4.SystemID != 7 || px4.Started != "2023-11-14T22:13:20Z" || len(px4.VehicleID) != 12 {
		t.Errorf("PX4 flew %+v", px4)
	}
	if text, _ := json.Marshal(px4); bytes.Contains(text, []byte("3836383932")) || bytes.Contains(text, []byte("473977")) {
		t.Errorf("the board's id or its position leaks: %s", text)
	}
	if old := load(t, script{seconds: 5, old: true}.px4())[0]; !old.Flown[0].DSecondOrder {
		t.Error("before 1.13 the derivative's filter is of second order")
	}
	// 0.125 per centidegree a second, of 4500, is 0.159 per rad/s.
	old := load(t, script{seconds: 5, old: true, params: map[string]float64{"ATC_ACCEL_R_MAX": 18000}}.copter("3.3.3"))[0]
	if roll, yaw := old.Flown[0], old.Flown[2]; math.Abs(roll.K*roll.P-0.15915) > 1e-5 || roll.IMax != 0.5 || roll.DHz != 10 || roll.ErrorHz != 0 || yaw.ErrorHz != 10 ||
		roll.AccelMax != math.Pi || old.Knobs[0][0].Name != "RATE_RLL_P" {
		t.Errorf("Copter 3.3 flew %+v", old.Flown)
	}
	roll := load(t, script{seconds: 5, params: map[string]float64{"ATC_ACC_R_MAX": 180, "INS_HNTCH_ENABLE": 1, "INS_HNTCH_HMNCS": 5, "INS_HNTCH_MODE": 3,
		"ATC_RAT_RLL_NEF": 2, "FILT2_TYPE": 1, "FILT2_NOTCH_FREQ": 30}}.copter("4.7.0"))[0].Flown[0]
	if roll.AccelMax != math.Pi || len(roll.Notches) != 2 || roll.Notches[1].Hz != 240 || !roll.Notches[0].Tracking || roll.ErrorNotch.Hz != 30 || roll.TargetNotch != nil {
		t.Errorf("Copter 4.7 flew %+v", roll)
	}
}

// between returns an edit of one stream's rows from one time to another.
func between(name string, from, to float64, change func(row []float64) []float64) func(string, float64, []float64) []float64 {
	return func(stream string, t float64, row []float64) []float64 {
		if stream == name && t >= from && t < to {
			return change(row)
		}
		return row
	}
}

func setting(i int, v float64) func([]float64) []float64 {
	return func(row []float64) []float64 { row[i] = v; return row }
}

func lose([]float64) []float64 { return nil }

// Each log has one fault around 25 s; the flight is split there, and what is
// left is true.
func TestSplitsAtFaults(t *testing.T) {
	px4 := func(stream string, change func([]float64) []float64) []byte {
		return script{seconds: 30, edit: between(stream, 24.7, 25.3, change)}.px4()
	}
	copter := func(stream string, change func([]float64) []float64) []byte {
		return script{seconds: 30, edit: between(stream, 24.99, 25.3, change)}.copter("4.5.1")
	}
	at25 := func(do func(*ulog.Writer)) []byte {
		return script{seconds: 30}.px4(func(w *ulog.Writer, t float64) {
			if t == 25 {
				do(w)
			}
		})
	}
	damaged := script{seconds: 30}.copter("4.5.1")
	copy(damaged[len(damaged)/2+500:], bytes.Repeat([]byte{0x7E}, 300))
	for reason, file := range map[string][]byte{
		"on the ground":                    px4("vehicle_land_detected", setting(1, 1)),
		"disarmed":                         px4("vehicle_status", setting(1, 1)),
		"motors at idle":                   px4("vehicle_thrust_setpoint", setting(3, 0)),
		"gap in vehicle_torque_setpoint":   px4("vehicle_torque_setpoint", lose),
		"gap in vehicle_attitude_setpoint": px4("vehicle_attitude_setpoint", setting(1, math.NaN())),
		"values out of range":              px4("vehicle_angular_velocity", setting(2, 1e9)),
		"estimator reset":                  script{seconds: 30, edit: between("vehicle_attitude", 25, 99, setting(5, 1))}.px4(),
		"logger dropout":                   at25(func(w *ulog.Writer) { w.Record('O', []byte{30, 0}) }),
		"change of gains":                  at25(func(w *ulog.Writer) { w.Param("MC_ROLLRATE_P", 0.25) }),
		"AutoTune's trial gains": script{seconds: 30, edit: func(stream string, t float64, row []float64) []float64 {
			return between("EV", 24, 24.1, setting(1, 36))(stream, t, between("EV", 26, 26.1, setting(1, 31))(stream, t, row))
		}}.copter("4.5.1"),
		"AutoTune mode":   copter("MODE", setting(1, 15)),
		"tilted over 75°": copter("ATT", setting(4, 120)),
		"damaged records": damaged,
		// Reported against PX4/flight_review: a tailsitter's axes change in forward flight.
		"forward flight or transition": script{seconds: 30, params: map[string]float64{"MAV_TYPE": 20}, edit: between("vehicle_status", 24, 26, setting(3, 2))}.px4(),
	} {
		t.Run(reason, func(t *testing.T) {
			f := load(t, file)[0]
			matchesTruth(t, f, 1.1e-3)
			if got := reasonAt(f, 25.005); got != reason || len(f.Segments) != 2 || reasonAt(f, 21) != "" || reasonAt(f, 29) != "" {
				t.Errorf("timeline %+v", f.Timeline)
			}
			if reason == "change of gains" && (f.Segments[0].Flown[0].P != 0.125 || f.Segments[1].Flown[0].P != 0.25 || f.Params["MC_ROLLRATE_P"] != 0.25) {
				t.Errorf("flew %+v", f.Segments)
			}
		})
	}
}

func TestKeepsClearOfTakeOffUntilThrustNearsHover(t *testing.T) {
	early, spooling := between("vehicle_land_detected", 0, 12, setting(1, 1)), between("vehicle_thrust_setpoint", 0, 15, setting(3, -0.2))
	f := load(t, script{seconds: 30, edit: func(stream string, t float64, row []float64) []float64 {
		return spooling(stream, t, early(stream, t, row))
	}}.px4())[0]
	if got := f.Segments[0].Start; got < 16.9 || got > 17.3 {
		t.Errorf("starts at %v s, want 2 s after 15 s", got)
	}
}

func TestStrayTimesAndUnrelatedParametersSplitNothing(t *testing.T) {
	for _, stray := range []float64{0, 4e15} {
		f := load(t, script{seconds: 20, edit: between("vehicle_angular_velocity", 20, 20.005, setting(0, stray))}.px4(func(w *ulog.Writer, t float64) { w.Param("COM_FLIGHT_UUID", t) }))[0]
		if matchesTruth(t, f, 1e-4); len(f.Segments) != 1 || math.Abs(f.Seconds-20) > 0.01 {
			t.Errorf("with a time of %g: %+v", stray, f.Timeline)
		}
	}
}

func TestJoinedLogs(t *testing.T) {
	first := script{seconds: 10}.copter("4.5.1")
	f := load(t, slices.Concat(first, script{seconds: 20, edit: between("MODE", 12, 99, setting(1, 5))}.copter("4.5.1")))[0]
	if len(f.Segments) != 1 || f.Segments[0].Rows < 990 || f.Segments[0].Rows > 1000 || f.Segments[0].Control != Angle || !strings.Contains(f.Notes[0], "starts again") {
		t.Errorf("timeline %+v, notes %q", f.Timeline, f.Notes)
	}
	if f = load(t, slices.Concat(first, script{seconds: 5, params: map[string]float64{"ATC_ANG_RLL_P": 9}}.copter("4.5.1")))[0]; f.Refusal == nil {
		t.Error("joined logs with different gains must be refused")
	}
}

func TestModesSplitAndAcroNeedsNoAttitudeSetpoint(t *testing.T) {
	f := load(t, script{seconds: 30, edit: func(stream string, t float64, row []float64) []float64 {
		row = between("vehicle_status", 20, 30, setting(2, 10))(stream, t, between("vehicle_status", 30, 99, setting(2, 2))(stream, t, row))
		return between("vehicle_attitude_setpoint", 20.001, 30, lose)(stream, t, row)
	}}.px4())[0]
	if s := f.Segments; len(s) != 3 || s[0].Control != Angle || s[1].Control != Rate || s[2].Control != Position || !slices.Equal(s[1].Axes[0].Attitude, s[1].Axes[0].AttitudeSetpoint) {
		t.Errorf("timeline %+v", f.Timeline)
	}
}

// Reported against ArduPilot: RATE's gyro was not the one that the loop used.
func TestPrefersPIDRecords(t *testing.T) {
	late := func(stream string, t float64, row []float64) []float64 {
		if stream == "RATE" {
			copy(row[4:], truths(colRate, t-0.01, 1/degree))
		}
		return row
	}
	matchesTruth(t, load(t, script{seconds: 10, edit: late}.copter("4.2.0"))[0], 1.1e-3)
	if f := load(t, script{seconds: 10, every: map[string]int{"PIDR": 10, "PIDP": 10, "PIDY": 10}}.copter("4.2.0"))[0]; signal(f, "rate").From != "RATE" {
		t.Errorf("slow PID records must not replace a fast RATE: %+v", f.Signals)
	}
}

func TestUnequalRatesDullRateAndCommandAlike(t *testing.T) {
	const hz = 6
	tone := func(stream string, t float64, row []float64) []float64 {
		if stream == "vehicle_angular_velocity" || stream == "vehicle_torque_setpoint" {
			// Jitter puts the command's samples off the grid.
			row[1] += 4000 * math.Sin(37*t) * flag(stream == "vehicle_torque_setpoint")
			row[2] = 0.3 * math.Sin(2*math.Pi*hz*row[1]/1e6)
		}
		return row
	}
	f := load(t, script{seconds: 30, every: map[string]int{"vehicle_angular_velocity": 2, "vehicle_torque_setpoint": 5}, edit: tone}.px4())[0]
	roll := f.Segments[0].Axes[0]
	if ratio := floats.Norm(roll.Rate, 2) / floats.Norm(roll.Command, 2); math.Abs(ratio-1) > 0.01 || math.Abs(f.LogHz-20) > 0.1 {
		t.Errorf("rate over command is %v at %v Hz, want 1", ratio, f.LogHz)
	}
}

func TestBatteryScaleIsTakenOutOfTheCommand(t *testing.T) {
	s := load(t, script{seconds: 5, params: map[string]float64{"MC_BAT_SCALE_EN": 1}}.px4())[0].Segments[0]
	if got, want := s.Axes[1].Command[0], truth(colCommand+1, s.Start)/1.25; math.Abs(got-want) > 1e-6 {
		t.Errorf("command %v, want %v", got, want)
	}
}

func TestSaturation(t *testing.T) {
	for name, file := range map[string][]byte{
		"motor":    script{seconds: 10, edit: between("actuator_motors", 15, 16, setting(3, 1))}.px4(),
		"pulse":    script{seconds: 10, edit: between("RCOU", 15, 16, setting(2, 1950))}.copter("4.5.1"),
		"PID flag": script{seconds: 10, edit: between("PIDY", 15, 16, setting(6, 1))}.copter("4.5.1"),
	} {
		if s := load(t, file)[0].Segments[0]; floats.Sum(s.Saturated) != 100 {
			t.Errorf("%s: %v rows are saturated, want 100", name, floats.Sum(s.Saturated))
		}
	}
}

func TestRefusalsNameCauseAndRemedy(t *testing.T) {
	with := func(name string, v float64) script { return script{seconds: 10, params: map[string]float64{name: v}} }
	slow := script{seconds: 10, every: map[string]int{"RATE": 10, "PIDR": 10, "PIDP": 10, "PIDY": 10, "vehicle_torque_setpoint": 10}}
	feedForward := with("ATC_RAT_RLL_FF", 0.1)
	feedForward.every = map[string]int{"PIDR": -1}
	for _, c := range []struct {
		cause, advice string
		file          []byte
	}{
		// Reported against ArduPilot/WebTools: slow logging gave nothing, and no warning.
		{"at 10 Hz, and at least 20 Hz", "LOG_BITMASK to 180223", slow.copter("4.5.1")},
		{"vehicle_torque_setpoint is logged at 10 Hz", "SDLOG_PROFILE to 17", slow.px4()},
		{"the rate is not logged", "LOG_BITMASK", script{seconds: 10, every: map[string]int{"RATE": -1}}.copter("3.6.0")},
		{"on the ground for 10.0 s", "Fly 60 s", script{seconds: 10, edit: between("vehicle_land_detected", 0, 99, setting(1, 1))}.px4()},
		{"under 3 s long", "Fly 60 s", script{seconds: 2}.px4()},
		{"no timed records", "Fly 60 s", script{seconds: -1}.px4()},
		{"fixed-wing", "autotune", with("MAV_TYPE", 1).px4()},
		{"fixed-wing", "autotune", with("RLL2SRV_TCONST", 0.5).copter("4.5.1")},
		{"helicopter", "autotune", with("CA_AIRFRAME", 10).px4()},
		{"helicopter", "autotune", with("FRAME_CLASS", 6).copter("4.5.1")},
		{"forward flight", "Fly 60 s", script{seconds: 10, params: map[string]float64{"MAV_TYPE": 22}, edit: between("vehicle_status", 0, 99, setting(3, 2))}.px4()},
		{"MC_ROLLRATE_P missing", "whole log", with("MC_ROLLRATE_P", math.NaN()).px4()},
		{"pitch's counterpart of MC_ROLLRATE_K", "whole log", with("MC_PITCHRATE_K", math.NaN()).px4()},
		{"cannot be flown", "Check", with("MC_ROLL_P", -1).px4()},
		{"MC_ROLL_TC", "defaults", with("MC_ROLL_TC", 0.15).px4()},
		{"TUNE = 4", "TUNE to 0", with("TUNE", 4).copter("4.5.1")},
		{"feed-forward", "PID", feedForward.copter("4.0.7")},
	} {
		f := load(t, c.file)[0]
		if r := f.Refusal; r == nil || len(f.Segments) > 0 || !strings.Contains(r.Cause, c.cause) || !strings.Contains(r.Advice, c.advice) {
			t.Errorf("got %+v, want %q and %q", r, c.cause, c.advice)
		}
	}
}

func TestPooledFlightsSurviveParquet(t *testing.T) {
	files := [][]byte{script{seconds: 50}.px4(), script{seconds: 1}.px4(),
		script{seconds: 10, params: map[string]float64{"MC_ROLL_P": 7}, every: map[string]int{"vehicle_angular_velocity": 2, "vehicle_torque_setpoint": 2}}.px4()}
	direct := load(t, files...)
	if matchesTruth(t, direct[2], 1e-4); direct[2].LogHz != 50 || direct[2].Segments[0].Dt != 0.01 || direct[2].Flown[0].AngleP != 7 || direct[1].Refusal == nil {
		t.Errorf("pooled %+v", direct[2])
	}
	src, _ := pooled(t, files...)
	var table bytes.Buffer
	path := filepath.Join(t.TempDir(), "run.parquet")
	if err := errors.Join(dataset.Write(t.Context(), &table, src), os.WriteFile(path, table.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	stored, err := dataset.Open(t.Context(), []string{path}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	if again, err := Load(t.Context(), stored); err != nil || !reflect.DeepEqual(again, direct) {
		t.Errorf("the flights changed in Parquet (%v)", err)
	}
	edited, _ := dataset.Load(t.Context(), stored)
	edited.Episodes[0] = edited.Episodes[0].Slice(0, 100, 0)
	if _, err := Load(t.Context(), edited); !errors.Is(err, fault.ErrInput) {
		t.Errorf("an edited dataset gave %v", err)
	}
}

func TestPoolRefusesTwoVehicles(t *testing.T) {
	px4 := script{seconds: 5}.px4()
	for want, other := range map[string][]byte{"ArduPilot": script{seconds: 5}.copter("4.5.1"), "different flight controllers": bytes.Replace(px4, []byte("38363839"), []byte("11111111"), 1)} {
		if _, err := pooled(t, px4, other); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

// Reported against mavlink/qgroundcontrol: a file without tabs loaded as "no differences".
func TestParameterFiles(t *testing.T) {
	params := []Param{{"MC_ROLLRATE_D", float64(float32(0.00003))}, {"MC_ROLL_P", 7}}
	for firmware, want := range map[pid.Firmware]string{
		pid.PX4:       "# from a?.ulg\n# MC_X,1\n3\t1\tMC_ROLLRATE_D\t0.00003\t9\n3\t1\tMC_ROLL_P\t7.0\t9\n",
		pid.ArduPilot: "# from a?.ulg\n# MC_X,1\nMC_ROLLRATE_D,0.00003\nMC_ROLL_P,7.0\n",
	} {
		var got strings.Builder
		if err := WriteParams(&got, firmware, 3, "from a\u2028.ulg\rMC_X,1", params); err != nil || got.String() != want {
			t.Errorf("wrote %q (%v), want %q", got.String(), err, want)
		}
	}
	for _, bad := range []Param{{"A,1\nB", 1}, {"MC_ROLL_P", math.NaN()}} {
		var got strings.Builder
		if err := WriteParams(&got, pid.PX4, 1, "", []Param{params[0], bad}); err == nil || got.Len() > 0 {
			t.Errorf("wrote %q for %v", got.String(), bad)
		}
	}
}

// FuzzImport splices bytes into a log that is long enough to yield a segment.
func FuzzImport(f *testing.F) {
	short := script{seconds: 3.5, every: map[string]int{"vehicle_status": 50, "vehicle_land_detected": 50, "battery_status": 50, "vehicle_gps_position": 50, "MODE": 50, "EV": 50}}
	logs := [][]byte{short.px4(), short.copter("4.6.0")}
	f.Add(uint8(0), uint32(2000), uint16(4), []byte{0, 0, 0x80, 0x7F})
	f.Add(uint8(1), uint32(9000), uint16(0), logs[1][20000:20200])
	f.Fuzz(func(t *testing.T, which uint8, at uint32, removed uint16, added []byte) {
		file := logs[int(which)%len(logs)]
		from := int(at) % len(file)
		src, err := pooled(t, slices.Concat(file[:from], added, file[min(len(file), from+int(removed)):]))
		if errors.Is(err, fault.ErrInput) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		flights, err := Load(t.Context(), src)
		if err != nil || (flights[0].Refusal == nil) == (len(flights[0].Segments) == 0) {
			t.Fatalf("loaded %+v (%v)", flights, err)
		}
		for _, s := range flights[0].Segments {
			for _, a := range s.Axes {
				if sum := floats.Sum(slices.Concat(a.Rate, a.RateSetpoint, a.Command, a.Attitude, a.AttitudeSetpoint, a.Stick, s.Thrust, s.YawRateCommand)); sum-sum != 0 {
					t.Fatal("a value is not finite")
				}
			}
		}
	})
}

func BenchmarkImport(b *testing.B) {
	for name, file := range map[string][]byte{"ulog/60s": script{seconds: 60}.px4(), "ulog/1200s": script{seconds: 1200}.px4(),
		"dataflash/60s": script{seconds: 60}.copter("4.5.1"), "dataflash/1200s": script{seconds: 1200}.copter("4.5.1")} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(int64(len(file))); b.Loop(); {
				src, err := pooled(b, file)
				if err != nil || src.Scan(b.Context(), func(*dataset.Episode) error { return nil }) != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
