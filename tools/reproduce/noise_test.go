package main

import (
	"testing"

	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/offpolicy"
)

// Noise that feedback passes on is most of these inputs, yet does not bias the fit.
func TestDefaultLearnerAcceptsTheNoisiestData(t *testing.T) {
	for name, most := range map[string]float64{"wing-lateral": 0.05, "quadrotor": 0.005} {
		r, err := newNoiseRig(t.Context(), name)
		if err != nil {
			t.Fatal(err)
		}
		sim, err := r.simulator(noiseCase{sensor: 0.05, process: 0.01})
		if err != nil {
			t.Fatal(err)
		}
		src, err := collect.Sim(r.spec, sim, 1)
		if err != nil {
			t.Fatal(err)
		}
		g, err := offpolicy.ADDHP{}.Fit(t.Context(), r.spec, src)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		n, m := r.b.Dims()
		if excess := r.costRatio(lti.Block(g.K.Dense(), 0, 0, m, n)) - 1; excess > most {
			t.Errorf("%s costs %.2g more than the best", name, excess)
		}
	}
}
