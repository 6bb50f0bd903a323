package offpolicy_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/offpolicy"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

// laggedFlight returns a random plant behind an actuator lag, 1 to 5 steps of
// delay and a trim, with 1% sensor noise, flown by a detuned regulator.
func laggedFlight(t testing.TB, rng *rand.Rand) (flight, plant.File) {
	for {
		n := 1 + rng.IntN(5)
		m := 1 + rng.IntN(min(2, n))
		var f flight
		var q, r []float64
		file := plant.File{Time: "continuous", Dt: 0.01, Lag: 0.015 * math.Pow(10, rng.Float64()), Delay: 1 + rng.IntN(5)}
		for i := range n {
			f.spec.States, q = append(f.spec.States, fmt.Sprint("x", i)), append(q, 0.5+rng.Float64())
		}
		for j := range m {
			f.spec.Inputs, r = append(f.spec.Inputs, fmt.Sprint("u", j)), append(r, math.Pow(10, -2*rng.Float64()))
			file.Trim = append(file.Trim, 0.2*rng.NormFloat64())
		}
		a, b, speed := mat.NewDense(n, n, nil), mat.NewDense(n, m, nil), math.Pow(8, rng.Float64())
		a.Apply(func(i, j int, _ float64) float64 { return speed * rng.NormFloat64() / math.Sqrt(float64(n)) }, a)
		for i := range n {
			a.Set(i, i, a.At(i, i)-0.4*speed)
		}
		b.Apply(func(int, int, float64) float64 { return speed * rng.NormFloat64() }, b)
		file.A, file.B, f.spec.Cost = problem.MatrixOf(a), problem.MatrixOf(b), problem.Cost{Q: problem.Diagonal(q...), R: problem.Diagonal(r...)}
		ad, bd := lti.Discretise(a, b, file.Dt)
		k, _, err := lti.Riccati(ad, bd, f.spec.Cost.Q.Dense(), problem.Diagonal(slices.Repeat([]float64{5}, m)...).Dense())
		if err != nil {
			continue
		}
		f.spec.Baseline.K = problem.MatrixOf(k)
		f = f.on(t, file)
		if math.IsInf(f.cost(controllers.Baseline(f.spec, file.Dt, problem.Limits{})), 0) {
			continue
		}
		for _, rms := range f.rms(t) {
			file.Noise.Sensor = append(file.Noise.Sensor, 0.01*rms)
		}
		return f.on(t, file), file
	}
}

func (f flight) on(t testing.TB, file plant.File) flight {
	t.Helper()
	sim, err := file.Simulator(f.spec)
	if err != nil {
		t.Fatal(err)
	}
	return flight{f.spec, sim}
}

// rms returns each state's in a recording.
func (f flight) rms(t testing.TB) []float64 {
	src := f.data(t, 99).(*dataset.Memory)
	sizes := make([]float64, len(f.spec.States))
	for i := range sizes {
		for _, e := range src.Episodes {
			x := mat.NewVecDense(e.Len()+1, e.X[i])
			sizes[i] += mat.Dot(x, x) / float64(src.Meta().Rows)
		}
		sizes[i] = math.Sqrt(sizes[i])
	}
	return sizes
}

// cost sums the true plant's cost over first errors of 1/√Qᵢᵢ, flying the policy
// itself about its own rest; +Inf if the loop is unstable.
func (f flight) cost(p controllers.Policy) (sum float64) {
	a, b := f.sim.Nominal.Draw(nil).(plant.Linearisable).Linearise()
	size, m := b.Dims()
	n, u0 := len(f.spec.States), make([]float64, m)
	p.Reset()
	p.Act(u0, make([]float64, n), nil)
	for i := range n {
		x, u, next := mat.NewVecDense(size, nil), mat.NewVecDense(m, nil), mat.NewVecDense(size, nil)
		x.SetVec(i, 1/math.Sqrt(f.spec.Cost.Q[i][i]))
		p.Reset()
		for step := 0; mat.Norm(x, 2) > 1e-5; step++ {
			p.Act(u.RawVector().Data, x.RawVector().Data[:n], nil)
			u.SubVec(u, mat.NewVecDense(m, u0))
			if sum += f.spec.Cost.Q.Of(x.RawVector().Data) + f.spec.Cost.R.Of(u.RawVector().Data); step > 50_000 || sum > 1e12 {
				return math.Inf(1)
			}
			next.MulVec(a, x)
			x.MulVec(b, u)
			x.AddVec(x, next)
		}
	}
	return sum
}

