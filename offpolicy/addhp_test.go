package offpolicy_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/offpolicy"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

func addhp(t testing.TB, s problem.Spec, src dataset.Source) *controllers.Gains {
	t.Helper()
	g, err := offpolicy.ADDHP{}.Fit(t.Context(), s, src)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestADDHPReachesRiccatiOnBothWings(t *testing.T) {
	for _, name := range []string{"wing-longitudinal", "wing-lateral"} {
		f := exampleFlight(t, name)
		src := f.data(t, 1)
		k, p := f.riccati(t)
		m, n := k.Dims()
		for _, iteration := range []string{"policy", "value"} {
			f.spec.Learn.Iteration = iteration
			g := addhp(t, f.spec, src)
			s := g.Critic.S.Dense()
			greedy, err := lti.Greedy(lti.Block(s, n, n, m, m), lti.Block(s, n, 0, m, n))
			t.Logf("%s by %s iteration: gain %.1e, critic %.1e, %d rounds", name, iteration, relativeGap(g.K, k), relativeGap(g.Critic.P, p), g.Fit.Iterations)
			if err != nil || relativeGap(g.K, k) > 1e-8 || relativeGap(g.Critic.P, p) > 1e-8 || relativeGap(g.K, greedy) > 1e-8 {
				t.Errorf("%s by %s iteration is not within 1e-8 of Riccati", name, iteration)
			}
			if (g.Fit.Iterations > 100) != (iteration == "value") || g.Fit.Notes != nil {
				t.Errorf("%s iteration took %d rounds, with notes %q", iteration, g.Fit.Iterations, g.Fit.Notes)
			}
		}
	}
}

func TestADDHPOnRandomPlants(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 9))
	for i := range 40 {
		f, _ := scaledFlight(t, rng)
		if i%2 == 1 {
			f.spec.Collect = problem.Collect{Episodes: 40, Seconds: 0.1}
		}
		src := withoutDither(f.data(t, uint64(i)))
		f.spec.Baseline = problem.Baseline{}
		if k, _ := f.riccati(t); relativeGap(addhp(t, f.spec, src).K, k) > 1e-6 {
			t.Errorf("plant %d (%d states) is not within 1e-6 of Riccati", i, len(f.spec.States))
		}
	}
}

// Faint exploration leaves the signals nearly dependent, and their sums of squares few digits.
func TestADDHPKeepsItsDigitsUnderFaintExploration(t *testing.T) {
	f := exampleFlight(t, "wing-lateral")
	for _, size := range f.spec.ExploreSize() {
		f.spec.Collect.Explore.Size = append(f.spec.Collect.Explore.Size, 1e-4*size)
	}
	k, _ := f.riccati(t)
	if gap := relativeGap(addhp(t, f.spec, f.data(t, 0)).K, k); gap > 1e-8 {
		t.Errorf("the gain is %.2g from Riccati's", gap)
	}
}

// noisy returns the flight with sensor noise, a share of each state's RMS.
func (f flight) noisy(t testing.TB, share float64) flight {
	a, b := f.sim.Nominal.Draw(nil).(plant.Linearisable).Linearise()
	file := plant.File{Time: "discrete", Dt: f.sim.Dt, A: problem.MatrixOf(a), B: problem.MatrixOf(b)}
	for _, rms := range f.rms(t) {
		file.Noise.Sensor = append(file.Noise.Sensor, share*rms)
	}
	return f.on(t, file)
}

func TestADDHPUnderSensorNoise(t *testing.T) {
	f := exampleFlight(t, "wing-lateral").noisy(t, 0.05)
	want, _ := f.riccati(t)
	var excesses []float64
	squares, entries := 0.0, 0.0
	for seed := range uint64(7) {
		src := f.data(t, seed)
		if seed%2 == 1 {
			src = withoutDither(src)
		}
		g := addhp(t, f.spec, src)
		if len(g.Terms) != len(g.States) {
			t.Fatalf("seed %d: a fully measured plant got %q", seed, g.Fit.Notes)
		}
		excesses = append(excesses, f.cost(g.Run(problem.Limits{}))/f.leastCost(t)-1)
		for i, row := range g.K {
			for j, k := range row {
				squares, entries = squares+math.Pow((k-want.At(i, j))/g.KStd[i][j], 2), entries+1
			}
		}
	}
	slices.Sort(excesses)
	t.Logf("excess costs %.2g; errors are %.2g standard errors", excesses, math.Sqrt(squares/entries))
	if z := math.Sqrt(squares / entries); excesses[3] > 0.03 || excesses[6] > 0.2 || z < 0.4 || z > 2 {
		t.Error("the gains or their standard errors are off")
	}
}

func TestModelFreeLearnersUnderSensorNoise(t *testing.T) {
	f := exampleFlight(t, "wing-lateral").noisy(t, 0.01)
	for seed := range uint64(3) {
		for _, learner := range []func(context.Context, problem.Spec, dataset.Source) (*controllers.Gains, error){offpolicy.QLearn{}.Fit, offpolicy.IRL{}.Fit} {
			g, err := learner(t.Context(), f.spec, f.data(t, seed))
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			if excess := f.cost(g.Run(problem.Limits{}))/f.leastCost(t) - 1; excess > 0.1 {
				t.Errorf("seed %d: %s costs %.2g more than the best", seed, g.Method, excess)
			}
		}
	}
}

