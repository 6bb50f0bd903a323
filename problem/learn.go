package problem

// Learn holds the options of the least-squares learners.
type Learn struct{}

func (Learn) check(Spec) error { return nil }
