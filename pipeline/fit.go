package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// FitJob is the work of `fit`.
type FitJob struct {
	Data            []string
	Problem, Method string // empty leaves the data's own
	Seed            uint64
	Stats           string // where to write the one-pass statistics
	Checkpoint      string // where a neural learner saves and resumes
	Out             string
}

// Fit learns gains from datasets and writes the gain file.
func Fit(ctx context.Context, j FitJob) (*controllers.Gains, error) {
	if err := guard([]string{j.Out, j.Stats, j.Checkpoint}, slices.Concat(j.Data, []string{j.Problem})...); err != nil {
		return nil, err
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	hashes := identifyAside(ctx, j.Data...)
	var s problem.Spec
	var err error
	if j.Problem != "" {
		if s, err = problem.Load(j.Problem); err != nil {
			return nil, err
		}
	}
	src, err := dataset.Open(ctx, j.Data, s.States, s.Inputs)
	if err != nil {
		return nil, err
	}
	g, err := learn(ctx, j, s, src)
	if err != nil {
		return nil, err
	}
	if g.Data, err = hashes(); err != nil {
		return nil, err
	}
	g.Data = append(g.Data, src.Meta().Sources...)
	return g, replace(ctx, output{j.Out, g.Write})
}

// learn runs the job's method on src. s is the zero Spec if the job names no
// problem file.
func learn(ctx context.Context, j FitJob, s problem.Spec, src dataset.Source) (*controllers.Gains, error) {
	meta, usual := src.Meta(), "addhp"
	switch {
	case s.States != nil:
	case meta.Problem != nil:
		s = *meta.Problem
	case meta.Flight != nil:
		usual = "pid"
	default:
		return nil, fault.Input("%s does not carry a problem; pass --problem with the states, inputs and cost (`hindgain init --from` drafts one)", j.Data[0])
	}
	method, err := methodNamed(cmp.Or(j.Method, s.Method, usual))
	if err != nil {
		return nil, err
	}
	if s.States == nil && method.Name != "pid" {
		return nil, fault.Input("--method %s needs a cost; pass --problem, or leave --method out to tune the autopilot's own gains", method.Name)
	}
	g, err := method.New(j).Fit(ctx, s, src)
	if err != nil {
		return nil, err
	}
	g.Seed, g.Timeline = j.Seed, src.Meta().Timeline
	return g, nil
}
