package hdp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/numeric/nn"
)

// factor is a matrix that multiplies rows, with its transpose for gradients.
type factor struct{ forward, back nn.Matrix }

// factorOf returns the factor that applies m to each row, as if it were a column.
func factorOf(m mat.Matrix) factor { return factor{single(m.T()), single(m)} }

// dynamics maps points to w·linear, plus bend(w·in)·out for a nonlinear plant.
type dynamics struct {
	linear, in, out factor
	bend            *nn.Net
}

// predictor runs dynamics on batches of one size.
type predictor struct {
	*dynamics
	pass       *nn.Pass
	seen, seed nn.Matrix
}

func (d *dynamics) newPredictor(rows int) *predictor {
	if d.bend == nil {
		return &predictor{dynamics: d}
	}
	return &predictor{d, d.bend.NewPass(rows), nn.NewMatrix(rows, d.in.forward.Cols), nn.NewMatrix(rows, d.out.back.Cols)}
}

func (p *predictor) predict(next, w nn.Matrix) {
	kernel.Mul(next, w, p.linear.forward)
	if p.bend != nil {
		kernel.Mul(p.seen, w, p.in.forward)
		kernel.MulAdd(next, next, p.pass.Forward(p.seen), p.out.forward)
	}
}

// pull adds to slope the gradient in the points of the last prediction, given
// the gradient in its result.
func (p *predictor) pull(slope, gradient nn.Matrix) {
	kernel.MulAdd(slope, slope, gradient, p.linear.back)
	if p.bend != nil {
		kernel.Mul(p.seed, gradient, p.out.back)
		kernel.MulAdd(slope, slope, p.pass.Backward(p.seed), p.in.back)
	}
}

// atRest returns the Jacobian at zero.
func (d *dynamics) atRest() *mat.Dense {
	size, width := d.linear.back.Rows, d.linear.back.Cols
	p, jacobian := d.newPredictor(size), nn.NewMatrix(size, width)
	p.predict(nn.NewMatrix(size, size), jacobian)
	p.pull(jacobian, single(lti.Identity(size)))
	return double(jacobian)
}

// fitLinear returns the least-squares theta of a replay that has no hidden states.
func (r *replay) fitLinear() (*mat.Dense, error) {
	all, causes := mat.NewDense(r.rows(), r.width(), r.values), mat.NewDense(r.rows(), r.n+r.m, nil)
	causes.Copy(lti.Block(all, 0, 0, r.rows(), r.n))
	lti.Block(causes, 0, r.n, r.rows(), r.m).Copy(lti.Block(all, 0, r.refAt, r.rows(), r.m))
	const perUnknown, independent = 100, 1e-4
	if r.rows() < perUnknown*(r.n+r.m) || !(lsq.Spectrum(causes)[r.n+r.m-1] > independent) {
		return nil, fault.Data("a network model needs %d transitions or more, in which every signal moves on its own; record more, with exploration on every input", perUnknown*(r.n+r.m))
	}
	fitted, theta := lsq.Solve(causes, lti.Block(all, 0, r.refAt+r.m, r.rows(), r.n)).T(), mat.NewDense(r.n, r.refAt+r.m, nil)
	for i := range r.n {
		row := mat.Row(nil, i, fitted)
		copy(theta.RawRowView(i), row[:r.n])
		copy(theta.RawRowView(i)[r.refAt:], row[r.n:])
	}
	return theta, nil
}

// fitBend trains a network of x and u on what theta leaves unexplained, and adds
// it to the trainer's model. It returns the share of that remainder's RMS that
// is still unexplained, on a tenth of the rows that it did not train on.
func (t *trainer) fitBend(ctx context.Context, theta *mat.Dense) (float64, error) {
	const updates, rows, hidden, rate = 12_000, 128, 32, 0.01
	r, width := t.replay, t.n+t.m
	table := mat.NewDense(r.rows(), width+t.n, nil) // x, u, remainder
	for k := range r.rows() {
		from, to := r.row(k), table.RawRowView(k)
		copy(to, from[:t.n])
		copy(to[t.n:], from[t.refAt:])
		for i := range t.n {
			to[width+i] -= kernel.Dot(theta.RawRowView(i), from[:t.refAt+t.m])
		}
	}
	rms := make([]float64, width+t.n)
	for j := range rms {
		rms[j] = mat.Norm(table.ColView(j), 2)/math.Sqrt(float64(r.rows())) + math.SmallestNonzeroFloat32
	}
	table.Apply(func(_, j int, v float64) float64 { return v / rms[j] }, table)
	in := lti.Jacobian(width, make([]float64, t.d+t.m), func(seen, w []float64) {
		copy(seen, w[:t.n])
		copy(seen[t.n:], w[t.d:])
		t.addReference(seen, w, 1)
	})
	in.Apply(func(i, j int, v float64) float64 { return v * t.scale[j] / rms[i] }, in)
	out := mat.NewDense(t.d, t.n, nil)
	for i := range t.n {
		out.Set(i, i, rms[width+i]/t.scale[i])
	}
	rng := stream.New(t.seed, "neural model", 0)
	t.model.in, t.model.out, t.model.bend = factorOf(in), factorOf(out), nn.New(rng, single(lti.Identity(width)), hidden, hidden, t.n)

	data, batch, pass := single(table), nn.NewMatrix(rows, width+t.n), t.model.bend.NewPass(rows)
	weights, trained := slices.Repeat([]float32{1. / rows}, rows), r.rows()*9/10
	miss := func(from, to int) (nn.Matrix, float32) {
		for k := range rows {
			copy(batch.Row(k), data.Row(from+rng.IntN(to-from)))
		}
		y := pass.Forward(columns(batch, 0, width))
		return y, 2 * subtractTargets(y, columns(batch, width, t.n), weights)
	}
	for k := 0; k < updates && ctx.Err() == nil; k++ {
		gradient, _ := miss(0, trained)
		pass.Backward(gradient)
		pass.Descend(rate * float64(updates-k) / updates)
		report(ctx, "modelling", k, updates)
	}
	const checks = 32
	var square float32
	for range checks {
		_, loss := miss(trained, r.rows())
		square += loss / float32(checks*t.n)
	}
	return math.Sqrt(float64(square)), ctx.Err()
}
