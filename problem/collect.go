package problem

import (
	"cmp"
	"errors"
	"strings"

	"github.com/hindgain/hindgain/fault"
)

// Collect says how `collect sim` flies.
type Collect struct {
	Episodes int     `json:"episodes,omitempty"` // default 10
	Seconds  float64 `json:"seconds,omitempty"`  // per episode; default 2,000 steps
	Initial  Each    `json:"initial,omitempty"`  // deviation of the first error; default 0.1/√Qᵢᵢ
	// Vary flies each episode on its own draw of the plant's uncertainty, not
	// on the nominal plant.
	Vary    bool    `json:"vary,omitempty"`
	Explore Explore `json:"explore,omitzero"`
	// Reference is flown while collecting, in place of the task's.
	Reference Reference `json:"reference,omitzero"`
}

// Explore is the noise added to each input.
type Explore struct {
	Kind  string   `json:"kind,omitempty"`  // coloured (default), sines, chirp or none
	Size  Each     `json:"size,omitempty"`  // RMS; default 0.1/√Rⱼⱼ
	Pole  *float64 `json:"pole,omitempty"`  // coloured: per-step pole, default 0.9
	Count int      `json:"count,omitempty"` // sines: how many, default 20
	// Hz is the band of sines or a chirp. It defaults to one cycle per
	// episode up to a tenth of the sample rate.
	Hz []float64 `json:"hz,omitempty"`
}

const (
	defaultSteps = 2000
	// MaxEpisodes bounds the episodes of one simulated dataset.
	MaxEpisodes = 10_000_000
)

// steps converts seconds to steps of dt, with 0 meaning the default.
func steps(seconds, dt float64) int {
	if seconds == 0 {
		return defaultSteps
	}
	return int(max(1, min(seconds/dt+0.5, MaxSteps+1)))
}

// Steps returns the number of transitions in an episode.
func (c Collect) Steps(dt float64) int { return steps(c.Seconds, dt) }

// CollectInitial returns the deviation of each state's first error when collecting.
func (s Spec) CollectInitial() []float64 { return typical(s.Collect.Initial, s.Cost.Q) }

// ExploreSize returns the RMS exploration on each input.
func (s Spec) ExploreSize() []float64 { return typical(s.Collect.Explore.Size, s.Cost.R) }

// Training returns the problem with the reference that is flown while collecting
// as its task's.
func (s Spec) Training() Spec {
	if s.Collect.Reference.Stated() {
		s.Task.Reference = s.Collect.Reference
	}
	return s
}

// underCollect moves an error about a reference from the task's key to this section's.
func underCollect(err error) error {
	if key, ok := errors.AsType[*fault.KeyError](err); ok {
		key.Path = strings.Replace(key.Path, "task.", "collect.", 1)
	}
	return err
}

func (c Collect) check(s Spec) error {
	e := c.Explore
	if e.Hz != nil && (len(e.Hz) != 2 || e.Hz[0] <= 0 || e.Hz[1] < e.Hz[0]) {
		return fault.Key("collect.explore.hz", "is the lowest and highest frequency, as in [0.1, 5]")
	}
	if e.Pole != nil && !(0 <= *e.Pole && *e.Pole < 1) {
		return fault.Key("collect.explore.pole", "is %g; give a value from 0 (white noise) to below 1", *e.Pole)
	}
	return fault.First(
		underCollect(c.Reference.check(s)),
		CheckRange("collect.episodes", c.Episodes, 0, MaxEpisodes),
		CheckRange("collect.seconds", c.Seconds, 0, 1e9),
		c.Initial.CheckSizes("collect.initial", len(s.States)),
		CheckName("collect.explore.kind", cmp.Or(e.Kind, "coloured"), "coloured", "colored", "sines", "chirp", "none"),
		e.Size.CheckSizes("collect.explore.size", len(s.Inputs)),
		CheckRange("collect.explore.count", e.Count, 0, 10_000))
}
