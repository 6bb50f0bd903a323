package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/cmplx"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/parallel"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/offpolicy"
	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/robust"
	"github.com/hindgain/hindgain/validate"
)

// wing is one of the flexible wing's examples, with the poles that the paper's
// Table 1 prints for it: radius and angle.
type wing struct {
	example
	sim          *plant.Simulator
	nominal      truth
	open, closed [][2]float64
}

// wingTable writes a table with a row per label and a column per wing. suffix
// ends the examples' names.
func wingTable(w io.Writer, suffix string, labels []string, column func(wing) ([]string, error)) error {
	var columns [2][]string
	for i, g := range []wing{
		{open: [][2]float64{{0.9394, 0}, {0.9950, 0.0431}, {0.9954, 0}, {0.9994, 0.0084}},
			closed: [][2]float64{{0.9053, 0}, {0.9904, 0.0082}, {0.9932, 0.0454}, {0.9937, 0}}},
		{open: [][2]float64{{0.7687, 0}, {0.9945, 0.0120}, {0.9971, 0.0539}, {1, 0.0036}, {1.0016, 0}},
			closed: [][2]float64{{0.7684, 0}, {0.9937, 0.0116}, {0.9957, 0.0535}, {0.9961, 0.0035}, {0.9995, 0}}},
	} {
		var err error
		if g.example, err = loadExample([]string{"wing-longitudinal", "wing-lateral"}[i] + suffix); err != nil {
			return err
		}
		if g.sim, err = g.simulator(); err != nil {
			return err
		}
		g.nominal = truthOf(g.spec, g.sim.Nominal, 0)
		if columns[i], err = column(g); err != nil {
			return fmt.Errorf("%s: %w", g.spec.Name, err)
		}
	}
	header(w, "", "Longitudinal", "Lateral")
	for i, label := range labels {
		row(w, label, columns[0][i], columns[1][i])
	}
	return nil
}

// poleMiss is the furthest that a pole of a lies from the nearest printed one.
func poleMiss(a mat.Matrix, printed [][2]float64) (miss float64) {
	for _, pole := range lti.Poles(a) {
		nearest := math.Inf(1)
		for _, p := range printed {
			nearest = min(nearest, cmplx.Abs(pole-cmplx.Rect(p[0], math.Copysign(p[1], imag(pole)))))
		}
		miss = max(miss, nearest)
	}
	return miss
}

// caseOne learns on the nominal wings by every method.
func caseOne(ctx context.Context, w io.Writer) error {
	return wingTable(w, "", []string{
		"Open-loop poles: distance from Table 1", "Riccati poles: distance from Table 1's closed loop", "Largest closed-loop pole: ours (the paper's)",
		"`addhp`, policy iteration: gain error (rounds)", "`addhp`, value iteration", "`qlearn`, policy iteration", "`qlearn`, value iteration",
		"`adapt` from the PD: gain error (steps to 1%)", "`adapt` from no controller", "`adapt` from half the Riccati gain",
	}, func(g wing) ([]string, error) {
		t := g.nominal
		loop := lti.Close(t.a, t.b, t.riccati)
		cells := []string{fmt.Sprintf("%.1e", poleMiss(t.a, g.open)), fmt.Sprintf("%.3f", poleMiss(loop, g.closed)),
			fmt.Sprintf("%.4f (%.4f)", lti.Radius(loop), g.closed[len(g.closed)-1][0])}
		for _, learner := range []pipeline.Learner{offpolicy.ADDHP{}, offpolicy.QLearn{}} {
			for _, g.spec.Learn.Iteration = range []string{"policy", "value"} {
				gains, err := g.learn(ctx, learner)
				if err != nil {
					return nil, err
				}
				cells = append(cells, fmt.Sprintf("%.0e (%d)", t.gainError(gains.K.Dense()), gains.Fit.Iterations))
			}
		}
		bare, half := g.spec, t.riccatiGains(g.sim.Dt)
		bare.Baseline = problem.Baseline{}
		for _, gains := range half.K {
			floats.Scale(0.5, gains)
		}
		for i, s := range []problem.Spec{g.spec, bare, g.spec} {
			gains, err := pipeline.AdaptOn(ctx, s, g.sim, []*controllers.Gains{nil, nil, half}[i], 0)
			if err != nil {
				return nil, err
			}
			history := gains.Fit.History
			within := len(history) - 1
			for within > 0 && t.gainError(mat.NewDense(len(s.Inputs), len(s.States), history[within-1].Actor)) < 0.01 {
				within--
			}
			cells = append(cells, fmt.Sprintf("%.0e (%d)", t.gainError(gains.K.Dense()), history[within].Step))
		}
		return cells, nil
	})
}

