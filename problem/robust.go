package problem

// Robust holds the options of the robust learner.
type Robust struct{}

func (Robust) check(Spec) error { return nil }
