package adapt

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/data"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

const dt = 0.01

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wing(name string) problem.Spec {
	return must(problem.Parse("problem.yaml", must(data.Examples.ReadFile("wing-"+name+"/problem.yaml"))))
}

// plantOf returns the example's plant, with more lines in its file.
func plantOf(s problem.Spec, more string) plant.Family {
	return must(plant.Parse("plant.yaml", append(must(data.Examples.ReadFile(s.Name+"/plant.yaml")), more...), s)).Nominal
}

// optimum returns the Riccati gain and its closed loop.
func optimum(s problem.Spec, f plant.Family) (k, loop *mat.Dense) {
	a, b := f.Draw(stream.New(0, "test", 0)).(plant.Linearisable).Linearise()
	k, _, err := lti.Riccati(a, b, s.Cost.Q.Dense(), s.Cost.R.Dense())
	return must(k, err), lti.Close(a, b, k)
}

func gainsOf(s problem.Spec, k *mat.Dense, scale float64) *controllers.Gains {
	var scaled mat.Dense
	scaled.Scale(scale, k)
	g := controllers.New(s, controllers.KindLinear, "", dt)
	g.K = problem.MatrixOf(&scaled)
	return g
}

// fly returns the largest cost of any state on the way.
func fly(c *Controller, f plant.Family, episodes int) (peak float64) {
	for range episodes {
		c.Restart()
		rng := stream.New(1, "test", c.record.episodes)
		plant.TrainingFlight(c.spec, dt, c, rng).Fly(f.Draw(rng), func(row *plant.Sample) bool {
			c.Applied(row.U)
			peak = max(peak, c.spec.Cost.Q.Of(row.True[:len(row.X)]))
			return true
		})
	}
	return peak
}

func TestReachesTheRiccatiGain(t *testing.T) {
	for _, name := range []string{"longitudinal", "lateral"} {
		for _, from := range []string{"the baseline", "no controller", "a gain file"} {
			s := wing(name)
			p := plantOf(s, "")
			want, loop := optimum(s, p)
			var start *controllers.Gains
			if from == "a gain file" {
				start = gainsOf(s, want, 0.5)
			} else if from == "no controller" {
				s.Baseline = problem.Baseline{}
			}
			c := must(New(s, dt, start))
			fly(c, p, 12)
			g, err := c.Gains()
			if err != nil {
				t.Fatalf("%s from %s: %v", name, from, err)
			}
			if miss := lti.Distance(g.K.Dense(), want); miss > 1e-4 || !g.Fit.Converged {
				t.Errorf("%s from %s: the gain is %.2g from Riccati's; %s", name, from, miss, g.Fit.Stop)
			}
			last := g.Fit.History[len(g.Fit.History)-1]
			if n := len(s.States); len(last.Critic) != n*(n+1)/2 || len(last.Actor) != n*len(s.Inputs) ||
				math.Abs(cmplx.Abs(complex(last.Poles[0][0], last.Poles[0][1]))-lti.Radius(loop)) > 1e-6 {
				t.Errorf("%s from %s: the history ends with %+v", name, from, last)
			}
		}
	}
}

func TestToleratesNoiseTrimAndSaturation(t *testing.T) {
	s := wing("longitudinal")
	want, _ := optimum(s, plantOf(s, ""))
	for more, tolerance := range map[string]float64{"noise: {relative: 0.2}": 0.05, "trim: 10": 1e-4, "limits: {max: 40}": 1e-4} {
		c := must(New(s, dt, nil))
		fly(c, plantOf(s, more), 20)
		if miss := lti.Distance(must(c.Gains()).K.Dense(), want); miss > tolerance {
			t.Errorf("%s: the gain is %.2g from Riccati's", more, miss)
		}
	}
}

func TestStandardErrorsCoverTheError(t *testing.T) {
	const flights = 8
	for _, name := range []string{"longitudinal", "lateral"} {
		for _, noise := range []string{"{relative: 0.2}", "{process: 0.001}"} {
			s := wing(name)
			p := plantOf(s, "noise: "+noise)
			want, _ := optimum(s, p)
			var gains []*mat.Dense
			claimed := mat.NewDense(len(s.Inputs), len(s.States), nil)
			for seed := range flights {
				c := must(New(s, dt, nil))
				c.record.episodes = 100 * seed // which picks the flights
				fly(c, p, 8)
				g := must(c.Gains())
				gains = append(gains, g.K.Dense())
				claimed.Add(claimed, g.KStd.Dense())
			}
			// The weight makes this the RMS error times flights, as claimed is a sum.
			claimed.DivElem(claimed, lsq.Scatter(gains, want, flights))
			ratio := stat.GeometricMean(claimed.RawMatrix().Data, nil)
			if t.Logf("%s, %s: K_std is %.2f times the error", name, noise, ratio); !(0.5 < ratio && ratio < 2) {
				t.Fail()
			}
		}
	}
}

