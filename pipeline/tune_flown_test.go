package pipeline

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/internal/testlogs"
	"github.com/hindgain/hindgain/tune"
)

// flownFrame is what ArduCopter's own simulator measured on one frame.
type flownFrame struct {
	RotorLag float64 `json:"rotor_lag_s"`
	Limits   map[string]struct {
		Quiet       float64 `json:"last_quiet"`
		Oscillating float64 `json:"first_oscillating"`
	} `json:"autotune_scale_limit"`
	Flown map[string]struct {
		Gains map[string]float64
		Error map[string]float64 `json:"att_rms_deg"`
		Slew  map[string]float64 `json:"out_slew_rms_per_s"`
	}
}

func publicFlights(t testing.TB, names ...string) []*autopilot.Flight {
	t.Helper()
	for i, name := range names {
		names[i] = testlogs.Path(t, "logs/"+name)
	}
	_, flights, err := loadFlights(t.Context(), names)
	if err != nil {
		t.Fatal(err)
	}
	return flights
}

func tuned(t testing.TB, flights []*autopilot.Flight) *controllers.Autopilot {
	t.Helper()
	a, err := tune.Learner{}.Tune(t.Context(), flights)
	if err == nil {
		_, _, err = vet(t.Context(), a, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// withGains lays parameters over the flown ones.
func withGains(axis controllers.Axis, gains map[string]float64) pid.Axis {
	law := axis.Flown
	for _, p := range axis.Params {
		if v, ok := gains[p.Name]; ok {
			*law.Setting(p.Term) = v
		}
	}
	return law
}

// scoringTarget returns a flight's target and the rate that was fed forward.
// The log rounds angles to 0.01°, which would pass for slew. So on roll and
// pitch the rate is taken over five steps, and on yaw, where D_FF is far larger,
// it is what the attitude law leaves of the rate setpoint.
func scoringTarget(s autopilot.Segment, axis int) (target, rate []float64) {
	series, law := s.Axes[axis], pid.NewCascade(s.Flown[axis])
	target, rate = slices.Clone(series.AttitudeSetpoint), make([]float64, s.Rows)
	for k := range s.Rows - 1 {
		from, to := max(k-2, 0), min(k+3, s.Rows-1)
		if rate[k] = (target[to] - target[from]) / (float64(to-from) * s.Dt); axis == 2 {
			rate[k] = series.RateSetpoint[k] - law.Attitude(series.AttitudeSetpoint[k]-series.Attitude[k], 0)
			target[k+1] = target[k] + rate[k]*s.Dt
		}
	}
	return target, rate
}

// scoringFlight flies the scoring flight's recorded target and its two kicks on
// an identified axis, in the gusts and noise that the pilot's log showed. It
// returns the RMS attitude error in degrees and the RMS command slew.
func scoringFlight(axis controllers.Axis, law pid.Axis, target, rate []float64) (miss, slew float64) {
	const sticksEnd, firstKick, secondKick = 14, 15.19, 17.69 // s
	rng, sim, c, dt := stream.New(0, "scoring", 0), cascade.NewSim(law, *axis.Model, 1), axis.Conditions, 1/law.LoopHz
	var gust float64
	for k := range len(target) - 1 {
		at, noise, jitter := float64(k)*dt, 0.0, 0.0
		for i, hz := range c.NoiseHz {
			if hz > 5 {
				noise += math.Sqrt(2*c.NoisePower[i]) * math.Sin(2*math.Pi*hz*at+float64(i*i))
				jitter += math.Sqrt(2*c.JitterPower[i]) * math.Cos(2*math.Pi*hz*at+float64(i*i*i))
			}
		}
		// This simulator's disturbances come from manoeuvring.
		if gust -= cascade.GustCorner * dt * gust; at < sticksEnd {
			gust += c.Gust * math.Sqrt(2*cascade.GustCorner*dt) * rng.NormFloat64()
		}
		kick := 0.0
		if at >= firstKick && at < firstKick+cascade.KickSeconds {
			kick = cascade.KickOf(law)
		} else if at >= secondKick && at < secondKick+cascade.KickSeconds {
			kick = -cascade.KickOf(law)
		}
		before := sim.Command
		miss += math.Pow(target[k]-target[0]-sim.Angle, 2)
		sim.Follow(target[k]-target[0]+jitter, rate[k], gust+kick, noise)
		slew += math.Pow((sim.Command-before)/dt, 2)
	}
	n := float64(len(target) - 1)
	return math.Sqrt(miss/n) * 180 / math.Pi, math.Sqrt(slew / n)
}

// Run with -v for the figures in docs/tuning-method.md.
func TestAgainstArduPilotsSimulator(t *testing.T) {
	text, err := os.ReadFile(testlogs.Path(t, "logs/ardupilot-sim/flown.json"))
	var frames map[string]flownFrame
	if err != nil || json.Unmarshal(text, &frames) != nil {
		t.Fatal("cannot read flown.json", err)
	}
	var errorMiss, slewMiss, errorRatio, slewRatio []float64
	for _, name := range []string{"quad", "quadlag", "largelag"} {
		frame, a := frames[name], tuned(t, publicFlights(t, "ardupilot-sim/"+name+"-pilot.bin"))
		scoring := slices.MaxFunc(publicFlights(t, "ardupilot-sim/"+name+"-autotuned.bin")[0].Segments, func(a, b autopilot.Segment) int { return a.Rows - b.Rows })
		for i, axis := range a.Axes {
			if axis.Verdict != controllers.Tuned {
				t.Fatalf("%s %s is %s: %s", name, axis.Name, axis.Verdict, axis.Reason)
			}
			if lag := axis.Model.Lag; i < 2 && math.Abs(lag-frame.RotorLag) > max(0.003, 0.15*frame.RotorLag) {
				t.Errorf("%s %s: rotor lag %.4f s, want %g", name, axis.Name, lag, frame.RotorLag)
			}
			target, rate := scoringTarget(scoring, i)
			for _, set := range frame.Flown {
				miss, slew := scoringFlight(axis, withGains(axis, set.Gains), target, rate)
				errorMiss, slewMiss = append(errorMiss, math.Abs(miss/set.Error[axis.Name]-1)), append(slewMiss, math.Abs(slew/set.Slew[axis.Name]-1))
			}
			autoTune := withGains(axis, frame.Flown["autotune"].Gains)
			grid := cascade.NewGrid(autoTune, *axis.Model, axis.Conditions, cascade.Fine)
			factor, plant := 1.0, grid.Plant(*axis.Model)
			for ; factor < 20 && grid.Loop(autoTune).Sensitivity(plant, factor) < math.Inf(1); factor *= 1.01 {
			}
			bracket := frame.Limits[map[bool]string{false: "roll_pitch", true: "yaw"}[i == 2]]
			if factor < bracket.Quiet || factor > bracket.Oscillating {
				t.Errorf("%s %s: AutoTune's gains oscillate at %.2f times, outside %v", name, axis.Name, factor, bracket)
			}
			ours, ourSlew := scoringFlight(axis, axis.Proposed, target, rate)
			theirs, theirSlew := scoringFlight(axis, autoTune, target, rate)
			defaults, _ := scoringFlight(axis, axis.Flown, target, rate)
			if errorRatio, slewRatio = append(errorRatio, ours/theirs), append(slewRatio, ourSlew/theirSlew); ours > defaults {
				t.Errorf("%s %s: error %.3f° is worse than the defaults' %.3f°", name, axis.Name, ours, defaults)
			}
			t.Logf("%-8s %-5s lag %4.1f ms, oscillates at %.2f in %v; error %.2f and slew %.2f of AutoTune's, error %.2f of the defaults'",
				name, axis.Name, 1e3*axis.Model.Lag, factor, bracket, ours/theirs, ourSlew/theirSlew, ours/defaults)
		}
	}
	median := func(v []float64) float64 { slices.Sort(v); return stat.Quantile(0.5, stat.Empirical, v, nil) }
	if t.Logf("median miss of the recorded error %.0f%%, of the recorded slew %.0f%%", 100*median(errorMiss), 100*median(slewMiss)); median(errorMiss) > 0.25 {
		t.Fail()
	}
	miss, slew := stat.GeometricMean(errorRatio, nil), stat.GeometricMean(slewRatio, nil)
	if t.Logf("geometric means over AutoTune's: error %.3f, slew %.3f", miss, slew); miss > 0.8 || slew > 1.25 {
		t.Fail()
	}
}
