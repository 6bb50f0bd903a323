package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// smallSignal is a controller near rest: [next memory; u] = gain·[memory; x].
type smallSignal struct {
	gain   *mat.Dense
	memory int
}

// linearise leaves out memory that never reaches the output.
func linearise(p controllers.Policy, n, m int) smallSignal {
	full, size := controllers.Linearise(p, make([]float64, n), m), len(p.Memory())
	var rows []int
	for i := range m {
		rows = append(rows, size+i)
	}
	for i := 0; i < len(rows); i++ {
		for j := range size {
			if full.At(rows[i], j) != 0 && !slices.Contains(rows, j) {
				rows = append(rows, j)
			}
		}
	}
	slices.Sort(rows)
	live := len(rows) - m
	gain := mat.NewDense(live+m, live+n, nil)
	for i, row := range rows {
		for j, column := range rows[:live] {
			gain.Set(i, j, full.At(row, column))
		}
		copy(gain.RawRowView(i)[live:], full.RawRowView(row)[size:])
	}
	return smallSignal{gain, live}
}

// closedLoop is z⁺ = az and u = kz, for z = [plant state; memory]. A
// disturbance at the input enters through b.
type closedLoop struct{ a, b, k *mat.Dense }

func (c smallSignal) close(a, b *mat.Dense) closedLoop {
	size, m := b.Dims()
	all := size + c.memory
	loop := closedLoop{mat.NewDense(all, all, nil), mat.NewDense(all, m, nil), mat.NewDense(m, all, nil)}
	place := func(dst, src []float64) {
		copy(dst, src[c.memory:])
		copy(dst[size:], src[:c.memory])
	}
	for i := range c.memory {
		place(loop.a.RawRowView(size+i), c.gain.RawRowView(i))
	}
	for j := range m {
		place(loop.k.RawRowView(j), c.gain.RawRowView(c.memory+j))
	}
	for i := range size {
		row := loop.a.RawRowView(i)
		copy(row, a.RawRowView(i))
		copy(loop.b.RawRowView(i), b.RawRowView(i))
		for j, v := range b.RawRowView(i) {
			floats.AddScaled(row, v, loop.k.RawRowView(j))
		}
	}
	return loop
}

// solve returns the expected outcome over the task's random first state, from
// the Gramian W = Σ E[zzᵀ].
func (b *bench) solve(loop closedLoop) outcome {
	size, _ := loop.a.Dims()
	n, m, cost := len(b.spec.States), len(b.spec.Inputs), b.spec.Cost
	first := mat.NewDense(size, size, nil)
	for i, deviation := range b.spec.TaskInitial() {
		first.Set(i, i, deviation*deviation)
	}
	w, err := lti.Lyapunov(loop.a.T(), first)
	if err != nil {
		return unstable
	}
	o := outcome{rms: make([]float64, n+m)}
	effort := loop.effort(w)
	for i := range n {
		o.rms[i] = math.Sqrt(max(0, w.At(i, i)) / float64(b.steps))
	}
	for i := range m {
		o.rms[n+i] = math.Sqrt(max(0, effort.At(i, i)) / float64(b.steps))
	}
	if cost.Discount > 0 {
		var shrunk mat.Dense
		shrunk.Scale(math.Sqrt(cost.Gamma(b.sim.Dt)), loop.a.T())
		if w, err = lti.Lyapunov(&shrunk, first); err != nil {
			return unstable
		}
		effort = loop.effort(w)
	}
	for i, row := range cost.Q {
		o.cost += b.perStep * floats.Dot(row, w.RawRowView(i)[:n])
	}
	for i, row := range cost.R {
		o.cost += b.perStep * floats.Dot(row, effort.RawRowView(i))
	}
	return o
}

// effort returns kWkᵀ, the inputs' Gramian.
func (loop closedLoop) effort(w *mat.Dense) *mat.Dense {
	m, size := loop.k.Dims()
	effort, half := mat.NewDense(m, m, nil), kernel.Dense(m, size, make([]float64, m*size))
	kernel.Mul(half, kernel.Dense(m, size, loop.k.RawMatrix().Data), kernel.Dense(size, size, w.RawMatrix().Data))
	for i := range m {
		for j := range m {
			effort.Set(i, j, kernel.Dot(half.Data[i*size:(i+1)*size], loop.k.RawRowView(j)))
		}
	}
	return effort
}

// margins breaks a stable loop at each input in turn.
func (loop closedLoop) margins(inputs []string, dt float64) []Margin {
	const points = 400
	angles := floats.LogSpan(make([]float64, points), 1e-6, math.Pi)
	// A sharp peak sits at the angle of a pole, which a grid could step over.
	for _, p := range lti.Poles(loop.a) {
		if imag(p) > 0 {
			angles = append(angles, math.Atan2(imag(p), real(p)))
		}
	}
	angles = append(angles, 0)
	slices.Sort(angles)
	var w []float64
	l := make([][]complex128, len(inputs))
	for _, angle := range angles {
		re, im, ok := lti.Response(loop.a, loop.b, loop.k, angle)
		if !ok {
			continue
		}
		w = append(w, angle/dt)
		for i := range inputs {
			// With every loop closed, 1 + u/d is this loop's sensitivity 1/(1+L).
			sensitivity := 1 + complex(re.At(i, i), im.At(i, i))
			if angle == 0 && math.Abs(real(sensitivity)) < 1e-7 {
				sensitivity = 1e-7 // an integrator: L is infinite, and its sign is roundoff
			}
			l[i] = append(l[i], 1/sensitivity-1)
		}
	}
	decibels := func(x float64) problem.Float { return problem.Float(20 * math.Log10(x)) }
	margins := make([]Margin, len(inputs))
	for i, name := range inputs {
		m := lti.MarginsOf(w, l[i])
		margins[i] = Margin{name, decibels(m.GainUp), decibels(m.GainDown), problem.Float(m.Phase), problem.Float(m.Delay), m.Crossover / (2 * math.Pi), problem.Float(m.Peak)}
	}
	return margins
}
