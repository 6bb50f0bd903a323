package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/internal/words"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/validate"
)

// learned describes gains that were judged against a problem's baseline.
type learned struct {
	g *controllers.Gains
	r *validate.Report
}

// contenders lists the baseline, if there is one, and then the candidate.
func (l learned) contenders() []contender {
	all := []contender{{l.name(), after, l.r.Candidate}}
	if l.r.Baseline != nil {
		return append([]contender{{"baseline", before, l.r.Baseline}}, all...)
	}
	return all
}

// name is what the page calls the candidate.
func (l learned) name() string {
	if l.g.Fit == nil && l.g.Method == "" {
		return "candidate"
	}
	return "learned"
}

// plant is what the page calls the plant that is described in full.
func (l learned) plant() string {
	if isReplay(l.r) {
		return fmt.Sprintf("sample %d", l.r.Candidate.Worst)
	}
	return "the nominal plant"
}

var powers = strings.NewReplacer("^2", "²", "^3", "³")

func withUnit(name, unit string) string {
	return fmt.Sprintf("%s (%s)", name, powers.Replace(clip(cmp.Or(unit, "SI"), 40)))
}

func (l learned) state(i int) string { return withUnit(l.g.States[i], entry(l.g.StateUnits, i)) }
func (l learned) input(i int) string { return withUnit(l.g.Inputs[i], entry(l.g.InputUnits, i)) }

func (l learned) describe(d *document) {
	if l.g.Problem != nil && l.g.Problem.Name != "" {
		d.Title += ": " + clip(l.g.Problem.Name, mostText)
	}
	d.Tiles = l.tiles()
	s := d.section("Decision")
	s.table("", "", gateTable(l.r.Gates))
	figures := l.compare()
	if price := figures.price(); price != "" && l.r.Passed {
		s.add(block{Text: price})
	}
	if l.r.Passed && l.r.Candidate.Stable.Count < l.r.Samples {
		d.Tone = caution
	}
	l.evidence(s)
	l.next(s)
	l.changes(d.section("What changes"), figures.filled())
	l.gains(d.section("Gains"))
	l.responses(d.section("Responses"))
	s = d.section("Held-out samples")
	s.costs("cost", "the problem’s units", l.contenders())
	l.worst(s)
	s = d.section("Stability")
	l.poles(s)
	l.margins(s)
	l.learning(d.section("Learning"))
	l.data(d.section("Data"))
}

func peakSensitivity(s *validate.Score) float64 {
	return float64(validate.WorstMargin(s.Margins...).Sensitivity)
}

func delayMargin(s *validate.Score) float64 {
	return float64(validate.WorstMargin(s.Margins...).DelayS)
}

func (l learned) tiles() []tile {
	c, b := l.r.Candidate, l.r.Baseline
	figure := func(label string, of func(*validate.Score) string) tile {
		t := tile{Label: label, Value: of(c), Note: "no baseline"}
		if b != nil {
			t.Note = "baseline " + of(b)
		}
		return t
	}
	cost := func(v problem.Float) string {
		if !finite(v) {
			return "unstable"
		}
		return number(v)
	}
	tiles := []tile{
		figure("Stable samples", func(s *validate.Score) string { return fmt.Sprintf("%d of %d", s.Stable.Count, l.r.Samples) }),
		figure("Median cost", func(s *validate.Score) string { return cost(s.CostQuantiles.P50) }),
		figure("Worst cost", func(s *validate.Score) string { return cost(s.CostQuantiles.Max) }),
	}
	if len(c.Margins) > 0 {
		tiles = append(tiles, figure("Peak sensitivity", func(s *validate.Score) string { return number(peakSensitivity(s)) }))
	}
	return tiles
}

func (l learned) evidence(s *section) {
	r := l.r
	source := fmt.Sprintf("The evidence is a simulator: %s from the plant file, with %s.", words.Count(r.Samples, "held-out plant"), r.Uncertainty)
	blind := "It cannot show what the plant file leaves out, such as delay, flexible modes or sensor faults, nor a vehicle outside that spread."
	if r.Evidence == validate.Identified {
		source = "The evidence is an identified model: " + r.Uncertainty + "."
		blind = "It cannot show what the recordings did not excite, other operating points, or an error that every draw of the model shares."
	}
	how := "Costs come from flying the problem’s task on each sample."
	if r.Exact {
		how = "Costs are exact for each linear loop, over unlimited time."
	}
	items := []string{source + " " + how, blind}
	if !isReplay(r) {
		items = append(items, fmt.Sprintf("Of all such plants, %s to %s are stable under these gains (95%% interval). That is not a probability of safe flight.", percent(r.Candidate.Stable.Low), percent(r.Candidate.Stable.High)))
	}
	s.list("Evidence", items...)
}

var remedies = map[string]string{
	"nominal": "Check that the plant and the recordings are the same vehicle, with the same units and signs, then record with more exploration and fit again.",
	"stable":  "Look at the worst sample below. If the spread of plants is realistic, record on several of them and fit with --method robust, or raise cost.R for gentler gains.",
	"cost":    "Keep the baseline. To do better, record for longer or with more exploration, and check that the task resembles the recordings.",
	"replay":  "Validate again without --replay to get a report that can clear gains for export.",
}

