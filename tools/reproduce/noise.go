package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/parallel"
	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/offpolicy"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

const noiseSeeds = 20

// noiseCase is one row of the grid. Sensor noise and bias are shares of each
// state's RMS, process noise of its RMS step, and trim and limit of the exploration.
type noiseCase struct {
	name                                     string
	sensor, pole, process, bias, trim, limit float64
}

var noiseCases = []noiseCase{
	{name: "0.1% sensor noise", sensor: 0.001, process: 0.01},
	{name: "1% sensor noise", sensor: 0.01, process: 0.01},
	{name: "5% sensor noise", sensor: 0.05, process: 0.01},
	{name: "10% process noise alone", process: 0.1},
	{name: "1%, coloured (pole 0.9)", sensor: 0.01, pole: 0.9, process: 0.01},
	{name: "1%, with 20% sensor bias", sensor: 0.01, process: 0.01, bias: 0.2},
	{name: "1%, with a trim offset", sensor: 0.01, process: 0.01, trim: 1},
	{name: "1%, with saturating inputs", sensor: 0.01, process: 0.01, limit: 2},
}

type fitter func(context.Context, problem.Spec, dataset.Source) (*controllers.Gains, error)

var noiseMethods = []struct {
	name string
	fit  fitter
}{{"Least squares + Riccati", leastSquaresRiccati}, {"`addhp`", offpolicy.ADDHP{}.Fit}, {"`qlearn`", offpolicy.QLearn{}.Fit}, {"`irl`", offpolicy.IRL{}.Fit}}

// noise prints each method's excess cost under each kind of noise.
func noise(ctx context.Context, w io.Writer) error {
	for _, name := range []string{"wing-longitudinal", "wing-lateral", "quadrotor"} {
		r, err := newNoiseRig(ctx, name)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "\n%s: median excess cost of the gains written, over %d seeds\n", name, noiseSeeds)
		titles := []string{"Data"}
		for _, m := range noiseMethods {
			titles = append(titles, m.name)
		}
		header(w, titles...)
		cases := noiseCases
		if name == "quadrotor" {
			cases = cases[:3]
		}
		for _, c := range cases {
			cells, err := r.row(ctx, c)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", name, c.name, err)
			}
			row(w, slices.Insert(cells, 0, c.name)...)
		}
	}
	return nil
}

// noiseRig is an example's true plant, and the size of its clean signals.
type noiseRig struct {
	truth
	dt        float64
	rms, step problem.Each
}

func newNoiseRig(ctx context.Context, name string) (*noiseRig, error) {
	e, err := loadExample(name)
	if err != nil {
		return nil, err
	}
	sim, err := e.simulator()
	if err != nil {
		return nil, err
	}
	s := e.spec
	r := &noiseRig{truthOf(s, sim.Nominal, 0), sim.Dt, make(problem.Each, len(s.States)), make(problem.Each, len(s.States))}
	clean, err := collect.Sim(s, sim, noiseSeeds)
	if err != nil {
		return nil, err
	}
	err = clean.Scan(ctx, func(e *dataset.Episode) error {
		for i, x := range e.X {
			for k := range e.Len() {
				r.rms[i] += x[k] * x[k]
				r.step[i] += (x[k+1] - x[k]) * (x[k+1] - x[k])
			}
		}
		return nil
	})
	for i, rows := 0, float64(clean.Meta().Rows); i < len(r.rms); i++ {
		r.rms[i], r.step[i] = math.Sqrt(r.rms[i]/rows), math.Sqrt(r.step[i]/rows)
	}
	return r, err
}

