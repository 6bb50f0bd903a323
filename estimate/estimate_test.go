package estimate_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

var (
	spec  = problem.Spec{States: []string{"angle", "rate"}, Inputs: []string{"torque"}, Cost: problem.Cost{Q: problem.Diagonal(1, 1), R: problem.Diagonal(1)}}
	trueA = mat.NewDense(2, 2, []float64{1, 0.01, -0.02, 0.98})
	trueB = mat.NewDense(2, 1, []float64{0, 0.1})
)

// rig flies that plant under a PD law.
type rig struct {
	episodes, steps, delay       int
	dither, sensor, gust         float64
	integral                     float64 // gain
	logged, constant, trueStates bool    // the dither is logged; the input is constant; the law sees no noise
}

func (r rig) fly(seed uint64) *dataset.Memory {
	rng, data := rand.New(rand.NewPCG(seed, 1)), &dataset.Memory{Info: dataset.MetaOf(spec, 0.01)}
	data.Info.HasDither = r.logged
	for range r.episodes {
		e := dataset.NewEpisode(data.Info, r.steps)
		angle, rate := rng.NormFloat64(), rng.NormFloat64()
		var dither, gust, sum float64
		for k := 0; ; k++ {
			e.X[0][k], e.X[1][k] = angle+r.sensor*rng.NormFloat64(), rate+r.sensor*rng.NormFloat64()
			if k == r.steps {
				break
			}
			dither, gust, sum = 0.8*dither+0.6*r.dither*rng.NormFloat64(), 0.95*gust+r.gust*rng.NormFloat64(), sum+e.X[0][k]
			switch e.U[0][k] = dither - e.X[0][k] - 0.5*e.X[1][k] - r.integral*sum; {
			case r.constant:
				e.U[0][k] = 0.3
			case r.trueStates:
				e.U[0][k] = dither - angle - 0.5*rate
			case r.logged:
				e.Dither[0][k] = dither
			}
			applied := gust
			if k >= r.delay {
				applied += e.U[0][k-r.delay]
			}
			angle, rate = angle+0.01*rate, -0.02*angle+0.98*rate+0.1*applied
		}
		data.Episodes = append(data.Episodes, e)
	}
	return data
}

