package hdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/numeric/nn"
	"github.com/hindgain/hindgain/problem"
)

// trainer holds one design's networks and everything that they learn from. It
// works in scaled units: each entry of a point is divided by its scale, and
// costs by unit.
type trainer struct {
	*layout
	design
	origin
	options problem.Neural // with the defaults filled in
	seed    uint64
	replay  *replay
	latest  *replay // the episode just flown, when adapting
	scale   []float64
	spread  *mat.Dense // the mean of wwᵀ over scaled points
	unit    float64    // a typical value
	gamma   float32
	initial []float64 // deviations of the task's first error

	model   dynamics   // from a point to the next terms
	ahead   *predictor // from a point to the critic's input
	rolling *predictor // the model, for rollouts
	kept    []int      // the entries of a point that a model-free critic reads
	stage   nn.Matrix  // the stage cost is w·stage·wᵀ
	root    nn.Matrix  // of the quadratic critic
	strain  nn.Matrix  // |c·strain|² sums the squared use of the limits from c on
	teacher nn.Matrix  // the baseline's -Kᵀ

	actor     *actor
	critic    critic
	criticNet *nn.Net
	batch
	point, following []float64 // scratch
}

// origin is what the gain file says of where a policy came from.
type origin struct {
	fit    controllers.Fit
	linear *problem.Model
	draws  []problem.Model
}

func (t *trainer) note(format string, args ...any) {
	t.fit.Notes = append(t.fit.Notes, fmt.Sprintf(format, args...))
}

func withDefaults(s problem.Spec) problem.Neural {
	o, exploration := s.Neural, 0.1
	o.Hidden, o.Updates, o.Batch = cmp.Or(o.Hidden, 32), cmp.Or(o.Updates, 20_000), cmp.Or(o.Batch, 128)
	o.ActorRate, o.CriticRate = cmp.Or(o.ActorRate, 2e-4), cmp.Or(o.CriticRate, 1e-3)
	o.Exploration, o.ResidualScale, o.Linear = cmp.Or(o.Exploration, &exploration), cmp.Or(o.ResidualScale, 1), o.LinearPart()
	return o
}

func newTrainer(ctx context.Context, name string, s problem.Spec, src dataset.Source, seed uint64) (*trainer, error) {
	d, err := designNamed(name)
	if err = fault.First(err, s.Check()); err != nil {
		return nil, err
	}
	t := &trainer{design: d, options: withDefaults(s), seed: seed, initial: s.TaskInitial()}
	md, err := t.learnModel(ctx, s, src)
	if err != nil {
		return nil, err
	}
	stage, ahead := t.layout.stage(), &t.model
	stage.Apply(func(i, j int, v float64) float64 { return v * t.scale[i] * t.scale[j] }, stage)
	if size := t.typical(stage); !(1e-100 < size && size < 1e100) {
		return nil, fault.Key("cost", "is %.3g for a typical step; rescale the weights to bring that nearer 1", size)
	}
	quadratic := quadraticProblem{inputs: t.m}
	if t.modelFree {
		ahead = &dynamics{linear: factorOf(t.keep(md.hidden))}
		if quadratic.foresee, err = t.regressBackup(md.hidden); err != nil {
			return nil, err
		}
	}
	quadratic.ahead = ahead.atRest()
	terms := lti.Block(t.spread, 0, 0, t.d, t.d)
	judged := terms
	if t.modelFree {
		judged = lti.Product(quadratic.ahead, t.spread, quadratic.ahead.T())
	}
	start, err := t.start(ctx, &quadratic, stage)
	if err != nil {
		return nil, err
	}
	view, err := quadratic.solve(ctx, t.withLimits(stage), nil)
	if err != nil {
		return nil, err
	}
	strain, err := quadratic.solve(ctx, t.nearness(), start.k)
	if err != nil {
		return nil, err
	}
	t.strain = single(squareRoot(strain.critic))
	law, err := t.newLaw(start.k, lens(view.p, terms))
	if err != nil {
		return nil, err
	}
	t.unit, t.gamma = t.typical(start.p), float32(quadratic.gamma)
	stage.Scale(1/t.unit, stage)
	start.critic.Scale(1/t.unit, start.critic)
	t.stage, t.root = single(stage), single(squareRoot(start.critic))

	rows, size := t.options.Batch, t.root.Rows
	t.actor, t.batch = law.newActor(rows), newBatch(rows, t.d, t.m, size)
	t.ahead, t.rolling = ahead.newPredictor(rows), t.model.newPredictor(rows)
	t.criticNet = nn.New(stream.New(seed, "neural critic", 0), lens(view.critic, judged), t.options.Hidden, t.options.Hidden, size)
	t.critic = d.newCritic(t.criticNet, t.root, rows)
	rng := stream.New(seed, "neural rollouts", 0)
	for r := range rows {
		t.restart(t.actor.f.Row(r), rng)
	}
	return t, nil
}

