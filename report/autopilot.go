package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/internal/words"
	"github.com/hindgain/hindgain/report/internal/chart"
	"github.com/hindgain/hindgain/validate"
)

// Pilots think in degrees, so an autopilot's page shows angles in them.
const degrees = 180 / math.Pi

func inDegrees(radians []float64) []float64 {
	return each(radians, func(v float64) float64 { return v * degrees })
}

var firmwareNames = map[pid.Firmware]string{pid.PX4: "PX4", pid.ArduPilot: "ArduPilot"}

// tuned describes the tune of a flight log.
type tuned struct {
	*validate.Autopilot
	r *validate.Report
}

func (t tuned) describe(d *document) {
	d.Title = clip(strings.Join(strings.Fields(fmt.Sprint("tune of ", cmp.Or(firmwareNames[t.Firmware], string(t.Firmware)), " ", t.FirmwareVersion, " ", t.Vehicle)), " "), mostText)
	s := d.section("Decision")
	if t.judged() {
		d.Tiles = each(t.Axes, t.tile)
		s.table("", "Error is in attitude, under standard sticks and gusts. Above a peak sensitivity of 2, a loop rings.", t.verdicts())
		s.figure("Predicted response to the sticks", "", each(t.Axes, stickStep)...)
	} else {
		d.Tone = caution // a refusal says nothing against the gains flown
		if first, reasons, found := strings.Cut(d.Verdict, ". "); found {
			d.Verdict, d.Detail = first+".", reasons
		}
		if len(groups(t.Axes, func(a validate.Axis) string { return a.Reason })) > 1 {
			d.Detail = ""
			s.table("", "", t.verdicts())
		}
	}
	t.parameters(s)
	s.list("What to do next", t.Next...)
	t.evidence(s)
	s.list("Notes on the logs", t.Notes...)
	for _, a := range t.Axes {
		t.axis(d.section(strings.TrimSuffix(sentence(a.Name), ".")), a)
	}
	t.costs(d.section("Held-out samples"))
	d.section("Data").timelines(t.Timeline, t.traces)
}

// verdicts gives each axis's outcome and reason, and what new gains give up.
func (t tuned) verdicts() table {
	verdicts := table{Class: "prose"}
	for _, a := range t.Axes {
		reason := cell{Text: a.Reason}
		if a.Flown != nil && a.Proposed != nil {
			reason.Note = compareGains(a).price()
		}
		verdicts.Rows = append(verdicts.Rows, []cell{{Text: a.Name + ": " + t.outcome(a), Tone: t.tone(a)}, reason})
	}
	return verdicts
}

// judged says whether any axis reached validation.
func (t tuned) judged() bool { return t.r.Candidate != nil }

// outcome is an axis's verdict, unless validation has since overturned it.
func (t tuned) outcome(a validate.Axis) string {
	switch {
	case a.Verdict == controllers.Refused || t.r.Passed:
		return string(a.Verdict)
	case slices.ContainsFunc(a.Checks, func(g validate.Gate) bool { return !g.Passed }):
		return "failed"
	}
	return "not cleared"
}

func (t tuned) tone(a validate.Axis) string { return toneOf(t.outcome(a)) }

func (t tuned) tile(a validate.Axis) tile {
	x := tile{Label: a.Name, Value: t.outcome(a), Tone: t.tone(a), Note: "left as flown"}
	miss := func(f *validate.Figures) string { return digits(f.Error*degrees, 2) + "°" }
	switch {
	case a.Flown == nil || a.Proposed == nil:
	case a.Verdict == controllers.Tuned:
		x.Note = "predicted error " + fromTo(miss(a.Flown), miss(a.Proposed)) + "\npeak sensitivity " + fromTo(number(a.Flown.Sensitivity), number(a.Proposed.Sensitivity))
	default:
		x.Note = "predicted error " + miss(a.Flown) + "\npeak sensitivity " + number(a.Flown.Sensitivity)
	}
	return x
}

// parameters lists those that change, a table for each axis.
func (t tuned) parameters(s *section) {
	b := block{Heading: "Parameters to change"}
	for _, a := range t.Axes {
		changes := table{Head: []string{a.Name, "flown", "proposed"}}
		for _, p := range a.Params {
			if p.Changed() {
				changes.row(p.Name, digits(p.Flown, 5), digits(p.Proposed, 5))
			}
		}
		if len(changes.Rows) > 0 {
			b.Tables = append(b.Tables, changes)
		}
	}
	if !t.r.Passed {
		b.Heading = "Parameters that were not cleared"
	} else if len(t.Files) > 0 {
		b.Text = fmt.Sprintf("Beside this page, %s sets these, and %s puts back the flown values.", t.Files[0], entry(t.Files, 1))
	} else if _, known := firmwareNames[t.Firmware]; known {
		b.Text = "This writes them as a parameter file, with another that restores the flown values:"
		b.Code = fmt.Sprintf("deploy export gains.json --report report.json --format %s -o tuned%s", t.Firmware, autopilot.ParamExtension(t.Firmware))
	}
	if len(b.Tables) > 0 {
		s.add(b)
	}
}