// A delay that the states do not show makes the model's best gain unstable.
func TestFallsBackWhenTheLoopDegrades(t *testing.T) {
	s := wing("longitudinal")
	k, _ := optimum(s, plantOf(s, ""))
	delayed, start := plantOf(s, "delay: 20"), gainsOf(s, k, 0.1)
	c := must(New(s, dt, start))
	usual := fly(c, delayed, 1)
	if peak := fly(c, delayed, 10); peak > 1000*usual {
		t.Errorf("the cost reached %.3g, from %.3g under the starting gain", peak, usual)
	}
	g := must(c.Gains())
	if !mat.Equal(g.K.Dense(), start.K.Dense()) || g.Fit.Converged || !slices.ContainsFunc(g.Fit.Notes, func(n string) bool { return strings.Contains(n, "unchanged") }) {
		t.Errorf("got K = %v with notes %q, want the starting gain and a note", g.K, g.Fit.Notes)
	}

	c = must(New(s, dt, nil))
	fly(c, delayed, 10)
	if _, err := c.Gains(); !errors.Is(err, fault.ErrData) || !strings.Contains(err.Error(), "degraded") {
		t.Errorf("from scratch: got %v, want a refusal", err)
	}
}

func TestKeepsTheLimitsOfItsStart(t *testing.T) {
	s := wing("longitudinal")
	p := plantOf(s, "")
	k, _ := optimum(s, p)
	start := gainsOf(s, k, 1)
	start.UMax = problem.Bound{50}
	c := must(New(s, dt, start))
	fly(c, p, 5)
	if got := must(c.Gains()).UMax; !slices.Equal(got, problem.Bound{50, 50}) {
		t.Errorf("u_max = %v, want 50", got)
	}
}

func TestForgettingFollowsAChangedPlant(t *testing.T) {
	s := must(problem.Parse("problem.yaml", []byte("states: [x]\ninputs: [u]\ncost: {Q: [1], R: [1]}\ncollect: {seconds: 5}\nadapt: {memory: 5}")))
	c := must(New(s, dt, nil))
	for _, b := range []string{"1", "3"} {
		p := must(plant.Parse("plant.yaml", []byte("time: continuous\ndt: 0.01\nA: [[0.5]]\nB: [["+b+"]]"), s)).Nominal
		fly(c, p, 15)
		if want, _ := optimum(s, p); lti.Distance(must(c.Gains()).K.Dense(), want) > 0.01 {
			t.Errorf("B = %s: K = %v, want %v", b, must(c.Gains()).K, want.At(0, 0))
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		name, want string
		episodes   int
		change     func(*problem.Spec)
	}{
		{"no exploration", "lacked excitation", 5, func(s *problem.Spec) { s.Collect.Explore.Kind = "none" }},
		{"too short", "adapt.episodes", 2, func(*problem.Spec) {}},
		{"a discount that leaves the loop unstable", "cost.discount", 8, func(s *problem.Spec) { s.Cost.Discount = 1 }},
	} {
		s := wing("lateral")
		c.change(&s)
		a := must(New(s, dt, nil))
		fly(a, plantOf(s, ""), c.episodes)
		if _, err := a.Gains(); !errors.Is(err, fault.ErrData) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want a refusal naming %q", c.name, err, c.want)
		}
	}
	s := wing("longitudinal")
	start := gainsOf(s, mat.NewDense(2, 6, nil), 1)
	start.Terms = controllers.TermsOf(controllers.OfIntegral, s.States, 0)
	if _, err := New(s, dt, start); !errors.Is(err, fault.ErrInput) {
		t.Errorf("a law with integrators: got %v, want an input error", err)
	}
}

func TestALostReadingLeavesTheModelWhole(t *testing.T) {
	s := wing("longitudinal")
	p, c := plantOf(s, ""), must(New(s, dt, nil))
	fly(c, p, 3)
	c.Act(make([]float64, 2), slices.Repeat([]float64{math.NaN()}, 6), nil)
	fly(c, p, 4)
	if want, _ := optimum(s, p); lti.Distance(must(c.Gains()).K.Dense(), want) > 1e-4 {
		t.Errorf("K = %v", must(c.Gains()).K)
	}
}

func BenchmarkEpisode(b *testing.B) {
	for _, name := range []string{"longitudinal", "lateral"} {
		b.Run(name, func(b *testing.B) {
			s := wing(name)
			p, c := plantOf(s, ""), must(New(s, dt, nil))
			for b.Loop() {
				fly(c, p, 1)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(c.record.steps), "ns/step")
		})
	}
}
