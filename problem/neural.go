package problem

import (
	"cmp"
	"strings"

	"github.com/hindgain/hindgain/fault"
)

// Neural holds the options of the neural methods. Zero means the default.
type Neural struct {
	Hidden     int     `json:"hidden,omitempty"`      // units in each of the two hidden layers; default 32
	Updates    int     `json:"updates,omitempty"`     // default 20,000
	Batch      int     `json:"batch,omitempty"`       // samples in an update; default 128
	ActorRate  float64 `json:"actor_rate,omitempty"`  // Adam's first step size; default 0.0002
	CriticRate float64 `json:"critic_rate,omitempty"` // default 0.001
	// Discount is the rate per second at which training forgets the future. It
	// defaults to cost.discount, or with none to about two over the task's length.
	Discount float64 `json:"discount,omitempty"`
	// Exploration is the noise on a model rollout's input, as a share of the
	// input's RMS in the data. Default 0.1.
	Exploration *float64 `json:"exploration,omitempty"`
	// Model is linear (the default: the problem's own, or else identified) or
	// network, for a nonlinear plant whose whole state is measured.
	Model string `json:"model,omitempty"`
	// Linear is the law that the network adds to: optimal (the default), which
	// is the best gain for the unlimited plant, or baseline, or none.
	Linear string `json:"linear,omitempty"`
	// ResidualScale multiplies the most that the network can add. Default 1.
	ResidualScale float64 `json:"residual_scale,omitempty"`
	// Imitate is the number of updates in which the actor first learns to copy
	// the baseline.
	Imitate int `json:"imitate,omitempty"`
	// CriticCycle and ActorCycle make the networks take turns of so many
	// updates. Without them both learn in every update.
	CriticCycle int `json:"critic_cycle,omitempty"`
	ActorCycle  int `json:"actor_cycle,omitempty"`
}

// The linear parts of a neural law.
const (
	LinearOptimal  = "optimal"
	LinearBaseline = "baseline"
	LinearNone     = "none"
)

// LinearPart returns Linear in lower case, with its default filled in.
func (n Neural) LinearPart() string { return strings.ToLower(cmp.Or(n.Linear, LinearOptimal)) }

// NetworkModel says whether a network is to learn the plant's dynamics.
func (n Neural) NetworkModel() bool { return strings.EqualFold(n.Model, "network") }

// NeedsBaseline says whether the law adds to the baseline or imitates it.
func (n Neural) NeedsBaseline() bool { return n.LinearPart() == LinearBaseline || n.Imitate > 0 }

func (n Neural) check(s Spec) error {
	const mostUpdates = 100_000_000
	switch {
	case (n.CriticCycle == 0) != (n.ActorCycle == 0):
		return fault.Key("neural", "give both critic_cycle and actor_cycle, or neither")
	case n.NeedsBaseline() && !s.Baseline.Stated():
		return fault.Key("neural", "linear: baseline and imitate need a baseline; add one to the problem")
	case n.NetworkModel() && s.Model != nil:
		return fault.Key("neural.model", "a network model is learned from the data; remove this or the stated model")
	case n.Exploration != nil && !(0 <= *n.Exploration && *n.Exploration <= 10):
		return CheckRange("neural.exploration", *n.Exploration, 0, 10)
	}
	return fault.First(CheckRange("neural.hidden", n.Hidden, 0, 512), CheckRange("neural.updates", n.Updates, 0, mostUpdates),
		CheckRange("neural.batch", n.Batch, 0, 4096), CheckRange("neural.actor_rate", n.ActorRate, 0, 1e6),
		CheckRange("neural.critic_rate", n.CriticRate, 0, 1e6), CheckRange("neural.discount", n.Discount, 0, 1e6),
		CheckName("neural.model", cmp.Or(n.Model, "linear"), "linear", "network"),
		CheckName("neural.linear", n.LinearPart(), LinearOptimal, LinearBaseline, LinearNone),
		CheckRange("neural.residual_scale", n.ResidualScale, 0, 1e3), CheckRange("neural.imitate", n.Imitate, 0, mostUpdates),
		CheckRange("neural.critic_cycle", n.CriticCycle, 0, mostUpdates), CheckRange("neural.actor_cycle", n.ActorCycle, 0, mostUpdates))
}
