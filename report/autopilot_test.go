package report_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/report"
	"github.com/hindgain/hindgain/validate"
)

// tunes saves flying a log twice.
var tunes = map[string]*validate.Report{}

// flown tunes a log of the example multicopter, after setting one key of its
// files. The axes are the caller's to change.
func flown(key, value string) func(testing.TB) report.Page {
	return func(t testing.TB) report.Page {
		if tunes[key+value] == nil {
			to := t.TempDir()
			job := pipeline.SimJob{Problem: filepath.Join(to, "problem.yaml"), Plant: filepath.Join(to, "plant.yaml"), Out: filepath.Join(to, "flight.ulg")}
			for _, path := range []string{job.Problem, job.Plant} {
				text, err := os.ReadFile(filepath.Join("..", "data", "multicopter", filepath.Base(path)))
				check(t, err)
				check(t, os.WriteFile(path, regexp.MustCompile(key+": .*").ReplaceAll(text, []byte(key+": "+value)), 0o600))
			}
			_, err := pipeline.CollectSim(context.Background(), job)
			check(t, err)
			// A refusal is an error that comes with its report.
			if tunes[key+value], err = pipeline.Tune(context.Background(), pipeline.TuneJob{Logs: []string{job.Out}, Out: filepath.Join(to, "tuned")}); tunes[key+value] == nil {
				t.Fatal(err)
			}
		}
		r, a := *tunes[key+value], *tunes[key+value].Autopilot
		r.Autopilot, a.Axes = &a, slices.Clone(a.Axes)
		return report.Page{Report: &r}
	}
}

var sticks, hover, slowLog = flown("log_hz", "200"), flown("explore", "{kind: none}"), flown("log_hz", "10")

// mixed has an axis of each verdict, and markup wherever a log supplies text.
func mixed(t testing.TB) report.Page {
	p := sticks(t)
	a := p.Report.Autopilot
	a.FirmwareVersion, a.Notes = "v"+markup, []string{"note" + markup}
	a.Axes[1].Verdict, a.Axes[1].Params = controllers.Keep, nil
	a.Axes[2] = hover(t).Report.Autopilot.Axes[2]
	return p
}

// longLogs is a tune of many logs, each hours long and in pieces.
func longLogs(t testing.TB) report.Page {
	p := sticks(t)
	a, noise := p.Report.Autopilot, jitter(86_400)
	a.Timeline = nil
	var pieces []controllers.TracePiece
	for i := range 14 {
		source := fmt.Sprint(i, ".ulg")
		a.Timeline = append(a.Timeline, longTimeline(source)[:20_000]...)
		for k := 0; k < 20_000; k += 4 {
			pieces = append(pieces, controllers.TracePiece{Source: source, Time: []float64{float64(k), float64(k + 1)}, Rate: noise[k:][:2], Setpoint: noise[k+2:][:2]})
		}
	}
	for i := range a.Axes {
		a.Axes[i].Evidence.Trace = pieces
	}
	return p
}

func TestTuneOpensWithTheParameters(t *testing.T) {
	p := sticks(t)
	roll := p.Report.Autopilot.Axes[0]
	changed := roll.Params[slices.IndexFunc(roll.Params, controllers.Param.Changed)]
	shows(t, render(t, p), p.Report.Verdict, "Parameters to change", "tuned.params", fmt.Sprintf("%s %.5g %.5g", changed.Name, changed.Flown, changed.Proposed),
		"What to do next", "identified", "cannot show", "Roll", "Step and gust", "Sensitivity and noise", "coherence", "Held-out prediction", "control power", "Checks",
		"Pitch", "Yaw", "flight.ulg", "Used, ", "Dropped, ", "Provenance", p.Report.Sources[0].SHA256)
}

func TestRefusedAxisShowsWhyAndTheFlightToMake(t *testing.T) {
	p := hover(t)
	p.Report.Autopilot.Axes[0].Reason, p.Report.Autopilot.Axes[0].Next = "The sticks were still.", "Move them."
	html := render(t, p)
	shows(t, html, "Refused. The sticks were still.", "The flight to make Move them.", "coherence", "Checks")
	if bytes.Contains(html, []byte("proposed")) {
		t.Error("a refusal speaks of proposed gains")
	}
}

func TestGainsThatFailAreNotCalledTuned(t *testing.T) {
	p := sticks(t)
	p.Report.Passed, p.Report.Autopilot.Axes[1].Checks = false, []validate.Gate{{Name: "stable"}}
	shows(t, render(t, p), "roll: not cleared", "pitch: failed", "Parameters that were not cleared")
}

func TestVehicleIsNotIdentified(t *testing.T) {
	p := sticks(t)
	if p.Report.Autopilot.VehicleID = "c0ffee0123456789"; bytes.Contains(render(t, p), []byte("c0ffee")) {
		t.Error("the page shows the vehicle's id")
	}
}
