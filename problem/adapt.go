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
