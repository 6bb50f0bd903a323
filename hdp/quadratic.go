package hdp

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/numeric/nn"
)

// backup turns the P of a value fᵀPf into the critic that foresees it.
type backup func(p *mat.Dense) *mat.Dense

// quadraticProblem is the problem near rest, with its limits left out. Its
// critic reads c = ahead·w.
type quadraticProblem struct {
	ahead   *mat.Dense
	foresee backup
	inputs  int
	gamma   float64
}

// quadratic is its solution: u = -k·f, with value fᵀ·p·f and critic cᵀ·critic·c.
type quadratic struct{ k, p, critic *mat.Dense }

// solve runs value iteration on the stage cost wᵀ·stage·w, or evaluates the gain
// fixed if that is not nil.
func (q *quadraticProblem) solve(ctx context.Context, stage, fixed *mat.Dense) (quadratic, error) {
	size, _ := stage.Dims()
	d, m := size-q.inputs, q.inputs
	p := mat.DenseCopyOf(lti.Block(stage, 0, 0, d, d))
	const sweeps, settled = 200_000, 1e-7
	for range sweeps {
		s := lti.Product(q.ahead.T(), q.foresee(p), q.ahead)
		s.Scale(q.gamma, s)
		s.Add(s, stage)
		k, err := fixed, error(nil)
		if k == nil {
			k, err = lti.Greedy(lti.Block(s, d, d, m, m), lti.Block(s, d, 0, m, d))
		}
		if err != nil || ctx.Err() != nil {
			break
		}
		point := pointOf(k)
		next := mat.DenseCopyOf(lti.Symmetric(lti.Product(point.T(), s, point)))
		p.Sub(p, next)
		change := mat.Norm(p, 2)
		if p = next; !lti.Finite(p) {
			break
		} else if change <= settled*mat.Norm(p, 2) {
			return quadratic{k, p, q.foresee(p)}, nil
		}
	}
	return quadratic{}, fault.First(ctx.Err(), fault.Data("no linear gain gives this problem a finite cost, so training has no start: a mode cannot be stabilised, or the data are too noisy for this method. Record with more exploration, or use --method dhp"))
}

// pointOf returns [I; -k], which maps f to its point under u = -kf.
func pointOf(k *mat.Dense) *mat.Dense {
	var point, minus mat.Dense
	minus.Scale(-1, k)
	point.Stack(lti.Identity(k.RawMatrix().Cols), &minus)
	return &point
}

// nearness returns the N for which wᵀNw sums the squared share of each limit that
// w uses. Unless all is set, a rate limit stands for its input's other limits.
func (t *trainer) nearness(all bool) *mat.Dense {
	near := mat.NewDense(t.d+t.m, t.d+t.m, nil)
	for i, scale := range t.scale[t.d:] {
		const least = 1e-2 // room, for an input that rests on a limit
		lo, hi, rate := t.spec.Limits.At(i)
		if all || math.IsInf(rate, 0) {
			near.Set(t.d+i, t.d+i, math.Pow(max(least, min(t.trim[i]-lo, hi-t.trim[i])/scale), -2))
		}
		if !math.IsInf(rate, 0) {
			near.RankOne(near, math.Pow(scale/(rate*t.dt), 2), t.change(i), t.change(i))
		}
	}
	return near
}

// start sets q's discount and solves it. Critics settle sooner the less far they
// look, but a short-sighted one neglects slow modes. So, unless one is stated,
// the discount is the fastest of a few that costs under 2% on the model.
func (t *trainer) start(ctx context.Context, q *quadraticProblem, stage *mat.Dense) (quadratic, error) {
	if stated := cmp.Or(t.options.Discount, t.spec.Cost.Discount); stated > 0 {
		q.gamma = math.Exp(-stated * t.dt)
		return q.solve(ctx, stage, nil)
	}
	const tolerated = 1.02
	perTask := []float64{2, 0.5, 0.125}
	gamma := func(i int) float64 { return math.Exp(-perTask[i] / float64(t.spec.TaskSteps(t.dt))) }
	for i := 0; ; i++ {
		q.gamma = gamma(i)
		start, err := q.solve(ctx, stage, nil)
		if err != nil || i == len(perTask)-1 {
			return start, err
		}
		further := *q
		further.gamma = gamma(i + 1)
		best, err := further.solve(ctx, stage, nil)
		if err != nil {
			q.gamma = gamma(i)
			return start, ctx.Err()
		}
		if t.stabilises(start.k) && t.costOf(start.k, stage, further.gamma) <= tolerated*t.costOf(best.k, stage, further.gamma) {
			return start, nil
		}
	}
}

