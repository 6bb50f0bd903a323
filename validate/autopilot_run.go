package validate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/parallel"
	"github.com/hindgain/hindgain/internal/version"
	"github.com/hindgain/hindgain/problem"
)

// Airframes are the models that an autopilot's gains are judged on.
type Airframes struct {
	Evidence, Uncertainty string // as in [Report]
	Models                [3]*controllers.AxisModel
	Draws                 [3][]controllers.AxisModel
}

// HeldOut returns the models that the fit stored.
func HeldOut(a *controllers.Autopilot) Airframes {
	f := Airframes{Evidence: Identified, Uncertainty: "bootstrap draws of the identified model that the design never saw"}
	for i, axis := range a.Axes {
		f.Models[i], f.Draws[i] = axis.Model, axis.Draws
	}
	return f
}

// SampleCount returns how many samples the options ask for, or reach with a replay.
func (o Options) SampleCount() (int, error) {
	const most = 100_000
	count := cmp.Or(o.Samples, DefaultSamples)
	if o.Replay != nil {
		count = max(*o.Replay, 0) + 1
	}
	if o.Samples < 0 || count > most {
		return 0, fault.Input("an autopilot's gains are judged on 1 to %d samples; change --samples or --replay", most)
	}
	return count, nil
}

// RunAutopilot judges every axis that was not refused, each of which needs a
// model and draws. A failed gate is in the report, not an error.
func RunAutopilot(ctx context.Context, a *controllers.Autopilot, on Airframes, o Options) (*Report, error) {
	count, err := o.SampleCount()
	if err != nil {
		return nil, err
	}
	for i, axis := range a.Axes {
		if axis.Verdict != controllers.Refused {
			count = min(count, len(on.Draws[i]))
		}
	}
	first := 0
	if o.Replay != nil {
		if first = *o.Replay; first < 0 || first >= count {
			return nil, fault.Input("--replay is %d; give a sample that the report counts, from 0", first)
		}
	}
	r := &Report{FormatVersion: FormatVersion, Evidence: on.Evidence, Uncertainty: on.Uncertainty, Seed: o.Seed, Gates: []Gate{},
		Version: version.Version, Autopilot: &Autopilot{Aircraft: a.Aircraft, Axes: make([]Axis, len(a.Axes))}}
	trials := make([]*axisTrial, len(a.Axes))
	err = parallel.For(ctx, "validating", len(a.Axes), func(i int) error {
		axis, result := &a.Axes[i], &r.Autopilot.Axes[i]
		result.describe(axis, o.Traces)
		if axis.Verdict != controllers.Refused {
			model := *on.Models[i]
			if o.Replay != nil {
				model = on.Draws[i][first]
			}
			trials[i] = judgeAxis(axis, model, on.Draws[i][first:count], o.Traces)
			result.Flown, result.Proposed, result.Checks = trials[i].flown.Figures, trials[i].proposed.Figures, append(result.Checks, trials[i].gates...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if trials = slices.DeleteFunc(trials, func(t *axisTrial) bool { return t == nil }); len(trials) == 0 {
		r.Verdict, r.Autopilot.Next = "No gains: every axis is refused. "+a.Refusals(), a.NextFlights()
		return r, nil
	}
	r.Samples = count - first
	r.Baseline = overAxes(trials, first, func(t *axisTrial) entry { return t.flown })
	r.Candidate = overAxes(trials, first, func(t *axisTrial) entry { return t.proposed })
	for _, t := range trials {
		r.Inputs = append(r.Inputs, t.axis.Name)
		for _, g := range t.gates {
			g.Name, g.Detail = t.axis.Name+"_"+g.Name, "on "+t.axis.Name+", "+g.Detail
			r.Gates = append(r.Gates, g)
		}
	}
	r.States = r.Inputs
	if o.Replay != nil {
		r.Gates = append(r.Gates, Gate{Name: "replay", Detail: fmt.Sprintf("this is a replay of sample %d alone, which cannot clear gains for flight", first)})
	}
	r.conclude(a)
	return r, nil
}

// overAxes combines one set of gains' results. Its cost is the geometric mean
// of the axes' errors, in rad.
func overAxes(trials []*axisTrial, first int, pick func(*axisTrial) entry) *Score {
	power := 1 / float64(len(trials))
	s := &Score{Cost: 1, Costs: slices.Repeat([]float64{1}, len(trials[0].flown.errors))}
	for _, t := range trials {
		e := pick(t)
		s.Cost *= problem.Float(math.Pow(float64(e.Error), power))
		s.TrackingError, s.Margins = append(s.TrackingError, e.median()), append(s.Margins, e.Margin)
		for i, v := range e.errors {
			s.Costs[i] *= math.Pow(v, power)
		}
	}
	s.CostQuantiles, s.Stable = quantilesOf(s.Costs), shareOf(countFinite(s.Costs), len(s.Costs))
	s.Worst = first + slices.Index(s.Costs, slices.Max(s.Costs))
	return s
}

func countFinite(values []float64) (n int) {
	for _, v := range values {
		if v-v == 0 {
			n++
		}
	}
	return n
}

func (r *Report) conclude(a *controllers.Autopilot) {
	if i := slices.IndexFunc(r.Gates, func(g Gate) bool { return !g.Passed }); i >= 0 {
		r.Verdict = "Do not fly these gains: " + r.Gates[i].Detail + "."
		r.Autopilot.Next = []string{"Keep the flown gains, and tune again from all the logs of the vehicle as it is now."}
		return
	}
	r.Passed = true
	var parts []string
	for _, kind := range []struct {
		verdict controllers.Verdict
		words   string
	}{{controllers.Tuned, "new gains for %s"}, {controllers.Keep, "keep your gains on %s"}, {controllers.Refused, "%s refused and left as flown"}} {
		if names := a.Named(kind.verdict); names != "" {
			parts = append(parts, fmt.Sprintf(kind.words, names))
		}
	}
	r.Verdict = controllers.Sentence(strings.Join(parts, "; "))
	if len(a.Changes()) > 0 {
		r.Autopilot.Next = []string{"Load the tuned parameters while disarmed, check that exactly the listed values change, and keep the restore file at hand.",
			"Hover low in an open space and try small stick movements first. If it shakes or the motors run hot, land and load the restore file."}
	}
	r.Autopilot.Next = append(r.Autopilot.Next, a.NextFlights()...)
}
