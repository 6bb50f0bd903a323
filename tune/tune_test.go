package tune

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog/logfile"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/plant/multicopter"
)

var firmwares = []pid.Firmware{pid.PX4, pid.ArduPilot}

func fly(t testing.TB, v *multicopter.Vehicle, sortie multicopter.Sortie) *autopilot.Flight {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	var data bytes.Buffer
	must(v.Fly(t.Context(), &data, sortie))
	name := fmt.Sprint("flight", sortie.Seed)
	log, err := logfile.FromBytes(name, data.Bytes())
	must(err)
	survey, err := autopilot.Survey(t.Context(), name, log)
	must(err)
	src, err := autopilot.Pool(survey)
	must(err)
	flights, err := autopilot.Load(t.Context(), src)
	must(err)
	return flights[0]
}

func tuned(t testing.TB, flights ...*autopilot.Flight) *controllers.Autopilot {
	t.Helper()
	a, err := Learner{}.Tune(t.Context(), flights)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// onTruth returns the peak sensitivity and performance of gains on true dynamics.
func onTruth(a controllers.Axis, law pid.Axis, truth controllers.AxisModel) (float64, cascade.Performance) {
	g := cascade.NewGrid(a.Flown, truth, a.Conditions, cascade.Fine)
	loop, plant := g.Loop(law), g.Plant(truth)
	return loop.Sensitivity(plant, 1), loop.Perform(plant, 1)
}

// wantSafe checks each axis that was not refused against the true vehicle, and
// that the others are untouched.
func wantSafe(t *testing.T, a *controllers.Autopilot, v *multicopter.Vehicle) {
	t.Helper()
	for i, axis := range a.Axes {
		if axis.Verdict == controllers.Refused {
			if !reflect.DeepEqual(axis.Flown, axis.Proposed) || axis.Reason == "" || axis.Next == "" {
				t.Errorf("refused %s was changed, or lacks its cause or advice: %+v", axis.Name, axis.Finding)
			}
		} else if peak, _ := onTruth(axis, axis.Proposed, v.Models()[i]); peak > cascade.Ringing {
			t.Errorf("%s: true peak sensitivity %.2f; %s", axis.Name, peak, axis.Reason)
		}
	}
	if _, err := GainFile(a); err != nil && a.Usable() {
		t.Error(err)
	}
}

func wantVerdict(t *testing.T, axis controllers.Axis, verdict controllers.Verdict, words ...string) {
	t.Helper()
	text := axis.Reason + " " + axis.Next
	if axis.Verdict != verdict || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) }) {
		t.Errorf("%s is %s: %s; want %s and %q", axis.Name, axis.Verdict, text, verdict, words)
	}
}

func TestTunesFromSticksAndSweeps(t *testing.T) {
	for _, firmware := range firmwares {
		for _, sortie := range []multicopter.Sortie{{}, {Manoeuvre: multicopter.Sweep, Seconds: 90}} {
			v := multicopter.Example(firmware)
			a := tuned(t, fly(t, v, sortie))
			wantSafe(t, a, v)
			for i, axis := range a.Axes {
				wantVerdict(t, axis, controllers.Tuned)
				_, before := onTruth(axis, axis.Flown, v.Models()[i])
				if _, after := onTruth(axis, axis.Proposed, v.Models()[i]); after.Error > 0.7*before.Error {
					t.Errorf("%s %s %s: true error is %.2f of the flown", firmware, sortie.Manoeuvre, axis.Name, after.Error/before.Error)
				}
			}
		}
	}
}

// randomVehicle ranges from a racer to a heavy lifter, on the default gains.
func randomVehicle(index int) *multicopter.Vehicle {
	rng, v := stream.New(1, "vehicle", index), multicopter.Example(firmwares[index%2])
	size := rng.Float64()
	gain, lag, delay := 280*math.Pow(0.15, size), 0.012*math.Pow(8, size)*(0.7+0.6*rng.Float64()), 0.002+0.008*rng.Float64()
	v.Roll = controllers.AxisModel{Gain: gain, Lag: lag, Delay: delay, Drag: rng.Float64()}
	v.Pitch = v.Roll.Perturbed(0.7+0.3*rng.Float64(), 0)
	v.Yaw = v.Roll.Perturbed(1/(6+14*rng.Float64()), 0)
	v.Yaw.Lead, v.Gust, v.Autopilot.LogHz = 3*rng.Float64()*lag, gain/150*(0.2+2*rng.Float64()), []float64{0, 0, 50, 100}[index%4]
	return v
}

