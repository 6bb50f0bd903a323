package main

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/data"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

// example is one folder of data/, which an experiment may change before using it.
type example struct {
	spec problem.Spec
	file plant.File
}

func loadExample(name string) (e example, err error) {
	text, err := data.Examples.ReadFile(name + "/problem.yaml")
	if err != nil {
		return e, err
	}
	if e.spec, err = problem.Parse(name, text); err != nil {
		return e, err
	}
	if text, err = data.Examples.ReadFile(name + "/plant.yaml"); err != nil {
		return e, err
	}
	_, err = config.YAML(name, text, &e.file)
	return e, err
}

func (e example) simulator() (*plant.Simulator, error) { return e.file.Simulator(e.spec) }

// learn collects with seed 0 and fits, as the commands would.
func (e example) learn(ctx context.Context, learner pipeline.Learner) (*controllers.Gains, error) {
	sim, err := e.simulator()
	if err != nil {
		return nil, err
	}
	src, err := collect.Sim(e.spec, sim, 0)
	if err != nil {
		return nil, err
	}
	return learner.Fit(ctx, e.spec, src)
}

// truth is a linear plant's own matrices, by which gains are scored.
type truth struct {
	spec          problem.Spec
	a, b          *mat.Dense
	riccati, best *mat.Dense // the optimal gain and value; nil if nothing stabilises the plant
}

// truthOf draws plant number i of a family.
func truthOf(s problem.Spec, f plant.Family, i int) truth {
	t := truth{spec: s}
	t.a, t.b = f.Draw(stream.New(0, "reproduce", i)).(plant.Linearisable).Linearise()
	t.riccati, t.best, _ = lti.Riccati(t.a, t.b, s.Cost.Q.Dense(), s.Cost.R.Dense())
	return t
}

// riccatiGains returns the optimal gain as a gain file.
func (t truth) riccatiGains(dt float64) *controllers.Gains {
	g := controllers.New(t.spec, controllers.KindLinear, "", dt)
	g.K = problem.MatrixOf(t.riccati)
	return g
}

// gainError is the relative Frobenius distance from the Riccati gain.
func (t truth) gainError(k mat.Matrix) float64 {
	var miss mat.Dense
	miss.Sub(k, t.riccati)
	return mat.Norm(&miss, 2) / mat.Norm(t.riccati, 2)
}

// costRatio is J/J*, with J = trace(PQ⁻¹) for a diagonal Q; +Inf if k is unstable.
func (t truth) costRatio(k mat.Matrix) float64 {
	q := t.spec.Cost.Q
	p, err := lti.Lyapunov(lti.Close(t.a, t.b, k), lti.Stage(q.Dense(), t.spec.Cost.R.Dense(), k))
	if err != nil || t.best == nil {
		return math.Inf(1)
	}
	var ours, least float64
	for i := range q {
		ours, least = ours+p.At(i, i)/q[i][i], least+t.best.At(i, i)/q[i][i]
	}
	return ours / least
}

// median sorts values.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
