package report_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/report"
	"github.com/hindgain/hindgain/validate"
)

// markup would close an attribute and add elements, were it not shown as text.
const markup = `"'><img src=x onerror=alert(1)><i>&amp;`

// kinds holds a page of every kind, with text that it must show.
var kinds = []struct {
	name  string
	html  func(testing.TB) []byte
	shows []string
}{
	{"regulator", written(example("wing-lateral")), []string{"Passed", "Weights converging", "Poles", "Distribution of cost", "--replay", "Excitation", "deploy export"}},
	{"tracker", written(example("quadrotor")), []string{"Tracking errors", "in three dimensions", "px (m)"}},
	{"network", written(example("b747-dhp")), []string{"Learning curves", "linear part", "step overshoot"}},
	{"hand-written", written(handWritten(2, 1, 0.5, "")), []string{"Passed", "candidate", "no baseline"}},
	{"unstable", written(handWritten(2, 1, -50, "gates: {stable: 0.5}")), []string{"Do not fly", "Relaxed gate", "same units and signs"}},
	{"largest", written(largest), []string{"12 of 64 states", "6 of 16 inputs"}},
	{"markup", written(marked), []string{"x" + markup + " (" + markup + ")", "data" + markup, "reason" + markup, "command" + markup, "curve" + markup}},
	{"tune", written(sticks), []string{"PX4", "MC_ROLLRATE_P", "step: roll angle (°)", "fitted model"}},
	{"mixed verdicts", written(mixed), []string{"roll: tuned", "pitch: keep", "yaw: refused", "v" + markup, "note" + markup}},
	{"refused axes", written(hover), []string{"The flight to make", "coherence"}},
	{"refused log", written(slowLog), []string{"10 Hz", "SDLOG_PROFILE"}},
	{"long logs", written(longLogs), []string{"other reasons", "2 more recordings"}},
	{"fleet", fleetPage(30), []string{"20 of 30 logs", "inspect 1 vehicle", "log7" + markup, "vehicle1" + markup, "control power (%"}},
	{"empty fleet", fleetPage(0), []string{"0 of 0 logs"}},
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func render(t testing.TB, p report.Page) []byte {
	var html bytes.Buffer
	check(t, report.Write(&html, p))
	return html.Bytes()
}

// written returns a page's HTML, which it makes only once.
func written(page func(testing.TB) report.Page) func(testing.TB) []byte {
	var html []byte
	return func(t testing.TB) []byte {
		if html == nil {
			html = render(t, page(t))
		}
		return html
	}
}

func judged(t testing.TB, g *controllers.Gains, plantFile string, samples int) report.Page {
	sim, err := plant.Load(plantFile, *g.Problem)
	check(t, err)
	r, err := validate.Run(context.Background(), g, sim, validate.Options{Samples: samples, Traces: true})
	check(t, err)
	return report.Page{Gains: g, Report: r}
}

// example takes one of the examples through the three stages.
func example(name string) func(testing.TB) report.Page {
	return func(t testing.TB) report.Page {
		from, to := filepath.Join("..", "data", name), t.TempDir()
		job := pipeline.SimJob{Problem: filepath.Join(from, "problem.yaml"), Plant: filepath.Join(from, "plant.yaml"), Out: filepath.Join(to, "run.parquet")}
		_, err := pipeline.CollectSim(context.Background(), job)
		check(t, err)
		g, err := pipeline.Fit(context.Background(), pipeline.FitJob{Data: []string{job.Out}, Out: filepath.Join(to, "gains.json")})
		check(t, err)
		return judged(t, g, job.Plant, 40)
	}
}

// handWritten judges a gain file with no fit, model or baseline: each input
// drives one of n lags, and feeds it back with the given gain.
func handWritten(n, m int, gain float64, more string) func(testing.TB) report.Page {
	list := func(n int, item func(i int) any) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprint(item(i))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	diagonal := func(rows, columns int, v float64) string {
		return list(rows, func(i int) any { return list(columns, func(j int) any { return map[bool]float64{true: v}[i == j] }) })
	}
	return func(t testing.TB) report.Page {
		s, err := problem.Parse("problem.yaml", fmt.Appendf(nil, "states: %s\ninputs: %s\ncost: {Q: %s, R: %s}\ntask: {seconds: 2}\n%s",
			list(n, func(i int) any { return fmt.Sprint("x", i) }), list(m, func(i int) any { return fmt.Sprint("u", i) }), diagonal(n, n, 1), diagonal(m, m, 1), more))
		check(t, err)
		g := controllers.New(s, controllers.KindLinear, "", 0.01)
		for i := range m {
			g.K = append(g.K, make([]float64, n))
			g.K[i][i] = gain
		}
		plantFile := filepath.Join(t.TempDir(), "plant.yaml")
		check(t, os.WriteFile(plantFile, fmt.Appendf(nil, "dt: 0.01\ntime: continuous\nA: %s\nB: %s\n", diagonal(n, n, -1), diagonal(n, m, 1)), 0o600))
		return judged(t, g, plantFile, 4)
	}
}

// jitter returns n values that no thinning can smooth.
func jitter(n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = math.Sin(float64(i) * float64(i))
	}
	return v
}