func TestNoisyFeedforwardComesFromTheLinearFit(t *testing.T) {
	f := exampleFlight(t, "quadrotor").noisy(t, 0.005)
	src := f.data(t, 0)
	g, err := offpolicy.IRL{}.Fit(t.Context(), f.spec, src)
	if err != nil {
		t.Fatal(err)
	}
	linear := addhp(t, f.spec, src)
	if relativeGap(problem.Matrix{g.K[0][6:]}, problem.Matrix{linear.K[0][6:]}.Dense()) > 1e-8 || g.K[0][0] == linear.K[0][0] ||
		!(g.KStd[0][6] > 0) || !strings.Contains(fmt.Sprint(g.Fit.Notes), "feed-forward") {
		t.Errorf("K = %v ± %v, with notes %q", g.K[0], g.KStd[0], g.Fit.Notes)
	}
}

func TestModelFreeLearnersRefuseWhatNoiseSpoils(t *testing.T) {
	f := exampleFlight(t, "quadrotor").noisy(t, 0.05)
	if _, err := (offpolicy.QLearn{}).Fit(t.Context(), f.spec, f.data(t, 0)); !errors.Is(err, fault.ErrData) || !strings.Contains(err.Error(), "addhp") {
		t.Errorf("got %v, want a refusal that points to addhp", err)
	}
}

func TestDiscountThatLeavesTheLoopUnstable(t *testing.T) {
	f := exampleFlight(t, "wing-lateral")
	f.spec.Cost.Discount = 1
	if _, err := (offpolicy.ADDHP{}).Fit(t.Context(), f.spec, f.data(t, 0)); !errors.Is(err, fault.ErrData) || !strings.Contains(err.Error(), "cost.discount") {
		t.Errorf("got %v, want a refusal that names the discount", err)
	}
}

func TestNewWeightsNeedNoSecondPass(t *testing.T) {
	f := exampleFlight(t, "wing-longitudinal")
	stats, err := estimate.Gather(t.Context(), f.spec, f.data(t, 0), nil)
	if err != nil {
		t.Fatal(err)
	}
	f.spec.Cost.R = problem.Diagonal(1e-3, 1e-6)
	g, err := offpolicy.ADDHP{}.FitStatistics(t.Context(), f.spec, stats)
	if k, _ := f.riccati(t); err != nil || relativeGap(g.K, k) > 1e-8 {
		t.Errorf("the gain is not the new weights' (%v)", err)
	}
}

// rearranged returns the same problem and data in other units and order, and
// with the episodes shuffled. Signal i is then the old order[i] times units[i].
func rearranged(s problem.Spec, data *dataset.Memory, rng *rand.Rand) (other problem.Spec, moved *dataset.Memory, order []int, units []float64) {
	n, m := len(s.States), len(s.Inputs)
	order = rng.Perm(n)
	for _, j := range rng.Perm(m) {
		order = append(order, n+j)
	}
	var weights []float64
	var names []string
	for _, old := range order {
		unit := math.Copysign(math.Pow(10, 6*rng.Float64()-3), rng.NormFloat64())
		weight := s.Cost.Q[min(old, n-1)][min(old, n-1)]
		if old >= n {
			weight = s.Cost.R[old-n][old-n]
		}
		units, weights, names = append(units, unit), append(weights, weight/(unit*unit)), append(names, slices.Concat(s.States, s.Inputs)[old])
	}
	other = problem.Spec{States: names[:n], Inputs: names[n:], Cost: problem.Cost{Q: problem.Diagonal(weights[:n]...), R: problem.Diagonal(weights[n:]...)}}
	moved = &dataset.Memory{Info: dataset.MetaOf(other, data.Info.Dt)}
	for _, at := range rng.Perm(len(data.Episodes)) {
		from, to := data.Episodes[at], dataset.NewEpisode(moved.Info, data.Episodes[at].Len())
		for i, column := range slices.Concat(to.X, to.U) {
			for k, v := range slices.Concat(from.X, from.U)[order[i]] {
				column[k] = v * units[i]
			}
		}
		moved.Episodes = append(moved.Episodes, to)
	}
	return other, moved, order, units
}

func TestUnitsOrderAndShufflingLeaveTheControllerAlone(t *testing.T) {
	for i := range uint64(12) {
		rng := rand.New(rand.NewPCG(10, i))
		f, _ := laggedFlight(t, rng)
		if i%4 != 0 {
			f, _ = scaledFlight(t, rng)
			f = f.noisy(t, 0.001*float64(i%4-1))
		}
		data := withoutDither(f.data(t, i)).(*dataset.Memory)
		other, moved, order, units := rearranged(f.spec, data, rng)
		first, second := addhp(t, f.spec, data), addhp(t, other, moved)
		n, sizes := len(first.States), f.rms(t)
		p, q := first.Run(problem.Limits{}), second.Run(problem.Limits{})
		z, w := make([]float64, len(order)), make([]float64, len(order))
		for range 30 {
			for j, size := range sizes {
				z[j] = size * rng.NormFloat64()
			}
			for j := range n {
				w[j] = z[order[j]] * units[j]
			}
			p.Act(z[n:], z[:n], nil)
			q.Act(w[n:], w[:n], nil)
			for j := n; j < len(order); j++ {
				if got, want := w[j]/units[j], z[order[j]]; !(math.Abs(got-want) <= 1e-6*f.spec.ExploreSize()[order[j]-n]) {
					t.Fatalf("plant %d: %s is %g, and was %g", i, second.Inputs[j-n], got, want)
				}
			}
		}
	}
}

func BenchmarkADDHP(b *testing.B) {
	lateral := exampleFlight(b, "wing-lateral").noisy(b, 0.01)
	long := lateral
	long.spec.Collect.Episodes = 500
	lagged, _ := laggedFlight(b, rand.New(rand.NewPCG(7, 2)))
	for i, f := range []flight{lateral, long, lagged} {
		src := f.data(b, 0)
		b.Run(fmt.Sprintf("%s/rows=%d", []string{"plain", "plain", "history"}[i], src.Meta().Rows), func(b *testing.B) {
			for b.Loop() {
				addhp(b, f.spec, src)
			}
		})
	}
}
