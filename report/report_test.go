package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/report"
	"github.com/hindgain/hindgain/validate"
)

const mostBytes = 3_000_000

var tags = regexp.MustCompile(`(<[^>]*>|\s)+`)

// shows requires the page's text to hold each phrase, in order.
func shows(t *testing.T, html []byte, phrases ...string) {
	t.Helper()
	text := tags.ReplaceAllString(string(html), " ")
	for _, phrase := range phrases {
		var found bool
		if _, text, found = strings.Cut(text, phrase); !found {
			t.Fatalf("%q is missing or out of place", phrase)
		}
	}
}

// sound requires a page to be small, and free of raw markup and botched numbers.
func sound(t *testing.T, html []byte) {
	t.Helper()
	if len(html) > mostBytes {
		t.Errorf("the page has %d bytes, over %d", len(html), mostBytes)
	}
	for _, flaw := range []string{"<img", "<script", "NaN", "Inf", "%!", "ZgotmplZ", "http:", "https:"} {
		if i := bytes.Index(html, []byte(flaw)); i >= 0 {
			t.Errorf("the page holds %q: %s", flaw, html[max(0, i-80):min(len(html), i+40)])
		}
	}
}

func TestEveryKindIsSound(t *testing.T) {
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			html := kind.html(t)
			t.Log(len(html), "bytes")
			sound(t, html)
		})
	}
}

func TestDecisionComesFirst(t *testing.T) {
	p := handWritten(2, 1, 0.5, "gates: {stable: 0.5}")(t)
	shows(t, render(t, p), "Relaxed gate: only 50%", p.Report.Verdict, "Evidence", "simulator", "cannot show", "What to do next", "deploy export", "States", "Provenance")
}

func TestFailedGainsAreNotOfferedForExport(t *testing.T) {
	if html := render(t, handWritten(2, 1, -50, "")(t)); bytes.Contains(html, []byte("deploy export")) {
		t.Error("the page of an unstable gain says how to export it")
	}
}

func TestNoGainOverTheBaselineIsSaid(t *testing.T) {
	shows(t, render(t, handWritten(2, 1, 0.5, "baseline: {K: [[0.5, 0]]}")(t)), "Passed", "little reason to switch")
}

func TestBaselineIsWrittenAsGains(t *testing.T) {
	p := handWritten(2, 1, 0.5, "baseline: {K: [[1, 0]], pid: [{input: u0, state: x0, rate: x1, p: 3, i: 0.25, d: 0.1}]}")(t)
	shows(t, render(t, p), "K for u0 baseline candidate", "error(x0) 4 0.5", "error(x1) 0.1 0", "integral(x0) 0.25 –")
}

func TestWorstSampleCanBeReplayed(t *testing.T) {
	p := example("wing-longitudinal")(t)
	p.Report.Seed = 7
	shows(t, render(t, p), fmt.Sprintf("--seed 7 --replay %d ", p.Report.Candidate.Worst))
}

func TestReportReadBackFromItsFile(t *testing.T) {
	p := example("wing-longitudinal")(t)
	text, err := json.Marshal(p.Report)
	check(t, err)
	p.Report = new(validate.Report)
	check(t, json.Unmarshal(text, p.Report))
	html := render(t, p)
	sound(t, html)
	shows(t, html, "Passed", "Poles", "Weights converging")
}

// overwrite sets every number that v leads to.
func overwrite(v reflect.Value, x float64) {
	switch v.Kind() {
	case reflect.Float64:
		if v.CanSet() {
			v.SetFloat(x)
		}
	case reflect.Pointer:
		overwrite(v.Elem(), x)
	case reflect.Struct:
		for i := range v.NumField() {
			overwrite(v.Field(i), x)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			overwrite(v.Index(i), x)
		}
	}
}

func TestExtremeNumbers(t *testing.T) {
	defer clear(tunes)
	for _, page := range []func(testing.TB) report.Page{example("quadrotor"), marked, mixed} {
		p := page(t)
		for _, x := range []float64{0, -1, 5e-324, math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()} {
			overwrite(reflect.ValueOf(&p), x)
			t.Run(fmt.Sprint(x), func(t *testing.T) { sound(t, render(t, p)) })
		}
	}
}

func TestSameInputSameBytes(t *testing.T) {
	p := marked(t)
	if !bytes.Equal(render(t, p), render(t, p)) || !bytes.Equal(fleetPage(30)(t), fleetPage(30)(t)) {
		t.Error("two writings differ")
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestErrorsAreReturned(t *testing.T) {
	if err := report.Write(fullDisk{}, marked(t)); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("writing to a full disk gave %v", err)
	}
	if err := report.Write(io.Discard, report.Page{}); err == nil {
		t.Error("a page with no report was written")
	}
}

func TestLargeFleetKeepsWhatNeedsAttention(t *testing.T) {
	html := fleetPage(30_000)(t)
	sound(t, html)
	shows(t, html, "20000 of 30,000 logs", "500 of 10,000 vehicles", "vehicle9999", "Roll lost", "vehicle0", "failures and refusals by preference", "log5&")
	if bytes.Contains(html, []byte(">log0&")) {
		t.Error("a tuned log took the place of a failed one")
	}
}

func TestFleetOfFits(t *testing.T) {
	var html bytes.Buffer
	check(t, report.WriteFleet(&html, report.Fleet{Logs: []report.FleetLog{{Name: "a b.csv", Link: "a b#1/report.html", Verdict: "passed", Fit: &report.FleetFit{Cost: 2, BaselineCost: 3, Stable: 1}}}}))
	shows(t, html.Bytes(), "1 of 1 log ", "median cost 2, baseline 3", "100% of samples stable")
	if want := `href="./a%20b%231/report.html"`; !strings.Contains(html.String(), want) {
		t.Errorf("the page lacks %s", want)
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, size := range []struct {
		name string
		page func(testing.TB) report.Page
	}{{"quadrotor", example("quadrotor")}, {"tune", sticks}, {"largest", largest}, {"long logs", longLogs}} {
		b.Run(size.name, func(b *testing.B) {
			p := size.page(b)
			for b.Loop() {
				check(b, report.Write(io.Discard, p))
			}
			b.ReportMetric(float64(len(render(b, p)))/1000, "kB")
		})
	}
}

func BenchmarkWriteFleet(b *testing.B) {
	for _, logs := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(logs), func(b *testing.B) {
			f := fleet(logs)
			for b.Loop() {
				check(b, report.WriteFleet(io.Discard, f))
			}
			b.ReportMetric(float64(len(fleetPage(logs)(b)))/1000, "kB")
		})
	}
}

func TestWhatGetsWorseIsSaidAtTheTop(t *testing.T) {
	shows(t, render(t, example("quadrotor-attitude")(t)), "Passed", "What gets worse: ", "delay margin (ms)", "RMS error in phi", "Evidence", "less than two steps")
	shows(t, render(t, sticks(t)), "roll: tuned", "What gets worse: ", "delay margin (ms)", "pitch: tuned")
}

func TestAPassWithUnstableSamplesIsNotGreen(t *testing.T) {
	p := handWritten(2, 1, 0.5, "gates: {stable: 0.5}")(t)
	if p.Report.Candidate.Stable.Count--; !bytes.Contains(render(t, p), []byte(`<h1 class="box caution">`)) {
		t.Error("the verdict is not marked as a caution")
	}
}
