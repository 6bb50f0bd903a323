package pipeline

import (
	"context"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
)

// openMapped reads recordings as the problem file at problemPath maps them.
func openMapped(ctx context.Context, paths []string, problemPath string) (dataset.Source, error) {
	return nil, fault.Input("mapped recordings are not built yet")
}
