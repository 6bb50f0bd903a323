package robust

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/data"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/validate"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// logCostOf is logCost with Q and R the identity.
func logCostOf(gradient []float64, p member, k []float64, doublings int) float64 {
	n, m := p.b.Dims()
	gain := mat.NewDense(m, n, k)
	stage := lti.Product(gain.T(), gain)
	stage.Add(stage, lti.Identity(n))
	return newHorizon(n, doublings).logCost(gradient, p, gain, gain, stage)
}

// For x⁺ = lx the cost of N steps is (1 + k²)(l²ᴺ - 1)/(l² - 1), which at l = 3
// is far past the range of a float64.
func TestLogCostOfAScalar(t *testing.T) {
	const k, doublings = 0.5, 12
	for _, l := range []float64{0.5, 0.9999, 1.001, 3} {
		logPower := 2 * (1 << doublings) * math.Log(l)
		want := math.Log((1+k*k)/math.Abs(l*l-1)) + max(logPower, 0) + math.Log(-math.Expm1(-math.Abs(logPower)))
		got := logCostOf(make([]float64, 1), member{mat.NewDense(1, 1, []float64{l + k}), lti.Identity(1)}, []float64{k}, doublings)
		if math.Abs(got-want) > 1e-9*math.Abs(want) {
			t.Errorf("l = %g: log J = %.12g, want %.12g", l, got, want)
		}
	}
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func(r, c int, size float64) *mat.Dense {
		m := mat.NewDense(r, c, nil)
		m.Apply(func(int, int, float64) float64 { return size * rng.NormFloat64() }, m)
		return m
	}
	for _, radius := range []float64{0.7, 0.999, 1.01, 2} {
		a, b, k := random(5, 5, 1), random(5, 2, 0.3), random(2, 5, 0.3)
		a.Scale(radius/lti.Radius(a), a)
		a.Add(a, lti.Product(b, k))
		got, at := make([]float64, 10), k.RawMatrix().Data
		logCostOf(got, member{a, b}, at, 9)
		want := fd.Gradient(nil, func(k []float64) float64 { return logCostOf(make([]float64, 10), member{a, b}, k, 9) }, at, &fd.Settings{Formula: fd.Central, Step: 1e-6})
		if floats.Distance(got, want, 2) > 1e-5*floats.Norm(want, 2) {
			t.Errorf("radius %g: gradient %v, want %v", radius, got, want)
		}
	}
}

// family returns a wing's robust example, with fewer episodes and more lines in
// its plant file.
func family(wing string, episodes int, more string) (problem.Spec, *plant.Simulator) {
	text := func(file string) []byte { return must(data.Examples.ReadFile("wing-" + wing + "-robust/" + file)) }
	s := must(problem.Parse("problem.yaml", text("problem.yaml")))
	s.Collect.Episodes = episodes
	return s, must(plant.Parse("plant.yaml", append(text("plant.yaml"), more...), s))
}

func learn(s problem.Spec, sim *plant.Simulator) (*controllers.Gains, error) {
	return Learner{}.Fit(context.Background(), s, must(collect.Sim(s, sim, 1)))
}

// The nominal Riccati gain stabilises 95% and 68%.
func TestStabilisesMostOfCaseTwo(t *testing.T) {
	for wing, least := range map[string]float64{"longitudinal": 0.97, "lateral": 0.8} {
		s, sim := family(wing, 250, "")
		g := must(learn(s, sim))
		if r := must(validate.Run(context.Background(), g, sim, validate.Options{Samples: 2000})); r.Candidate.Stable.Share < least {
			t.Errorf("%s: %s", wing, r.Verdict)
		}
		if len(g.Draws) != 50 {
			t.Errorf("%s: %d held-out models, want a fifth", wing, len(g.Draws))
		}
	}
}

func TestAFamilyOfOneGetsItsRiccatiGainAndTrim(t *testing.T) {
	s, sim := family("longitudinal", 12, "trim: [10, -5]")
	s.Collect.Vary = false
	g := must(learn(s, sim))
	a, b := sim.Nominal.Draw(rand.New(rand.NewPCG(1, 1))).(plant.Linearisable).Linearise()
	want, _, _ := lti.Riccati(a, b, s.Cost.Q.Dense(), s.Cost.R.Dense())
	if !mat.EqualApprox(g.K.Dense(), want, 1e-4) || !floats.EqualApprox(g.U0, []float64{10, -5}, 1e-4) {
		t.Errorf("K = %v and u0 = %v, want %v and the trim", g.K, g.U0, mat.Formatted(want))
	}
}

func TestCoresDoNotChangeTheGain(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	s, sim := family("longitudinal", 130, "")
	one := must(learn(s, sim))
	runtime.GOMAXPROCS(3)
	if three := must(learn(s, sim)); !mat.Equal(one.K.Dense(), three.K.Dense()) {
		t.Errorf("K = %v on one core and %v on three", one.K, three.K)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		name, plant, want string
		class             error
		change            func(*problem.Spec)
	}{
		{"few episodes", "", "needs 10", fault.ErrData, func(s *problem.Spec) { s.Collect.Episodes = 5 }},
		{"no exploration", "", "excitation", fault.ErrData, func(s *problem.Spec) { s.Collect.Explore.Kind = "none" }},
		{"a hidden delay", "delay: 3", "the episodes show delay", fault.ErrData, func(s *problem.Spec) { s.Collect.Seconds = 5 }},
		{"short, noisy episodes", "noise: {sensor: 0.01}", "record 400 steps", fault.ErrData, func(*problem.Spec) {}},
		{"episodes buried in noise", "noise: {sensor: 0.2}", "longer episodes", fault.ErrData, func(s *problem.Spec) { s.Collect.Seconds = 4 }},
		{"very noisy episodes", "noise: {sensor: 0.07}", "too noisy", fault.ErrData, func(s *problem.Spec) { s.Collect.Episodes, s.Collect.Seconds = 60, 4 }},
		{"integral action", "", "learn.integral", fault.ErrInput, func(s *problem.Spec) { s.Learn.Integral = map[string]float64{"theta_w": 1} }},
	} {
		s, sim := family("longitudinal", 20, c.plant)
		c.change(&s)
		if _, err := learn(s, sim); !errors.Is(err, c.class) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error naming %q", c.name, err, c.want)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	for name, episodes := range map[string]int{"100 episodes": 100, "3500 episodes": 3500} {
		b.Run(name, func(b *testing.B) {
			s, sim := family("lateral", episodes, "")
			for b.Loop() {
				must(learn(s, sim))
			}
		})
	}
}

func TestStandardErrorsMatchTheScatterBetweenSeeds(t *testing.T) {
	const seeds = 5
	s, sim := family("longitudinal", 60, "")
	var gains []*mat.Dense
	mean, claimed := mat.NewDense(2, 6, nil), mat.NewDense(2, 6, nil)
	for seed := range uint64(seeds) {
		g := must(Learner{}.Fit(t.Context(), s, must(collect.Sim(s, sim, seed))))
		gains = append(gains, g.K.Dense())
		mean.Add(mean, g.K.Dense())
		claimed.Add(claimed, g.KStd.Dense())
	}
	mean.Scale(1.0/seeds, mean)
	claimed.DivElem(claimed, lsq.Scatter(gains, mean, 1.0/(seeds-1)))
	if ratio := stat.GeometricMean(claimed.RawMatrix().Data, nil) / seeds; ratio < 0.5 || ratio > 2 {
		t.Errorf("K_std is %.2g times the scatter", ratio)
	}
}