// caseTwo flies the nominal Riccati gain on draws of the wide family, through
// sensors that err by up to 20%, and lets the actor-critic correct it on each.
func caseTwo(ctx context.Context, w io.Writer) error {
	const draws = 200
	return wingTable(w, "-robust", []string{
		fmt.Sprintf("Stable, of %d draws: Riccati alone", draws), "with the learned correction", "Correction refused", "Stable alone, but not once corrected",
		"Median cost over the draw's optimum: alone", "corrected", "Median largest pole: alone", "corrected",
	}, func(g wing) ([]string, error) {
		g.spec.Collect = problem.Collect{}
		start := g.nominal.riccatiGains(g.sim.Dt)
		var cost, radius [2][draws]float64
		var refused [draws]float64
		err := parallel.For(ctx, "", draws, func(i int) error {
			t := truthOf(g.spec, g.sim.Varied, i)
			sim, err := plant.File{Time: "discrete", Dt: g.sim.Dt, A: problem.MatrixOf(t.a), B: problem.MatrixOf(t.b), Noise: plant.Noise{Relative: 0.2}}.Simulator(g.spec)
			if err != nil {
				return err
			}
			corrected, err := pipeline.AdaptOn(ctx, g.spec, sim, start, uint64(i))
			if errors.Is(err, fault.ErrData) {
				corrected, refused[i] = start, 1
			} else if err != nil {
				return err
			}
			for j, k := range []*mat.Dense{start.K.Dense(), corrected.K.Dense()} {
				cost[j][i], radius[j][i] = t.costRatio(k), lti.Radius(lti.Close(t.a, t.b, k))
			}
			return nil
		})
		lost := 0
		for i := range draws {
			if radius[0][i] < 1 && radius[1][i] >= 1 {
				lost++
			}
		}
		stable := func(j int) string {
			return fmt.Sprint(floats.Count(func(r float64) bool { return r < 1 }, radius[j][:]))
		}
		return []string{stable(0), stable(1), fmt.Sprint(floats.Sum(refused[:])), fmt.Sprint(lost),
			fmt.Sprintf("%.3f", median(cost[0][:])), fmt.Sprintf("%.3f", median(cost[1][:])),
			fmt.Sprintf("%.4f", median(radius[0][:])), fmt.Sprintf("%.4f", median(radius[1][:]))}, err
	})
}

// robustGains learns one gain for the wide family, and validates it beside the
// nominal Riccati gain.
func robustGains(ctx context.Context, w io.Writer) error {
	return wingTable(w, "-robust", []string{
		"Stable, of 2,000 held-out plants: PD", "nominal Riccati gain", "`robust` (95% interval)", "Nominal cost over the optimum", "Seconds to collect and fit",
		"`robust`, logged through ε",
	}, func(g wing) ([]string, error) {
		began := time.Now()
		gains, err := g.learn(ctx, robust.Learner{})
		if err != nil {
			return nil, err
		}
		took := time.Since(began)
		// A noisy episode must be longer to fix a model, and start nearer to rest, as
		// the PD lets most lateral draws diverge and ε grows with the state.
		g.file.Noise.Relative, g.spec.Collect = 0.2, problem.Collect{Vary: true, Episodes: 800, Seconds: 10, Initial: problem.Each{0.01}}
		noisy, err := g.learn(ctx, robust.Learner{})
		if err != nil {
			return nil, err
		}
		var reports [3]*validate.Report
		for i, candidate := range []*controllers.Gains{g.nominal.riccatiGains(g.sim.Dt), gains, noisy} {
			if reports[i], err = validate.Run(ctx, candidate, g.sim, validate.Options{Samples: 2000}); err != nil {
				return nil, err
			}
		}
		ours := reports[1].Candidate.Stable
		return []string{percent(reports[0].Baseline.Stable.Share), percent(reports[0].Candidate.Stable.Share),
			fmt.Sprintf("%s (%.1f–%.1f)", percent(ours.Share), 100*ours.Low, 100*ours.High),
			fmt.Sprintf("%.2f", g.nominal.costRatio(gains.K.Dense())), fmt.Sprintf("%.1f", took.Seconds()), percent(reports[2].Candidate.Stable.Share)}, nil
	})
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
