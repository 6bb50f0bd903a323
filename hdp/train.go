package hdp

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/progress"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/nn"
	"github.com/hindgain/hindgain/problem"
)

// course divides training into rounds. Round 0 is the warm start, and the policy
// is judged and saved after every round.
type course struct {
	rounds     int
	per        string // what the curves count: update or episode
	plant      string
	checkpoint *Checkpoint
	fly        func(round int) error // nil offline
	judge      func() (Score, error)
}

// result is how one round ended.
type result struct {
	Score
	Loss problem.Float `json:"critic_loss"`
}

// bestOf returns the round to keep. Costs within 2% are a tie, which the later round
// wins because its steps were smaller, unless it is worse than the start.
func bestOf(results []result) (best int) {
	const tie = 1.02
	least := results[0].Cost
	for i, r := range results {
		least = min(least, r.Cost)
		if r.Cost <= min(tie*least, results[0].Cost) {
			best = i
		}
	}
	return best
}

func (t *trainer) train(ctx context.Context, c course) (*controllers.Gains, error) {
	state, err := t.resume(c)
	if err != nil {
		return nil, err
	}
	for round := len(state.Results); round <= c.rounds; round++ {
		loss, err := t.round(ctx, c, round)
		if err != nil {
			return nil, err
		}
		if ranAway(t.actor.net) || ranAway(t.criticNet) {
			return nil, diverged("the weights ran away")
		}
		score, err := c.judge()
		if err != nil {
			return nil, err
		}
		state.Results = append(state.Results, result{score, problem.Float(loss)})
		if bestOf(state.Results) == round {
			state.Best = slices.Clone(t.actor.net.Weights)
		}
		if err := t.save(c, state); err != nil {
			return nil, err
		}
	}
	return t.finish(c, state)
}

// ranAway says whether a network has overflowed, or has a weight so large that
// its tanh is a switch. Signals are scaled to about 1, and so are sound weights.
func ranAway(n *nn.Net) bool {
	beyond := func(values []float32, most float32) bool {
		return slices.ContainsFunc(values, func(v float32) bool { return !(-most <= v && v <= most) })
	}
	return beyond(n.Weights, 100) || beyond(n.Square, math.MaxFloat32)
}

func diverged(how string) error {
	return fault.Data("training diverged: %s. Lower neural.actor_rate and neural.critic_rate, record more varied data, or try --method gdhp", how)
}

// updatesBy returns the number of updates made by the end of a round.
func (t *trainer) updatesBy(c course, round int) int {
	return int(int64(t.options.Updates) * int64(round) / int64(c.rounds))
}

// round trains for one round, and returns the critic's mean loss. Each has its own
// random stream, so a resumed run needs no generator's state.
func (t *trainer) round(ctx context.Context, c course, round int) (float64, error) {
	o, rng := t.options, stream.New(t.seed, "neural round", round)
	if round == 0 {
		// Copying a known law is plain regression, which bears a faster rate.
		for k := 0; k < o.Imitate && ctx.Err() == nil; k++ {
			t.imitate(rng, 0.01*float64(o.Imitate-k)/float64(o.Imitate))
			report(ctx, "imitating", k, o.Imitate)
		}
		return 0, ctx.Err()
	}
	if c.fly != nil {
		if err := c.fly(round); err != nil {
			return 0, err
		}
	}
	from, to, loss := t.updatesBy(c, round-1), t.updatesBy(c, round), 0.0
	for k := from; k < to && ctx.Err() == nil; k++ {
		actorRate, criticRate := t.rates(k)
		loss += float64(t.update(rng, actorRate, criticRate))
		report(ctx, "training", k, o.Updates)
	}
	return loss / float64(max(1, to-from)), ctx.Err()
}

// report shows progress after update k, now and then.
func report(ctx context.Context, stage string, k, updates int) {
	if k%64 == 0 || k == updates-1 {
		progress.Report(ctx, stage, int64(k+1), int64(updates))
	}
}

// rates returns the step sizes of update k. Both fall to zero by the end, and the
// actor's rises from zero first, while the critic finds its feet.
func (t *trainer) rates(k int) (actor, critic float64) {
	const rising = 0.08
	o := t.options
	done := (float64(k) + 0.5) / float64(o.Updates)
	actor, critic = o.ActorRate*(1-done)*min(1, done/rising), o.CriticRate*(1-done)
	switch {
	case o.CriticCycle == 0:
		return actor, critic
	case k%(o.CriticCycle+o.ActorCycle) < o.CriticCycle:
		return 0, critic
	}
	return actor, 0
}

// finish returns the best policy, unless training only made things worse.
func (t *trainer) finish(c course, state *saved) (*controllers.Gains, error) {
	const worse, farWorse, better = 1.5, 10, 0.99
	best, first, last := bestOf(state.Results), state.Results[0].Cost, state.Results[c.rounds].Cost
	kept := state.Results[best]
	if math.IsInf(float64(kept.Cost), 0) {
		return nil, diverged("no policy was stable, not even the start (check that the problem states the plant's limits)")
	}
	if kept.Cost > better*first && state.Results[c.rounds].Task > farWorse*state.Results[0].Task {
		return nil, diverged("it ended far worse than it began, and never did better")
	}
	copy(t.actor.net.Weights, state.Best)
	at := func(round int) float64 {
		if c.fly != nil {
			return float64(round)
		}
		return float64(t.updatesBy(c, round))
	}
	curves := []controllers.Curve{{Name: "task cost", Per: c.per}, {Name: "evaluation cost", Per: c.per}, {Name: "critic loss", Per: c.per}}
	for round, r := range state.Results {
		values := []problem.Float{r.Task, r.Cost, r.Loss}
		if round == 0 {
			values = values[:2] // the critic has yet to learn
		}
		for i, y := range values {
			curves[i].X, curves[i].Y = append(curves[i].X, at(round)), append(curves[i].Y, y)
		}
	}
	t.fit.Curves, t.fit.Iterations, t.fit.Converged = curves, t.options.Updates, last <= worse*kept.Cost
	t.fit.Stop = fmt.Sprintf("kept the policy of %s %.0f, which costs %.4g on a trial of the task (%.4g at the start)", c.per, at(best), kept.Task, state.Results[0].Task)
	if kept.Cost > better*first && last > worse*first {
		t.note("Training did not improve on the law that it started from, so that law is kept. Try lower rates, more updates or another design.")
	} else if kept.Cost > better*first {
		t.note("The network gained under 1%% on the law that it started from; a linear method may serve as well.")
	}
	g := t.gains()
	g.Fit, g.Model, g.Draws = &t.fit, t.linear, t.draws
	return g, g.Describe()
}
