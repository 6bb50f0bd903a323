package problem

import "github.com/hindgain/hindgain/fault"

// Basis chooses irl's features: all monomials of the state up to a degree.
type Basis struct {
	Critic int `json:"critic,omitempty"` // from degree 2 up to this; default 2
	Actor  int `json:"actor,omitempty"`  // from degree 1 up to this; default Critic-1
}

// Degrees returns both degrees with their defaults filled in.
func (b Basis) Degrees() (critic, actor int) {
	if critic = b.Critic; critic == 0 {
		critic = max(2, b.Actor+1)
	}
	if actor = b.Actor; actor == 0 {
		actor = critic - 1
	}
	return critic, actor
}

func (b Basis) check() error {
	critic, actor := b.Degrees()
	return fault.First(CheckRange("basis.critic", critic, 2, 6), CheckRange("basis.actor", actor, 1, 5))
}
