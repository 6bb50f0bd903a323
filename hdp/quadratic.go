package hdp

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/numeric/nn"
)

// quadraticProblem is the problem near rest, with its limits left out. Its
// critic reads c = ahead·w: the next terms, unless there is no model.
type quadraticProblem struct {
	ahead   *mat.Dense
	foresee backup // nil with a model
	inputs  int
	gamma   float64
}

// quadratic is its solution: u = -k·f, with value fᵀ·p·f and critic cᵀ·critic·c.
type quadratic struct{ k, p, critic *mat.Dense }

// solve minimises the sum of wᵀ·stage·w, or evaluates the gain fixed if that is
// not nil.
func (q *quadraticProblem) solve(ctx context.Context, stage, fixed *mat.Dense) (quadratic, error) {
	if q.foresee != nil {
		return q.iterate(ctx, stage, fixed)
	}
	var step mat.Dense
	step.Scale(math.Sqrt(q.gamma), q.ahead)
	// under returns the dynamics and stage cost of the terms when u = -kf.
	under := func(k *mat.Dense) (a, cost *mat.Dense) {
		return lti.Product(&step, pointOf(k)), lti.Product(pointOf(k).T(), stage, pointOf(k))
	}
	if fixed != nil {
		p, err := lti.Lyapunov(under(fixed))
		return quadratic{fixed, p, p}, noStart(err)
	}
	// Measured from the gain that minimises one stage, u has no cross term with f.
	myopic, err := greedy(stage, q.inputs)
	if err != nil {
		return quadratic{}, noStart(err)
	}
	d, m := step.RawMatrix().Rows, q.inputs
	a, cost := under(myopic)
	k, p, err := lti.Riccati(a, lti.Block(&step, 0, d, d, m), cost, lti.Block(stage, d, d, m, m))
	if err == nil {
		k.Add(k, myopic)
	}
	return quadratic{k, p, p}, noStart(err)
}

func noStart(err error) error {
	if err == nil {
		return nil
	}
	return fault.Data("the model has a growing mode that no input can stabilise; check the problem's signals and any stated model, or record with more exploration")
}

// greedy returns the k for which u = -kf minimises wᵀsw, for m inputs.
func greedy(s *mat.Dense, m int) (*mat.Dense, error) {
	d := s.RawMatrix().Rows - m
	return lti.Greedy(lti.Block(s, d, d, m, m), lti.Block(s, d, 0, m, d))
}

// typical returns the mean of a quadratic form, in the terms or in the whole
// point, over the data.
func (t *trainer) typical(form *mat.Dense) float64 {
	size, _ := form.Dims()
	return mat.Trace(lti.Product(form, lti.Block(t.spread, 0, 0, size, size)))
}

// pointOf returns [I; -k], which maps f to its point under u = -kf.
func pointOf(k *mat.Dense) *mat.Dense {
	var point, minus mat.Dense
	minus.Scale(-1, k)
	point.Stack(lti.Identity(k.RawMatrix().Cols), &minus)
	return &point
}

// nearness returns the N for which wᵀNw sums the squared share of each limit that
// w uses. Summed over a flight, it is under about 1 if no limit is met.
func (t *trainer) nearness() *mat.Dense {
	near := mat.NewDense(t.d+t.m, t.d+t.m, nil)
	for i, scale := range t.scale[t.d:] {
		const least = 1e-2 // room, for an input that rests on a limit
		lo, hi, rate := t.spec.Limits.At(i)
		room, step := max(least, min(t.trim[i]-lo, hi-t.trim[i])/scale), rate*t.dt/scale
		// An input that needs many steps to reach its limit shares the count among
		// them. Otherwise a small, steady input would add up to a false alarm.
		if math.IsInf(step, 0) {
			near.Set(t.d+i, t.d+i, 1/(room*room))
		} else {
			near.Set(t.d+i, t.d+i, min(1, step/room)/(room*room))
			near.RankOne(near, 1/(step*step), t.change(i), t.change(i))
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
	const first, tries, tolerated = 2, 3, 1.02 // first is per length of the task
	q.gamma = math.Exp(-first / float64(t.spec.TaskSteps(t.dt)))
	for try := 1; ; try++ {
		start, err := q.solve(ctx, stage, nil)
		if err != nil || try == tries {
			return start, err
		}
		further := quadraticProblem{ahead: t.model.atRest(), inputs: t.m, gamma: math.Pow(q.gamma, 0.25)}
		best, unsolvable := further.solve(ctx, stage, nil)
		ours, unstable := further.solve(ctx, stage, start.k)
		if unsolvable != nil || unstable == nil && t.stabilises(start.k) && t.typical(ours.p) <= tolerated*t.typical(best.p) {
			return start, ctx.Err()
		}
		q.gamma = further.gamma
	}
}

// withLimits returns the stage cost plus a charge for nearing each limit.
// Its value is large in just those directions that lead to one.
func (t *trainer) withLimits(stage *mat.Dense) *mat.Dense {
	charged := t.nearness()
	charged.Scale(t.typical(stage), charged)
	charged.Add(charged, stage)
	return charged
}

// lens whitens inputs of the given covariance, but dims the directions in which
// the value p is nearly flat, such as a slow drift of speed. The quadratic
// solution is right along those, and a network that saw them in full would turn
// its own noise into steady error. Its square is (spread + faint·p⁻¹)⁻¹.
func lens(p, spread *mat.Dense) nn.Matrix {
	half := squareRoot(p)
	seen := lti.Product(half, spread, half)
	faint := 0.025*mat.Trace(seen) + math.SmallestNonzeroFloat32
	return single(squareRoot(lti.Product(half, spectral(seen, func(v float64) float64 { return 1 / (v + faint) }), half)))
}

func squareRoot(p *mat.Dense) *mat.Dense { return spectral(p, math.Sqrt) }

// spectral applies f to the eigenvalues of the symmetric p, negative ones as zero.
func spectral(p *mat.Dense, f func(float64) float64) *mat.Dense {
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(lti.Symmetric(p), true)
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	for i, v := range values {
		values[i] = f(max(v, 0))
	}
	return lti.Product(&vectors, mat.NewDiagDense(len(values), values), vectors.T())
}
