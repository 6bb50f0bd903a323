package problem

// Mapping says how a recording's columns become the problem's signals.
type Mapping struct{}

func (Mapping) check(Spec) error { return nil }
