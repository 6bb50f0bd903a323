package estimate

import (
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
)

// Products are a model-free learner's own statistics, which travel with the
// moments. The learner gives them meaning.
type Products struct {
	// Layout names the method and its columns. Only equal layouts merge.
	Layout string `json:"layout"`
	Rows   int64  `json:"rows"`
	// Long sums the equations over long windows. Short, over short ones, is
	// kept only of short data.
	Long  *lsq.Folds `json:"long"`
	Short *lsq.Folds `json:"short,omitempty"`
}

func (p *Products) check() error {
	if p != nil && (!p.Long.Whole() || p.Short != nil && (!p.Short.Whole() || !p.Short.Like(p.Long))) {
		return fault.Key("products", "does not hold QR factors")
	}
	return nil
}

// plus returns the products of both data, reusing p; nil unless both have them alike.
func (p *Products) plus(other *Products) *Products {
	if p == nil || other == nil || p.Layout != other.Layout || !p.Long.Like(other.Long) {
		return nil
	}
	p.Rows += other.Rows
	if p.Long.Merge(other.Long); p.Short != nil && other.Short != nil {
		p.Short.Merge(other.Short)
	} else {
		p.Short = nil
	}
	return p
}
