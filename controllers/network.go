package controllers

import "github.com/hindgain/hindgain/fault"

// Network is the law of a gain file of kind mlp.
type Network struct{}

func (*Network) check(*Gains) error { return fault.Key("network", "this build cannot run networks") }

// law returns the map from terms to the input before limits. It must not allocate.
func (*Network) law(*Gains) func(u, f []float64) { return nil }

// words returns the law and its notes; f is how the vector of terms is written.
func (*Network) words(f string) (law string, notes []string) { return "", nil }
