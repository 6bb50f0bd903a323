package robust

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/hindgain/hindgain/internal/parallel"
	"github.com/hindgain/hindgain/internal/progress"
	"github.com/hindgain/hindgain/numeric/lti"
)

const (
	// patience is the excess log cost at which a plant's pull on the gain has
	// halved. Without it, plants that nothing can stabilise outweigh those
	// nearly saved; if unstable plants are ignored, none is saved.
	patience = 5
	// The search gets near on a third of the family, and finishes on all of it.
	roughEvaluations, fineEvaluations = 600, 250
	roughLeast                        = 200 // members
	// batch is how many members one job sums. It is fixed so that the order of
	// additions does not depend on the cores.
	batch = 50
)

// design is the search for one gain, in scaled units.
type design struct {
	q, r      *mat.Dense
	doublings int
	logBest   float64 // of the nominal plant's least cost

	evaluations int
	// accepted is told of each gain that lowers the loss.
	accepted func(k *mat.Dense, loss float64)
}

// loss is a plant's part in the objective, and its slope, given the logarithm
// of its cost as a multiple of the nominal plant's best.
func loss(excess float64) (value, slope float64) {
	if excess < 0 {
		return excess, 1
	}
	return patience * math.Log1p(excess/patience), 1 / (1 + excess/patience)
}

// objective is the mean loss over some members, remembered for the last gain tried.
type objective struct {
	*design
	members  []member
	horizons []*horizon  // one per batch
	parts    [][]float64 // each batch's gradient, then its loss
	at, sum  []float64
}

func (d *design) objective(members []member) *objective {
	n, m := members[0].b.Dims()
	o := &objective{design: d, members: members, sum: make([]float64, m*n+1)}
	for range (len(members) + batch - 1) / batch {
		o.horizons, o.parts = append(o.horizons, newHorizon(n, d.doublings)), append(o.parts, make([]float64, m*n+1))
	}
	return o
}

// evaluate returns the mean loss of the gain x, row by row, and its gradient.
func (o *objective) evaluate(ctx context.Context, x []float64) (value float64, gradient []float64) {
	size := len(x)
	if slices.Equal(x, o.at) {
		return o.sum[size], o.sum[:size]
	}
	n, m := o.members[0].b.Dims()
	k := mat.NewDense(m, n, x)
	rk := lti.Product(o.r, k)
	stage := lti.Product(k.T(), rk)
	stage.Add(stage, o.q)
	// The only error is the context's, which ends the search.
	_ = parallel.For(ctx, "", len(o.parts), func(i int) error {
		part, one := o.parts[i], make([]float64, size)
		clear(part)
		for _, p := range o.members[i*batch : min((i+1)*batch, len(o.members))] {
			value, slope := loss(o.horizons[i].logCost(one, p, k, rk, stage) - o.logBest)
			floats.AddScaled(part[:size], slope, one)
			part[size] += value
		}
		return nil
	})
	clear(o.sum)
	for _, part := range o.parts {
		floats.AddScaled(o.sum, 1/float64(len(o.members)), part)
	}
	if math.IsNaN(floats.Sum(o.sum)) {
		o.sum[size] = math.Inf(1) // a step too wild for the arithmetic
	}
	o.at = append(o.at[:0], x...)
	o.evaluations++
	progress.Report(ctx, "designing", int64(o.evaluations), roughEvaluations+fineEvaluations)
	return o.sum[size], o.sum[:size]
}

// descend returns the best gain that BFGS finds from k within its budget, and
// whether it stopped for want of progress before that ran out.
func (d *design) descend(ctx context.Context, members []member, k *mat.Dense, budget int) (best *mat.Dense, settled bool) {
	o, least := d.objective(members), math.Inf(1)
	m, n := k.Dims()
	best = k
	// A line search that fails has reached the limit of the arithmetic, and the
	// best gain so far stands.
	result, _ := optimize.Minimize(optimize.Problem{
		Func: func(x []float64) float64 {
			value, _ := o.evaluate(ctx, x)
			if value < least {
				least, best = value, mat.NewDense(m, n, slices.Clone(x))
				d.accepted(best, value)
			}
			return value
		},
		Grad: func(dst, x []float64) {
			_, gradient := o.evaluate(ctx, x)
			copy(dst, gradient)
		},
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}, mat.DenseCopyOf(k).RawMatrix().Data, &optimize.Settings{FuncEvaluations: budget, GradientThreshold: 1e-9,
		Converger: &optimize.FunctionConverge{Absolute: 1e-6, Iterations: 20}}, &optimize.BFGS{})
	return best, result != nil && result.Status != optimize.FunctionEvaluationLimit
}

// search improves k for the members.
func (d *design) search(ctx context.Context, members []member, k *mat.Dense) (best *mat.Dense, settled bool) {
	rough := min(len(members), max(roughLeast, len(members)/3))
	k, _ = d.descend(ctx, members[:rough], k, roughEvaluations)
	return d.descend(ctx, members, k, fineEvaluations)
}
