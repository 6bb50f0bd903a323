package hdp

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

const degree = math.Pi / 180

// The optimum of the B747's task is 16.29, and the clipped optimal linear gain,
// from which training starts, scores 18.46.
func TestB747(t *testing.T) {
	for _, d := range designs {
		t.Run(d.name, func(t *testing.T) {
			r := example(t, "b747-"+d.name)
			g := r.fit(d.name)
			report := r.validate(g, 30)
			c := report.Candidate
			if !report.Passed || c.Cost > 17.1 || math.Abs(float64(report.Baseline.Cost)-16.30) > 0.02 {
				t.Errorf("cost %.4g against the PID's %.4g; %s", c.Cost, report.Baseline.Cost, report.Verdict)
			}
			if d.costate && (c.Step.Overshoot > 0.01 || c.Step.Settling > 3.3 || c.Step.Error > 0.05*degree) {
				t.Errorf("step response %+v", *c.Step)
			}
			signal := &g.Problem.Task.Reference.Signals[0]
			for _, size := range []float64{-10, -1, 2} {
				signal.Size = size * degree
				if step := r.validate(g, 1).Candidate.Step; step == nil || step.Settling > 4 {
					t.Errorf("a step of %g° gives %+v", size, step)
				}
			}
			*signal, g.Problem.Task.Seconds = problem.Signal{State: "theta", Shape: "sine", Size: degree, Hz: 0.05, Rate: "q"}, 40
			if rms := r.validate(g, 1).Candidate.TrackingError[3]; rms > 0.11*degree {
				t.Errorf("a 1° sine is missed by %.3g° RMS", rms/degree)
			}
		})
	}
}

func TestDeepStallNeedsANetwork(t *testing.T) {
	r := example(t, "deep-stall")
	report := r.validate(r.fit("hdp"), 50)
	if ratio := report.Candidate.CostQuantiles.P50 / report.Baseline.CostQuantiles.P50; !report.Passed || ratio > 0.4 {
		t.Errorf("the network costs %.2g times the baseline; %s", ratio, report.Verdict)
	}
	// The baseline stands for the best linear gain, so no other may do much better.
	s, gains := r.spec, []float64{0}
	for v := 0.02; v < 300; v *= 1.35 {
		gains = append(gains, v, -v)
	}
	cost := func(k problem.Matrix) (total float64) {
		s.Baseline.K = k
		rng := stream.New(0, "test", 0)
		plant.TaskFlight(s, r.sim.Dt, controllers.Baseline(s, r.sim.Dt, s.Limits), rng).Fly(r.sim.Nominal.Draw(rng), func(row *plant.Sample) bool {
			if row.U != nil {
				total += s.Cost.Q.Of(row.X) + s.Cost.R.Of(row.U)
			}
			return true
		})
		return total
	}
	a, b := r.sim.Nominal.Draw(nil).(plant.Linearisable).Linearise()
	baseline := cost(r.spec.Baseline.K)
	for _, first := range gains {
		for _, second := range gains {
			if k := (problem.Matrix{{first, second}}); lti.Stable(lti.Close(a, b, k.Dense())) && cost(k) < 0.99*baseline {
				t.Errorf("K = %v costs %.4g, and the baseline %.4g", k, cost(k), baseline)
			}
		}
	}
}

// From an actor that does nothing, every design reaches the optimum by itself.
func TestLearnsFromNoControl(t *testing.T) {
	for _, d := range designs {
		r := example(t, "b747-hdp")
		r.spec.Neural = problem.Neural{Linear: "none", Updates: 4000, ActorRate: 1e-3}
		g := r.fit(d.name)
		if first, last := g.Fit.Curves[0].Y[0], r.validate(g, 1).Candidate.Cost; math.Abs(float64(first)-200.2) > 0.05 || last > 18 {
			t.Errorf("%s: cost %.4g at first and %.4g at last, want 200.2 and at most 18", d.name, first, last)
		}
	}
}

func TestResidualStaysNearTheBaseline(t *testing.T) {
	r := example(t, "b747-dhp")
	r.spec.Neural = problem.Neural{Linear: "baseline", ResidualScale: 0.1, Updates: 200}
	g := r.fit("dhp")
	if first := g.Fit.Curves[0].Y[0]; math.Abs(float64(first)-16.30) > 0.02 || math.Abs(g.Network.Scale[0]/degree-2.5) > 1e-4 {
		t.Errorf("starts at a cost of %.4g, and may add %.4g°; want the PID's 16.30 and 2.5°", first, g.Network.Scale[0]/degree)
	}
}

func TestImitationStartsAtTheBaseline(t *testing.T) {
	r := example(t, "b747-dhp")
	r.spec.Neural = problem.Neural{Linear: "none", Imitate: 2000, Updates: 1}
	if first := r.fit("dhp").Fit.Curves[0].Y[0]; first > 17 {
		t.Errorf("cost after imitation %.4g; the PID's is 16.30", first)
	}
}

