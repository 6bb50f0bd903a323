// Package tune designs an autopilot's gains from a flight log.
package tune

import (
	"context"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// Learner identifies each axis and designs its cascade.
type Learner struct{ Seed uint64 }

// Fit is not built yet.
func (Learner) Fit(context.Context, problem.Spec, dataset.Source) (*controllers.Gains, error) {
	return nil, fault.Input("this method is not built yet")
}