func TestRandomVehiclesGetSafeGainsOrNone(t *testing.T) {
	const vehicles = 16
	count := 0
	for index := range vehicles {
		v := randomVehicle(index)
		a := tuned(t, fly(t, v, multicopter.Sortie{Seed: uint64(index), Size: 0.3}))
		wantSafe(t, a, v)
		for _, axis := range a.Axes {
			if axis.Verdict == controllers.Tuned {
				count++
			} else {
				t.Log(index, axis.Name, axis.Reason)
			}
		}
	}
	if count < 2*vehicles {
		t.Errorf("only %d of %d axes were tuned", count, 3*vehicles)
	}
}

func withChanges(v *multicopter.Vehicle, a *controllers.Autopilot) {
	if v.Autopilot.Params == nil {
		v.Autopilot.Params = map[string]float64{}
	}
	for _, p := range a.Changes() {
		v.Autopilot.Params[p.Name] = p.Proposed
	}
}

func TestRepeatedTuningSettlesOnKeep(t *testing.T) {
	v := multicopter.Example(pid.PX4)
	for seed := range uint64(4) {
		a := tuned(t, fly(t, v, multicopter.Sortie{Seed: seed, Size: 0.3}))
		wantSafe(t, a, v)
		if withChanges(v, a); a.Axes[0].Verdict == controllers.Keep {
			if seed == 0 || !reflect.DeepEqual(a.Axes[0].Flown, a.Axes[0].Proposed) {
				t.Errorf("flight %d: %+v", seed, a.Axes[0].Finding)
			}
			return
		}
	}
	t.Error("roll was still being changed after four flights")
}

// Reported against Flight Review: an axis that was not excited came out flat, unexplained.
func TestUnexcitedAxesAreRefusedWithAdvice(t *testing.T) {
	v := multicopter.Example(pid.PX4)
	a := tuned(t, fly(t, v, multicopter.Sortie{Manoeuvre: multicopter.Hover}))
	for _, axis := range a.Axes {
		wantVerdict(t, axis, controllers.Refused, "stick moved too little", "Stabilized", "60 s")
	}
	if _, err := GainFile(a); !errors.Is(err, fault.ErrData) {
		t.Errorf("a hover gave %v", err)
	}
	f := fly(t, v, multicopter.Sortie{})
	for _, s := range f.Segments {
		clear(s.YawRateCommand)
	}
	a = tuned(t, f)
	wantVerdict(t, a.Axes[0], controllers.Tuned)
	wantVerdict(t, a.Axes[2], controllers.Refused, "commanded yaw rate")
	wantSafe(t, a, v)
}

func TestShortOrOverloadedFlightsAreRefused(t *testing.T) {
	v := multicopter.Example(pid.ArduPilot)
	wantVerdict(t, tuned(t, fly(t, v, multicopter.Sortie{Seconds: 10})).Axes[0], controllers.Refused, "20 s needed", "AltHold")
	v.Hover = 0.97
	wantVerdict(t, tuned(t, fly(t, v, multicopter.Sortie{})).Axes[0], controllers.Refused, "at its limit", "Lighten")
}

// miss returns the largest relative error of a model's response from 1 to 8 Hz.
func miss(got, want controllers.AxisModel) (worst float64) {
	for _, hz := range []float64{1, 2, 4, 8} {
		worst = max(worst, cmplx.Abs(got.Response(2*math.Pi*hz)/want.Response(2*math.Pi*hz)-1))
	}
	return worst
}

