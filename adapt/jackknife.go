package adapt

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
)

// The steps are dealt to folds in stretches, long enough to be nearly
// independent despite the filter.
const folds, stretch = 8, 250

// jackknife keeps the model's normal equations in folds, so that it can be
// solved again without each.
type jackknife struct {
	sums  [folds]*mat.Dense // Σ [row; change]·rowᵀ, with row in typical sizes
	steps int
}

func newJackknife(n, regressors int) (j jackknife) {
	for f := range j.sums {
		j.sums[f] = mat.NewDense(regressors+n, regressors, nil)
	}
	return j
}

// add takes one row of the given weight, and forgets as the model does.
func (j *jackknife) add(row, change []float64, weight, keep float64) {
	sums := j.sums[j.steps/stretch%folds]
	for i, v := range row {
		floats.AddScaled(sums.RawRowView(i), weight*v, row)
	}
	for i, v := range change {
		floats.AddScaled(sums.RawRowView(len(row)+i), weight*v, row)
	}
	if j.steps++; j.steps%stretch == 0 {
		for _, sums := range j.sums {
			floats.Scale(math.Pow(keep, stretch), sums.RawMatrix().Data)
		}
	}
}

// without returns the one-step map of all folds but one; of all if there is no such fold.
func (l *model) without(fold int) *model {
	d := len(l.sizes)
	sums := mat.NewDense(d+l.n, d, nil)
	for f, part := range l.jackknife.sums {
		if f != fold {
			sums.Add(sums, part)
		}
	}
	change := lsq.Factorise(lti.Block(sums, 0, 0, d, d)).Solve(mat.DenseCopyOf(lti.Block(sums, d, 0, l.n, d).T()))
	g := mat.NewDense(l.n, d, nil)
	g.Copy(lti.Identity(l.n))
	g.Apply(func(i, j int, v float64) float64 { return v + change.At(j, i)/l.sizes[j] }, g)
	return &model{n: l.n, m: l.m, g: g}
}

// standardError returns that of each entry of the last good gain: the jackknife's,
// with its distance from the best gain for all the data. It is nil if a fold is
// all that makes the gain stable.
func (c *Controller) standardError() *mat.Dense {
	var best []*mat.Dense
	for fold := -1; fold < folds; fold++ {
		// A round of policy iteration is a Newton step to that map's own best gain.
		l, critic := c.model.without(fold), newCritic(c.spec, c.dt)
		if !critic.startFrom(l, c.good) || !critic.sweep(l.g) {
			return nil
		}
		best = append(best, critic.best)
	}
	std := lsq.Scatter(best[1:], best[0], (folds-1.0)/folds)
	std.Apply(func(i, j int, v float64) float64 { return math.Hypot(v, c.good.At(i, j)-best[0].At(i, j)) }, std)
	return std
}
