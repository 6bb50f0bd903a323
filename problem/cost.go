package problem

import (
	"maps"
	"math"
	"slices"

	"github.com/hindgain/hindgain/fault"
)

// Cost is the stage cost eᵀQe + uᵀRu + ΔuᵀRateΔu with e = x - ref, and no ½.
// Discrete-time learners sum it over steps; irl integrates it.
type Cost struct {
	Q    Weights `json:"Q,omitempty"`
	R    Weights `json:"R,omitempty"`
	Rate Weights `json:"rate,omitempty"` // on the change of input in one step
	// Largest gives the weights as each signal's largest acceptable value v,
	// meaning 1/v². [Parse] turns it into Q and R.
	Largest  map[string]float64 `json:"largest,omitempty"`
	Discount float64            `json:"discount,omitempty"` // λ, per second
}

// Gamma returns the discount factor for one step of dt seconds, exp(-λ·dt).
func (c Cost) Gamma(dt float64) float64 { return math.Exp(-c.Discount * dt) }

func (c *Cost) resolve(s Spec) error {
	if c.Largest == nil {
		return nil
	}
	if c.Q != nil || c.R != nil {
		return fault.Key("cost.largest", "give either this or Q and R, not both")
	}
	names := slices.Concat(s.States, s.Inputs)
	weights := make([]float64, len(names))
	for _, name := range slices.Sorted(maps.Keys(c.Largest)) {
		key, v := "cost.largest."+name, c.Largest[name]
		if err := CheckName(key, name, names...); err != nil {
			return err
		}
		if v <= 0 {
			return fault.Key(key, "is %g; give the largest acceptable size, above zero", v)
		}
		weights[Index(names, name)] = 1 / (v * v)
	}
	n := len(s.States)
	if i := slices.Index(weights[n:], 0); i >= 0 {
		return fault.Key("cost.largest", "has no value for the input %q; every input needs one", s.Inputs[i])
	}
	c.Q, c.R, c.Largest = Diagonal(weights[:n]...), Diagonal(weights[n:]...), nil
	return nil
}

func (c Cost) check(n, m int) error {
	if c.Q == nil || c.R == nil {
		return fault.Key("cost", "needs Q and R, as in cost: {Q: [5, 0.2], R: [0.01]}, or largest")
	}
	if err := fault.First(c.Q.check("cost.Q", n, "states", false), c.R.check("cost.R", m, "inputs", true)); err != nil {
		return err
	}
	if slices.Max(typical(nil, c.Q)) == 0 {
		return fault.Key("cost.Q", "is all zero; give a weight to the states that matter")
	}
	if c.Discount < 0 {
		return fault.Key("cost.discount", "is a rate per second and cannot be negative; 0 means no discount")
	}
	if c.Rate != nil {
		return c.Rate.check("cost.rate", m, "inputs", false)
	}
	return nil
}