func (r *noiseRig) simulator(c noiseCase) (*plant.Simulator, error) {
	times := func(share float64, sizes []float64) (scaled problem.Each) {
		for i := 0; share > 0 && i < len(sizes); i++ {
			scaled = append(scaled, share*sizes[i])
		}
		return scaled
	}
	f := plant.File{Time: "discrete", Dt: r.dt, A: problem.MatrixOf(r.a), B: problem.MatrixOf(r.b), Trim: times(c.trim, r.spec.ExploreSize()),
		Noise: plant.Noise{Sensor: times(c.sensor, r.rms), SensorPole: c.pole, Bias: times(c.bias, r.rms), Process: times(c.process, r.step)}}
	for _, limit := range times(c.limit, r.spec.ExploreSize()) {
		f.Limits.Max = append(f.Limits.Max, problem.Float(limit))
	}
	return f.Simulator(r.spec)
}

// row fits every seed's data by every method, and returns a cell for each method.
func (r *noiseRig) row(ctx context.Context, c noiseCase) (cells []string, err error) {
	sim, err := r.simulator(c)
	if err != nil {
		return nil, err
	}
	n, m := r.b.Dims()
	excess := make([][noiseSeeds]float64, len(noiseMethods)) // NaN for a refusal
	err = parallel.For(ctx, "", noiseSeeds, func(seed int) error {
		src, err := collect.Sim(r.spec, sim, uint64(seed))
		if err == nil {
			src, err = dataset.Load(ctx, src)
		}
		for i := 0; err == nil && i < len(noiseMethods); i++ {
			var g *controllers.Gains
			if g, err = noiseMethods[i].fit(ctx, r.spec, src); errors.Is(err, fault.ErrData) {
				excess[i][seed], err = math.NaN(), nil
			} else if err == nil && slices.ContainsFunc(g.Terms, func(t controllers.Term) bool { return t.Lag > 0 }) {
				err = fmt.Errorf("%s added history for a fully measured plant on seed %d", g.Method, seed)
			} else if err == nil {
				excess[i][seed] = r.costRatio(lti.Block(g.K.Dense(), 0, 0, m, n)) - 1
			}
		}
		return err
	})
	for _, seeds := range excess {
		cells = append(cells, noiseCell(seeds[:]))
	}
	return cells, err
}

func noiseCell(excess []float64) string {
	written := slices.DeleteFunc(excess, math.IsNaN)
	if len(written) == 0 {
		return "all refused"
	}
	slices.Sort(written)
	cell := "–"
	if median := (written[(len(written)-1)/2] + written[len(written)/2]) / 2; !math.IsInf(median, 0) {
		cell = fmt.Sprintf("%.1e", median)
	}
	if stable := slices.Index(written, math.Inf(1)); stable >= 0 {
		cell += fmt.Sprintf(", **%d unstable**", len(written)-stable)
	}
	if len(written) < noiseSeeds {
		cell += fmt.Sprintf(", %d refused", noiseSeeds-len(written))
	}
	return cell
}

// leastSquaresRiccati is the usual route: regress x⁺ on x and u, then solve the Riccati equation.
func leastSquaresRiccati(ctx context.Context, s problem.Spec, src dataset.Source) (*controllers.Gains, error) {
	n, m := len(s.States), len(s.Inputs)
	sums := problem.MatrixOf(mat.NewDense(2*n+m, 2*n+m, nil))
	err := src.Scan(ctx, func(e *dataset.Episode) error {
		var now, next [][]float64
		for _, x := range e.X {
			now, next = append(now, x[:e.Len()]), append(next, x[1:])
		}
		kernel.Gram(sums, slices.Concat(now, e.U, next))
		return nil
	})
	if err != nil {
		return nil, err
	}
	g, gram := mat.NewDense(n, n+m, nil), lsq.Mirror(sums)
	for i := range n {
		row, _ := lsq.Explain(gram, n+m+i, lsq.Span(0, n+m))
		g.SetRow(i, row)
	}
	k, _, err := lti.Riccati(lti.Block(g, 0, 0, n, n), lti.Block(g, 0, n, n, m), s.Cost.Q.Dense(), s.Cost.R.Dense())
	if err != nil {
		return nil, fault.Data("%w", err)
	}
	return &controllers.Gains{K: problem.MatrixOf(k)}, nil
}