// costOf returns the model's mean cost under u = -kf, from terms of unit RMS.
func (t *trainer) costOf(k, stage *mat.Dense, gamma float64) float64 {
	point := pointOf(k)
	loop := lti.Product(t.model.atRest(), point)
	loop.Scale(math.Sqrt(gamma), loop)
	p, err := lti.Lyapunov(loop, lti.Product(point.T(), stage, point))
	if err != nil {
		return math.Inf(1)
	}
	return mat.Trace(p)
}

// withLimits returns the stage cost plus a charge for nearing each input's most
// pressing limit. Its value is large in just those directions that lead to one.
func (t *trainer) withLimits(stage *mat.Dense) *mat.Dense {
	charged := t.nearness(false)
	charged.Scale(mat.Trace(stage), charged)
	charged.Add(charged, stage)
	return charged
}

// maxModelFree bounds the inputs of a model-free critic, whose first estimate
// has an unknown for every pair of them.
const maxModelFree = 40

// regressBackup learns the backup from recorded transitions, with no model: it
// regresses each product of two next terms on the products of the critic's inputs.
func (t *trainer) regressBackup() (backup, error) {
	size, d := len(t.kept), t.d
	if size > maxModelFree {
		return nil, fault.Input("adhdp takes up to %d terms and inputs, and this problem has %d; use --method dhp", maxModelFree, size)
	}
	unknowns, responses := size*(size+1)/2, d*(d+1)/2
	const block = 512
	triangle, columns := lsq.NewTriangle(unknowns, responses), make([][]float64, unknowns+responses)
	for i := range columns {
		columns[i] = make([]float64, block)
	}
	rng, c := stream.New(0, "neural start", 0), make([]float64, size)
	for range 16 {
		for row := range block {
			w, next := t.transition(rng)
			square := 0.0
			for j, i := range t.kept {
				c[j] = w[i]
				square += w[i] * w[i]
			}
			// Small and large motions count alike.
			weight, at := 1/(0.1+square), 0
			for _, v := range [][]float64{c, next} {
				eachPair(len(v), func(_, i, j int) { columns[at][row] = weight * v[i] * v[j]; at++ })
			}
		}
		triangle.Add(columns)
	}
	r := triangle.Dense()
	left := lti.Block(r, 0, 0, unknowns, unknowns)
	const clearOfRoundoff = 1e-10
	spectrum, operator := lsq.Spectrum(left), lsq.Solve(left, lti.Block(r, 0, unknowns, unknowns, responses))
	if operator == nil || !(spectrum[unknowns-1] > clearOfRoundoff*spectrum[0]) {
		return nil, fault.Data("adhdp needs products of the signals to vary independently, and in these data they do not; record more episodes with more exploration, or use --method dhp")
	}
	return func(p *mat.Dense) *mat.Dense {
		var pairs mat.VecDense
		weights, s := mat.NewVecDense(responses, nil), mat.NewDense(size, size, nil)
		eachPair(d, func(at, i, j int) { weights.SetVec(at, p.At(i, j)*copies(i, j)) })
		pairs.MulVec(operator, weights)
		eachPair(size, func(at, i, j int) {
			s.Set(i, j, pairs.AtVec(at)/copies(i, j))
			s.Set(j, i, s.At(i, j))
		})
		return s
	}, nil
}

// eachPair visits the upper triangle of an n×n matrix.
func eachPair(n int, visit func(at, i, j int)) {
	at := 0
	for i := range n {
		for j := i; j < n; j++ {
			visit(at, i, j)
			at++
		}
	}
}

// copies counts the entries of a symmetric matrix that equal entry (i, j).
func copies(i, j int) float64 {
	if i == j {
		return 1
	}
	return 2
}

// lens dims the directions in which the value p is nearly flat, such as a slow
// drift of speed. The quadratic solution is right along those, and a network
// that saw them in full would turn its own noise into steady error.
func lens(p *mat.Dense) nn.Matrix {
	faint := 0.03 * mat.Trace(p)
	return spectral(p, func(v float64) float64 { return math.Sqrt(v / (v + faint + math.SmallestNonzeroFloat64)) })
}

// spectral applies f to the eigenvalues of the symmetric p, negative ones as zero.
func spectral(p *mat.Dense, f func(float64) float64) nn.Matrix {
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(lti.Symmetric(p), true)
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	for i, v := range values {
		values[i] = f(max(v, 0))
	}
	return single(lti.Product(&vectors, mat.NewDiagDense(len(values), values), vectors.T()))
}
