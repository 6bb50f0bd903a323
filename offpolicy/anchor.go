package offpolicy

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
)

// anchor steadies qlearn's regression when s has history. Successive samples of
// a smooth signal have nearly dependent products, so noise would decide most of
// the critic. A ridge pulls just those directions to what the linear fit implies.
type anchor struct {
	step *mat.Dense // s⁺ = step·z; nil for no anchor
	// strength is the singular value, of columns of unit length, below which a
	// direction of the regression follows the linear fit more than the data.
	strength float64
}

// anchors returns those to try, the one that leaves most to the data first.
func (e *evidence) anchors() []anchor {
	if e.model.Hidden == nil {
		return []anchor{{}}
	}
	var step mat.Dense
	step.Augment(e.a, e.b)
	return []anchor{{&step, 0.2}, {&step, 1}, {&step, 3}}
}

// hold returns the regression with one more equation for each unknown.
func (a anchor) hold(b *bellman, data regression) regression {
	if a.step == nil {
		return data
	}
	size, unknowns := b.n+b.m, len(data.regressors)
	ridge, implied := mat.NewDense(unknowns, unknowns, nil), mat.NewDense(unknowns, len(data.critics), nil)
	for i := range unknowns {
		ridge.Set(i, i, a.strength*mat.Norm(data.sums.ColView(i), 2))
	}
	for j, c := range data.critics {
		p, q := b.critic[c][0], b.critic[c][1]
		change := mat.NewDense(size, size, nil)
		change.Outer(1, a.step.RowView(p), a.step.RowView(q))
		change.Set(p, q, change.At(p, q)-1)
		implied.SetCol(j, quadraticWeights(change, data.regressors))
	}
	var sums, changes mat.Dense
	sums.Stack(data.sums, ridge)
	changes.Stack(data.changes, lti.Product(ridge, implied))
	data.sums, data.changes = &sums, &changes
	return data
}

// notes says how much of the regression the data decide.
func (a anchor) notes(b *bellman, offset bool) []string {
	if a.step == nil {
		return nil
	}
	values, own := lsq.Spectrum(b.regression(b.folds.Without(-1), offset, false).sums), 0.0
	for _, v := range values {
		own += v * v / (v*v + a.strength*a.strength)
	}
	return []string{fmt.Sprintf("With history this is not wholly model-free: the data fix about %.2g of the critic's %d directions, and a linear fit the rest.", own, len(values))}
}
