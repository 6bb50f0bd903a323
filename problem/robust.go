package problem

// Robust holds the options of the robust learner.
type Robust struct {
	// Horizon is the time, in seconds, over which each plant's cost is summed. A
	// shorter one forgives slow divergence, and so costs the nominal plant less.
	// The default is 256 times the slowest time constant of the nominal loop.
	Horizon float64 `json:"horizon,omitempty"`
}

func (r Robust) check(Spec) error { return CheckRange("robust.horizon", r.Horizon, 0, 1e9) }
