package hdp

import (
	"testing"

	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/data"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/validate"
)

// rig is a problem with its true plant, which only the tests see.
type rig struct {
	testing.TB
	spec problem.Spec
	sim  *plant.Simulator
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t testing.TB, problemText, plantText string) *rig {
	t.Helper()
	s, err := problem.Parse("problem.yaml", []byte(problemText))
	check(t, err)
	sim, err := plant.Parse("plant.yaml", []byte(plantText), s)
	check(t, err)
	return &rig{t, s, sim}
}

func example(t testing.TB, name string) *rig {
	t.Helper()
	problemText, err := data.Examples.ReadFile(name + "/problem.yaml")
	check(t, err)
	plantText, err := data.Examples.ReadFile(name + "/plant.yaml")
	check(t, err)
	return parse(t, string(problemText), string(plantText))
}

const (
	cartProblem = `
states: [x, v]
inputs: [force]
cost: {Q: [1, 0.01], R: [0.001]}
limits: {max: 1}
baseline: {pid: [{input: force, state: x, rate: v, p: 1, d: 2}]}
task: {seconds: 8, initial: [2, 0.5]}
collect: {seconds: 8, initial: [2, 1], explore: {size: 0.6}}
`
	cartPlant = `
time: continuous
dt: 0.05
A: [[0, 1], [0, 0]]
B: [[0], [1]]
`
)

// cart is a mass with a weak motor.
func cart(t testing.TB) *rig { return parse(t, cartProblem, cartPlant) }

func (r *rig) data() dataset.Source {
	r.Helper()
	src, err := collect.Sim(r.spec, r.sim, 1)
	check(r, err)
	flown, err := dataset.Load(r.Context(), src)
	check(r, err)
	return flown
}

func (r *rig) trainer(design string) *trainer {
	r.Helper()
	t, err := newTrainer(r.Context(), design, r.spec, r.data(), 1)
	check(r, err)
	return t
}

func (r *rig) fit(design string) *controllers.Gains {
	r.Helper()
	g, err := Learner{Design: design, Seed: 1}.Fit(r.Context(), r.spec, r.data())
	check(r, err)
	return g
}

func (r *rig) validate(g *controllers.Gains, samples int) *validate.Report {
	r.Helper()
	report, err := validate.Run(r.Context(), g, r.sim, validate.Options{Samples: samples})
	check(r, err)
	return report
}
