package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/report/internal/chart"
	"github.com/hindgain/hindgain/validate"
)

// How many signals get a plot and a row each.
const (
	mostStates = 12
	mostInputs = 6
)

var timeAxis = chart.Axis{Label: "time (s)", Tight: true}

// shownStates picks the states whose errors add most to the cost.
func (l learned) shownStates() []int {
	return largest(len(l.g.States), mostStates, func(i int) float64 {
		size := float64(entry(l.r.Candidate.TrackingError, i))
		if l.g.Problem != nil {
			return size * size * entry(entry(l.g.Problem.Cost.Q, i), i)
		}
		return size
	})
}

// shownInputs picks the inputs that work hardest.
func (l learned) shownInputs() []int {
	return largest(len(l.g.Inputs), mostInputs, func(i int) float64 { return float64(entry(l.r.Candidate.Effort, i)) })
}

// tracks says whether the task has a reference to follow.
func (l learned) tracks() bool { return l.g.Problem != nil && l.g.Problem.Task.Reference.Stated() }

// signal picks one time history out of a flight.
type signal func(validate.Trace) []float64

func stateOf(i int) signal { return func(t validate.Trace) []float64 { return entry(t.X, i) } }
func inputOf(i int) signal { return func(t validate.Trace) []float64 { return entry(t.U, i) } }

func errorOf(i int) signal {
	return func(t validate.Trace) []float64 {
		e := slices.Clone(entry(t.X, i))
		for k := range e {
			e[k] -= entry(entry(t.Ref, i), k)
		}
		return e
	}
}

// history plots a signal for each contender: on the worst sample, or else on
// the nominal plant within the band of the held-out samples.
func (l learned) history(label string, of signal, worst bool) chart.Chart {
	var bands, lines, frames []chart.Series
	scaled := false // by a stable flight that moves
	for _, c := range l.contenders() {
		if c.Traces == nil {
			continue
		}
		t, stable := c.Traces.Nominal, finite(c.Cost)
		if worst {
			t, stable = c.Traces.Worst, finite(entry(c.Costs, l.r.Candidate.Worst))
		} else {
			bands = append(bands, c.band(of))
		}
		line := chart.Series{Name: c.name, Class: c.class, X: t.Time, Y: of(t), Loose: !stable}
		lines, scaled = append(lines, line), scaled || stable && moves(line.Y)
	}
	// An unstable flight shows at least where it starts and, with nothing else to
	// set the scale, how it begins to grow.
	for _, line := range lines {
		if line.Loose && scaled {
			frames = append(frames, chart.Series{Kind: chart.Frame, Y: line.Y[:min(1, len(line.Y))]})
		} else if line.Loose {
			frames = append(frames, chart.Series{Kind: chart.Frame, Y: beforeRunaway(line.Y)})
		}
	}
	return chart.Chart{X: timeAxis, Y: chart.Axis{Label: label}, Series: slices.Concat(bands, lines, frames)}
}

// beforeRunaway returns a signal's first quarter if the rest dwarfs it, and
// otherwise all of it.
func beforeRunaway(signal []float64) []float64 {
	if start := signal[:len(signal)/4]; floats.Norm(signal, math.Inf(1)) > 30*floats.Norm(start, math.Inf(1)) {
		return start
	}
	return signal
}

// band returns the spread of a signal over the stable samples, and counts them
// in its name. The unstable would fill the plot.
func (c contender) band(of signal) chart.Series {
	var stable []validate.Trace
	for i, flight := range c.Traces.Samples {
		if finite(entry(c.Costs, i)) {
			stable = append(stable, flight)
		}
	}
	if len(stable) < 2 {
		return chart.Series{}
	}
	band := spread(stable, of)
	band.Name, band.Class, band.Loose = c.name+", held out", c.class, c.Stable.Share < 1
	if all := len(c.Traces.Samples); len(stable) < all {
		band.Name = fmt.Sprintf("%s, only the %d of %d that are stable", c.name, len(stable), all)
	}
	return band
}

// spread returns the band that holds nine flights in ten at each instant. A
// flight that ended early stays where it was last seen, so it still counts.
func spread(flights []validate.Trace, of signal) chart.Series {
	band := chart.Series{Kind: chart.Band}
	var values [][]float64
	for _, f := range flights {
		if v := of(f); len(v) > 0 {
			values = append(values, v)
		}
		if len(f.Time) > len(band.X) {
			band.X = f.Time
		}
	}
	now := make([]float64, len(values))
	for k := 0; k < len(band.X) && len(values) > 0; k++ {
		for i, v := range values {
			now[i] = v[min(k, len(v)-1)]
		}
		slices.Sort(now)
		tail := len(now) / 20
		band.Low, band.Y = append(band.Low, now[tail]), append(band.Y, now[len(now)-1-tail])
	}
	return band
}

