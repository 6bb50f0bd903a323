package problem

// Neural holds the options of the neural learners.
type Neural struct{}

func (Neural) check(Spec) error { return nil }