// Run with -v for the figures in docs/tuning-method.md.
func TestPositionModeUsesTheSticksAndNeverTheSetpoint(t *testing.T) {
	v := multicopter.Example(pid.PX4)
	v.Autopilot.Mode, v.Gust = autopilot.Position, 3
	for _, size := range []float64{0.5, 0.1, 0.02} {
		var fromSetpoint, fromStick []float64
		for seed := range uint64(5) {
			f := fly(t, v, multicopter.Sortie{Seed: seed, Size: size})
			a := tuned(t, f)
			if wantSafe(t, a, v); a.Axes[0].Verdict == controllers.Refused {
				wantVerdict(t, a.Axes[0], controllers.Refused, "Stabilized")
			} else if fromStick = append(fromStick, miss(*a.Axes[0].Model, v.Roll)); a.Axes[0].Instrument != "stick" {
				t.Errorf("the instrument is the %s", a.Axes[0].Instrument)
			}
			for i := range f.Segments {
				f.Segments[i].Control = autopilot.Angle // as if the mode were ignored
			}
			if a, _ = (Learner{}).Identify(t.Context(), []*autopilot.Flight{f}, 1); a.Axes[0].Model != nil {
				fromSetpoint = append(fromSetpoint, miss(*a.Axes[0].Model, v.Roll))
			}
		}
		slices.Sort(fromSetpoint)
		slices.Sort(fromStick)
		t.Logf("sticks of %g: the response is off by %.2f from the setpoint, and where accepted by %.2f from the sticks", size, fromSetpoint, fromStick)
		if size == 0.5 && len(fromStick) < 3 || size == 0.02 && (len(fromStick) > 0 || fromSetpoint[0] < 0.3) {
			t.Fail()
		}
	}
}

func TestResonanceIsModelledOrAvoided(t *testing.T) {
	for _, c := range []struct {
		hz       float64
		sortie   multicopter.Sortie
		modelled bool
	}{{9, multicopter.Sortie{}, true}, {16, multicopter.Sortie{}, false}, {16, multicopter.Sortie{Manoeuvre: multicopter.Sweep, Seconds: 90}, true}} {
		v := multicopter.Example(pid.PX4)
		v.Roll.ModeHz, v.Roll.ModeDamping, v.Roll.ModeShare = c.hz, 0.03, 0.2
		a := tuned(t, fly(t, v, c.sortie))
		wantSafe(t, a, v)
		roll := a.Axes[0]
		found := append(roll.Conditions.PeakHz, roll.Model.ModeHz)
		if c.modelled {
			found = found[len(found)-1:]
		}
		if !slices.ContainsFunc(found, func(hz float64) bool { return math.Abs(hz/c.hz-1) < 0.1 }) || a.Axes[1].Model.ModeHz != 0 {
			t.Errorf("%+v: found resonances at %v Hz; roll is %+v, and pitch %+v", c, found, roll.Finding, a.Axes[1].Model)
		}
	}
}

func TestResonanceThatOnlyGustsExciteIsSuspected(t *testing.T) {
	for _, hz := range []float64{14, 22, 28} {
		v := multicopter.Example(pid.PX4)
		v.Gust, v.Autopilot.Params = 3*v.Gust, map[string]float64{"MC_ROLLRATE_P": 0.1, "MC_ROLLRATE_D": 0.0015}
		v.Roll.ModeHz, v.Roll.ModeDamping, v.Roll.ModeShare = hz, 0.03, -0.25
		a := tuned(t, fly(t, v, multicopter.Sortie{}))
		if wantSafe(t, a, v); hz == 14 {
			wantVerdict(t, a.Axes[0], controllers.Refused, "held down at 14 Hz", "notch")
		}
		if roll, pitch := a.Axes[0].Conditions.PeakHz, a.Axes[1].Conditions.PeakHz; len(roll) != 1 || math.Abs(roll[0]/hz-1) > 0.05 || pitch != nil {
			t.Errorf("a mode at %g Hz in roll alone: suspected %v Hz in roll and %v in pitch", hz, roll, pitch)
		}
	}
}

