package pipeline

import (
	"context"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

// adaptNeural trains the neural design j.Method while it flies. start may be nil.
func adaptNeural(ctx context.Context, j AdaptJob, s problem.Spec, sim *plant.Simulator, start *controllers.Gains) (*controllers.Gains, error) {
	return nil, fault.Input("this method is not built yet")
}