func ramp(n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = float64(i)
	}
	return v
}

// longTimeline is a day's recording, cut up every second.
func longTimeline(source string) (spans []problem.Span) {
	for i := range 86_400 {
		span := problem.Span{Source: source, From: float64(i), To: float64(i + 1)}
		if i%2 == 1 {
			span.Dropped = fmt.Sprint("reason ", i%100)
		}
		spans = append(spans, span)
	}
	return spans
}

// largest has the most signals allowed, and long, noisy data in every plot.
func largest(t testing.TB) report.Page {
	const n, m, points = problem.MaxStates, problem.MaxInputs, 2000
	p := handWritten(n, m, 0.5, "")(t)
	noise := jitter(100_000)
	flight := validate.Trace{Time: ramp(points), X: slices.Repeat([][]float64{noise[:points]}, n),
		Ref: slices.Repeat([][]float64{noise[points : 2*points]}, n), U: slices.Repeat([][]float64{noise[:points]}, m)}
	c := p.Report.Candidate
	c.Traces, c.Costs = &validate.Traces{Nominal: flight, Worst: flight, Samples: slices.Repeat([]validate.Trace{flight}, 40)}, ramp(len(noise))
	p.Report.Baseline = c
	fit := &controllers.Fit{Rows: 1e9, Episodes: 1e6}
	for i := range points {
		fit.History = append(fit.History, controllers.Iterate{Step: i, Change: 2 + noise[i], Actor: noise[i:][:n*m], Critic: noise[i:][:n*(n+1)/2], Poles: c.Poles})
	}
	curve := controllers.Curve{Name: "loss (cost)", Per: "update", X: ramp(len(noise))}
	for _, v := range noise {
		curve.Y = append(curve.Y, problem.Float(v))
	}
	fit.Curves = slices.Repeat([]controllers.Curve{curve}, 20)
	p.Gains.Fit, p.Gains.Timeline = fit, longTimeline("long.csv")
	p.Gains.Data = slices.Repeat([]problem.Input{{Name: "long.csv", SHA256: strings.Repeat("0", 64)}}, 50_000)
	return p
}

// marked has markup in every name that a user chooses.
func marked(t testing.TB) report.Page {
	p := handWritten(2, 1, 0.5, "baseline: {pid: [{input: u0, state: x0, p: 3, i: 1, d: 0.1}]}")(t)
	g := p.Gains
	g.States[0], g.Inputs[0], g.StateUnits, g.Problem.Name = "x"+markup, strings.Repeat("u", 128), []string{markup}, "</title>"+markup
	g.Data = []problem.Input{{Name: "data" + markup}}
	g.Timeline = []problem.Span{{Source: "data" + markup, To: 9}, {Source: "data" + markup, From: 9, To: 10, Dropped: "reason" + markup}}
	g.Fit = &controllers.Fit{Notes: []string{markup}, Excitation: []controllers.Excitation{{Signal: g.States[0], RMS: 1, Independent: 0.5}},
		Curves: []controllers.Curve{{Name: "curve" + markup, Per: markup, X: ramp(2), Y: []problem.Float{2, 1}}}}
	p.Command = "command" + markup
	return p
}

// fleet has three logs to a vehicle, of which the last is refused or failed.
func fleet(logs int) report.Fleet {
	f := report.Fleet{Files: []string{"summary.csv"}, Command: "hindgain batch logs -o out"}
	for i := range logs {
		l := report.FleetLog{Name: fmt.Sprint("log", i, markup), Link: fmt.Sprint("javascript:a#b?", i, "/report.html"), Vehicle: fmt.Sprint("vehicle", i/3, markup),
			Date: time.Date(2025, 1, 1+i, 12, 0, 0, 0, time.UTC), Verdict: "tuned"}
		if i%3 == 2 {
			l.Verdict, l.Reason = []string{"refused", "failed"}[i%2], "The rate is logged at 10 Hz, and 20 Hz is needed."
			f.Vehicles = append(f.Vehicles, report.FleetVehicle{Name: l.Vehicle, Link: "vehicles/report.html", Verdict: "tuned"})
		}
		for k := 0; k < 3 && l.Reason == ""; k++ {
			l.Axes = append(l.Axes, report.FleetAxis{Name: []string{"roll", "pitch", "yaw"}[k], Verdict: "tuned", Gain: float64(120 - 30*k - 9*(i%3)), Lag: 0.03 - 0.01*float64(k), Delay: 0.004,
				Sensitivity: 1.8, PhaseDeg: 48, GainDB: 9.5, Params: []report.FleetParam{{Name: "MC_ROLLRATE_P", Flown: 0.15, Proposed: 0.123}, {Name: "MC_ROLLRATE_I", Flown: 0.2, Proposed: 0.91}}})
		}
		f.Logs = append(f.Logs, l)
	}
	if len(f.Vehicles) > 0 {
		f.Vehicles[len(f.Vehicles)-1].Drift = []string{"Roll lost 20% of its control power."}
	}
	return f
}

func fleetPage(logs int) func(testing.TB) []byte {
	return func(t testing.TB) []byte {
		var html bytes.Buffer
		check(t, report.WriteFleet(&html, fleet(logs)))
		return html.Bytes()
	}
}
