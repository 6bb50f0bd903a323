package offpolicy

import (
	"context"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// QLearn is model-free Q-learning by least squares.
type QLearn struct{}

// Fit is not built yet.
func (QLearn) Fit(context.Context, problem.Spec, dataset.Source) (*controllers.Gains, error) {
	return nil, fault.Input("this method is not built yet")
}
