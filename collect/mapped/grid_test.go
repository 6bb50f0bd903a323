package mapped

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/dataset"
)

// lag is ẋ = -3x + 6u, logged at the given times with u held between them. With
// each step it draws a new u if the step's number is a multiple of hold.
func lag(times []float64, hold int) (x, u []float64) {
	x, u = make([]float64, len(times)), noise(len(times))
	for k := 1; k < len(times); k++ {
		decay := math.Exp(-3 * (times[k] - times[k-1]))
		x[k] = decay*x[k-1] + 2*(1-decay)*u[k-1]
		if k%hold != 0 {
			u[k] = u[k-1]
		}
	}
	return x, u
}

// wantLag checks that least squares on the episodes finds lag's two constants.
func wantLag(t *testing.T, m *dataset.Memory, tolerance float64) {
	t.Helper()
	var rows, next []float64
	for _, e := range m.Episodes {
		for k := range e.Len() {
			rows, next = append(rows, e.X[0][k], e.U[0][k]), append(next, e.X[0][k+1])
		}
	}
	var ab mat.VecDense
	if err := ab.SolveVec(mat.NewDense(len(next), 2, rows), mat.NewVecDense(len(next), next)); err != nil {
		t.Fatal(err)
	}
	pole, gain := -math.Log(ab.AtVec(0))/m.Info.Dt, ab.AtVec(1)/(1-ab.AtVec(0))
	if math.Abs(pole/3-1) > tolerance || math.Abs(gain/2-1) > tolerance {
		t.Errorf("pole %v and gain %v, want 3 and 2; %q", pole, gain, m.Info.Notes)
	}
}

func clock(n int, step func(k int) float64) []float64 {
	times := make([]float64, n)
	for k := 1; k < n; k++ {
		times[k] = times[k-1] + step(k)
	}
	return times
}

func TestResamplingKeepsTheDynamics(t *testing.T) {
	const n = surveyRows + 20_000
	rng := rand.New(rand.NewPCG(2, 2))
	for name, step := range map[string]func(int) float64{
		"jitter":           func(int) float64 { return 0.01 * (0.6 + 0.8*rng.Float64()) },
		"a change of rate": func(k int) float64 { return []float64{0.01, 0.012}[k/(surveyRows+5000)] },
	} {
		t.Run(name, func(t *testing.T) {
			times := clock(n, step)
			x, u := lag(times, 1)
			m := load(t, "", csv("time,a,b", n, func(k int) []any { return []any{times[k], x[k], u[k]} }))
			if len(m.Episodes) != 1 || m.Info.Dt != 0.01 || math.Abs(float64(m.Episodes[0].Len())-100*times[n-1]) > 2 {
				t.Errorf("%d episodes at %v s", len(m.Episodes), m.Info.Dt)
			}
			wantLag(t, m, 0.005)
		})
	}
}

func TestHeldInputsAreNotMixed(t *testing.T) {
	const n, hold, skip = 12_000, 4, 3
	times := clock(n+skip, func(int) float64 { return 0.0025 })
	x, u := lag(times, hold)
	for name, c := range map[string]struct {
		more  string
		input func(k int) float64
	}{
		"logged when it changes": {"", func(k int) float64 { return []float64{u[k], math.NaN()}[min(1, k%hold)] }},
		"logged in every row":    {"log: {dt: 0.01}", func(k int) float64 { return u[k] }},
	} {
		t.Run(name, func(t *testing.T) {
			m := load(t, c.more, csv("time,a,b", n, func(k int) []any { return []any{times[k+skip], x[k+skip], c.input(k + skip)} }))
			wantLengths(t, m, 0.01, n/hold-1)
			wantLag(t, m, 1e-9)
		})
	}
}

func TestARepeatedReadingSetsTheStep(t *testing.T) {
	const n, skip = 6000, 2
	times := clock(n+skip, func(int) float64 { return 0.002 })
	x, u := lag(times, 1)
	file := func(fresh func(k int) int) string {
		return csv("time,a,b", n, func(k int) []any { return []any{times[k+skip], x[fresh(k+skip)], u[k+skip]} })
	}
	m := load(t, "", file(func(k int) int { return k / 5 * 5 }))
	wantLengths(t, m, 0.01, n/5-1)
	wantLag(t, m, 0.005)
	// A sensor whose rate does not divide the log's must not cut it to pieces.
	wantLengths(t, load(t, "", file(func(k int) int { return k * 3 / 10 * 10 / 3 })), 0.006, n/3-1)
}

func TestFilesShareTheSlowestStep(t *testing.T) {
	file := func(dt float64) string {
		return csv("time,a,b", 41, func(k int) []any { return []any{float64(k) * dt, k, k % 2} })
	}
	m := load(t, "", file(0.01), file(0.02))
	wantLengths(t, m, 0.02, 20, 40)
	if e := m.Episodes[0]; e.X[0][3] != 6 || math.Abs(e.U[0][3]-0.5) > 1e-12 {
		t.Errorf("the state is %v and the input %v", e.X[0][3], e.U[0][3])
	}
}

func TestSlowColumns(t *testing.T) {
	every := func(k, n int) float64 { return []float64{float64(k), math.NaN()}[min(1, k%n)] }
	m := load(t, "log: {dt: 0.01}", csv("time,a,b,ref_a", 9001, func(k int) []any { return []any{float64(k) / 100, every(k, 5), k, every(k, 50)} }))
	wantLengths(t, m, 0.01, 9000)
	for k, x := range m.Episodes[0].X[0] {
		if ref := m.Episodes[0].Ref[0][k]; math.Abs(x-float64(k)) > 1e-8 || ref != float64(k/50*50) {
			t.Fatalf("row %d has the state %v and the reference %v", k, x, ref)
		}
	}
}

func TestAReferenceLoggedOnChangeIsHeld(t *testing.T) {
	changes := []int{0, 30, 50, 90, 700, 730}
	m := load(t, "", csv("time,a,b,ref_a", 9001, func(k int) []any {
		if slices.Contains(changes, k) {
			return []any{float64(k) / 100, k, k, k}
		}
		return []any{float64(k) / 100, k, k, ""}
	}))
	wantLengths(t, m, 0.01, 9000)
	if ref := m.Episodes[0].Ref[0]; ref[699] != 90 || ref[700] != 700 || ref[9000] != 730 {
		t.Errorf("the reference is %v, %v and %v", ref[699], ref[700], ref[9000])
	}
}
