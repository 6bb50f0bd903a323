package problem

// Adapt holds the options of online adaptation.
type Adapt struct{}

func (Adapt) check(Spec) error { return nil }