func TestResonanceBeyondASlowLog(t *testing.T) {
	for _, hz := range []float64{18, 20, 22} {
		v := multicopter.Example(pid.PX4)
		v.Vibration, v.Autopilot.LogHz = 0, 25
		v.Autopilot.Params = map[string]float64{"MC_ROLLRATE_P": 0.05, "MC_ROLLRATE_I": 0.05, "MC_ROLLRATE_D": 0.0005, "MC_ROLL_P": 3}
		v.Roll.ModeHz, v.Roll.ModeDamping, v.Roll.ModeShare = hz, 0.02, 0.25
		f := fly(t, v, multicopter.Sortie{})
		if seen := tuned(t, f).Axes[0].Conditions; len(seen.PeakHz) == 0 || math.Abs(seen.PeakHz[0]/hz-1) > 0.05 || seen.WatchedHz != 40 {
			t.Errorf("the fast gyro shows the mode at %g Hz as %v, watching to %g Hz", hz, seen.PeakHz, seen.WatchedHz)
		}
		// Without that gyro nothing shows, and only the limit on growth keeps the loop calm.
		f.Noise = nil
		a := tuned(t, f)
		if roll := a.Axes[0]; roll.Model.ModeHz != 0 || roll.Conditions.PeakHz != nil {
			t.Errorf("the mode at %g Hz is not hidden", hz)
		}
		wantSafe(t, a, v)
		wantVerdict(t, a.Axes[0], controllers.Tuned, "second flight")
	}
}

func TestNotchIsTakenOutOfTheModel(t *testing.T) {
	v := multicopter.Example(pid.PX4)
	v.Autopilot.Params = map[string]float64{"IMU_GYRO_NF0_FRQ": 25, "IMU_GYRO_NF0_BW": 20}
	a := tuned(t, fly(t, v, multicopter.Sortie{}))
	wantSafe(t, a, v)
	if roll := a.Axes[0]; len(roll.Flown.Notches) != 1 || roll.Verdict != controllers.Tuned || miss(*roll.Model, v.Roll) > 0.05 {
		t.Errorf("roll is %+v with model %+v", roll.Finding, roll.Model)
	}
}

func TestLogsPoolAndCheckEachOther(t *testing.T) {
	v := multicopter.Example(pid.ArduPilot)
	first := fly(t, v, multicopter.Sortie{Seed: 1})
	v.Autopilot.Params = map[string]float64{"ATC_RAT_RLL_P": 0.1, "INS_GYRO_FILTER": 40}
	roll := tuned(t, first, fly(t, v, multicopter.Sortie{Seed: 2})).Axes[0]
	if wantVerdict(t, roll, controllers.Tuned); roll.Seconds < 115 || roll.Flown.GyroHz != 40 || miss(*roll.Model, v.Roll) > 0.04 {
		t.Errorf("pooled %.0f s into %+v, for a gyro filter at %g Hz", roll.Seconds, roll.Model, roll.Flown.GyroHz)
	}
	v.Roll.Gain *= 0.65 // a payload
	a := tuned(t, first, fly(t, v, multicopter.Sortie{Seed: 3}))
	wantVerdict(t, a.Axes[0], controllers.Refused, "other logs", "payload")
	wantVerdict(t, a.Axes[1], controllers.Tuned)
}

// Reported against PX4: an autotune applied gains from a model that did not fit.
func TestModelThatContradictsTheFlightIsRefused(t *testing.T) {
	f := fly(t, multicopter.Example(pid.PX4), multicopter.Sortie{})
	for _, s := range f.Segments {
		for k := range s.Rows {
			s.Axes[0].Command[k] /= 10 // as if logged in other units
			s.Axes[1].Command[k] *= -1
		}
	}
	a := tuned(t, f)
	wantVerdict(t, a.Axes[0], controllers.Refused, "calls the flown gains unstable")
	wantVerdict(t, a.Axes[1], controllers.Refused, "misfit")
}

