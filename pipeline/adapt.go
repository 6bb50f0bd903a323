package pipeline

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/hindgain/hindgain/adapt"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/progress"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/validate"
)

// AdaptJob is the work of `deploy adapt`.
type AdaptJob struct {
	Gains      string // empty starts from scratch
	Plant      string
	Problem    string // empty leaves the gain file's own
	Method     string // empty chooses by the gain file, or else the problem
	Checkpoint string // where a neural method saves and resumes
	Seed       uint64
	Out        string
}

var neuralDesigns = []string{"hdp", "adhdp", "dhp", "gdhp"}

// Adapt learns while flying a plant, and writes the gain file.
func Adapt(ctx context.Context, j AdaptJob) (*controllers.Gains, error) {
	if err := guard([]string{j.Out, j.Checkpoint}, j.Gains, j.Plant, j.Problem); err != nil {
		return nil, err
	}
	s, start, err := j.load()
	if err != nil {
		return nil, err
	}
	sim, err := plant.Load(j.Plant, s)
	if err != nil {
		return nil, err
	}
	if start != nil && !plant.SameStep(start.Dt, sim.Dt) {
		return nil, fault.Input("the gains run every %g s but the plant file has dt: %g; make them equal", start.Dt, sim.Dt)
	}
	var g *controllers.Gains
	switch j.Method = j.method(s, start); {
	case problem.Index(neuralDesigns, j.Method) >= 0:
		g, err = adaptNeural(ctx, j, s, sim, start)
	case j.Method != adapt.Method:
		err = fault.Input("there is no online method %q; choose one of %s, %s", j.Method, adapt.Method, strings.Join(neuralDesigns, ", "))
	case j.Checkpoint != "":
		err = fault.Input("--checkpoint is for the neural methods; to continue with %s, pass its gain file as GAINS", adapt.Method)
	default:
		g, err = AdaptOn(ctx, s, sim, start, j.Seed)
	}
	if err != nil {
		return nil, err
	}
	sources := []string{j.Plant}
	if start != nil {
		sources = append(sources, j.Gains)
	}
	if g.Data, err = identify(ctx, sources...); err != nil {
		return nil, err
	}
	g.Seed = j.Seed
	return g, replace(ctx, output{j.Out, g.Write})
}

// load returns the job's problem, and its starting gains if it has any.
func (j AdaptJob) load() (s problem.Spec, start *controllers.Gains, err error) {
	if j.Gains != "" {
		if start, err = controllers.Load(j.Gains); err != nil {
			return s, nil, err
		}
	}
	switch {
	case j.Problem != "":
		if s, err = problem.Load(j.Problem); err == nil && start != nil {
			err = start.Suits(s)
		}
	case start == nil || start.Problem == nil:
		err = fault.Input("there is no problem to solve; pass --problem, or a gain file that carries one")
	default:
		s = *start.Problem
	}
	return s, start, err
}

// method returns the method asked for, or else the one that suits the start.
func (j AdaptJob) method(s problem.Spec, start *controllers.Gains) string {
	usual := s.Method
	if start != nil {
		usual = start.Method
	}
	switch {
	case j.Method != "":
		return strings.ToLower(j.Method)
	case problem.Index(neuralDesigns, usual) >= 0:
		return strings.ToLower(usual)
	case start != nil && start.Kind == controllers.KindMLP:
		return neuralDesigns[0]
	}
	return adapt.Method
}

// AdaptOn flies the online actor-critic on a simulator's nominal plant, from
// start or, if that is nil, from scratch. It returns the last good gain.
func AdaptOn(ctx context.Context, s problem.Spec, sim *plant.Simulator, start *controllers.Gains, seed uint64) (*controllers.Gains, error) {
	const defaultEpisodes = 20
	c, err := adapt.New(s, sim.Dt, start)
	if err != nil {
		return nil, err
	}
	if start != nil {
		s.Limits = s.Limits.Tightest(start.Limits(), len(s.Inputs)) // the exploration keeps to them too
	}
	episodes, steps := cmp.Or(s.Adapt.Episodes, defaultEpisodes), s.Collect.Steps(sim.Dt)
	total := int64(episodes) * int64(steps)
	if total > problem.MaxSteps {
		return nil, fault.Input("%d episodes of %d steps are over the limit of %d steps; lower adapt.episodes or collect.seconds", episodes, steps, problem.MaxSteps)
	}
	// A flight that runs away is cut short, and the next one takes up its steps.
	for episode, flown := 0, int64(0); flown < total; episode++ {
		if episode > 0 {
			c.Restart()
		}
		rng, before := stream.New(seed, stream.Train, episode), flown
		plant.TrainingFlight(s, sim.Dt, c, rng).Fly(sim.Nominal.Draw(rng), func(row *plant.Sample) bool {
			if row.U != nil {
				c.Applied(row.U)
				flown++
			}
			return row.K%1024 != 0 || ctx.Err() == nil
		})
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if flown == before {
			return nil, fault.Input("the plant starts out of range; lower collect.initial")
		}
		progress.Report(ctx, "adapting", min(flown, total), total)
	}
	g, err := c.Gains()
	if err != nil {
		return nil, err
	}
	// A mode can grow too slowly to show in one trial, so the simulator has the
	// last word. It can only refuse: nothing goes back to the learner.
	r, err := validate.Run(ctx, g, sim, validate.Options{Samples: 1, Seed: seed})
	if err != nil {
		return nil, err
	}
	if math.IsInf(float64(r.Candidate.Cost), 0) {
		return nil, fault.Data("the adapted gain is unstable on the plant that it flew; raise adapt.episodes or collect.explore.size, or use collect and fit")
	}
	return g, nil
}
