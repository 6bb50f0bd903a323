package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/testlogs"
	"github.com/hindgain/hindgain/plant/multicopter"
	"github.com/hindgain/hindgain/report"
	"github.com/hindgain/hindgain/tune"
	"github.com/hindgain/hindgain/validate"
)

// flownLog writes the log of one sortie.
func flownLog(t testing.TB, v *multicopter.Vehicle, sortie multicopter.Sortie) string {
	t.Helper()
	var data bytes.Buffer
	path := filepath.Join(t.TempDir(), "flight"+v.LogExtension())
	if err := fault.First(v.Fly(t.Context(), &data, sortie), os.WriteFile(path, data.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func folderNames(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

func TestTuneRerunLeavesNothingStale(t *testing.T) {
	out, v := t.TempDir(), multicopter.Example(pid.PX4)
	good := TuneJob{Logs: []string{flownLog(t, v, multicopter.Sortie{})}, Out: out}
	r, err := Tune(t.Context(), good)
	if err != nil {
		t.Fatal(err)
	}
	whole := []string{"gains.json", "report.html", "report.json", "restore.params", "tuned.params"}
	gains, _ := os.ReadFile(filepath.Join(out, "gains.json"))
	restore, _ := os.ReadFile(filepath.Join(out, "restore.params"))
	if !slices.Equal(folderNames(out), whole) || r.GainsSHA256 != digest(gains) || !bytes.Contains(restore, []byte("1\t1\tMC_ROLL_P\t6.5\t9\n")) {
		t.Fatalf("wrote %v, and to restore:\n%s", folderNames(out), restore)
	}
	if !(r.Candidate.Cost < r.Baseline.Cost/2 && r.Candidate.CostQuantiles.P95 < r.Baseline.CostQuantiles.P05) {
		t.Errorf("costs %+v against the flown %+v", r.Candidate.CostQuantiles, r.Baseline.CostQuantiles)
	}

	hover := TuneJob{Logs: []string{flownLog(t, v, multicopter.Sortie{Manoeuvre: multicopter.Hover})}, Out: out}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := Tune(stopped, hover); err == nil || !slices.Equal(folderNames(out), whole) {
		t.Errorf("an interrupted run gave %v and left %v", err, folderNames(out))
	}
	if _, err := Tune(t.Context(), good); err != nil || !slices.Equal(folderNames(out), whole) {
		t.Errorf("the same run again gave %v and left %v", err, folderNames(out))
	}
	r, err = Tune(t.Context(), hover)
	kept := "earlier-restore-" + digest(restore)[:8] + ".txt"
	if !errors.Is(err, fault.ErrData) || r.Passed || !slices.Equal(folderNames(out), []string{kept, "report.html", "report.json"}) {
		t.Errorf("a refusal gave %v and left %v", err, folderNames(out))
	}
}

// Reported against PX4 and ArduPilot: gains that oscillated were applied.
func TestAxisThatFailsValidationIsNeverExported(t *testing.T) {
	_, flights, err := loadFlights(t.Context(), []string{flownLog(t, multicopter.Example(pid.ArduPilot), multicopter.Sortie{})})
	if err != nil {
		t.Fatal(err)
	}
	a := tuned(t, flights)
	wild := a.Axes[0].Proposed
	wild.P, wild.D = 0.5, 0.02
	a.Axes[0].Propose(wild)
	if r, _ := validate.RunAutopilot(t.Context(), a, validate.HeldOut(a), validate.Options{}); r.Passed || !strings.Contains(r.Verdict, "Do not fly these gains: on roll") {
		t.Errorf("validation says %q", r.Verdict)
	}
	r, withdrawn, err := vet(t.Context(), a, 0)
	if roll := r.Autopilot.Axes[0]; err != nil || !withdrawn || !r.Passed || roll.Verdict != controllers.Refused || roll.Next == "" {
		t.Fatalf("%v; roll is %+v", err, roll.Finding)
	}
	for _, file := range paramFiles(a, "tuned.param") {
		var text strings.Builder
		if file.write(&text); strings.Contains(text.String(), "RLL") || !strings.Contains(text.String(), "ATC_RAT_PIT_P,") {
			t.Errorf("%s holds:\n%s", file.path, &text)
		}
	}
}

func TestAnotherFlightJudgesTheGains(t *testing.T) {
	out, v := t.TempDir(), multicopter.Example(pid.PX4)
	first := flownLog(t, v, multicopter.Sortie{})
	if _, err := Tune(t.Context(), TuneJob{Logs: []string{first}, Out: out}); err != nil {
		t.Fatal(err)
	}
	second, hover := flownLog(t, v, multicopter.Sortie{Seed: 1}), flownLog(t, v, multicopter.Sortie{Manoeuvre: multicopter.Hover})
	v.Roll.Gain *= 1.7 // the payload came off
	for log, want := range map[string]error{second: nil, first: fault.ErrInput, hover: fault.ErrData, flownLog(t, v, multicopter.Sortie{Seed: 2}): fault.ErrGate,
		flownLog(t, multicopter.Example(pid.ArduPilot), multicopter.Sortie{Seconds: 5}): fault.ErrInput} {
		r, err := Validate(t.Context(), ValidateJob{Gains: filepath.Join(out, "gains.json"), Holdout: []string{log}, Options: validate.Options{Samples: 60}, Out: filepath.Join(out, "other.json")})
		if !errors.Is(err, want) || r != nil && r.Samples != 60 {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestBrokenSignalsRefuseOnlyTheirAxis(t *testing.T) {
	log := flownLog(t, multicopter.Example(pid.PX4), multicopter.Sortie{Seconds: 30})
	for name, spoil := range map[string]func(s autopilot.Series, k int){
		"a dead gyro":      func(s autopilot.Series, k int) { s.Rate[k] = 0 },
		"a stuck command":  func(s autopilot.Series, k int) { s.Command[k] = 0.1 },
		"a copied command": func(s autopilot.Series, k int) { s.Rate[k] = s.Command[k] },
		"another's rate":   func(s autopilot.Series, k int) { s.Rate[k] = math.Sin(1e-4 * float64(k*k)) },
	} {
		_, flights, err := loadFlights(t.Context(), []string{log})
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range flights[0].Segments {
			for k := range s.Rows {
				spoil(s.Axes[0], k)
			}
		}
		a := tuned(t, flights)
		r, _, _ := vet(t.Context(), a, 0)
		g, err := tune.GainFile(a)
		if err != nil || a.Axes[0].Verdict != controllers.Refused {
			t.Fatalf("%s: %v; roll is %+v", name, err, a.Axes[0].Finding)
		}
		if err := fault.First(g.Write(io.Discard), r.Write(io.Discard), report.Write(io.Discard, report.Page{Gains: g, Report: r})); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzAutopilotGains checks that any gain file that loads can be validated.
func FuzzAutopilotGains(f *testing.F) {
	for _, firmware := range []pid.Firmware{pid.PX4, pid.ArduPilot} {
		_, flights, err := loadFlights(f.Context(), []string{flownLog(f, multicopter.Example(firmware), multicopter.Sortie{Seconds: 30})})
		if err != nil {
			f.Fatal(err)
		}
		a := tuned(f, flights)
		for i := range a.Axes {
			axis := &a.Axes[i]
			axis.Evidence, axis.Checks, axis.Draws = controllers.Evidence{}, nil, axis.Draws[:min(2, len(axis.Draws))]
		}
		g, err := tune.GainFile(a)
		if err != nil {
			f.Fatal(err)
		}
		g.Vectors, g.Notes = nil, nil
		text, _ := json.Marshal(g)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if g, err := controllers.Parse("gains.json", text); err == nil && g.Kind == controllers.KindPID {
			r, err := validate.RunAutopilot(t.Context(), g.Autopilot, validate.HeldOut(g.Autopilot), validate.Options{Traces: true})
			if err != nil || r.Write(io.Discard) != nil {
				t.Errorf("no report: %v", err)
			}
		}
	})
}

func TestPublicLogsGetTheRightVerdicts(t *testing.T) {
	const yes, no = controllers.Tuned, controllers.Refused
	for logs, want := range map[string]struct {
		verdicts [3]controllers.Verdict
		words    string // in roll's reason or advice
	}{
		"px4/mc_v1.16_stabilized.ulg":               {[3]controllers.Verdict{yes, yes, no}, "error"},
		"px4/mc_v1.15_position.ulg":                 {[3]controllers.Verdict{no, no, no}, "position feedback"},
		"px4/fw_v1.11_short.ulg":                    {[3]controllers.Verdict{no, no, no}, "fixed-wing"},
		"px4/vtol_ground.ulg":                       {[3]controllers.Verdict{no, no, no}, "on the ground"},
		"ardupilot/copter_4.5_heavy_a.bin":          {[3]controllers.Verdict{no, no, no}, "LOG_BITMASK"},
		"ardupilot-sim/quad-hover.bin":              {[3]controllers.Verdict{no, no, no}, "stick moved too little"},
		"ardupilot-sim/small-pilot-oscillating.bin": {[3]controllers.Verdict{no, no, no}, "Halve the rate P and D"},
		"ardupilot-sim/quadlag-sysid-roll.bin ardupilot-sim/quadlag-sysid-yaw.bin": {[3]controllers.Verdict{yes, no, yes}, "error"},
		"ardupilot-sim/quad-pilot.bin ardupilot-sim/quadlag-pilot.bin":             {[3]controllers.Verdict{no, no, no}, "other logs"},
	} {
		a := tuned(t, publicFlights(t, strings.Fields(logs)...))
		for i, axis := range a.Axes {
			if axis.Verdict != want.verdicts[i] || i == 0 && !strings.Contains(axis.Reason+axis.Next, want.words) {
				t.Errorf("%s: %s is %s: %s %s", logs, axis.Name, axis.Verdict, axis.Reason, axis.Next)
			}
		}
	}
}

// BenchmarkTune times the whole command on 400 Hz logs.
func BenchmarkTune(b *testing.B) {
	for name, log := range map[string]func(*testing.B) string{
		"60s": func(b *testing.B) string {
			return flownLog(b, multicopter.Example(pid.ArduPilot), multicopter.Sortie{})
		},
		"600s": func(b *testing.B) string {
			return flownLog(b, multicopter.Example(pid.ArduPilot), multicopter.Sortie{Seconds: 600})
		},
		"public": func(b *testing.B) string { return testlogs.Path(b, "logs/ardupilot-sim/quadlag-pilot.bin") },
	} {
		b.Run(name, func(b *testing.B) {
			job := TuneJob{Logs: []string{log(b)}, Out: b.TempDir()}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Tune(b.Context(), job); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
