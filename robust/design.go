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
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
)

const (
	// patience is the excess log cost at which a plant's pull on the gain has
	// halved. Without it, plants that nothing can stabilise outweigh those
	// nearly saved; if unstable plants are ignored, none is saved.
	patience = 15
	// The search gets near on each of several parts of the family, and finishes on all of it.
	parts, roughEvaluations, fineEvaluations = 4, 250, 200
	largestPart                              = 500 // members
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
	// accepted is told of each gain that lowers the whole family's loss.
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
	sums     [][]float64 // each batch's gradient, then its loss
	at, sum  []float64
}

func (d *design) objective(members []member) *objective {
	n, m := members[0].b.Dims()
	o := &objective{design: d, members: members, sum: make([]float64, m*n+1)}
	for range (len(members) + batch - 1) / batch {
		o.horizons, o.sums = append(o.horizons, newHorizon(n, d.doublings)), append(o.sums, make([]float64, m*n+1))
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
	rk, stage := lti.Product(o.r, k), lti.Stage(o.q, o.r, k)
	// The only error is the context's, which ends the search.
	_ = parallel.For(ctx, "", len(o.sums), func(i int) error {
		part, one := o.sums[i], make([]float64, size)
		clear(part)
		for _, p := range o.members[i*batch : min((i+1)*batch, len(o.members))] {
			value, slope := loss(o.horizons[i].logCost(one, p, k, rk, stage) - o.logBest)
			floats.AddScaled(part[:size], slope, one)
			part[size] += value
		}
		return nil
	})
	clear(o.sum)
	for _, part := range o.sums {
		floats.AddScaled(o.sum, 1/float64(len(o.members)), part)
	}
	if math.IsNaN(floats.Sum(o.sum)) {
		o.sum[size] = math.Inf(1) // a step too wild for the arithmetic
	}
	o.at = append(o.at[:0], x...)
	o.evaluations++
	progress.Report(ctx, "designing", int64(o.evaluations), parts*roughEvaluations+fineEvaluations)
	return o.sum[size], o.sum[:size]
}

// descend returns the best gain that BFGS finds from k within its budget, and
// whether it stopped for want of progress before that ran out.
func (o *objective) descend(ctx context.Context, k *mat.Dense, budget int, accepted func(*mat.Dense, float64)) (best *mat.Dense, settled bool) {
	least := math.Inf(1)
	m, n := k.Dims()
	best = k
	// A line search that fails has reached the limit of the arithmetic, and the
	// best gain so far stands.
	result, _ := optimize.Minimize(optimize.Problem{
		Func: func(x []float64) float64 {
			value, _ := o.evaluate(ctx, x)
			if value < least {
				least, best = value, mat.NewDense(m, n, slices.Clone(x))
				accepted(best, value)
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

// search improves k for the centre and the members. It first designs on disjoint
// parts of them, each alone from k. The best of those gains starts the search on
// all, and their scatter about its result gives each entry's standard error.
func (d *design) search(ctx context.Context, centre member, members []member, k *mat.Dense) (best, std *mat.Dense, settled bool) {
	// The centre joins in, or a small family could leave a hole in its middle.
	all := d.objective(append([]member{centre}, members...))
	rough, least := make([]*mat.Dense, parts), math.Inf(1)
	best = k
	size := min(len(members)/parts, largestPart)
	for i := range rough {
		part := members[i*size:][:size]
		rough[i], _ = d.objective(append([]member{centre}, part...)).descend(ctx, k, roughEvaluations, func(*mat.Dense, float64) {})
		if value, _ := all.evaluate(ctx, rough[i].RawMatrix().Data); value < least {
			best, least = rough[i], value
		}
	}
	best, settled = all.descend(ctx, best, fineEvaluations, d.accepted)
	// Variance falls with the members, but not the part that comes from where a search
	// stops in a flat valley. Three times the usual share matches the scatter between seeds.
	return best, lsq.Scatter(rough, best, 3*float64(size)/float64(parts*len(members))), settled
}
