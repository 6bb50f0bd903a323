// Package validate is the check before flight: it replays learned gains and
// the baseline closed-loop on the same held-out plants, and applies the gates.
package validate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/parallel"
	"github.com/hindgain/hindgain/internal/version"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

// Sample counts.
const (
	DefaultSamples = 500
	MaxSamples     = 1_000_000
	// maxWork bounds samples times steps: about an hour of flying.
	maxWork = 20_000_000_000
	// maxValues bounds steps times states: 20 minutes of 12 states at 1 kHz.
	maxValues = 1 << 24
)

// Options are the settings of a validation; the zero value is the default.
type Options struct {
	Samples int
	Seed    uint64
	Traces  bool // keep time histories, for plots
	// Replay flies only this sample, in place of the nominal plant. It is for
	// looking into a failure, so its report never passes.
	Replay *int
}

// Run judges gains on a simulator. A failed gate is in the report, not an error.
func Run(ctx context.Context, g *controllers.Gains, sim *plant.Simulator, o Options) (*Report, error) {
	if g.Problem == nil {
		return nil, fault.Input("the gain file holds no problem to judge it by; pass --problem")
	}
	if err := g.Check(); err != nil {
		return nil, err
	}
	if !plant.SameStep(g.Dt, sim.Dt) {
		return nil, fault.Input("the gains run every %g s but the plant file has dt: %g; make them equal", g.Dt, sim.Dt)
	}
	b, err := newBench(g, sim, o)
	if err != nil {
		return nil, err
	}
	r := &Report{FormatVersion: FormatVersion, Evidence: Simulated, Uncertainty: sim.Uncertainty, Samples: b.samples, Seed: o.Seed,
		Exact: b.exact, States: g.States, Inputs: g.Inputs, Version: version.Version}
	if sim.Identified {
		r.Evidence = Identified
	}
	outcomes := make([][]outcome, len(b.entrants))
	for e := range outcomes {
		outcomes[e] = make([]outcome, b.samples)
	}
	err = parallel.For(ctx, "validating", b.samples, func(i int) error {
		for e, o := range b.trial(ctx, b.first+i) {
			outcomes[e][i] = o
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	scores := make([]*Score, len(b.entrants))
	for e := range scores {
		scores[e] = summarise(outcomes[e], len(g.States), len(g.Inputs))
		scores[e].Worst += b.first
	}
	r.OpenLoopPoles = b.describeNominal(ctx, scores)
	if r.Candidate = scores[0]; len(scores) > 1 {
		r.Baseline = scores[1]
	}
	if o.Traces {
		if err := b.trace(ctx, scores); err != nil {
			return nil, err
		}
	}
	r.judge(g.Problem.Gates, o.Replay)
	return r, ctx.Err()
}

func (r *Report) judge(gates problem.Gates, replay *int) {
	stable, ratio := gates.Thresholds()
	c := r.Candidate
	nominal := !math.IsInf(float64(c.Cost), 0)
	where := "the nominal plant"
	if replay != nil {
		where = fmt.Sprint("sample ", *replay)
	}
	behaviour := "stable"
	if !nominal {
		behaviour = "unstable"
		if c.Margins != nil { // only a loop with stable poles has them
			behaviour = "stable near rest, but runs away or stays at its limits"
		}
	}
	r.Gates = []Gate{
		{"nominal", nominal, c.Cost, 0, "the loop is " + behaviour + " on " + where},
		{"stable", c.Stable.Share >= stable, problem.Float(c.Stable.Share), stable,
			fmt.Sprintf("%d of %d held-out samples are stable (%.4g%% needed)", c.Stable.Count, r.Samples, 100*stable)},
	}
	if stable < 1 {
		r.Relaxed = append(r.Relaxed, fmt.Sprintf("only %.4g%% of samples must be stable (the default is all)", 100*stable))
	}
	if r.Baseline != nil {
		ours, theirs := float64(c.CostQuantiles.P50), float64(r.Baseline.CostQuantiles.P50)
		gate := Gate{"cost", ours <= ratio*theirs && !math.IsInf(ours, 0), problem.Float(ours / theirs), ratio,
			fmt.Sprintf("the median cost is %#.4g times the baseline's (%.4g allowed)", ours/theirs, ratio)}
		if math.IsInf(ours, 0) {
			gate.Detail = "the median sample is unstable, so it has no cost"
		} else if math.IsInf(theirs, 0) {
			gate.Detail = "the baseline is unstable on the median sample"
		} else if theirs == 0 {
			gate.Detail = fmt.Sprintf("the median cost is %.3g and the baseline's is zero", ours)
		}
		if r.Gates = append(r.Gates, gate); ratio > 1 {
			r.Relaxed = append(r.Relaxed, fmt.Sprintf("the median cost may be %.4g times the baseline's (the default is 1)", ratio))
		}
	}
	if replay != nil {
		r.Gates = append(r.Gates, Gate{Name: "replay", Detail: fmt.Sprintf("this is a replay of sample %d alone, which cannot clear gains for flight", *replay)})
	}
	if i := slices.IndexFunc(r.Gates, func(g Gate) bool { return !g.Passed }); i >= 0 {
		r.Verdict = "Do not fly these gains: " + r.Gates[i].Detail + "."
		return
	}
	r.Passed = true
	r.Verdict = fmt.Sprintf("Passed: %d of %d held-out samples are stable", c.Stable.Count, r.Samples)
	if r.Baseline != nil {
		if ratio := r.Gates[2].Value; ratio > 0 {
			r.Verdict += fmt.Sprintf(", at %#.3g times the baseline's median cost", ratio)
		}
	}
	r.Verdict += "."
}

// sampleCount returns how many samples to run, and the number of the first.
func sampleCount(sim *plant.Simulator, o Options) (count, first int, err error) {
	most := MaxSamples
	if sim.Listed != nil {
		most = len(sim.Listed)
	}
	switch {
	case o.Samples < 0 || o.Samples > MaxSamples:
		return 0, 0, fault.Input("--samples is %d; give a number from 1 to %d", o.Samples, MaxSamples)
	case most == 0:
		return 0, 0, fault.Input("there are no held-out models to validate on; pass --plant or --holdout")
	case o.Replay == nil:
		return min(cmp.Or(o.Samples, DefaultSamples), most), 0, nil
	case *o.Replay < 0 || *o.Replay >= most:
		return 0, 0, fault.Input("--replay is %d; give a sample from 0 to %d", *o.Replay, most-1)
	}
	return 1, *o.Replay, nil
}
