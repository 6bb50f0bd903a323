package collect

import (
	"fmt"
	"io"
	"math"
	"testing"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

func TestSimRecordsWhatWasApplied(t *testing.T) {
	s, err := problem.Parse("problem.yaml", []byte(`{states: [x], inputs: [u], cost: {Q: 1, R: 1}, limits: {max: 0.15},
baseline: {pid: [{input: u, state: x, p: 0.3}]}, collect: {episodes: 3, seconds: 9000}}`))
	if err != nil {
		t.Fatal(err)
	}
	sim, err := plant.Parse("plant.yaml", []byte(`{time: discrete, dt: 1, A: [[0.5]], B: [[2]], limits: {min: -0.1, max: 1}}`), s)
	if err != nil {
		t.Fatal(err)
	}
	src, err := Sim(s, sim, 1)
	if err != nil {
		t.Fatal(err)
	}
	held, err := dataset.Load(t.Context(), src)
	if err != nil || len(held.Episodes) != 3 || held.Episodes[0].X[0][0] == held.Episodes[1].X[0][0] {
		t.Fatalf("%d episodes, error %v", len(held.Episodes), err)
	}
	limit := func(u float64) float64 { return min(max(u, -0.1), 0.15) }
	for _, e := range held.Episodes {
		if e.Len() != 9000 {
			t.Fatalf("an episode has %d steps", e.Len())
		}
		for k, u := range e.U[0] {
			x := e.X[0][k]
			if math.Abs(u-limit(limit(-0.3*x)+e.Dither[0][k])) > 1e-15 || math.Abs(e.X[0][k+1]-0.5*x-2*u) > 1e-15 {
				t.Fatalf("step %d does not follow the controller and the plant", k)
			}
		}
	}
}

func BenchmarkSimToParquet(b *testing.B) {
	s, err := problem.Load("../data/wing-lateral/problem.yaml")
	if err != nil {
		b.Fatal(err)
	}
	sim, err := plant.Load("../data/wing-lateral/plant.yaml", s)
	if err != nil {
		b.Fatal(err)
	}
	for _, s.Collect.Episodes = range []int{10, 1000} {
		b.Run(fmt.Sprint("episodes=", s.Collect.Episodes), func(b *testing.B) {
			for b.Loop() {
				src, err := Sim(s, sim, 0)
				if err == nil {
					err = dataset.Write(b.Context(), io.Discard, src)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
