package offpolicy_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/offpolicy"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

// spring is a damped mass on a spring, which needs a steady force to rest anywhere but zero.
func spring() (flight, plant.File) {
	return flight{spec: problem.Spec{States: []string{"x", "v"}, Inputs: []string{"f"}, Cost: problem.Cost{Q: problem.Diagonal(10, 1), R: problem.Diagonal(0.5)},
			Baseline: problem.Baseline{K: problem.Matrix{{2, 1}}}, Collect: problem.Collect{Episodes: 6, Seconds: 8}}},
		plant.File{Time: "continuous", Dt: 0.01, A: problem.Matrix{{0, 1}, {-4, -0.5}}, B: problem.Matrix{{0}, {2}}}
}

// settled flies the gains for a minute towards a setpoint, and returns where x ends.
func (f flight) settled(g *controllers.Gains, setpoint float64) (x float64) {
	flown := plant.Flight{Controller: g.Run(problem.Limits{}), Inputs: 1, Steps: 6000, Initial: []float64{0, 0}, Reference: func(ref []float64) { ref[0] = setpoint }}
	flown.Fly(f.sim.Nominal.Draw(rand.New(rand.NewPCG(1, 1))), func(s *plant.Sample) bool { x = s.True[0]; return true })
	return x
}

var discreteLearners = []func(context.Context, problem.Spec, dataset.Source) (*controllers.Gains, error){offpolicy.ADDHP{}.Fit, offpolicy.QLearn{}.Fit}

func TestTrimAndSetpointLeaveNoSteadyError(t *testing.T) {
	for name, change := range map[string]func(*problem.Spec, *plant.File){
		"plain":    func(*problem.Spec, *plant.File) {},
		"discount": func(s *problem.Spec, _ *plant.File) { s.Cost.Discount = 0.1 },
		"rate":     func(s *problem.Spec, _ *plant.File) { s.Cost.Rate = problem.Diagonal(50) },
		"delay":    func(_ *problem.Spec, p *plant.File) { p.Delay = 6 },
		"integral": func(s *problem.Spec, _ *plant.File) { s.Learn.Integral = map[string]float64{"X": 1} },
	} {
		f, file := spring()
		f.spec.Task.Reference.Signals, file.Trim = []problem.Signal{{State: "x", Shape: "step", Size: 0.1, At: 2}}, problem.Each{0.7}
		change(&f.spec, &file)
		f = f.on(t, file)
		for _, fit := range discreteLearners {
			g, err := fit(t.Context(), f.spec, f.data(t, 0))
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if x := f.settled(g, 3); math.Abs(g.U0[0]-0.7) > 1e-6 || math.Abs(x-3) > 1e-5 {
				t.Errorf("%s, %s: u0 is %g and x settles at %g; want 0.7 and 3. %q", name, g.Method, g.U0[0], x, g.Fit.Notes)
			}
		}
	}
}

func TestIntegralActionRejectsWhatTheFitNeverSaw(t *testing.T) {
	f, file := spring()
	f.spec.Learn.Integral = map[string]float64{"x": 1}
	g := addhp(t, f.spec, f.on(t, file).data(t, 0))
	file.Trim = problem.Each{2}
	if x := f.on(t, file).settled(g, 1); math.Abs(x-1) > 1e-6 {
		t.Errorf("x settles at %g, want 1", x)
	}
}

func TestReferenceOfZerosAddsNoTerms(t *testing.T) {
	f, file := spring()
	f.spec.Cost.Discount = 0.1
	data := f.on(t, file).data(t, 0).(*dataset.Memory)
	for _, e := range data.Episodes {
		e.Ref = [][]float64{make([]float64, e.Len()+1), make([]float64, e.Len()+1)}
	}
	for _, fit := range append(discreteLearners, offpolicy.IRL{}.Fit) {
		if g, err := fit(t.Context(), f.spec, data); err != nil || len(g.Terms) != 2 {
			t.Errorf("got %v, or a law with more than x - ref", err)
		}
	}
}

func TestRateCostMatchesTheRegulatorOfIncrements(t *testing.T) {
	f, file := spring()
	f.spec.Cost.Rate = problem.Diagonal(50)
	f = f.on(t, file)
	// With the state [x; last u] and the input Δu, each u is charged one step later.
	a, b := f.sim.Nominal.Draw(nil).(plant.Linearisable).Linearise()
	wide, input := mat.NewDense(3, 3, nil), mat.NewDense(3, 1, []float64{b.At(0, 0), b.At(1, 0), 1})
	wide.Copy(a)
	wide.SetCol(2, input.RawMatrix().Data)
	want, _, err := lti.Riccati(wide, input, problem.Diagonal(10, 1, 0.5).Dense(), problem.Diagonal(50).Dense())
	if err != nil {
		t.Fatal(err)
	}
	want.Set(0, 2, want.At(0, 2)-1)
	for _, fit := range discreteLearners {
		if g, err := fit(t.Context(), f.spec, f.data(t, 0)); err != nil || relativeGap(g.K, want) > 1e-7 {
			t.Errorf("the gain is not the regulator's (%v)", err)
		}
	}
}

func TestSensorBiasDoesNotBecomeALargeTrim(t *testing.T) {
	f, file := spring()
	file.Noise.Bias = problem.Each{0, 0.01}
	f = f.on(t, file)
	g := addhp(t, f.spec, f.data(t, 0))
	if k, _ := f.riccati(t); relativeGap(g.K, k) > 1e-8 || math.Abs(f.settled(g, 0)) > 0.002 {
		t.Errorf("K = %v and u0 = %v settle at %g", g.K, g.U0, f.settled(g, 0))
	}
}

func TestPositionAloneGetsEarlierStates(t *testing.T) {
	f, file := spring()
	file.Noise.Sensor = problem.Each{1e-6}
	f.spec.States, f.spec.Cost.Q, f.spec.Baseline.K = []string{"x"}, problem.Diagonal(100), problem.Matrix{{1}}
	f = f.on(t, file)
	g := addhp(t, f.spec, f.data(t, 0))
	earlier := slices.Contains(g.Terms, controllers.Term{Of: controllers.OfError, Signal: "x", Lag: 1})
	if excess := f.cost(g.Run(problem.Limits{}))/f.leastCost(t) - 1; !earlier || excess > 0.01 {
		t.Errorf("the law on %v costs %g more than the best; %q", g.Terms, excess, g.Fit.Notes)
	}
}
