package adapt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

const (
	// smoothing is the pole of the filter that every signal passes through.
	// Linear dynamics survive a common filter exactly, and sensor noise does not.
	smoothing = 0.98
	// ignorance is the first whitening gain, in typical sizes. It leaves a bias
	// of about its inverse, and roundoff of about 1e-16 times it.
	ignorance = 1e9
	// ordinary is the length of a row, in typical sizes, beyond which its weight
	// falls, so that a runaway cannot drown the rest.
	ordinary = 30
)

// model is x⁺ = G[x; u; 1], learned by recursive least squares: a gradient step
// whitened by the inverse of the rows' own covariance.
type model struct {
	n, m  int
	g     *mat.Dense
	w     *mat.Dense // the whitening, in typical sizes
	sizes []float64  // of x, u and 1
	keep  float64    // the share of its weight that a row has left a step later

	jackknife jackknife

	row, change  []float64 // [x; u; 1] and x⁺ - x, filtered
	scaled, gain []float64 // scratch
}

func newModel(s problem.Spec, dt float64) *model {
	n, m := len(s.States), len(s.Inputs)
	d := n + m + 1
	l := &model{n: n, m: m, g: mat.NewDense(n, d, nil), w: lti.Identity(d), sizes: slices.Concat(s.CollectInitial(), s.ExploreSize(), []float64{1}), keep: 1,
		row: make([]float64, d), change: make([]float64, n), scaled: make([]float64, d), gain: make([]float64, d)}
	l.jackknife = newJackknife(n, d)
	l.g.Copy(lti.Identity(n))
	l.w.Scale(ignorance, l.w)
	for i, size := range l.sizes {
		if size == 0 {
			l.sizes[i] = 1
		}
	}
	if s.Adapt.Memory > 0 {
		l.keep = math.Exp(-dt / s.Adapt.Memory)
	}
	return l
}

func (l *model) restart() {
	clear(l.row)
	clear(l.change)
}

// learn takes one transition. One that is not finite is skipped.
func (l *model) learn(x, u, next []float64) {
	if sum := floats.Sum(x) + floats.Sum(u) + floats.Sum(next); sum-sum != 0 {
		return
	}
	filter := func(f *float64, v float64) { *f = smoothing**f + (1-smoothing)*v }
	for i, v := range x {
		filter(&l.row[i], v)
		filter(&l.change[i], next[i]-v)
	}
	for i, v := range u {
		filter(&l.row[l.n+i], v)
	}
	filter(&l.row[l.n+l.m], 1)
	floats.DivTo(l.scaled, l.row, l.sizes)
	for i := range l.gain {
		l.gain[i] = floats.Dot(l.w.RawRowView(i), l.scaled)
	}
	variance := 1 + floats.Dot(l.scaled, l.scaled)/(ordinary*ordinary)
	norm := variance + floats.Dot(l.scaled, l.gain)
	// Forgetting pauses while a direction goes unexcited, or w would overflow.
	grow := 1.0
	if mat.Trace(l.w) < ignorance {
		grow = 1 / l.keep
	}
	l.jackknife.add(l.scaled, l.change, 1/variance, 1/grow)
	for i, a := range l.gain {
		row := l.w.RawRowView(i)
		for j, b := range l.gain {
			row[j] = grow * (row[j] - a*b/norm) // a*b first keeps w exactly symmetric
		}
	}
	floats.Div(l.gain, l.sizes)
	for i, change := range l.change {
		row := l.g.RawRowView(i)
		floats.AddScaled(row, (l.row[i]+change-floats.Dot(row, l.row))/norm, l.gain)
	}
}

// undetermined returns the first of the signals [x; u] of which the data have
// shown next to nothing that the others do not explain, or -1.
func (l *model) undetermined() int {
	for i := range l.n + l.m {
		if !(l.w.At(i, i) < ignorance/1e3) {
			return i
		}
	}
	return -1
}

func (l *model) a() *mat.Dense { return lti.Block(l.g, 0, 0, l.n, l.n) }
func (l *model) b() *mat.Dense { return lti.Block(l.g, 0, l.n, l.n, l.m) }

func (l *model) loop(k *mat.Dense) *mat.Dense { return lti.Close(l.a(), l.b(), k) }

// stabilisedBy says whether the data so far call the loop under k stable, undiscounted.
func (l *model) stabilisedBy(k *mat.Dense) bool { return l.undetermined() < 0 && lti.Stable(l.loop(k)) }
