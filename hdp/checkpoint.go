package hdp

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"io"
	"slices"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/numeric/nn"
)

// checkpointVersion is the version of the checkpoints that this build writes.
const checkpointVersion = 1

// Checkpoint is where training keeps its whole state after each round. A run
// resumed from it ends with the weights of one that was never interrupted.
type Checkpoint struct {
	Name string // for messages
	// Saved is what an earlier run left, or nil to begin.
	Saved []byte
	// Save stores what write writes, replacing the old content all at once.
	Save func(write func(io.Writer) error) error
}

// saved is a checkpoint file. Scales and the model are not in it: they follow
// from the problem and the data, which Run identifies.
type saved struct {
	FormatVersion int       `json:"format_version"`
	Method        string    `json:"method"`
	Run           string    `json:"run"`
	Results       []result  `json:"rounds"`
	Actor         *nn.Net   `json:"actor"`
	Critic        *nn.Net   `json:"critic"`
	Best          []float32 `json:"best_actor"`
	Rollouts      []float32 `json:"rollouts"`
}

// fingerprint hashes everything that decides a run's result.
func (t *trainer) fingerprint(c course) (string, error) {
	hash := sha256.New()
	err := fault.First(json.NewEncoder(hash).Encode([]any{t.name, t.seed, t.spec, t.options, t.dt, c.rounds, c.per, c.plant, t.replay.transitions}),
		binary.Write(hash, binary.LittleEndian, t.replay.values))
	return hex.EncodeToString(hash.Sum(nil)), err
}

// resume returns the state to go on from, and puts its weights in place.
func (t *trainer) resume(c course) (*saved, error) {
	if c.checkpoint == nil {
		return new(saved), nil
	}
	run, err := t.fingerprint(c)
	if err != nil || c.checkpoint.Saved == nil {
		return &saved{FormatVersion: checkpointVersion, Method: t.name, Run: run}, err
	}
	name, s := c.checkpoint.Name, new(saved)
	if err := config.JSON(name, "checkpoint", c.checkpoint.Saved, checkpointVersion, s); err != nil {
		return nil, err
	}
	switch {
	case s.Run == "":
		return nil, fault.Input("%s is not a checkpoint; name another file", name)
	case s.Run != run:
		return nil, fault.Input("%s is the checkpoint of another run: the data, problem, method or seed differ. Delete it to start again, or name another file", name)
	case !t.actor.net.Like(s.Actor) || !t.criticNet.Like(s.Critic) || len(s.Best) != len(s.Actor.Weights) || len(s.Rollouts) != len(t.actor.w.Data) ||
		len(s.Results) == 0 || len(s.Results) > c.rounds+1 || slices.ContainsFunc(s.Results, func(r result) bool { return r.Cost < 0 }):
		return nil, fault.Input("%s is a damaged checkpoint; delete it to start again", name)
	}
	s.Actor.Lens, s.Critic.Lens = t.actor.net.Lens, t.criticNet.Lens
	*t.actor.net, *t.criticNet = *s.Actor, *s.Critic
	copy(t.actor.w.Data, s.Rollouts)
	return s, nil
}

func (t *trainer) save(c course, s *saved) error {
	if c.checkpoint == nil {
		return nil
	}
	s.Actor, s.Critic, s.Rollouts = t.actor.net, t.criticNet, t.actor.w.Data
	return c.checkpoint.Save(func(w io.Writer) error { return json.NewEncoder(w).Encode(s) })
}
