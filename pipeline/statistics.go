package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/problem"
)

// statisticsLearner is a [Learner] that can do without the rows.
type statisticsLearner interface {
	Gather(context.Context, problem.Spec, dataset.Source) (*estimate.Statistics, error)
	FitStatistics(context.Context, problem.Spec, *estimate.Statistics) (*controllers.Gains, error)
}

// isStatistics says whether a file starts as JSON does, and so is not Parquet.
func isStatistics(path string) bool {
	f, err := config.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	first, _ := json.NewDecoder(config.Text(f)).Token()
	return first == json.Delim('{')
}

// fitStatistics is [Fit] for a job that reads or writes statistics. It writes
// them even if they cannot support a fit, since merged with others they may.
func fitStatistics(ctx context.Context, j FitJob, s problem.Spec) (*controllers.Gains, error) {
	var all *estimate.Statistics
	var datasets []string
	var files []problem.Input // the statistics files themselves
	for _, path := range j.Data {
		if !isStatistics(path) {
			datasets = append(datasets, path)
			continue
		}
		text, err := config.Read(path, config.MaxJSON)
		if err = fault.First(err, ctx.Err()); err != nil {
			return nil, err
		}
		part, err := estimate.Parse(path, text)
		if err != nil {
			return nil, err
		}
		if all, err = merge(all, part, s); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		files = append(files, problem.Input{Name: filepath.Base(path), SHA256: digest(text)})
	}
	var learner statisticsLearner
	var err error
	if all != nil {
		if s, learner, err = settleStatistics(j, s, all.Meta); err != nil {
			return nil, err
		}
	}
	if datasets != nil {
		hashes := identifyAside(ctx, datasets...)
		src, err := openDatasets(ctx, datasets, s)
		if err != nil {
			return nil, err
		}
		if s, learner, err = settleStatistics(j, s, src.Meta()); err != nil {
			return nil, err
		}
		part, err := learner.Gather(ctx, s, src)
		if err != nil {
			return nil, err
		}
		if part.Data, err = hashes(); err != nil {
			return nil, err
		}
		part.Data = append(part.Data, src.Meta().Sources...)
		if all, err = merge(all, part, s); err != nil {
			return nil, fmt.Errorf("%s: %w", datasets[0], err)
		}
	}
	all.Meta.Problem = &s
	g, err := learner.FitStatistics(ctx, s, all)
	if errors.Is(err, fault.ErrData) && j.Stats != "" {
		return nil, fault.First(replace(ctx, output{j.Stats, all.Write}), fmt.Errorf("%w. The statistics are in %s, and can be merged with others", err, j.Stats))
	} else if err != nil {
		return nil, err
	}
	g.Seed, g.Timeline, g.Data = j.Seed, all.Meta.Timeline, slices.Concat(files, all.Data)
	return g, replace(ctx, output{j.Stats, all.Write}, output{j.Out, g.Write})
}

// merge adds part to all, which may be nil. s is the zero Spec if none is known yet.
func merge(all, part *estimate.Statistics, s problem.Spec) (*estimate.Statistics, error) {
	switch {
	case all != nil:
		return all, all.Merge(part)
	case s.States != nil:
		return part, part.Matches(s.States, s.Inputs)
	case part.Meta.Problem != nil:
		return part, part.Matches(part.Meta.Problem.States, part.Meta.Problem.Inputs)
	}
	return part, nil
}

func settleStatistics(j FitJob, s problem.Spec, meta dataset.Meta) (problem.Spec, statisticsLearner, error) {
	s, method, err := settle(j, s, meta)
	if err != nil {
		return s, nil, err
	}
	learner, ok := method.New(j).(statisticsLearner)
	if !ok {
		return s, nil, fault.Input("method %s needs the rows themselves, so it neither reads nor writes statistics files; give it datasets without --stats, or use addhp, qlearn or irl", method.Name)
	}
	return s, learner, nil
}