func identify(t *testing.T, s problem.Spec, src dataset.Source) *estimate.Fit {
	t.Helper()
	f, err := estimate.Identify(t.Context(), s, src)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestCleanDataGiveThePlant(t *testing.T) {
	f := identify(t, spec, rig{episodes: 40, steps: 5, dither: 1}.fly(0))
	if m := f.Model(); !mat.EqualApprox(m.A.Dense(), trueA, 1e-12) || !mat.EqualApprox(m.B.Dense(), trueB, 1e-12) || m.Offset != nil || m.Dt != 0.01 {
		t.Errorf("got %+v", m)
	}
}

func TestRefusalsNameTheSignals(t *testing.T) {
	for name, r := range map[string]rig{
		"no dither":                      {episodes: 5, steps: 500},
		"no dither, noise in the loop":   {episodes: 5, steps: 500, sensor: 0.01},
		"no dither, noise in the log":    {episodes: 5, steps: 500, sensor: 0.01, trueStates: true},
		"no dither, noise, integral law": {episodes: 5, steps: 500, sensor: 0.01, integral: 0.002},
		"constant input":                 {episodes: 5, steps: 500, constant: true},
		"too few rows":                   {episodes: 1, steps: 4, dither: 1},
		"no rows":                        {},
	} {
		_, err := estimate.Identify(t.Context(), spec, r.fly(1))
		if !errors.Is(err, fault.ErrData) || !strings.Contains(err.Error(), "lack excitation") || !strings.Contains(err.Error(), "torque") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestHistoryOnlyOnEvidence(t *testing.T) {
	for seed := range uint64(6) {
		r := rig{episodes: 5, steps: 1000, dither: 1, sensor: 0.03, logged: seed%2 == 0}
		if f := identify(t, spec, r.fly(seed)); f.Hidden != nil || f.Rest != nil {
			t.Errorf("seed %d: sensor noise alone gave %q", seed, f.Summary.Notes)
		}
		r.delay = 1 + int(seed)
		if f := identify(t, spec, r.fly(seed)); len(f.Hidden) != r.delay || math.Abs(f.A.At(1, 1+r.delay)/0.1-1) > 0.03 {
			t.Errorf("seed %d: a delay of %d gave %q", seed, r.delay, f.Summary.Notes)
		}
	}
}

func TestLongDataTakeASecondPassForHistory(t *testing.T) {
	f := identify(t, spec, rig{episodes: 2, steps: 50_000, delay: 2, dither: 1, sensor: 0.01, logged: true}.fly(0))
	if len(f.Hidden) != 2 || f.Summary.Rows != 100_000 || math.Abs(f.A.At(1, 3)/0.1-1) > 0.002 {
		t.Errorf("got %q and A = %v", f.Summary.Notes, f.Model().A)
	}
}

func TestStatedHistory(t *testing.T) {
	s, order, delay := spec, 1, 3
	s.Learn.Order, s.Learn.Delay = &order, &delay
	if f := identify(t, s, rig{episodes: 5, steps: 1000, delay: 3, dither: 1, sensor: 0.01}.fly(0)); len(f.Hidden) != 2+4 {
		t.Errorf("order 1 and delay 3 gave %+v", f.Hidden)
	}
}

// A slow gust under feedback correlates with the states and the input.
func TestDitherRemovesTheBiasOfGusts(t *testing.T) {
	data, none := rig{episodes: 10, steps: 3000, dither: 0.5, gust: 0.3, logged: true}.fly(2), spec
	none.Learn.Instruments = "none"
	sound, biased := identify(t, spec, data), identify(t, none, data)
	miss := func(f *estimate.Fit) float64 { return math.Abs(f.A.At(1, 1) - 0.98) }
	if sound.Hidden != nil || miss(sound) > 0.02 || miss(biased) < 3*miss(sound) {
		t.Errorf("the damping is off by %g with instruments and %g without; %q", miss(sound), miss(biased), sound.Summary.Notes)
	}
}

func TestDrawsCoverTheError(t *testing.T) {
	var errs, spread float64
	for seed := range uint64(40) {
		f := identify(t, spec, rig{episodes: 2, steps: 1000, dither: 1, sensor: 0.01}.fly(seed))
		errs += math.Pow(f.B.At(1, 0)-0.1, 2)
		for i := range 10 {
			spread += math.Pow(f.Draw("test", i).B.At(1, 0)-f.B.At(1, 0), 2) / 10
		}
	}
	if ratio := math.Sqrt(spread / errs); ratio < 0.7 || ratio > 2 {
		t.Errorf("draws spread %.2g times as far as the true error", ratio)
	}
}

func TestEpisodesSkipsThoseThatDetermineNothing(t *testing.T) {
	data := rig{episodes: 3, steps: 100, dither: 1}.fly(0)
	data.Episodes[1] = rig{episodes: 1, steps: 100}.fly(0).Episodes[0]
	fitted := 0
	seen, err := estimate.Episodes(t.Context(), spec, data, func(f *estimate.Fit) {
		if fitted++; !mat.EqualApprox(f.A, trueA, 1e-10) || f.Summary.Rows != 100 {
			t.Errorf("got %v from %d rows", f.Model().A, f.Summary.Rows)
		}
	})
	if err != nil || seen != 3 || fitted != 2 {
		t.Errorf("fitted %d of %d episodes: %v", fitted, seen, err)
	}
}

func text(t testing.TB, s problem.Spec, src dataset.Source) []byte {
	t.Helper()
	var out bytes.Buffer
	stats, err := estimate.Gather(t.Context(), s, src, nil)
	if err == nil {
		err = stats.Write(&out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestMergedFilesEqualOnePass(t *testing.T) {
	for _, delay := range []int{0, 2} {
		data := rig{episodes: 6, steps: 700, delay: delay, dither: 1, sensor: 0.01, logged: true}.fly(3)
		var merged *estimate.Statistics
		for _, episodes := range [][]*dataset.Episode{data.Episodes[5:], data.Episodes[:2], data.Episodes[2:5]} {
			part, err := estimate.Parse("part", text(t, spec, &dataset.Memory{Info: data.Info, Episodes: episodes}))
			if err == nil && merged != nil {
				part, err = merged, merged.Merge(part)
			}
			if merged = part; err != nil {
				t.Fatal(err)
			}
		}
		got, err := merged.Fit(t.Context(), spec, estimate.AnyState)
		if want := identify(t, spec, data); err != nil || !mat.EqualApprox(got.A, want.A, 1e-15) || !mat.EqualApprox(got.B, want.B, 1e-15) {
			t.Errorf("delay %d: the merged fit differs (%v)", delay, err)
		}
	}
}

func TestStatisticsThatDoNotSuit(t *testing.T) {
	parse := func(r rig) *estimate.Statistics {
		stats, err := estimate.Parse("part", text(t, spec, r.fly(0)))
		if err != nil {
			t.Fatal(err)
		}
		return stats
	}
	plain, s, delay := parse(rig{episodes: 2, steps: 500, dither: 1}), spec, 2
	if err := plain.Merge(parse(rig{episodes: 2, steps: 500, dither: 1, delay: 2})); !errors.Is(err, fault.ErrInput) {
		t.Errorf("merging with and without history: %v", err)
	}
	s.Learn.Delay = &delay
	if _, err := plain.Fit(t.Context(), s, estimate.AnyState); !errors.Is(err, fault.ErrInput) {
		t.Errorf("a delay that the statistics lack: %v", err)
	}
}

// The fixture is rig{episodes: 2, steps: 300, dither: 1}, as version 1 wrote it.
func TestVersionOneStillOpens(t *testing.T) {
	stored, err := os.ReadFile("testdata/statistics-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	stats, err := estimate.Parse("v1", stored)
	if err != nil {
		t.Fatal(err)
	}
	if f, err := stats.Fit(t.Context(), spec, estimate.AnyState); err != nil || !mat.EqualApprox(f.A, trueA, 1e-10) {
		t.Errorf("the fit is wrong (%v)", err)
	}
	for old, change := range map[string][2]string{
		`"format_version": 1`: {`"format_version": 2`, "upgrade"},
		`"statistics"`:        {`"linear"`, "neither a dataset nor"},
		`"raw": [`:            {`"raw": [1, `, "damaged"},
	} {
		_, err := estimate.Parse("v1", bytes.Replace(stored, []byte(old), []byte(change[0]), 1))
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), change[1]) {
			t.Errorf("with %s: %v", change[0], err)
		}
	}
}

func FuzzParse(f *testing.F) {
	s := spec
	s.Learn.Instruments = "input"
	f.Add(text(f, spec, rig{episodes: 1, steps: 40, dither: 1}.fly(0)))
	f.Add(text(f, s, rig{episodes: 6, steps: 7, dither: 1, sensor: 0.01}.fly(0)))
	f.Fuzz(func(t *testing.T, data []byte) {
		stats, err := estimate.Parse("fuzz", data)
		if err != nil {
			if !errors.Is(err, fault.ErrInput) {
				t.Fatalf("an error of the wrong class: %v", err)
			}
			return
		}
		if fit, err := stats.Fit(context.Background(), problem.Spec{}, estimate.AnyState); err == nil {
			fit.Flown()
			fit.HeldOut()
			stats.Generator(stats.Referenced())
		}
	})
}

// The default search must fit within the limits however many signals there are.
func TestDelayAmongManySignals(t *testing.T) {
	const n, m, steps = 22, 4, 4000
	var s problem.Spec
	for i := range n + m {
		s.States = append(s.States, fmt.Sprint("s", i))
	}
	s.States, s.Inputs = s.States[:n], s.States[n:]
	s.Cost = problem.Cost{Q: problem.Diagonal(slices.Repeat([]float64{1}, n)...), R: problem.Diagonal(1, 1, 1, 1)}
	data, rng := &dataset.Memory{Info: dataset.MetaOf(s, 0.01)}, rand.New(rand.NewPCG(4, 5))
	e := dataset.NewEpisode(data.Info, steps)
	for k := range steps {
		for _, u := range e.U {
			u[k] = rng.NormFloat64()
		}
		for i, x := range e.X {
			x[k+1] = 0.8*x[k] + e.U[i%m][max(0, k-1)] + 0.3*rng.NormFloat64()
		}
	}
	data.Episodes = append(data.Episodes, e)
	if f := identify(t, s, data); len(f.Hidden) != m {
		t.Errorf("got %q, want a delay of one step", f.Summary.Notes)
	}
}
