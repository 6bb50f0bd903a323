package pipeline

import (
	"context"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/validate"
)

// validateAutopilot judges a gain file of kind pid.
func validateAutopilot(ctx context.Context, g *controllers.Gains, j ValidateJob) (*validate.Report, error) {
	return nil, fault.Input("autopilot validation is not built yet")
}
