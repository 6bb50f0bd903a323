package validate

import (
	"context"

	"github.com/hindgain/hindgain/internal/parallel"
	"github.com/hindgain/hindgain/plant"
)

// Traces are one controller's time histories, thinned for plotting.
type Traces struct {
	Nominal Trace
	// Worst is the candidate's worst sample, for the baseline too.
	Worst Trace
	// Samples are some held-out plants, flown from Nominal's first state.
	Samples []Trace
}

// Trace is one flight: a slice per signal. It ends early if the loop ran away.
type Trace struct {
	Time      []float64
	X, Ref, U [][]float64
}

const (
	tracePoints  = 5000 // enough to show chatter
	samplePoints = 500
	traceSamples = 40
)

func (b *bench) trace(ctx context.Context, scores []*Score) error {
	n, m := len(b.spec.States), len(b.spec.Inputs)
	record := func(e entrant, sample, start, points int) Trace {
		every := (b.steps + points - 1) / points
		t := Trace{X: make([][]float64, n), Ref: make([][]float64, n), U: make([][]float64, m)}
		b.fly(ctx, e, sample, start, func(s *plant.Sample) {
			if s.K%every != 0 || s.U == nil {
				return
			}
			t.Time = append(t.Time, float64(s.K)*b.sim.Dt)
			for i := range n {
				t.X[i], t.Ref[i] = append(t.X[i], s.True[i]), append(t.Ref[i], s.Ref[i])
			}
			for i, v := range s.U {
				t.U[i] = append(t.U[i], v)
			}
		})
		return t
	}
	worst := scores[0].Worst
	for i, e := range b.entrants {
		t := &Traces{record(e, b.nominal, b.nominal, tracePoints), record(e, worst, worst, tracePoints), make([]Trace, min(b.samples, traceSamples))}
		scores[i].Traces = t
		err := parallel.For(ctx, "", len(t.Samples), func(j int) error {
			t.Samples[j] = record(e, b.first+j, b.nominal, samplePoints)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