func (t tuned) evidence(s *section) {
	if !t.judged() {
		return
	}
	source := "a model of each axis identified from recorded flight"
	if t.r.Evidence == validate.Simulated {
		source = "the plant file’s simulator"
	}
	s.list("Evidence",
		fmt.Sprintf("Every figure is a prediction from %s. The gains were judged on %s: %s.", source, words.Count(t.r.Samples, "sample"), t.r.Uncertainty),
		"It cannot show another payload, battery or propeller, fast forward flight, coupling between axes, or what lies above the frequencies that the flight excited. Passing every sample is not a probability of safe flight.")
}

// traces plots the rates of one log, to stand above its timeline.
func (t tuned) traces(source string, clock chart.Axis) (charts []chart.Chart) {
	for _, a := range t.Axes {
		rate, setpoint := chart.Series{Name: "measured", Class: "thin " + after}, chart.Series{Name: "setpoint", Class: measured}
		for _, piece := range a.Evidence.Trace {
			if piece.Source == source {
				// Each piece ends in a gap.
				rate.X = append(append(rate.X, piece.Time...), math.NaN())
				rate.Y, setpoint.Y = append(append(rate.Y, inDegrees(piece.Rate)...), 0), append(append(setpoint.Y, inDegrees(piece.Setpoint)...), 0)
			}
		}
		setpoint.X = rate.X
		charts = append(charts, chart.Chart{X: clock, Y: chart.Axis{Label: a.Name + " rate (°/s)"}, Shape: "wide", Series: []chart.Series{setpoint, rate}})
	}
	return charts
}

func (t tuned) costs(s *section) {
	if !t.judged() || t.r.Baseline == nil || isReplay(t.r) {
		return
	}
	score := func(s *validate.Score) *validate.Score { return &validate.Score{Costs: inDegrees(s.Costs)} }
	s.costs("attitude error", "°, geometric mean of the axes", []contender{{"flown", before, score(t.r.Baseline)}, {"proposed", after, score(t.r.Candidate)}})
	s.add(replayBlock(t.r, fmt.Sprintf("Sample %d has the largest error under the proposed gains.", t.r.Candidate.Worst)))
}

// axis shows one axis: what the gains do, then the model and the data behind it.
// An axis with nothing but a reason to show is left to the top of the page.
func (t tuned) axis(s *section, a validate.Axis) {
	s.add(block{Text: sentence(t.outcome(a)) + " " + a.Reason, Tone: t.tone(a)})
	if a.Verdict == controllers.Refused && a.Next != "" {
		s.add(block{Heading: "The flight to make", Text: a.Next})
	}
	said := len(s.Blocks)
	if a.Flown != nil && a.Proposed != nil {
		axisFigures(s, a)
		responses(s, a)
	}
	identification(s, a)
	if a.Model != nil {
		model(s, a)
	}
	s.table("Checks", "", gateTable(a.Checks))
	if len(s.Blocks) == said {
		s.Blocks = nil
	}
}

// compareGains sets an axis's flown gains against any new ones.
func compareGains(a validate.Axis) *comparison[*validate.Figures] {
	type figures = *validate.Figures
	c := &comparison[figures]{names: []string{"flown"}, sides: []figures{a.Flown}}
	if a.Verdict == controllers.Tuned {
		c.names, c.sides = append(c.names, "proposed"), append(c.sides, a.Proposed)
	}
	// stable blanks a figure that an unstable loop does not have.
	stable := func(label string, want better, of func(figures) float64) {
		c.row(label, want, func(f figures) float64 {
			if !f.Stable {
				return math.NaN()
			}
			return of(f)
		})
	}
	c.start("Response")
	c.row("RMS error, sticks (°)", lower, func(f figures) float64 { return degrees * float64(f.StickError) })
	c.row("RMS error, gusts (°)", lower, func(f figures) float64 { return degrees * float64(f.GustError) })
	stable("bandwidth (Hz)", neither, func(f figures) float64 { return f.BandwidthHz })
	stable("overshoot (%)", lower, func(f figures) float64 { return math.Round(100 * float64(f.Overshoot)) })
	stable("settling time (s)", lower, func(f figures) float64 { return float64(f.Settling) })
	stable("command slew (1/s)", neither, func(f figures) float64 { return f.Slew })
	stable("peak command (%)", neither, func(f figures) float64 { return 100 * f.PeakCommand })
	stable("command noise (%)", lower, func(f figures) float64 { return 100 * f.CommandNoise })
	c.start("Margins")
	c.row("peak sensitivity", lower, func(f figures) float64 { return float64(f.Sensitivity) })
	c.row("the same, 95% of draws", neither, func(f figures) float64 { return float64(f.HeldOutSensitivity) })
	stable("gain may rise (dB)", higher, func(f figures) float64 { return float64(f.GainUpDB) })
	stable("gain may fall (dB)", higher, func(f figures) float64 { return float64(f.GainDownDB) })
	stable("phase margin (°)", higher, func(f figures) float64 { return float64(f.PhaseDeg) })
	stable("delay margin (ms)", higher, func(f figures) float64 { return 1000 * float64(f.DelayS) })
	stable("crossover (Hz)", neither, func(f figures) float64 { return f.CrossoverHz })
	return c
}

// axisFigures tabulates how an axis's gains fly its model.
func axisFigures(s *section, a validate.Axis) {
	text := "Predicted under standard stick movements and gusts. Commands are shares of their full range."
	if !a.Flown.Stable {
		text += " The flown gains are unstable on this model."
	}
	if !a.Proposed.Stable {
		text += " The proposed gains are unstable on this model."
	}
	s.add(block{Heading: "Figures", Text: text, Tables: compareGains(a).filled()})
}