// Reported against ArduPilot and Betaflight configurator: far too high
// gains, and reduced filtering, recommended from a very clean log.
func TestCleanLogEarnsOnlyABoundedStep(t *testing.T) {
	for firmware, params := range map[pid.Firmware]map[string]float64{
		pid.PX4:       {"MC_ROLLRATE_P": 0.03, "MC_ROLLRATE_I": 0.02, "MC_ROLLRATE_D": 0.0002, "MC_ROLL_P": 2},
		pid.ArduPilot: {"ATC_RAT_RLL_P": 0.03, "ATC_RAT_RLL_I": 0.02, "ATC_RAT_RLL_D": 0.0002, "ATC_ANG_RLL_P": 3},
	} {
		v := multicopter.Example(firmware)
		v.Gust, v.GyroNoise, v.Vibration, v.Autopilot.Params = 0, 0, 0, params
		v.Roll.Lag, v.Roll.Delay = 0.015, 0.002
		roll := tuned(t, fly(t, v, multicopter.Sortie{})).Axes[0]
		wantVerdict(t, roll, controllers.Tuned, "second flight")
		was, now := roll.Flown, roll.Proposed
		_, before := onTruth(roll, was, v.Roll)
		peak, after := onTruth(roll, now, v.Roll.Perturbed(1.4, 0.004))
		if now.K*now.P > 4*was.K*was.P || after.NoiseGain > 10*before.NoiseGain || math.IsInf(peak, 1) {
			t.Errorf("%s: P %g to %g, noise gain %.2g to %.2g, perturbed sensitivity %.2f", firmware, was.P, now.P, before.NoiseGain, after.NoiseGain, peak)
		}
		if now.GyroHz != was.GyroHz || now.DHz != was.DHz || now.ErrorHz != was.ErrorHz {
			t.Errorf("%s: a filter changed: %+v", firmware, now)
		}
	}
}

func TestRingingGainsAreCalmed(t *testing.T) {
	v := multicopter.Example(pid.PX4)
	v.Autopilot.Params = map[string]float64{"MC_ROLLRATE_P": 0.4, "MC_ROLLRATE_D": 0.002}
	a := tuned(t, fly(t, v, multicopter.Sortie{Size: 0.2}))
	wantSafe(t, a, v)
	wantVerdict(t, a.Axes[0], controllers.Tuned)
	if peak, _ := onTruth(a.Axes[0], a.Axes[0].Flown, v.Roll); peak < 3 {
		t.Errorf("the flown gains do not ring: peak sensitivity %.2f", peak)
	}
}

func TestGainFileIsTheSameOnAnyCoresAndRuns(t *testing.T) {
	f := fly(t, multicopter.Example(pid.ArduPilot), multicopter.Sortie{})
	text := func(cores int) []byte {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		var out bytes.Buffer
		if g, err := GainFile(tuned(t, f)); err != nil || g.Write(&out) != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	file := text(1)
	if !bytes.Equal(file, text(4)) {
		t.Error("the gains depend on the number of cores")
	}
	g, err := controllers.Parse("gains.json", file)
	if err != nil {
		t.Fatal(err)
	}
	policy, _ := g.Policy()
	u := make([]float64, 3)
	for i, v := range g.Vectors {
		if policy.Act(u, v.X, v.Ref); !slices.Equal(u, v.U) || u[0] == 0 {
			t.Errorf("test vector %d gives %v, want %v", i, u, v.U)
		}
	}
	if n := testing.AllocsPerRun(10, func() { policy.Act(u, g.Vectors[0].X, nil) }); n > 0 {
		t.Errorf("a step allocates %g times", n)
	}
	for name, spoil := range map[string]func(*controllers.Axis){
		"a parameter alone":     func(a *controllers.Axis) { a.Params[0].Proposed *= 1.1 },
		"a filter":              func(a *controllers.Axis) { a.Proposed.GyroHz *= 2 },
		"a gain out of range":   func(a *controllers.Axis) { law := a.Proposed; law.P = 9; a.Propose(law) },
		"a refused axis's gain": func(a *controllers.Axis) { a.Verdict = controllers.Refused },
		"no draws":              func(a *controllers.Axis) { a.Draws = nil },
		"an endless delay":      func(a *controllers.Axis) { a.Draws[3].Delay = 1e9 },
	} {
		edited, _ := g.Clone()
		if spoil(&edited.Autopilot.Axes[0]); !errors.Is(edited.Check(), fault.ErrInput) {
			t.Errorf("editing %s gives %v", name, edited.Check())
		}
	}
}
