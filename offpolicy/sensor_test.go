package offpolicy_test

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/offpolicy"
	"github.com/hindgain/hindgain/problem"
)

var noisyPlants = flag.Int("noisy", 0, "how many random plants to try with noise in the recording, in place of a chosen few")

// noiseInTheLog adds noise that the flying controller never saw, as a share of each state's RMS.
func (f flight) noiseInTheLog(t testing.TB, share float64, rng *rand.Rand) dataset.Source {
	data, sizes := withoutDither(f.data(t, rng.Uint64())).(*dataset.Memory), f.rms(t)
	for _, e := range data.Episodes {
		for i, x := range e.X {
			for k := range x {
				x[k] += share * sizes[i] * rng.NormFloat64()
			}
		}
	}
	return data
}

// Feedback keeps an unstable mode that is hard to move smaller than the noise.
// Least squares then finds a stable mode in its place, and is sure of it.
func TestAModeBuriedInSensorNoiseIsRefused(t *testing.T) {
	seeds := []int{0, 1, 2, 3, 4, 5, 28, 35, 41, 83}
	if *noisyPlants > 0 {
		seeds = lsq.Span(0, *noisyPlants)
	}
	var refused, squares, written float64
	for _, seed := range seeds {
		rng := rand.New(rand.NewPCG(11, uint64(seed)))
		f, _ := scaledFlight(t, rng)
		want, _ := f.riccati(t)
		f.spec.Baseline.K, f.spec.Collect = problem.MatrixOf(want), problem.Collect{Seconds: 10}
		g, err := offpolicy.ADDHP{}.Fit(t.Context(), f.spec, f.noiseInTheLog(t, 0.05, rng))
		if errors.Is(err, fault.ErrData) {
			refused++
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		if excess := f.cost(g.Run(problem.Limits{}))/f.leastCost(t) - 1; excess > 0.5 {
			t.Errorf("plant %d: the gain costs %.2g more than the best", seed, excess)
		}
		for i, row := range problem.MatrixOf(want) {
			for j, k := range row {
				squares, written = squares+math.Pow((g.K[i][j]-k)/g.KStd[i][j], 2), written+1
			}
		}
	}
	z := math.Sqrt(squares / written)
	t.Logf("refused %g of %d; errors are %.2g standard errors", refused, len(seeds), z)
	if !(z < 2) {
		t.Error("no gain was written, or the standard errors are too small")
	}
}
