package validate

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

// scalarLoop returns u = -kx for a one-state plant, with extra YAML for each file.
func scalarLoop(t testing.TB, k float64, problemKeys, plantKeys string) (*controllers.Gains, *plant.Simulator) {
	t.Helper()
	s, err := problem.Parse("problem.yaml", []byte("states: [x]\ninputs: [u]\ncost: {Q: 1, R: 2}\n"+problemKeys))
	if err != nil {
		t.Fatal(err)
	}
	sim, err := plant.Parse("plant.yaml", []byte("time: discrete\ndt: 0.1\nB: [[1]]\n"+plantKeys), s)
	if err != nil {
		t.Fatal(err)
	}
	g := controllers.New(s, controllers.KindLinear, "test", 0.1)
	g.K = problem.Matrix{{k}}
	return g, sim
}

func run(t testing.TB, k float64, problemKeys, plantKeys string, o Options) *Report {
	t.Helper()
	g, sim := scalarLoop(t, k, problemKeys, plantKeys)
	r, err := Run(t.Context(), g, sim, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestExactCostAndMargins(t *testing.T) {
	r := run(t, 0.5, "task: {initial: 3}", "A: [[1.2]]", Options{})
	c := r.Candidate
	// x₀²(q + rk²)/(1 - 0.7²); the gain may range from 0.2 to 2.2.
	m := c.Margins[0]
	for name, pair := range map[string][2]problem.Float{
		"cost": {c.Cost, 9 * 1.5 / 0.51}, "radius": {c.Radius, 0.7}, "sensitivity": {m.Sensitivity, 2.2 / 1.7},
		"gain up": {m.GainUpDB, problem.Float(20 * math.Log10(4.4))}, "gain down": {m.GainDownDB, problem.Float(20 * math.Log10(2.5))},
	} {
		if !scalar.EqualWithinRel(float64(pair[0]), float64(pair[1]), 1e-9) {
			t.Errorf("%s is %v, want %v", name, pair[0], pair[1])
		}
	}
	if !r.Exact || !r.Passed || !scalar.EqualWithinAbs(c.Stable.Low, 0.99238, 1e-5) {
		t.Errorf("exact %v, passed %v, stable %+v", r.Exact, r.Passed, c.Stable)
	}
}

func TestFlyingAgreesWithTheExactCost(t *testing.T) {
	const task = "task: {initial: 3, seconds: 10}\n"
	exact := run(t, 0.5, task, "A: [[1.2]]\nuncertainty: {}", Options{Samples: 1})
	flown := run(t, 0.5, task+"limits: {max: 100}", "A: [[1.2]]\nuncertainty: {}", Options{Samples: 4000})
	mean := 0.0
	for _, c := range flown.Candidate.Costs {
		mean += c / 4000
	}
	if flown.Exact || !scalar.EqualWithinRel(mean, float64(exact.Candidate.Cost), 0.07) {
		t.Errorf("mean flown cost %v, exact %v", mean, exact.Candidate.Cost)
	}
}

func TestGates(t *testing.T) {
	for _, c := range []struct {
		k                float64
		problem, plant   string
		passed           bool
		verdict, relaxed string
	}{
		{0.1, "", "A: [[1.2]]", false, "unstable on the nominal plant", ""},
		{0.21, "", "A: [[1.2]]", false, "held-out samples are stable (100% needed)", ""},
		{0.21, "gates: {stable: 0.5}", "A: [[1.2]]", true, "Passed", "50%"},
		{1.5, "baseline: {K: [[0.6]]}", "A: [[1.2]]", false, "times the baseline's", ""},
		{0.9, "", "A: [[1.2]]\ndelay: 2", false, "unstable", ""},
		// Stable near rest, but lost once the input saturates.
		{0.5, "limits: {max: 0.001}\ntask: {initial: 1, seconds: 60}", "A: [[1.01]]", false, "stable", ""},
		// Held at a limit, far from its reference.
		{0.5, "limits: {max: 0.1}\ntask: {reference: {signals: [{state: x, shape: step, size: 5}]}}", "A: [[0.9]]", false, "stays at its limits", ""},
	} {
		r := run(t, c.k, c.problem, c.plant, Options{Samples: 100})
		if r.Passed != c.passed || !strings.Contains(r.Verdict, c.verdict) || !strings.Contains(strings.Join(r.Relaxed, ""), c.relaxed) {
			t.Errorf("%+v: got %q, relaxed %q", c, r.Verdict, r.Relaxed)
		}
	}
}

func TestStepResponseAndReplay(t *testing.T) {
	const task = "task: {seconds: 5, reference: {signals: [{state: x, shape: step, size: -2, at: 1}]}}"
	r := run(t, 1.5, task, "A: [[1]]", Options{Samples: 50, Traces: true})
	// The error halves and changes sign each step.
	if s := r.Candidate.Step; !scalar.EqualWithinAbs(s.Overshoot, 0.5, 1e-12) || !scalar.EqualWithinAbs(float64(s.Settling), 0.5, 1e-12) || s.Error > 1e-8 {
		t.Errorf("got %+v", s)
	}
	replay := run(t, 1.5, task, "A: [[1]]", Options{Replay: &r.Candidate.Worst})
	if replay.Passed || replay.Candidate.Cost != r.Candidate.CostQuantiles.Max || len(r.Candidate.Traces.Worst.Time) != 50 {
		t.Errorf("the replay costs %v and the worst sample %v", replay.Candidate.Cost, r.Candidate.CostQuantiles.Max)
	}
}

func BenchmarkRun(b *testing.B) {
	for _, name := range []string{"wing-lateral", "quadrotor"} {
		s, err := problem.Load("../data/" + name + "/problem.yaml")
		if err != nil {
			b.Fatal(err)
		}
		sim, err := plant.Load("../data/"+name+"/plant.yaml", s)
		if err != nil {
			b.Fatal(err)
		}
		g := controllers.New(s, controllers.KindLinear, "baseline", sim.Dt)
		n, m := len(s.States), len(s.Inputs)
		small := linearise(controllers.Baseline(s, sim.Dt, problem.Limits{}), n, m)
		small.gain.Scale(-1, small.gain)
		g.K = problem.MatrixOf(small.gain)
		for _, samples := range []int{500, 5000} {
			b.Run(fmt.Sprintf("%s/samples=%d", name, samples), func(b *testing.B) {
				for b.Loop() {
					if _, err := Run(b.Context(), g, sim, Options{Samples: samples}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
