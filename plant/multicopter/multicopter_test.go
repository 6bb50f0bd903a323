package multicopter

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog/logfile"
	"github.com/hindgain/hindgain/internal/stream"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fly(t *testing.T, v *Vehicle, s Sortie) *autopilot.Flight {
	var file bytes.Buffer
	if err := v.Fly(t.Context(), &file, s); err != nil {
		t.Fatal(err)
	}
	survey := must(autopilot.Survey(t.Context(), "log", must(logfile.FromBytes("log", file.Bytes()))))
	return must(autopilot.Load(t.Context(), must(autopilot.Pool(survey))))[0]
}

func TestAirframeFollowsItsModel(t *testing.T) {
	const loopHz, steps = 400, 8000
	for _, m := range []controllers.AxisModel{{Gain: 100, Delay: 0.00125, Drag: 1}, {Gain: 14, Lag: 0.035, Delay: 0.007, Lead: 0.09, Drag: 1},
		{Gain: 60, Lag: 0.07, Delay: 0.012, Drag: 2, ModeHz: 12, ModeDamping: 0.05, ModeShare: 0.3}} {
		for _, hz := range []float64{1, 5, 12} {
			a := newAxis(m, pid.Axis{LoopHz: loopHz}, 0, stream.New(0, "test", 0))
			var got complex128
			for k := range steps {
				phase := 2 * math.Pi * hz * float64(k) / loopHz
				if k >= steps/2 {
					got += cmplx.Rect(a.sensed*4/steps, -phase)
				}
				a.move(0, math.Cos(phase), 1.0/loopHz)
			}
			if want := m.Response(2 * math.Pi * hz); cmplx.Abs(got/want-1) > 0.01 {
				t.Errorf("%+v at %v Hz answers %v, want %v", m, hz, got, want)
			}
		}
	}
}

// What is logged, imported and replayed through the law is the logged command.
func TestLogsReplay(t *testing.T) {
	for _, firmware := range []pid.Firmware{pid.PX4, pid.ArduPilot} {
		f := fly(t, Example(firmware), Sortie{Seconds: 10})
		if len(f.Segments) != 1 || f.LogHz != 400 || f.Notes != nil {
			t.Fatalf("%s flew %+v", firmware, f)
		}
		s := f.Segments[0]
		for i, a := range s.Axes {
			law := pid.NewCascade(s.Flown[i])
			memory, misses := make([]float64, law.MemorySize()), make([]float64, s.Rows)
			for k := range misses {
				misses[k] = a.Command[k] - law.Rate(memory, a.RateSetpoint[k], a.Rate[k], 0)
			}
			if miss := stat.StdDev(misses[400:], nil); miss > 1e-6 || stat.Correlation(a.Attitude, a.AttitudeSetpoint, nil) < 0.8 {
				t.Errorf("%s %s misses by %v, or does not follow its setpoint", firmware, autopilot.AxisNames[i], miss)
			}
		}
	}
}

func TestSweepsModesAndOverload(t *testing.T) {
	swept := fly(t, Example(pid.ArduPilot), Sortie{Manoeuvre: Sweep, Seconds: 15})
	for i, s := range swept.Segments {
		if s.Swept[i] != autopilot.IntoCommand || floats.Max(s.Axes[i].Sweep) < 0.07 || s.Axes[(i+1)%3].Sweep != nil {
			t.Errorf("segment %d sweeps %v", i, s.Swept)
		}
	}
	v := Example(pid.PX4)
	v.Autopilot.Mode, v.Hover = autopilot.Position, 0.99
	if s := fly(t, v, Sortie{Seconds: 10}).Segments[0]; len(swept.Segments) != 3 || s.Control != autopilot.Position || stat.Mean(s.Saturated, nil) < 0.3 {
		t.Errorf("flew in %s, saturated for %v of the time", s.Mode, stat.Mean(s.Saturated, nil))
	}
}

func TestFasterGyroGivesTheNoiseSpectrum(t *testing.T) {
	v := Example(pid.PX4)
	v.Autopilot.LogHz, v.VibrationHz = 50, 60
	s := fly(t, v, Sortie{Manoeuvre: Hover, Seconds: 400}).Noise
	high := s.Power[0][int(30/s.StepHz):]
	want := v.Vibration*v.Vibration/2 + 0.7*v.GyroNoise*v.GyroNoise // the band is 70% of all that is sampled
	if got, peak := floats.Sum(high)*s.StepHz, 30+float64(floats.MaxIdx(high))*s.StepHz; math.Abs(got/want-1) > 0.05 || math.Abs(peak-60) > 3 {
		t.Errorf("variance %v with its peak at %v Hz, want %v at 60 Hz", got, peak, want)
	}
}

func TestBadPlantFiles(t *testing.T) {
	good := string(must(os.ReadFile("../../data/multicopter/plant.yaml")))
	for want, edit := range map[string][2]string{
		"":                   {"kind: multicopter", "Kind: Multicopter"},
		"autopilot.firmware": {"firmware: px4", "firmware: inav"},
		"roll.gain":          {"gain: 110", "gain: 0"},
		"MC_ROLRATE_P":       {"# params: {MC_ROLLRATE_P", "params: {MC_ROLRATE_P"},
		"loop_hz":            {"# params: {MC_ROLLRATE_P", "params: {IMU_GYRO_RATEMAX"},
	} {
		path := filepath.Join(t.TempDir(), "plant.yaml")
		if err := os.WriteFile(path, []byte(strings.Replace(good, edit[0], edit[1], 1)), 0o666); err != nil || !Is(path) {
			t.Fatalf("not a multicopter (%v)", err)
		}
		if _, err := Load(path); (want == "") != (err == nil) || err != nil && !(errors.Is(err, fault.ErrInput) && strings.Contains(err.Error(), want)) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}

func BenchmarkFly(b *testing.B) {
	for b.Loop() {
		if err := Example(pid.PX4).Fly(b.Context(), io.Discard, Sortie{}); err != nil {
			b.Fatal(err)
		}
	}
}
