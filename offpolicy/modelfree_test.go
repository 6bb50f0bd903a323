package offpolicy_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/offpolicy"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

// flight is a problem with its simulator.
type flight struct {
	spec problem.Spec
	sim  *plant.Simulator
}

func exampleFlight(t testing.TB, name string) flight {
	t.Helper()
	s, err := problem.Load("../data/" + name + "/problem.yaml")
	if err != nil {
		t.Fatal(err)
	}
	sim, err := plant.Load("../data/"+name+"/plant.yaml", s)
	if err != nil {
		t.Fatal(err)
	}
	return flight{s, sim}
}

func (f flight) data(t testing.TB, seed uint64) dataset.Source {
	t.Helper()
	src, err := collect.Sim(f.spec, f.sim, seed)
	if err != nil {
		t.Fatal(err)
	}
	held, err := dataset.Load(context.Background(), src)
	if err != nil {
		t.Fatal(err)
	}
	return held
}

func (f flight) riccati(t testing.TB) (k, p *mat.Dense) {
	t.Helper()
	a, b := f.sim.Nominal.Draw(nil).(plant.Linearisable).Linearise()
	k, p, err := lti.Riccati(a, b, f.spec.Cost.Q.Dense(), f.spec.Cost.R.Dense())
	if err != nil {
		t.Fatal(err)
	}
	return k, p
}

func relativeGap(got problem.Matrix, want mat.Matrix) float64 {
	var gap mat.Dense
	gap.Sub(got.Dense(), want)
	return mat.Norm(&gap, 2) / mat.Norm(want, 2)
}

func TestQLearnReachesRiccatiOnBothWings(t *testing.T) {
	for _, name := range []string{"wing-longitudinal", "wing-lateral"} {
		f := exampleFlight(t, name)
		src := f.data(t, 1)
		k, p := f.riccati(t)
		for _, iteration := range []string{"policy", "value"} {
			s := f.spec
			s.Learn.Iteration = iteration
			g, err := offpolicy.QLearn{}.Fit(t.Context(), s, src)
			if err != nil {
				t.Fatalf("%s by %s iteration: %v", name, iteration, err)
			}
			t.Logf("%s by %s iteration: gain %.1e, critic %.1e, %d rounds", name, iteration, relativeGap(g.K, k), relativeGap(g.Critic.P, p), g.Fit.Iterations)
			if relativeGap(g.K, k) > 1e-8 || relativeGap(g.Critic.P, p) > 1e-8 {
				t.Errorf("%s by %s iteration is not within 1e-8 of Riccati", name, iteration)
			}
			if (g.Fit.Iterations > 100) != (iteration == "value") {
				t.Errorf("%s iteration took %d rounds", iteration, g.Fit.Iterations)
			}
		}
	}
}