// learnModel reads the data, and sets the layout, the scales and the model.
func (t *trainer) learnModel(ctx context.Context, s problem.Spec, src dataset.Source) (*model, error) {
	md, err := t.chooseModel(ctx, s, src)
	if err != nil {
		return nil, err
	}
	t.layout = newLayout(s, src.Meta().Dt, md)
	if t.d > maxTerms {
		return nil, fault.Input("the law would have %d terms, over the limit of %d for a network; lower learn.order and learn.delay, or use fewer states", t.d, maxTerms)
	}
	if t.replay, err = t.record(ctx, src); err != nil {
		return nil, err
	}
	if t.replay.rows() == 0 {
		return nil, fault.Data("the data hold no transition to learn from; record longer episodes")
	}
	t.fit.Rows, t.fit.Episodes = t.replay.transitions, t.replay.episodes
	t.scale, t.spread = t.replay.scales()
	if !lti.Finite(t.spread) {
		return nil, fault.Input("the task or the data hold numbers too large to train on; check their units")
	}
	t.point, t.following = make([]float64, t.d+t.m), make([]float64, t.d)
	if s.Neural.NetworkModel() {
		if md.theta, err = t.replay.fitLinear(); err != nil {
			return nil, err
		}
		left, err := t.fitBend(ctx, md.theta)
		if err != nil {
			return nil, err
		}
		t.note("On held-out rows the network model leaves %.2g%% of a linear model's error. Validate with --plant: no held-out models are stored.", 100*left)
	}
	step := t.layout.transition(md)
	step.Apply(func(i, j int, v float64) float64 { return v * t.scale[j] / t.scale[i] }, step)
	t.model.linear = factorOf(step)
	return md, nil
}

// chooseModel returns the stated model or an identified one. A network model
// gets only its shape here.
func (t *trainer) chooseModel(ctx context.Context, s problem.Spec, src dataset.Source) (*model, error) {
	dt, inputLags := src.Meta().Dt, 0
	if s.Cost.Rate != nil || s.Limits.Actuator(len(s.Inputs), dt).RateLimited {
		inputLags = 1
	}
	if s.Neural.NetworkModel() {
		md := &model{inputLags: inputLags}
		for i := range s.Inputs {
			md.trim = append(md.trim, s.Baseline.U0.At(i))
		}
		return md, nil
	}
	fit, err := estimate.Identify(ctx, s, src)
	stated := s.Model != nil && !t.modelFree
	switch {
	case err == nil:
		identified := fit.Model()
		t.fit, t.linear, t.draws = fit.Summary, &identified, fit.HeldOut()
	case !stated || !errors.Is(err, fault.ErrData):
		return nil, err
	default:
		t.note("The data identify no model of their own, so none is held out; validate with --plant.")
	}
	if stated {
		t.linear = s.Model
		t.note("Training used the problem's stated model.")
	}
	faded := 0.02
	if t.modelFree {
		faded = 0 // what the terms leave out is noise to a model-free critic
	}
	return newModel(*t.linear, len(s.States), dt, inputLags, faded)
}

// newLaw returns the untrained policy; optimal is the quadratic solution's gain.
func (t *trainer) newLaw(optimal *mat.Dense, lens nn.Matrix) (*law, error) {
	k := mat.NewDense(t.m, t.d, nil)
	if t.options.NeedsBaseline() {
		baseline, err := t.baseline()
		if err != nil {
			return nil, err
		}
		baseline.Apply(func(i, j int, v float64) float64 { return -v * t.scale[j] / t.scale[t.d+i] }, baseline)
		t.teacher = single(baseline.T())
		if t.options.Linear == problem.LinearBaseline {
			k = baseline
		}
	}
	if t.options.Linear == problem.LinearOptimal {
		k.Scale(-1, optimal)
	}
	hidden := t.options.Hidden
	l := &law{net: nn.New(stream.New(t.seed, "neural actor", 0), lens, hidden, hidden, t.m), linear: single(k.T()), previousAt: -1}
	if t.refAt > t.inputsAt {
		l.previousAt = t.inputsAt
	}
	for i, scale := range t.scale[t.d:] {
		lo, hi, rate := t.spec.Limits.At(i)
		lo, hi = (lo-t.trim[i])/scale, (hi-t.trim[i])/scale
		if !(lo <= 0 && 0 <= hi) {
			return nil, fault.Data("holding the plant at rest takes %s = %g, which is outside its limits; check limits and the model's offset", t.spec.Inputs[i], t.trim[i])
		}
		// The network must be able to overrule the optimal gain, even where that
		// asks for three times its RMS and far more than the limits allow.
		bound := max(-lo, hi)
		if asked := 3 * math.Sqrt(t.typical(lti.Product(optimal.RowView(i), optimal.RowView(i).T()))); math.IsInf(bound, 0) {
			bound = asked
		} else if t.options.Linear == problem.LinearOptimal {
			bound += asked
		}
		l.lo, l.hi, l.step = append(l.lo, float32(lo)), append(l.hi, float32(hi)), append(l.step, float32(rate*t.dt/scale))
		l.bound = append(l.bound, float32(bound*t.options.ResidualScale))
	}
	return l, nil
}

// single copies m in single precision.
func single(m mat.Matrix) nn.Matrix {
	s := nn.NewMatrix(m.Dims())
	for i := range s.Data {
		s.Data[i] = float32(m.At(i/s.Cols, i%s.Cols))
	}
	return s
}

// double copies m in double precision.
func double(m nn.Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows, m.Cols, nil)
	d.Apply(func(i, j int, _ float64) float64 { return float64(m.Row(i)[j]) }, d)
	return d
}
