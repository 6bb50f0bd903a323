package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

const recordAnother = "so it cannot test them; hold out another recording, or a part that the fit left out (log.ranges)"

// holdoutSimulator returns models drawn from recordings that the fit never saw.
func holdoutSimulator(ctx context.Context, g *controllers.Gains, j ValidateJob) (*plant.Simulator, error) {
	src, err := openDatasets(ctx, j.Holdout, *g.Problem)
	if err != nil {
		return nil, err
	}
	files, err := identify(ctx, j.Holdout...)
	if err != nil {
		return nil, err
	}
	for i, part := range src.Parts() {
		if err := checkUnseen(g, files[i], part.Meta()); err != nil {
			return nil, fmt.Errorf("%s: %w", j.Holdout[i], err)
		}
	}
	// The held-out data choose their own model, whatever the fit was told to assume.
	s := *g.Problem
	s.Learn = problem.Learn{}
	fit, err := estimate.Identify(ctx, s, src)
	if err != nil {
		return nil, fmt.Errorf("%s gives no model to validate on: %w", j.Holdout[0], err)
	}
	if sameSignals(g.Fit, fit.Summary) {
		return nil, fault.Input("%s holds the same samples that the gains were fitted to, %s", j.Holdout[0], recordAnother)
	}
	draws := fit.HeldOut()
	sim, err := plant.FromModels(*g.Problem, g.Dt, fit.Model(), draws)
	if err != nil {
		return nil, err
	}
	sim.Uncertainty = fmt.Sprintf("%d draws of a model identified from other recordings (%d transitions), with ±10%% on input gain", len(draws), fit.Summary.Rows)
	return sim, nil
}

// checkUnseen refuses a dataset that the fit read, or that was imported from a
// stretch of a recording that the fit used.
func checkUnseen(g *controllers.Gains, file problem.Input, meta dataset.Meta) error {
	for _, seen := range g.Data {
		if seen.Hash() == file.Hash() {
			return fault.Input("the gains were fitted to this very file, %s", recordAnother)
		}
		for _, source := range meta.Sources {
			if seen.Hash() == source.Hash() && overlap(used(g.Timeline, seen.Name), used(meta.Timeline, source.Name)) {
				return fault.Input("it comes from the same stretch of %s as the gains, %s", source.Name, recordAnother)
			}
		}
	}
	return nil
}

// used returns the stretches of a recording that became data: all of it, if the timeline does not say.
func used(timeline []problem.Span, name string) []problem.Span {
	spans := slices.DeleteFunc(slices.Clone(timeline), func(s problem.Span) bool { return s.Dropped != "" || s.Source != "" && s.Source != name })
	if len(spans) == 0 {
		return []problem.Span{{From: math.Inf(-1), To: math.Inf(1)}}
	}
	return spans
}

func overlap(a, b []problem.Span) bool {
	return slices.ContainsFunc(a, func(s problem.Span) bool {
		return slices.ContainsFunc(b, func(t problem.Span) bool { return s.From < t.To && t.From < s.To })
	})
}

// sameSignals recognises the fit's own data saved again in another file.
func sameSignals(ours *controllers.Fit, theirs controllers.Fit) bool {
	return ours != nil && ours.Rows == theirs.Rows && len(ours.Excitation) >= len(theirs.Excitation) &&
		slices.EqualFunc(ours.Excitation[:len(theirs.Excitation)], theirs.Excitation, func(a, b controllers.Excitation) bool { return math.Abs(a.RMS-b.RMS) <= 1e-6*a.RMS })
}
