package controllers

import (
	"math"

	"github.com/hindgain/hindgain/controllers/pid"
)

// cascadePolicy runs the proposed gains of each axis, on rates that have
// already passed the gyro's filters.
type cascadePolicy struct {
	laws [3]*pid.Cascade
	// memory holds the direction in which each axis last saturated, then parts,
	// which are the laws' own.
	memory []float64
	parts  [3][]float64
}

// policy returns the cascade as the firmware runs it.
func (a *Autopilot) policy(*Gains) Policy {
	p, size := new(cascadePolicy), len(a.Axes)
	for i, axis := range a.Axes {
		p.laws[i] = pid.NewCascade(axis.Proposed)
		size += p.laws[i].MemorySize()
	}
	p.memory = make([]float64, size)
	rest := p.memory[len(a.Axes):]
	for i, law := range p.laws {
		p.parts[i], rest = rest[:law.MemorySize()], rest[law.MemorySize():]
	}
	return p
}

func (p *cascadePolicy) Reset()            { clear(p.memory) }
func (p *cascadePolicy) Memory() []float64 { return p.memory }

// Act leaves an axis's command at zero, and its memory alone, if any of its
// signals is not finite.
func (p *cascadePolicy) Act(u, x, ref []float64) {
	for i, law := range p.laws {
		miss, forward := -x[3+i], 0.0
		if ref != nil {
			miss, forward = ref[3+i]-x[3+i], ref[i]
		}
		if sum := miss + forward + x[i]; sum-sum != 0 {
			u[i] = 0
			continue
		}
		asked := law.Rate(p.parts[i], law.Attitude(math.Remainder(miss, 2*math.Pi), forward), x[i], p.memory[i])
		if u[i], p.memory[i] = min(max(asked, -1), 1), 0; u[i] != asked {
			p.memory[i] = u[i]
		}
	}
}
