// Package hdp trains neural adaptive critics (Prokhorov and Wunsch, "Adaptive
// Critic Designs", 1997). An actor proposes the input u for the terms f, and
// descends L = U(f, u) + γ·(the cost to go from the next step), where U is the
// stage cost. A critic learns that cost to go from L itself. The four designs
// differ only in the critic:
//
//	hdp    the value V(f), reached one step ahead through a model
//	adhdp  the value of taking u at f, from recorded transitions alone
//	dhp    the gradient ∂V/∂f, through a model
//	gdhp   V, fitted in both value and gradient, through a model
//
// Both networks are corrections to the problem's quadratic solution, which is
// exact until a limit or a nonlinearity is met. They learn on batches, where
// the source steps through one episode.
package hdp

import (
	"context"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/nn"
	"github.com/hindgain/hindgain/problem"
)

// maxTerms bounds the terms of a law: every state, its reference and every input.
const maxTerms = 2*problem.MaxStates + problem.MaxInputs

// design is one row of the table of adaptive critics.
type design struct {
	name string
	// modelFree says that the critic judges an action from recorded
	// transitions, in place of the state that a model foresees.
	modelFree bool
	costate   bool // the critic has a target for its gradient
	newCritic func(net *nn.Net, root nn.Matrix, rows int) critic
}

var designs = []design{
	{"hdp", false, false, newValueCritic},
	{"adhdp", true, false, newValueCritic},
	{"dhp", false, true, newGradientCritic},
	{"gdhp", false, true, newGlobalCritic},
}

func designNamed(name string) (design, error) {
	for _, d := range designs {
		if d.name == name {
			return d, nil
		}
	}
	return design{}, fault.Input("there is no neural design %q; choose one of hdp, adhdp, dhp, gdhp", name)
}

// Learner trains one design.
type Learner struct {
	Design     string // hdp, adhdp, dhp or gdhp
	Seed       uint64
	Checkpoint *Checkpoint // nil keeps none
}

// Fit trains on recorded data, and returns the policy that did best on the model.
func (l Learner) Fit(ctx context.Context, s problem.Spec, src dataset.Source) (*controllers.Gains, error) {
	const rounds = 40
	t, err := newTrainer(ctx, l.Design, s, src, l.Seed)
	if err != nil {
		return nil, err
	}
	return t.train(ctx, course{rounds: min(rounds, t.options.Updates), per: "update", checkpoint: l.Checkpoint,
		judge: func() (Score, error) { return t.evaluate(), nil }})
}

// Plant is something that [Learner.Adapt] can fly, but not look into.
type Plant struct {
	// Name identifies it, so that a checkpoint from another plant is refused.
	Name string
	// Survey is flown before there is a policy. It gives the scales and, unless
	// the problem states one, the model.
	Survey   dataset.Source
	Episodes int
	// Explore flies an episode of the given gains with exploration.
	Explore func(ctx context.Context, g *controllers.Gains, episode int) (dataset.Source, error)
	// Judge flies the problem's task, in the same conditions every time.
	Judge func(ctx context.Context, g *controllers.Gains) (Score, error)
}

// Adapt trains episode by episode: it flies the present policy, then learns from
// that flight. It returns the policy that did best on the plant.
func (l Learner) Adapt(ctx context.Context, s problem.Spec, p Plant) (*controllers.Gains, error) {
	t, err := newTrainer(ctx, l.Design, s, p.Survey, l.Seed)
	if err != nil {
		return nil, err
	}
	return t.train(ctx, course{rounds: max(1, p.Episodes), per: "episode", checkpoint: l.Checkpoint, plant: p.Name,
		judge: func() (Score, error) { return p.Judge(ctx, t.gains()) },
		fly: func(episode int) error {
			flown, err := p.Explore(ctx, t.gains(), episode)
			if err == nil {
				t.latest, err = t.record(ctx, flown)
			}
			return err
		}})
}
