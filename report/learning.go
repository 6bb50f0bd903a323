package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/internal/words"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/report/internal/chart"
)

func (l learned) learning(s *section) {
	f := l.g.Fit
	if f == nil {
		return
	}
	text := fmt.Sprintf("%s stopped after %s", cmp.Or(l.g.Method, "Learning"), words.Count(f.Iterations, "iteration"))
	if f.Stop != "" {
		text += ": " + f.Stop
	}
	s.add(block{Text: clip(text, 1000) + ".", Items: each(capped(f.Notes, 40), func(note string) string { return clip(note, 1000) })})
	l.weights(s, f.History)
	learningCurves(s, f.Curves)
}

func learningCurves(s *section, all []controllers.Curve) {
	const most = 12
	var charts []chart.Chart
	var cut, gaps string
	if len(all) > most {
		cut = fmt.Sprintf("The first %d of %d. ", most, len(all))
	}
	var previous []float64
	for _, c := range all[:min(len(all), most)] {
		label := clip(c.Name, mostText)
		if !strings.HasSuffix(label, ")") {
			label = withUnit(label, "no unit")
		}
		y := each(c.Y, func(v problem.Float) float64 { return float64(v) })
		// A task with nothing random in it is its own evaluation.
		if floats.EqualApprox(y, previous, 1e-9) {
			continue
		}
		previous = y
		if !finite(floats.Sum(y)) {
			gaps = "A gap is a value that was not finite, such as the cost of an unstable policy."
		}
		line := chart.Series{Class: after, X: c.X, Y: y}
		plot := chart.Chart{X: chart.Axis{Label: clip(c.Per, 40) + " (count)", Whole: true}, Y: chart.Axis{Label: label, Log: spansDecades(y)}, Series: []chart.Series{line}}
		if len(y) <= 30 {
			line.Kind = chart.Dots
			plot.Series = append(plot.Series, line)
		}
		charts = append(charts, plot)
	}
	s.figure("Learning curves", cut+gaps, charts...)
}

// spansDecades says whether values read better on a logarithmic axis.
func spansDecades(values []float64) bool {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !finite(v) })
	return len(values) > 0 && slices.Min(values) > 0 && slices.Max(values) > 30*slices.Min(values)
}

// active cuts a long history to the part in which the weights move, since an
// online learner may wait before it starts and fly on long after it has settled.
func active(history []controllers.Iterate) []controllers.Iterate {
	const short, still = 30, 1e-3
	if len(history) <= short {
		return history
	}
	near := func(a, b []float64) bool {
		return len(a) == len(b) && floats.Distance(a, b, 2) <= still*floats.Norm(b, 2)
	}
	alike := func(i, j int) bool {
		return near(history[i].Actor, history[j].Actor) && near(history[i].Critic, history[j].Critic)
	}
	from, to := 0, len(history)-1
	for from+1 < to && alike(from+1, 0) {
		from++
	}
	for to-1 > from && alike(to-1, len(history)-1) {
		to--
	}
	for end := history[to].Step + (history[to].Step-history[from].Step)/2; to+1 < len(history) && history[to].Step < end; {
		to++
	}
	return history[from : to+1]
}

// weights plots the actor and critic as they were learned.
func (l learned) weights(s *section, whole []controllers.Iterate) {
	const mostLines = 36
	if len(whole) < 2 {
		return
	}
	history := active(whole)
	steps := each(history, func(it controllers.Iterate) float64 { return float64(it.Step) })
	// Snapshots taken ever further apart call for an axis spaced likewise.
	x := chart.Axis{Label: "iteration (count)", Whole: true, Tight: true, Log: spansDecades(steps) && steps[len(steps)/2] < steps[len(steps)-1]/5}
	last, text := history[len(history)-1], "A line for each weight."
	var charts []chart.Chart
	plot := func(label string, of func(controllers.Iterate) []float64, style func(j int) chart.Series) {
		c, final := chart.Chart{X: x, Y: chart.Axis{Label: label}, Shape: "tall"}, of(last)
		for _, j := range largest(len(final), mostLines, func(j int) float64 { return math.Abs(final[j]) }) {
			line := style(j)
			line.X, line.Y = steps, each(history, func(it controllers.Iterate) float64 {
				if j >= len(of(it)) {
					return math.NaN()
				}
				return of(it)[j]
			})
			c.Series = append(c.Series, line)
		}
		charts = append(charts, c)
		if len(final) > mostLines {
			text = fmt.Sprintf("A line for each weight, up to the %d largest in a plot.", mostLines)
		}
	}
	plot("actor weights (input per unit of state)", func(it controllers.Iterate) []float64 { return it.Actor }, func(j int) chart.Series {
		input := j * len(l.g.Inputs) / len(last.Actor)
		return chart.Series{Name: "actor, " + l.g.Inputs[input], Class: "thin " + hue(input)}
	})
	plot("critic weights (cost per unit²)", func(it controllers.Iterate) []float64 { return it.Critic }, func(int) chart.Series {
		return chart.Series{Class: measured}
	})
	if changes := each(history, func(it controllers.Iterate) float64 { return it.Change }); moves(changes) {
		charts = append(charts, chart.Chart{X: x, Y: chart.Axis{Label: "change in the actor (share of its size)", Log: true}, Shape: "tall",
			Series: []chart.Series{{Class: measured, X: steps, Y: changes}}})
	}
	if len(history) < len(whole) {
		text += " Before and after the iterations shown, the weights stand still."
	}
	s.figure("Weights converging", text, charts...)

	var first, trail [][2]float64
	const snapshots = 40
	for i := 0; i < len(history); i += 1 + len(history)/snapshots {
		trail = append(trail, history[i].Poles...)
		if first == nil {
			first = history[i].Poles
		}
	}
	s.figure("Poles while learning", "Of the closed loop, as the learner estimated them.", planes([]chart.Series{
		poleSet("on the way", muted, chart.Dots, trail), poleSet("first", before, chart.Rings, first), poleSet("last", after, chart.Crosses, last.Poles)}, l.g.Dt)...)
}

func (l learned) data(s *section) {
	f := cmp.Or(l.g.Fit, new(controllers.Fit))
	if f.Rows > 0 {
		text := fmt.Sprintf("%s in %s.", words.Count(f.Rows, "transition"), words.Count(f.Episodes, "episode"))
		if f.Unknowns > 0 {
			text += fmt.Sprintf(" The regression has rank %d of %d, and condition number %s.", f.Rank, f.Unknowns, digits(f.Condition, 2))
		}
		s.add(block{Text: text})
	}
	s.timelines(l.g.Timeline, nil)
	t := table{Head: []string{"Signal", "RMS", "independent"}}
	for _, x := range f.Excitation[:min(len(f.Excitation), 3*problem.MaxStates)] {
		name := clip(x.Signal, mostText)
		if i := slices.Index(l.g.States, x.Signal); i >= 0 {
			name = l.state(i)
		} else if i := slices.Index(l.g.States, strings.TrimPrefix(x.Signal, "ref_")); i >= 0 {
			name = "ref_" + l.state(i)
		} else if i := slices.Index(l.g.Inputs, x.Signal); i >= 0 {
			name = l.input(i)
		}
		t.Rows = append(t.Rows, []cell{{Text: name}, {Text: number(x.RMS)}, {Text: percent(x.Independent), Bar: fmt.Sprint(min(max(int(100*x.Independent), 0), 100), "%")}})
	}
	s.table("Excitation", "A fit learns only from the independent part of a signal: the share of its motion that the others do not explain.", t)
}
