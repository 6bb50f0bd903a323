package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/hdp"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/validate"
)

func neural(design, about string) Method {
	return Method{design, about, func(j FitJob) Learner { return neuralJob{design, j.Checkpoint, j.Seed} }}
}

// neuralJob is a neural learner whose checkpoint is a file.
type neuralJob struct {
	design, checkpoint string
	seed               uint64
}

func (j neuralJob) learner(ctx context.Context) (l hdp.Learner, err error) {
	l = hdp.Learner{Design: j.design, Seed: j.seed}
	if j.checkpoint == "" {
		return l, nil
	}
	l.Checkpoint = &hdp.Checkpoint{Name: j.checkpoint, Save: func(write func(io.Writer) error) error { return replace(ctx, output{j.checkpoint, write}) }}
	if info, err := os.Stat(j.checkpoint); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return l, nil
	}
	l.Checkpoint.Saved, err = config.Read(j.checkpoint, config.MaxJSON)
	return l, err
}

func (j neuralJob) Fit(ctx context.Context, s problem.Spec, src dataset.Source) (*controllers.Gains, error) {
	l, err := j.learner(ctx)
	if err != nil {
		return nil, err
	}
	return l.Fit(ctx, s, src)
}

// adaptNeural trains the neural design j.Method while it flies. start, if not
// nil, flies the survey, and is kept unless a network beats it.
func adaptNeural(ctx context.Context, j AdaptJob, s problem.Spec, sim *plant.Simulator, start *controllers.Gains) (*controllers.Gains, error) {
	const defaultEpisodes, defaultSurvey, mostEpisodes, mostSurveyed = 40, 10, 10_000, 2_000_000
	l, err := neuralJob{j.Method, j.Checkpoint, j.Seed}.learner(ctx)
	if err != nil {
		return nil, err
	}
	episodes, surveys, steps := cmp.Or(s.Adapt.Episodes, defaultEpisodes), cmp.Or(s.Collect.Episodes, defaultSurvey), s.Collect.Steps(sim.Dt)
	if episodes > mostEpisodes || int64(surveys)*int64(steps) > mostSurveyed {
		return nil, fault.Input("a neural method adapts for at most %d episodes, after a survey of at most %d steps; lower adapt.episodes, or collect.episodes and collect.seconds", mostEpisodes, mostSurveyed)
	}
	sources, err := identify(ctx, j.Plant)
	if err != nil {
		return nil, err
	}
	f, limits := flyer{s, sim, j.Seed}, s.Limits.Tightest(sim.Limits, len(s.Inputs))
	pilot := controllers.Baseline(s, sim.Dt, limits)
	if start != nil {
		pilot = start.Run(start.Limits())
	}
	survey, err := f.fly(ctx, pilot, 0, surveys)
	if err != nil {
		return nil, err
	}
	g, err := l.Adapt(ctx, s, hdp.Plant{Name: sources[0].SHA256, Survey: survey, Episodes: episodes, Judge: f.judge,
		Explore: func(ctx context.Context, g *controllers.Gains, episode int) (dataset.Source, error) {
			return f.fly(ctx, g.Run(g.Limits()), surveys+episode, 1)
		}})
	if err != nil || start == nil {
		return g, err
	}
	return f.better(ctx, g, start)
}

// flyer flies a simulator's nominal plant for a neural learner.
type flyer struct {
	spec problem.Spec
	sim  *plant.Simulator
	seed uint64
}

// fly records count training episodes, numbered from first. One that runs away
// is left out, since its last rows would swamp the rest.
func (f flyer) fly(ctx context.Context, pilot controllers.Policy, first, count int) (dataset.Source, error) {
	flown := &dataset.Memory{Info: dataset.MetaOf(f.spec, f.sim.Dt)}
	flown.Info.HasRef, flown.Info.HasDither = f.spec.Training().Task.Reference.Stated(), true
	for i := first; i < first+count && ctx.Err() == nil; i++ {
		pilot.Reset()
		rng := stream.New(f.seed, stream.Train, i)
		flight := plant.TrainingFlight(f.spec, f.sim.Dt, pilot, rng)
		e := dataset.NewEpisode(flown.Info, flight.Steps)
		if flight.Fly(f.sim.Nominal.Draw(rng), func(row *plant.Sample) bool {
			for j, columns := range [][][]float64{e.X, e.Ref, e.U, e.Dither} {
				for k, v := range [][]float64{row.X, row.Ref[:len(e.Ref)], row.U, row.Dither}[j] {
					columns[k][row.K] = v
				}
			}
			return true
		}) {
			flown.Episodes = append(flown.Episodes, e)
		}
	}
	if first == 0 && flown.Episodes == nil && ctx.Err() == nil {
		return nil, fault.Input("the plant ran away in every episode of the survey; start from gains or a baseline that stabilise it, or shorten collect.seconds")
	}
	return flown, ctx.Err()
}

// judge scores gains on a few flights of the task. They have a seed of their own
// and the nominal plant, so none is a validation sample.
func (f flyer) judge(ctx context.Context, g *controllers.Gains) (hdp.Score, error) {
	const flights = 5
	nominal, judged, s := *f.sim, *g, f.spec
	nominal.Varied, nominal.Listed = nominal.Nominal, nil
	s.Baseline.PID, s.Baseline.K, judged.Problem = nil, nil, &s
	s.Neural = problem.Neural{}
	r, err := validate.Run(ctx, &judged, &nominal, validate.Options{Samples: flights, Seed: stream.New(f.seed, "neural evaluation", 0).Uint64()})
	if err != nil {
		return hdp.Score{}, err
	}
	return hdp.ScoreOf(append([]float64{float64(r.Candidate.Cost)}, r.Candidate.Costs...)), nil
}

// better returns the trained gains, or else the starting law with their record.
func (f flyer) better(ctx context.Context, trained, start *controllers.Gains) (*controllers.Gains, error) {
	ours, err := f.judge(ctx, trained)
	if err != nil {
		return nil, err
	}
	theirs, err := f.judge(ctx, start)
	if err != nil || ours.Cost <= theirs.Cost {
		return trained, err
	}
	start.Problem, start.Fit, start.Model, start.Draws = trained.Problem, trained.Fit, trained.Model, trained.Draws
	start.Fit.Stop = fmt.Sprintf("kept the starting gains, whose cost on the task is %.4g against the best network's %.4g", theirs.Task, ours.Task)
	return start, start.Describe()
}
