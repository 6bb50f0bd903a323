package hdp

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/internal/stream"
)

// replayValues bounds the replay at 16 MB.
const replayValues = 1 << 21

// replay is an even sample of the recorded transitions. Each row is
// [x; earlier x; earlier u; u; x⁺], with inputs measured from trim.
type replay struct {
	*layout
	values      []float64
	transitions int64 // in the whole recording
	episodes    int
}

func (r *replay) width() int { return r.refAt + r.m + r.n }
func (r *replay) rows() int  { return len(r.values) / r.width() }

func (r *replay) row(i int) []float64 { return r.values[i*r.width():][:r.width()] }

// record returns a reservoir sample of src's transitions.
func (l *layout) record(ctx context.Context, src dataset.Source) (*replay, error) {
	r, rng := &replay{layout: l}, stream.New(0, "neural replay", 0)
	row, most, depth := make([]float64, r.width()), replayValues/r.width(), (l.refAt-l.inputsAt)/l.m
	var seen, age int64
	return r, src.Scan(ctx, func(e *dataset.Episode) error {
		r.transitions += int64(e.Len())
		if !e.Continues {
			age = 0
			r.episodes++
		}
		for k := range e.Len() {
			copy(row[l.n:l.inputsAt], row)
			if depth > 0 {
				copy(row[l.inputsAt+l.m:l.refAt], row[l.inputsAt:])
				copy(row[l.inputsAt:][:l.m], row[l.refAt:])
			}
			for i, x := range e.X {
				row[i], row[l.refAt+l.m+i] = x[k], x[k+1]
			}
			for i, u := range e.U {
				row[l.refAt+i] = u[k] - l.trim[i]
			}
			age++
			if age <= int64(depth) {
				continue // its history is not known yet
			}
			seen++
			if seen <= int64(most) {
				r.values = append(r.values, row...)
			} else if i := rng.Int64N(seen); i < int64(most) {
				copy(r.row(int(i)), row)
			}
		}
		return nil
	})
}

// draw writes a recorded point into w, and returns the state that followed it.
// A plant moves the same whatever it was asked for, so the reference is drawn
// afresh: one recording then teaches steps of every size and sign.
func (r *replay) draw(w []float64, rng *rand.Rand) (x []float64) {
	row := r.row(rng.IntN(r.rows()))
	copy(w, row[:r.refAt])
	copy(w[r.d:], row[r.refAt:][:r.m])
	r.command(w, rng)
	return row[r.refAt+r.m:]
}

// command gives the plant's state at the front of f a random reference.
func (l *layout) command(f []float64, rng *rand.Rand) {
	// Small errors need as much practice as large ones. The cube of a uniform
	// draw gives that, and reaches beyond the task's own size.
	const reach = 3
	size := func() float64 { v := 2*rng.Float64() - 1; return reach * v * v * v }
	for j, t := range l.tracked {
		f[l.refAt+j] = t.size * size()
		if !t.slope {
			f[l.refAt+j] += f[t.state]
		}
	}
	l.addReference(f, f, -1)
	for j, i := range l.integrated {
		f[l.integralAt+j] = f[i] * rng.Float64() * float64(l.steps()) * l.dt / 8
	}
}

// scales returns the RMS of each entry of a drawn point, or 1 if it never moved,
// and the mean of wwᵀ once points are divided by that.
func (r *replay) scales() (rms []float64, spread *mat.Dense) {
	const draws = 4096
	rng, size := stream.New(0, "neural scales", 0), r.d+r.m
	w, spread := mat.NewVecDense(size, nil), mat.NewDense(size, size, nil)
	for range draws {
		r.draw(w.RawVector().Data, rng)
		spread.RankOne(spread, 1./draws, w, w)
	}
	// The task may start further out than the data ever went.
	for i, initial := range r.spec.TaskInitial() {
		spread.Set(i, i, max(spread.At(i, i), math.Pow(math.Hypot(initial, r.spec.Task.Start.At(i))/2, 2)))
	}
	for i := range size {
		if spread.At(i, i) == 0 {
			spread.Set(i, i, 1)
		}
		rms = append(rms, math.Sqrt(spread.At(i, i)))
	}
	// Earlier inputs share the input's scale, so that the rate limit can compare them.
	for i := r.inputsAt; i < r.refAt; i++ {
		rms[i] = rms[r.d+(i-r.inputsAt)%r.m]
	}
	spread.Apply(func(i, j int, v float64) float64 { return v / (rms[i] * rms[j]) }, spread)
	return rms, spread
}
