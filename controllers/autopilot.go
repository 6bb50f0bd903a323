package controllers

import "github.com/hindgain/hindgain/fault"

// Autopilot is the law of a gain file of kind pid.
type Autopilot struct{}

func (*Autopilot) check(*Gains) error {
	return fault.Key("autopilot", "this build cannot run autopilot gains")
}

// policy returns the cascade as the firmware runs it. Act must not allocate.
func (*Autopilot) policy(*Gains) Policy { return nil }

// words returns the law and its notes.
func (*Autopilot) words() (law string, notes []string) { return "", nil }