// fullest returns the longest of the contenders' nominal flights, whose
// reference is therefore the most complete.
func (l learned) fullest() (longest validate.Trace) {
	for _, c := range l.contenders() {
		if c.Traces != nil && len(c.Traces.Nominal.Time) > len(longest.Time) {
			longest = c.Traces.Nominal
		}
	}
	return longest
}

func moves(v []float64) bool { return slices.ContainsFunc(v, func(x float64) bool { return x != 0 }) }

func (l learned) responses(s *section) {
	traces := l.r.Candidate.Traces
	if traces == nil {
		return
	}
	var states, errors, inputs []chart.Chart
	task := l.fullest()
	for _, i := range l.shownStates() {
		c := l.history(l.state(i), stateOf(i), false)
		if ref := entry(task.Ref, i); moves(ref) {
			c.Series = append(c.Series, chart.Series{Name: "reference", Class: reference, X: task.Time, Y: ref})
			errors = append(errors, l.history("error in "+l.state(i), errorOf(i), false))
		}
		states = append(states, c)
	}
	for _, i := range l.shownInputs() {
		c := l.history(l.input(i), inputOf(i), false)
		for _, bound := range []problem.Bound{l.g.UMin, l.g.UMax} {
			if i < len(bound) && finite(bound[i]) {
				c.Series = append(c.Series, chart.Series{Name: "limit", Class: limit, Kind: chart.Level, Y: []float64{float64(bound[i])}, Backdrop: true})
			}
		}
		inputs = append(inputs, c)
	}
	text := "The problem’s task, flown on " + l.plant() + "."
	if n := len(traces.Samples); n > 1 && l.r.Candidate.Stable.Count > 1 {
		text += fmt.Sprintf(" Bands hold 90%% of %d held-out plants flown from the same start.", n)
	}
	if len(states) < len(l.g.States) || len(inputs) < len(l.g.Inputs) {
		text += fmt.Sprintf(" Shown are the %d of %d states that cost most, and the %d of %d inputs that work hardest.", len(states), len(l.g.States), len(inputs), len(l.g.Inputs))
	}
	text += cutAtRest(slices.Concat(states, errors, inputs))
	s.figure("States", text, states...)
	s.figure("Tracking errors", "Each state less its reference.", errors...)
	s.figure("Inputs", "", inputs...)
	l.path(s, task)
}

// cutAtRest ends time histories soon after the last of them has come to rest, if
// that is early in the task, and returns a sentence saying so.
func cutAtRest(charts []chart.Chart) string {
	const still, room = 0.01, 1.3 // share of a plot's height; of the time shown
	var moving, whole float64
	for _, c := range charts {
		low, high := math.Inf(1), math.Inf(-1)
		for _, s := range c.Series {
			if len(s.X) > 0 && len(s.Y) > 0 && !s.Loose {
				low, high = min(low, slices.Min(s.Y)), max(high, slices.Max(s.Y))
			}
		}
		for _, s := range c.Series {
			for _, v := range [][]float64{s.Y, s.Low} {
				k := min(len(v), len(s.X)) - 1
				whole = max(whole, entry(s.X, k))
				for k > 0 && math.Abs(v[k]-v[len(v)-1]) <= still*(high-low) {
					k--
				}
				moving = max(moving, entry(s.X, k))
			}
		}
	}
	if !(moving > 0 && room*moving < whole/2) {
		return ""
	}
	for _, c := range charts {
		for i, s := range c.Series {
			end, _ := slices.BinarySearch(s.X, room*moving)
			c.Series[i].X = s.X[:end]
		}
	}
	return fmt.Sprintf(" Nothing moves in the rest of the %s s.", digits(whole, 2))
}

// worst shows the candidate's worst sample, by the errors that cost most.
func (l learned) worst(s *section) {
	c := l.r.Candidate
	if isReplay(l.r) {
		return
	}
	outcome := "is unstable"
	if finite(c.CostQuantiles.Max) {
		outcome = "costs " + number(c.CostQuantiles.Max)
	}
	s.add(replayBlock(l.r, fmt.Sprintf("Under the %s gains, sample %d %s.", l.name(), c.Worst, outcome)))
	if c.Traces == nil {
		return
	}
	var charts []chart.Chart
	strayed := func(i int) (sum float64) {
		for _, e := range errorOf(i)(c.Traces.Worst) {
			sum += e * e
		}
		if l.g.Problem != nil {
			sum *= entry(entry(l.g.Problem.Cost.Q, i), i)
		}
		return sum
	}
	for _, i := range largest(len(l.g.States), 3, strayed) {
		if strayed(i) != 0 {
			charts = append(charts, l.history("error in "+l.state(i), errorOf(i), true))
		}
	}
	s.figure("", "These errors cost most on that sample."+cutAtRest(charts), charts...)
}
