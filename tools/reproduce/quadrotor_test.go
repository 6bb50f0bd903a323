package main

import (
	"context"
	"testing"

	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

func TestTheLearnedCascadeTracksPathsThatItNeverFlew(t *testing.T) {
	c, err := learnCascade(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	s := c.position.spec
	pid := steadyError(c.positionGains, s, nominal(c.overPD), true)
	for name, path := range map[string][]problem.Signal{"spiral": s.Task.Reference.Signals, "line": line, "eight": eight} {
		s.Task.Reference.Signals = path
		if miss := steadyError(c.positionGains, s, nominal(c.overLearned), false); !(miss <= min(5, pid/10)) {
			t.Errorf("%s: %.3g mm, against the PID's %.3g mm on the spiral", name, miss, pid)
		}
	}

	s.Task.Reference.Signals = line
	c.position.file.Uncertainty = &plant.Uncertainty{Mass: 0.2, Wind: 1}
	sim, err := c.position.simulator()
	if err == nil {
		sim, err = sim.WithInner(c.attitudeGains)
	}
	if err != nil {
		t.Fatal(err)
	}
	draw := func() plant.Plant { return sim.Varied.Draw(stream.New(0, "test", 0)) }
	if with, without := steadyError(c.positionGains, s, draw(), false), steadyError(c.plain, s, draw(), false); !(with < 0.01 && without > 10) {
		t.Errorf("mass and wind leave %.3g mm with integral action and %.3g mm without", with, without)
	}
}