// leastCost is cost for the regulator that knows the plant and sees all of its state.
func (f flight) leastCost(t testing.TB) (sum float64) {
	a, b := f.sim.Nominal.Draw(nil).(plant.Linearisable).Linearise()
	size, _ := b.Dims()
	q := mat.NewDense(size, size, nil)
	q.Copy(f.spec.Cost.Q.Dense())
	_, p, err := lti.Riccati(a, b, q, f.spec.Cost.R.Dense())
	if err != nil {
		t.Fatal(err)
	}
	for i := range f.spec.States {
		sum += p.At(i, i) / q.At(i, i)
	}
	return sum
}

// withoutDither is a recording that does not say what was added to the inputs.
func withoutDither(src dataset.Source) dataset.Source {
	for _, e := range src.(*dataset.Memory).Episodes {
		e.Dither = nil
	}
	return src
}

var plants = flag.Int("plants", 12, "how many random plants with hidden dynamics to try")

func TestHiddenLagDelayAndTrim(t *testing.T) {
	var excesses []float64
	for i := range *plants {
		f, file := laggedFlight(t, rand.New(rand.NewPCG(7, uint64(i))))
		src := f.data(t, uint64(i))
		if i%2 == 1 {
			src = withoutDither(src)
		}
		f.spec.Baseline = problem.Baseline{}
		g, err := offpolicy.ADDHP{}.Fit(t.Context(), f.spec, src)
		if err != nil {
			t.Errorf("plant %d: %v", i, err)
			continue
		}
		excess := f.cost(g.Run(problem.Limits{}))/f.leastCost(t) - 1
		t.Logf("plant %d: %d×%d delay %d lag %.3f: excess %.2g, %d terms, u0 %.3f for %.3f; %.70q", i, len(g.States), len(g.Inputs), file.Delay, file.Lag, excess, len(g.Terms), g.U0, file.Trim, g.Fit.Notes)
		if excesses = append(excesses, excess); excess > 0.25 {
			t.Errorf("plant %d costs %.3g more than the optimum", i, excess)
		}
	}
	slices.Sort(excesses)
	t.Logf("excess cost: median %.2g, worst %.2g", excesses[len(excesses)/2], slices.Max(excesses))
	if excesses[len(excesses)/2] > 0.02 {
		t.Error("the median excess cost is over 2%")
	}
}

// Earlier states fit clean data exactly, where a lag leaves a little; their law
// differences the measurements, and kicks when it is switched on.
func TestCleanDataStillShowALag(t *testing.T) {
	for i := range uint64(6) {
		f, file := laggedFlight(t, rand.New(rand.NewPCG(7, i)))
		file.Noise.Sensor, f.spec.Collect.Explore.Pole = nil, new(0.0)
		f.spec.Cost.R = problem.Diagonal(slices.Repeat([]float64{1}, len(f.spec.Inputs))...)
		f = f.on(t, file)
		g := addhp(t, f.spec, withoutDither(f.data(t, i)))
		if excess := f.cost(g.Run(problem.Limits{}))/f.leastCost(t) - 1; excess > 0.05 || strings.Contains(fmt.Sprint(g.Fit.Notes), "order") {
			t.Errorf("plant %d costs %.3g more than the optimum; %q", i, excess, g.Fit.Notes)
		}
	}
}

// These plants need so much gain that the noise it passes on outweighs the exploration.
func TestFedBackNoiseDoesNotDestabiliseAFragilePlant(t *testing.T) {
	for _, i := range []uint64{177, 710} {
		f, _ := laggedFlight(t, rand.New(rand.NewPCG(7, i)))
		g, err := offpolicy.ADDHP{}.Fit(t.Context(), f.spec, f.data(t, i))
		if !errors.Is(err, fault.ErrData) && (err != nil || f.cost(g.Run(problem.Limits{})) > 1.5*f.leastCost(t)) {
			t.Errorf("plant %d got neither a refusal nor a good gain (%v)", i, err)
		}
	}
}

func TestQLearnWithHistoryIsStableOrRefuses(t *testing.T) {
	written := 0
	for i := range *plants {
		f, _ := laggedFlight(t, rand.New(rand.NewPCG(7, uint64(i))))
		src := f.data(t, uint64(i))
		f.spec.Baseline = problem.Baseline{}
		g, err := offpolicy.QLearn{}.Fit(t.Context(), f.spec, src)
		if errors.Is(err, fault.ErrData) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		ratio := f.cost(g.Run(problem.Limits{})) / f.leastCost(t)
		if written++; !(ratio < 1.25) {
			t.Errorf("plant %d costs %.3g times the optimum; %q", i, ratio, g.Fit.Notes)
		}
		t.Logf("plant %d: %.3g times the optimum", i, ratio)
	}
	if 2*written < *plants {
		t.Errorf("only %d of %d plants got gains", written, *plants)
	}
}
