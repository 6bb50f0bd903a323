// Package robust learns one gain for a family of plants.
package robust

import (
	"context"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// Learner designs on a model identified per episode.
type Learner struct{ Seed uint64 }

// Fit is not built yet.
func (Learner) Fit(context.Context, problem.Spec, dataset.Source) (*controllers.Gains, error) {
	return nil, fault.Input("this method is not built yet")
}
