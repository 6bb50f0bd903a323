package validate

import (
	"fmt"
	"math"
	"slices"

	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/problem"
)

// entry is how one set of gains did on one axis.
type entry struct {
	*Figures
	errors []float64 // on each draw; +Inf if unstable
}

func (e entry) median() problem.Float { return quantile(0.5, slices.Clone(e.errors)) }

// axisTrial is the validation of one axis.
type axisTrial struct {
	axis            *controllers.Axis
	flown, proposed entry
	gates           []Gate
}

func (t *axisTrial) gate(name string, passed bool, value, limit float64, detail string, args ...any) {
	t.gates = append(t.gates, Gate{name, passed, problem.Float(value), limit, fmt.Sprintf(detail, args...)})
}

func judgeAxis(axis *controllers.Axis, model controllers.AxisModel, draws []controllers.AxisModel, traces bool) *axisTrial {
	t := &axisTrial{axis: axis, flown: entry{Figures: figures(axis, axis.Flown, model, traces)},
		proposed: entry{Figures: figures(axis, axis.Proposed, model, traces)}}
	grid := cascade.NewGrid(axis.Flown, model, axis.Conditions, cascade.Coarse)
	loops, entries := []*cascade.Loop{grid.Loop(axis.Flown), grid.Loop(axis.Proposed)}, []*entry{&t.flown, &t.proposed}
	var peaks [2][]float64
	robust, delay := 0, cascade.ExtraDelay(axis.Flown, model)
	for _, draw := range draws {
		plant, late := grid.Plant(draw), grid.Plant(draw.Perturbed(1, delay))
		for i, loop := range loops {
			peak, cost := loop.Sensitivity(plant, 1), math.Inf(1)
			if peak < cost {
				cost = loop.Perform(plant, 1).Error
			}
			peaks[i], entries[i].errors = append(peaks[i], peak), append(entries[i].errors, cost)
		}
		if !math.IsInf(max(loops[1].Sensitivity(late, cascade.LowGain), loops[1].Sensitivity(late, cascade.HighGain)), 1) {
			robust++
		}
	}
	for i, e := range entries {
		e.HeldOutSensitivity = quantile(0.95, peaks[i])
	}
	n, stable := len(draws), countFinite(t.proposed.errors)
	t.gate("stable", stable == n && t.proposed.Stable, float64(stable)/float64(n), 1, "%d of %d held-out models are stable (all needed)", stable, n)
	peak := float64(max(t.proposed.HeldOutSensitivity, t.proposed.Sensitivity))
	t.gate("sensitivity", peak <= cascade.Ringing, peak, cascade.Ringing, "peak sensitivity is within %.3g on 95%% of the held-out models (%g allowed)", peak, cascade.Ringing)
	t.gate("perturbed", robust == n, float64(robust)/float64(n), 1, "%d of %d stay stable with %.0f ms more delay and %g or %g times the gain (all needed)",
		robust, n, 1e3*delay, cascade.LowGain, cascade.HighGain)
	left := cascade.Unrecovered(axis.Proposed, model, axis.Conditions.Room)
	t.gate("simulation", left <= cascade.Recovered, left, cascade.Recovered,
		"10 s after a ±30° reversal in a gust, simulated with saturation, %.1f%% of the motion is left (%g%% allowed)", 100*left, 100*cascade.Recovered)
	if axis.Verdict == controllers.Tuned {
		t.limits()
		t.cost(grid.Envelope(grid.Plant(model), axis.VerifiedHz).Rings())
	}
	return t
}

// limits checks the design's other limits on the model that they were set on.
func (t *axisTrial) limits() {
	a := t.axis
	grid := cascade.NewGrid(a.Flown, *a.Model, a.Conditions, cascade.Coarse)
	plant, loop := grid.Plant(*a.Model), grid.Loop(a.Proposed)
	for i, use := range grid.Envelope(plant, a.VerifiedHz).Usage(a.Proposed, loop, loop.Perform(plant, 1)) {
		if limit := cascade.Limit(i); limit != cascade.Resonance || use != 0 {
			t.gate(limit.String(), use <= 1, use, 1, "%s is at %.0f%% of its limit", limit.Subject(), 100*use)
		}
	}
}

func (t *axisTrial) cost(rings bool) {
	ratio := float64(t.proposed.median() / t.flown.median())
	switch {
	case math.IsInf(float64(t.flown.median()), 1):
		t.gate("cost", true, 0, 1, "the flown gains are unstable on the median model")
	case rings && ratio > 1:
		t.gate("cost", true, ratio, 1, "the median error is %.2f times the flown, which is accepted because the flown gains ring", ratio)
	default:
		t.gate("cost", ratio <= 1, ratio, 1, "the median error is %.2f times the flown (1 allowed)", ratio)
	}
}
