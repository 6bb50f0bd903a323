package plant

import (
	"math/rand/v2"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// dynamics is one set of equations of motion. It holds no state of its own, so
// plants may share it.
type dynamics interface {
	// size is the length of the state; the problem's states come first.
	size() int
	// advance writes the state one step after x, with u held. It may overwrite
	// u with the input realised.
	advance(next, x, u []float64)
}

// body returns dynamics drawn from the file's uncertainty, or the nominal
// dynamics if rng is nil.
type body func(rng *rand.Rand) dynamics

// bodyOf is the table of plant kinds.
func bodyOf(kind string, f *File, s problem.Spec) (body, error) {
	switch kind {
	case "linear":
		return linearBody(f, s)
	case "quadrotor":
		return quadrotorBody(f, s)
	case "stall":
		return stallBody(f, s)
	}
	return nil, fault.Key("kind", "%q is not one of linear, quadrotor, stall", kind)
}
