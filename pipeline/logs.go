package pipeline

import (
	"context"

	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
)

// LogJob is the work of `collect log`.
type LogJob struct {
	Logs         []string
	Problem, Out string
}

// CollectLog imports recordings and writes the dataset. With a problem file it
// reads the signals that the problem maps; without, an autopilot's rate loops.
func CollectLog(ctx context.Context, j LogJob) (*collect.Contents, error) {
	if err := guard([]string{j.Out}, append([]string{j.Problem}, j.Logs...)...); err != nil {
		return nil, err
	}
	var src dataset.Source
	var err error
	if j.Problem != "" {
		src, err = openMapped(ctx, j.Logs, j.Problem)
	} else {
		src, err = openFlights(ctx, j.Logs)
	}
	if err != nil {
		return nil, err
	}
	return store(ctx, j.Out, src)
}

// openFlights reads the autopilot logs of one vehicle.
func openFlights(ctx context.Context, paths []string) (dataset.Source, error) {
	return nil, fault.Input("flight logs are not built yet")
}

// Inspect says what a file holds.
func Inspect(ctx context.Context, path string) (*collect.Contents, error) {
	src, err := dataset.Open(ctx, []string{path}, nil, nil)
	if err != nil {
		return nil, err
	}
	contents := collect.ContentsOf(src.Meta())
	return contents, src.Scan(ctx, func(e *dataset.Episode) error { contents.Add(e); return nil })
}
