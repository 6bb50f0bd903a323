// Package hdp trains neural adaptive critics.
package hdp

import (
	"context"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// Learner trains one design.
type Learner struct {
	Design, Checkpoint string
	Seed               uint64
}

// Fit is not built yet.
func (Learner) Fit(context.Context, problem.Spec, dataset.Source) (*controllers.Gains, error) {
	return nil, fault.Input("this method is not built yet")
}