func (l learned) next(s *section) {
	b := block{Heading: "What to do next"}
	if isReplay(l.r) {
		b.Items = []string{remedies["replay"]}
	} else if i := slices.IndexFunc(l.r.Gates, func(g validate.Gate) bool { return !g.Passed }); i >= 0 {
		b.Items = []string{cmp.Or(remedies[l.r.Gates[i].Name], sentence("mend what failed: "+l.r.Gates[i].Detail))}
	}
	if l.r.Passed {
		const often, alike = 0.05, 0.97
		c := l.r.Candidate
		if base := l.r.Baseline; base != nil && finite(base.CostQuantiles.P50) && c.CostQuantiles.P50 > alike*base.CostQuantiles.P50 && c.Stable.Count <= base.Stable.Count {
			b.Items = append(b.Items, "These gains do about as well as the baseline, or worse, so there is little reason to switch.")
		}
		if lost := l.r.Samples - c.Stable.Count; lost > 0 {
			b.Items = append(b.Items, fmt.Sprintf("These gains are unstable on %d of the %s. Replay the worst, and make sure that your vehicle is not like it.", lost, words.Count(l.r.Samples, "sample")))
		}
		if ms := peakSensitivity(c); ms > ringing {
			b.Items = append(b.Items, fmt.Sprintf("Peak sensitivity is %s, and above %d a loop rings. Consider a larger cost.R.", number(ms), ringing))
		}
		if delay := delayMargin(c); delay < 2*l.g.Dt {
			b.Items = append(b.Items, fmt.Sprintf("Another %s ms of delay, less than two steps, makes the loop unstable. Unless the evidence includes all of your delay, use a larger cost.R.", digits(1000*delay, 2)))
		}
		if c.Saturation > often {
			b.Items = append(b.Items, fmt.Sprintf("An input is at its limit for %s of the task, where the margins do not apply. Check that the actuators can bear it.", percent(c.Saturation)))
		}
		b.Items = append(b.Items, "Try the gains first on a rig or at a safe height, with the old controller ready to take over. Export them with this report:")
		b.Code = "deploy export gains.json --report report.json --format c -o controller.h"
	}
	s.add(b)
}

// compare sets the candidate against any baseline.
func (l learned) compare() *comparison[*validate.Score] {
	type score = *validate.Score
	c := new(comparison[score])
	for _, k := range l.contenders() {
		c.names, c.sides = append(c.names, k.name), append(c.sides, k.Score)
	}
	c.start("Overall")
	c.row("cost on "+l.plant(), lower, func(s score) float64 { return float64(s.Cost) })
	if !isReplay(l.r) {
		c.row("median cost", lower, func(s score) float64 { return float64(s.CostQuantiles.P50) })
		c.row("95th-percentile cost", lower, func(s score) float64 { return float64(s.CostQuantiles.P95) })
		c.row("stable samples (%)", higher, func(s score) float64 { return 100 * s.Stable.Share })
	}
	c.row("time saturated (%)", lower, func(s score) float64 {
		if s.Stable.Count == 0 {
			return math.NaN() // it is a mean over the stable samples
		}
		return math.Round(1000*s.Saturation) / 10
	})
	c.row("peak sensitivity", lower, peakSensitivity)
	c.row("delay margin (ms)", higher, func(s score) float64 { return 1000 * delayMargin(s) })
	step := func(label string, of func(*validate.StepResponse) float64) {
		c.row(label, lower, func(s score) float64 {
			if s.Step == nil {
				return math.NaN()
			}
			return of(s.Step)
		})
	}
	step("step overshoot (%)", func(r *validate.StepResponse) float64 { return math.Round(1000*r.Overshoot) / 10 })
	step("step settling time (s)", func(r *validate.StepResponse) float64 { return float64(r.Settling) })
	signals := func(title string, want better, shown []int, label func(int) string, of func(score) []problem.Float) {
		c.start(title)
		c.subject = title + " in "
		for _, i := range shown {
			c.row(label(i), want, func(s score) float64 {
				if i >= len(of(s)) {
					return math.NaN()
				}
				if v := float64(of(s)[i]); v > 1e-12 || math.IsNaN(v) {
					return v
				}
				return 0 // what is left is round-off
			})
		}
	}
	signals("RMS error", lower, l.shownStates(), l.state, func(s score) []problem.Float { return s.TrackingError })
	signals("RMS effort", neither, l.shownInputs(), l.input, func(s score) []problem.Float { return s.Effort })
	if l.tracks() {
		// Comparing two errors that have both all but vanished would only alarm.
		lasting := slices.DeleteFunc(l.shownStates(), func(i int) bool {
			return !slices.ContainsFunc(c.sides, func(s score) bool { return entry(s.SteadyError, i) > 1e-3*entry(s.TrackingError, i) })
		})
		signals("Steady error", lower, lasting, l.state, func(s score) []problem.Float { return s.SteadyError })
	}
	return c
}

func (l learned) changes(s *section, tables []table) {
	text := "RMS figures are medians over the stable samples; an unstable sample’s cost is ∞."
	if l.tracks() {
		text += " Steady error is the RMS over the task’s last quarter, on " + l.plant() + ", where any is left."
	}
	s.add(block{Text: text, Tables: tables})
}
