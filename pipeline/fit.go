package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// FitJob is the work of `fit`.
type FitJob struct {
	Data            []string // datasets and statistics files
	Problem, Method string   // empty leaves the data's own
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
	var s problem.Spec
	var err error
	if j.Problem != "" {
		if s, err = problem.Load(j.Problem); err != nil {
			return nil, err
		}
	}
	if j.Stats != "" || slices.ContainsFunc(j.Data, isStatistics) {
		return fitStatistics(ctx, j, s)
	}
	hashes := identifyAside(ctx, j.Data...)
	wanted := s
	if strings.EqualFold(cmp.Or(j.Method, s.Method), "pid") {
		wanted = problem.Spec{} // a flight needs all of its columns
	}
	src, err := openDatasets(ctx, j.Data, wanted)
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

// openDatasets opens datasets for a problem's signals, or for their own if s is
// the zero Spec. It refuses a table that the problem's log section was meant for.
func openDatasets(ctx context.Context, paths []string, s problem.Spec) (*dataset.Files, error) {
	src, err := dataset.Open(ctx, paths, s.States, s.Inputs)
	if m := s.Log; err != nil || m.Signals == nil && m.Ranges == nil && m.Dt == 0 && m.Time.Unit == "" && m.Episode == "" {
		return src, err
	}
	for i, part := range src.Parts() {
		if part.Meta().Problem == nil {
			return nil, fault.Input("%s was not imported with this problem, so its log section would be ignored; run `collect log --problem` on the recording first", paths[i])
		}
	}
	return src, nil
}

// learn runs the job's method on src. s is the zero Spec if the job names no
// problem file.
func learn(ctx context.Context, j FitJob, s problem.Spec, src dataset.Source) (*controllers.Gains, error) {
	s, method, err := settle(j, s, src.Meta())
	if err != nil {
		return nil, err
	}
	g, err := method.New(j).Fit(ctx, s, src)
	if err != nil {
		return nil, err
	}
	g.Seed, g.Timeline = j.Seed, src.Meta().Timeline
	return g, nil
}

// settle returns the job's problem and method, taking from the data what the job leaves out.
func settle(j FitJob, s problem.Spec, meta dataset.Meta) (problem.Spec, Method, error) {
	usual := "addhp"
	switch {
	case s.States != nil:
	case meta.Problem != nil:
		s = *meta.Problem
	case meta.Flight != nil:
		usual = "pid"
	default:
		return s, Method{}, fault.Input("%s does not carry a problem; pass --problem with the states, inputs and cost (`hindgain init --from` drafts one)", j.Data[0])
	}
	method, err := methodNamed(cmp.Or(j.Method, s.Method, usual))
	if err == nil && s.States == nil && method.Name != "pid" {
		err = fault.Input("--method %s needs a cost; pass --problem, or leave --method out to tune the autopilot's own gains", method.Name)
	}
	return s, method, err
}