// continuousRiccati solves the continuous regulator problem from a stabilising
// k, with no time step: a check that shares nothing with irl.
func continuousRiccati(t testing.TB, a, b, q, r *mat.Dense, k *mat.Dense) *mat.Dense {
	t.Helper()
	n, _ := a.Dims()
	for range 60 { // Kleinman's iteration
		loop, minus, plus := lti.Close(a, b, k), lti.Identity(n), lti.Identity(n)
		minus.Sub(minus, loop)
		plus.Add(plus, loop)
		var inverse mat.Dense
		if err := inverse.Inverse(minus); err != nil {
			t.Fatal(err)
		}
		stage := lti.Product(k.T(), r, k)
		stage.Add(stage, q)
		stage.Scale(2, stage)
		p, err := lti.Lyapunov(lti.Product(plus, &inverse), lti.Product(inverse.T(), stage, &inverse))
		if err == nil {
			k, err = lti.Greedy(r, lti.Product(b.T(), p))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return k
}

func TestIRLLearnsTheTrackingGain(t *testing.T) {
	f := exampleFlight(t, "quadrotor")
	// The error and reference together, shifted by half the discount.
	a, b, q := mat.NewDense(12, 12, nil), mat.NewDense(12, 3, nil), mat.NewDense(12, 12, nil)
	start, generator := mat.NewDense(3, 12, nil), f.spec.Task.Reference.Generator.A.Dense()
	lti.Block(a, 0, 6, 6, 6).Scale(-1, generator)
	lti.Block(a, 6, 6, 6, 6).Copy(generator)
	for i := range 3 {
		a.Set(2*i, 2*i+1, 1)
		a.Set(2*i, 2*i+7, a.At(2*i, 2*i+7)+1)
		b.Set(2*i+1, i, 0.5)
		copy(start.RawRowView(i)[2*i:], []float64{12, 15})
	}
	for i := range 12 {
		a.Set(i, i, a.At(i, i)-f.spec.Cost.Discount/2)
	}
	q.Copy(f.spec.Cost.Q.Dense())
	want := continuousRiccati(t, a, b, q, f.spec.Cost.R.Dense(), start)
	if got := want.At(0, 0); math.Abs(got-9.941014) > 1e-6 {
		t.Fatalf("the check's own gain is %v", got)
	}
	for _, episodes := range []int{3, 10} {
		f.spec.Collect.Episodes = episodes
		g, err := offpolicy.IRL{}.Fit(t.Context(), f.spec, f.data(t, 4))
		if err != nil {
			t.Fatalf("%d episodes: %v", episodes, err)
		}
		var gap mat.Dense
		gap.Sub(g.K.Dense(), want)
		if worst := max(mat.Max(&gap), -mat.Min(&gap)); worst > 1e-4 {
			t.Errorf("%d episodes: an entry of K is off by %g", episodes, worst)
		}
		if whole := g.Critic.P[6][6] > 0; whole != (episodes == 10) {
			t.Errorf("%d episodes: the critic's weight on the reference is %g", episodes, g.Critic.P[6][6])
		}
	}
}

func TestIRLRefusesOneSpiral(t *testing.T) {
	f := exampleFlight(t, "quadrotor")
	f.spec.Collect.Episodes = 1
	_, err := offpolicy.IRL{}.Fit(t.Context(), f.spec, f.data(t, 0))
	if !errors.Is(err, fault.ErrData) || !strings.Contains(err.Error(), "ref") {
		t.Errorf("got %v, want a refusal that names the reference", err)
	}
}

// scaledFlight returns a random continuous plant whose units differ by up to
// 1e4, flown by a detuned regulator that the problem then forgets.
func scaledFlight(t testing.TB, rng *rand.Rand) (f flight, continuous *mat.Dense) {
	n := 2 + rng.IntN(9)
	m := 1 + rng.IntN(min(3, n))
	unit := make([]float64, n+m)
	var q, r []float64
	for i := range unit {
		unit[i] = math.Pow(10, 4*rng.Float64()-2)
		if weight := (0.5 + rng.Float64()) / (unit[i] * unit[i]); i < n {
			f.spec.States, q = append(f.spec.States, fmt.Sprint("x", i)), append(q, weight)
		} else {
			f.spec.Inputs, r = append(f.spec.Inputs, fmt.Sprint("u", i)), append(r, weight)
		}
	}
	a, b := mat.NewDense(n, n, nil), mat.NewDense(n, m, nil)
	a.Apply(func(i, j int, _ float64) float64 {
		v := rng.NormFloat64() / math.Sqrt(float64(n))
		if i == j {
			v -= 0.5
		}
		return 2 * v * unit[i] / unit[j]
	}, a)
	b.Apply(func(i, j int, _ float64) float64 { return rng.NormFloat64() * unit[i] / unit[n+j] }, b)
	f.spec.Cost = problem.Cost{Q: problem.Diagonal(q...), R: problem.Diagonal(r...)}
	var err error
	if f.sim, err = (plant.File{Time: "continuous", Dt: 0.01, A: problem.MatrixOf(a), B: problem.MatrixOf(b)}).Simulator(f.spec); err != nil {
		t.Fatal(err)
	}
	k, _ := f.riccati(t)
	continuous = continuousRiccati(t, a, b, f.spec.Cost.Q.Dense(), f.spec.Cost.R.Dense(), k)
	k.Scale(0.7, k)
	f.spec.Baseline.K, f.spec.Collect = problem.MatrixOf(k), problem.Collect{Episodes: 4, Seconds: 2 + 8*rng.Float64()}
	return f, continuous
}

func TestModelFreeLearnersOnRandomPlants(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for i := range 25 {
		f, continuous := scaledFlight(t, rng)
		src := f.data(t, uint64(i))
		f.spec.Baseline = problem.Baseline{}
		discrete, _ := f.riccati(t)
		for _, c := range []struct {
			fit       func(context.Context, problem.Spec, dataset.Source) (*controllers.Gains, error)
			want      *mat.Dense
			tolerance float64
		}{{offpolicy.IRL{}.Fit, continuous, 5e-3}, {offpolicy.QLearn{}.Fit, discrete, 1e-6}} {
			g, err := c.fit(t.Context(), f.spec, src)
			if err != nil {
				t.Errorf("plant %d (%d states): %v", i, len(f.spec.States), err)
			} else if gap := relativeGap(g.K, c.want); gap > c.tolerance {
				t.Errorf("plant %d (%d states): %s is off by %g", i, len(f.spec.States), g.Method, gap)
			}
		}
	}
}

// cubic is ẋ = -x³ + u.
type cubic struct{ x float64 }

func (c *cubic) Start(x []float64)   { c.x = x[0] }
func (c *cubic) Measure(x []float64) { x[0] = c.x }
func (c *cubic) Step(u []float64) {
	for range 10 {
		middle := c.x + 0.0005*(u[0]-c.x*c.x*c.x)
		c.x += 0.001 * (u[0] - middle*middle*middle)
	}
}

func TestHigherBasisLearnsANonlinearLaw(t *testing.T) {
	f := flight{
		problem.Spec{States: []string{"x"}, Inputs: []string{"u"}, Cost: problem.Cost{Q: problem.Diagonal(1), R: problem.Diagonal(1)},
			Baseline: problem.Baseline{K: problem.Matrix{{2}}}, Basis: problem.Basis{Critic: 6},
			Collect: problem.Collect{Episodes: 40, Seconds: 2, Initial: problem.Each{0.4}, Explore: problem.Explore{Size: problem.Each{0.7}}}},
		&plant.Simulator{Dt: 0.01, Nominal: plant.FamilyFunc(func(*rand.Rand) plant.Plant { return new(cubic) })},
	}
	g, err := offpolicy.IRL{}.Fit(t.Context(), f.spec, f.data(t, 0))
	if err != nil {
		t.Fatal(err)
	}
	policy, err := g.Policy()
	if err != nil || g.Kind != controllers.KindBasis || !slices.Equal(g.Monomials[2], []int{0, 0, 0}) {
		t.Fatalf("kind %s, monomials %v, error %v", g.Kind, g.Monomials, err)
	}
	for _, x := range []float64{-0.7, 0.2, 0.5} {
		// The Hamilton-Jacobi-Bellman equation is a quadratic here.
		u, want := []float64{0}, x*x*x-x*math.Sqrt(1+x*x*x*x)
		if policy.Act(u, []float64{x}, nil); math.Abs(u[0]/want-1) > 0.02 {
			t.Errorf("u(%g) = %g, want %g", x, u[0], want)
		}
	}
}

func BenchmarkModelFree(b *testing.B) {
	for _, episodes := range []int{10, 500} {
		f := exampleFlight(b, "wing-lateral")
		f.spec.Collect.Episodes = episodes
		src := f.data(b, 0)
		for name, fit := range map[string]func(context.Context, problem.Spec, dataset.Source) (*controllers.Gains, error){"qlearn": offpolicy.QLearn{}.Fit, "irl": offpolicy.IRL{}.Fit} {
			b.Run(fmt.Sprintf("%s/rows=%d", name, src.Meta().Rows), func(b *testing.B) {
				for b.Loop() {
					if _, err := fit(b.Context(), f.spec, src); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestMergedProductsEqualOnePass(t *testing.T) {
	type learner interface {
		Fit(context.Context, problem.Spec, dataset.Source) (*controllers.Gains, error)
		Gather(context.Context, problem.Spec, dataset.Source) (*estimate.Statistics, error)
		FitStatistics(context.Context, problem.Spec, *estimate.Statistics) (*controllers.Gains, error)
	}
	f := exampleFlight(t, "wing-longitudinal")
	a, b := f.sim.Nominal.Draw(nil).(plant.Linearisable).Linearise()
	var err error
	if f.sim, err = (plant.File{Time: "discrete", Dt: 0.01, A: problem.MatrixOf(a), B: problem.MatrixOf(b), Noise: plant.Noise{Sensor: problem.Each{1e-4}}}).Simulator(f.spec); err != nil {
		t.Fatal(err)
	}
	eager := f.spec
	eager.Cost.R = problem.Diagonal(5e-6, 2e-5)
	// Every part is short; ten of them together are long.
	for _, f.spec.Collect.Episodes = range []int{3, 10} {
		whole := f.data(t, 2).(*dataset.Memory)
		for _, l := range []learner{offpolicy.QLearn{}, offpolicy.IRL{}} {
			var merged *estimate.Statistics
			for i := range whole.Episodes {
				var text bytes.Buffer
				part, err := l.Gather(t.Context(), f.spec, &dataset.Memory{Info: whole.Info, Episodes: whole.Episodes[i : i+1]})
				if err == nil {
					err = part.Write(&text)
				}
				if err == nil {
					part, err = estimate.Parse("part", text.Bytes())
				}
				if err == nil && merged != nil {
					part, err = merged, merged.Merge(part)
				}
				if merged = part; err != nil {
					t.Fatal(err)
				}
			}
			got, err1 := l.FitStatistics(t.Context(), eager, merged)
			want, err2 := l.Fit(t.Context(), eager, whole)
			if err := errors.Join(err1, err2); err != nil {
				t.Fatal(err)
			}
			if gap := relativeGap(got.K, want.K.Dense()); gap > 1e-10 {
				t.Errorf("%s on %d episodes: the merged gain is off by %g", got.Method, len(whole.Episodes), gap)
			}
		}
	}
}

func FuzzProducts(f *testing.F) {
	s := problem.Spec{States: []string{"x"}, Inputs: []string{"u"}, Cost: problem.Cost{Q: problem.Diagonal(1), R: problem.Diagonal(1)}, Collect: problem.Collect{Episodes: 1, Seconds: 300}}
	sim, err := plant.File{Time: "discrete", Dt: 1, A: problem.Matrix{{0.9}}, B: problem.Matrix{{1}}}.Simulator(s)
	if err != nil {
		f.Fatal(err)
	}
	var text bytes.Buffer
	stats, err := offpolicy.QLearn{}.Gather(f.Context(), s, flight{s, sim}.data(f, 0))
	if err != nil || stats.Write(&text) != nil {
		f.Fatal("cannot write the seed", err)
	}
	f.Add(text.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		stats, err := estimate.Parse("fuzz", data)
		if err == nil {
			err = stats.Matches(s.States, s.Inputs)
		}
		if err == nil {
			_, err = offpolicy.QLearn{}.FitStatistics(t.Context(), s, stats)
		}
		if err != nil && !errors.Is(err, fault.ErrInput) && !errors.Is(err, fault.ErrData) {
			t.Fatalf("unclassed error: %v", err)
		}
	})
}