func TestCyclesTakeTurns(t *testing.T) {
	r := cart(t)
	r.spec.Neural = problem.Neural{Updates: 100, CriticCycle: 7, ActorCycle: 3}
	tr := r.trainer("dhp")
	_, err := tr.round(t.Context(), course{rounds: 1}, 1)
	if check(t, err); tr.criticNet.Steps != 70 || tr.actor.net.Steps != 30 {
		t.Errorf("the critic took %d steps and the actor %d, want 70 and 30", tr.criticNet.Steps, tr.actor.net.Steps)
	}
}

func TestOtherPlants(t *testing.T) {
	for name, more := range map[string]string{
		"plain":        "",
		"delay":        "delay: 3",
		"actuator lag": "lag: 0.2",
		"trim":         "trim: 0.1",
		"noise":        "noise: {sensor: 0.005}",
	} {
		for _, design := range []string{"adhdp", "gdhp"} {
			t.Run(name+"/"+design, func(t *testing.T) {
				r := parse(t, cartProblem+"neural: {updates: 2000}", cartPlant+more)
				if report := r.validate(r.fit(design), 20); !report.Passed {
					t.Error(report.Verdict)
				}
			})
		}
	}
}

// With no limits the quadratic start is the optimum, and training must keep it.
func TestUnlimitedPlantKeepsTheOptimum(t *testing.T) {
	r := example(t, "wing-lateral")
	r.spec.Neural.Updates = 400
	for _, d := range designs {
		curve := r.fit(d.name).Fit.Curves[1].Y
		if first, last := curve[0], curve[len(curve)-1]; !(last < 1.02*first) {
			t.Errorf("%s went from %.5g to %.5g", d.name, first, last)
		}
	}
}

func TestOnlyADHDPIgnoresAStatedModel(t *testing.T) {
	for design, same := range map[string]bool{"adhdp": true, "hdp": false} {
		r := cart(t)
		r.spec.Neural.Updates = 100
		plain := r.fit(design)
		r.spec.Model = &problem.Model{A: problem.Matrix{{0, 1}, {0, 0}}, B: problem.Matrix{{0}, {2}}}
		if stated := r.fit(design); reflect.DeepEqual(plain.K, stated.K) != same {
			t.Errorf("%s: K = %v, and with a wrong model %v", design, plain.K, stated.K)
		}
	}
}

func TestOverflowingProblemsAreRefused(t *testing.T) {
	for says, spoil := range map[string]func(*problem.Spec){
		"too large": func(s *problem.Spec) { s.Task.Initial = problem.Each{1e200} },
		"rescale":   func(s *problem.Spec) { s.Cost.Q[0][0] = 1e200 },
	} {
		r := cart(t)
		spoil(&r.spec)
		if _, err := (Learner{Design: "hdp"}).Fit(t.Context(), r.spec, r.data()); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), says) {
			t.Errorf("error %v, want %q", err, says)
		}
	}
}

func TestBestRound(t *testing.T) {
	inf := problem.Float(math.Inf(1))
	for want, costs := range [][]problem.Float{{10, 10.1, inf}, {10, 5, 6}, {inf, 5, 5.05, inf}} {
		var results []result
		for _, cost := range costs {
			results = append(results, result{Score: Score{Cost: cost}})
		}
		if got := bestOf(results); got != want {
			t.Errorf("of costs %v, kept round %d, want %d", costs, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		design, more, says string
		class              error
	}{
		{"hdp", "neural: {updates: 400, actor_rate: 10, critic_rate: 10}", "diverged", fault.ErrData},
		{"dhp", "neural: {updates: 400, actor_rate: 1000}", "diverged", fault.ErrData},
		{"hdp", "model: {A: [[1, 0], [0, 0]], B: [[0], [1]], dt: 0}", "no input can stabilise", fault.ErrData},
		{"hdp", "model: {A: [[1, 0.1], [0, 1]], B: [[0], [0.1]], dt: 0.1}", "model.dt", fault.ErrInput},
		{"hdp", "model: {A: [[0, 1], [0, 0]], B: [[0], [1]], offset: [0, 3], dt: 0}", "outside its limits", fault.ErrData},
		{"hdp", "model: {A: [[1e9, 0], [0, 0]], B: [[0], [1]], dt: 0}", "overflows", fault.ErrInput},
		{"ddpg", "", "no neural design", fault.ErrInput},
	} {
		r := parse(t, cartProblem+c.more, cartPlant)
		g, err := Learner{Design: c.design}.Fit(t.Context(), r.spec, r.data())
		if g != nil || !errors.Is(err, c.class) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s with %q: error %v, want %q", c.design, c.more, err, c.says)
		}
	}
}
