package problem

import "github.com/hindgain/hindgain/fault"

// Adapt holds the options of the online actor-critic. Its episodes are flown as
// the collect section describes them.
type Adapt struct {
	Episodes int `json:"episodes,omitempty"` // default 20
	// Rate is the share of the way to the critic's best gain that the actor
	// moves in one step. Default 0.01.
	Rate float64 `json:"rate,omitempty"`
	// Memory is the time constant, in seconds, with which old data are
	// forgotten. By default they never are.
	Memory float64 `json:"memory,omitempty"`
}

func (a Adapt) check(Spec) error {
	return fault.First(CheckRange("adapt.episodes", a.Episodes, 0, MaxEpisodes), CheckRange("adapt.rate", a.Rate, 0, 1),
		CheckRange("adapt.memory", a.Memory, 0, 1e9))
}

// BeyondFeedback returns the key of an option that a plain gain on x - ref cannot
// honour, or "" if the problem has none.
func (s Spec) BeyondFeedback() string {
	switch l := s.Learn; {
	case s.Cost.Rate != nil:
		return "cost.rate"
	case len(l.Integral) > 0:
		return "learn.integral"
	case l.Order != nil && *l.Order > 0:
		return "learn.order"
	case l.Delay != nil && *l.Delay > 0:
		return "learn.delay"
	}
	return ""
}
