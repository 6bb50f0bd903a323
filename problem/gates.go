package problem

import "github.com/hindgain/hindgain/fault"

// Gates are what gains must achieve on held-out samples before export.
type Gates struct {
	// Stable is the least share of samples that must be stable. Default 1.
	Stable *float64 `json:"stable,omitempty"`
	// CostRatio is the most that the median cost may be, as a multiple of the
	// baseline's. Default 1.
	CostRatio *float64 `json:"cost_ratio,omitempty"`
}

// Thresholds returns both gates with their defaults filled in.
func (g Gates) Thresholds() (stable, costRatio float64) {
	stable, costRatio = 1, 1
	if g.Stable != nil {
		stable = *g.Stable
	}
	if g.CostRatio != nil {
		costRatio = *g.CostRatio
	}
	return stable, costRatio
}

func (g Gates) check() error {
	stable, ratio := g.Thresholds()
	return fault.First(CheckRange("gates.stable", stable, 0, 1), CheckRange("gates.cost_ratio", ratio, 0, 1e6))
}
