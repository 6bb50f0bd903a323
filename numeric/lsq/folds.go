package lsq

import (
	"math"
	"slices"
)

// Folds are the factors of disjoint parts of one regression's rows. Leaving out
// each in turn gives a jackknife.
type Folds struct {
	Rows  int64       `json:"rows"`
	Parts []*Triangle `json:"parts"`
}

// NewFolds returns the given number of parts, with no rows.
func NewFolds(parts, regressors, responses int) *Folds {
	f := &Folds{Parts: make([]*Triangle, parts)}
	for i := range f.Parts {
		f.Parts[i] = NewTriangle(regressors, responses)
	}
	return f
}

// Whole says whether folds read from a file have parts, all of one shape, that
// hold numbers small enough to square.
func (f *Folds) Whole() bool {
	return f != nil && len(f.Parts) > 0 && !slices.ContainsFunc(f.Parts, func(t *Triangle) bool {
		const widest = 1 << 15 // keeps the product below from overflowing
		return t == nil || t.Regressors < 1 || t.Responses < 1 || max(t.Regressors, t.Responses) > widest ||
			len(t.R) != t.Regressors*(t.Regressors+t.Responses) || !t.like(f.Parts[0]) ||
			slices.ContainsFunc(t.R, func(v float64) bool { return math.Abs(v) > 1e150 })
	})
}

func (t *Triangle) like(other *Triangle) bool {
	return t.Regressors == other.Regressors && t.Responses == other.Responses
}

// Like says whether other has the same shape.
func (f *Folds) Like(other *Folds) bool {
	return len(f.Parts) == len(other.Parts) && f.Parts[0].like(other.Parts[0])
}

// Merge takes in the rows of folds of the same shape.
func (f *Folds) Merge(other *Folds) {
	f.Rows += other.Rows
	for i, part := range f.Parts {
		part.Merge(other.Parts[i])
	}
}

// Without returns the factor of all parts but one; of all if there is no such part.
func (f *Folds) Without(part int) *Triangle {
	t := NewTriangle(f.Parts[0].Regressors, f.Parts[0].Responses)
	first := true
	for i, other := range f.Parts {
		if i != part && first {
			copy(t.R, other.R)
			first = false
		} else if i != part {
			t.Merge(other)
		}
	}
	return t
}
