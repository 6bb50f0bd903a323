package pipeline

import (
	"context"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/plant"
)

// holdoutSimulator returns models drawn from recordings that the fit never saw.
func holdoutSimulator(ctx context.Context, g *controllers.Gains, j ValidateJob) (*plant.Simulator, error) {
	return nil, fault.Input("--holdout is not built yet")
}
