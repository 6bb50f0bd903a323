package hdp

import (
	"fmt"
	"testing"

	"github.com/hindgain/hindgain/internal/stream"
)

// BenchmarkUpdate times one step of both networks on the B747, by hidden units
// and batch. bench/torch_hdp.py runs hdp/256x1.
func BenchmarkUpdate(b *testing.B) {
	for _, d := range designs {
		for _, size := range [][2]int{{32, 128}, {256, 1}, {256, 128}} {
			b.Run(fmt.Sprintf("%s/%dx%d", d.name, size[0], size[1]), func(b *testing.B) {
				r := example(b, "b747-"+d.name)
				r.spec.Neural.Hidden, r.spec.Neural.Batch = size[0], size[1]
				t, rng := r.trainer(d.name), stream.New(1, "benchmark", 0)
				b.ReportAllocs()
				for b.Loop() {
					t.update(rng, t.options.ActorRate, t.options.CriticRate)
				}
			})
		}
	}
}

// BenchmarkStart times everything before the first update.
func BenchmarkStart(b *testing.B) {
	for _, name := range []string{"b747-dhp", "wing-lateral", "quadrotor"} {
		b.Run(name, func(b *testing.B) {
			r := example(b, name)
			src := r.data()
			for b.Loop() {
				_, err := newTrainer(b.Context(), "dhp", r.spec, src, 1)
				check(b, err)
			}
		})
	}
}
