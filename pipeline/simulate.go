package pipeline

import (
	"context"
	"io"

	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

// SimJob is the work of `collect sim`.
type SimJob struct {
	Problem, Plant, Out string
	Episodes            int // 0 leaves the problem file's
	Seed                uint64
}

// CollectSim flies a plant and writes the dataset.
func CollectSim(ctx context.Context, j SimJob) (*collect.Contents, error) {
	if err := guard([]string{j.Out}, j.Problem, j.Plant); err != nil {
		return nil, err
	}
	s, err := problem.Load(j.Problem)
	if err != nil {
		return nil, err
	}
	if j.Episodes != 0 {
		s.Collect.Episodes = j.Episodes
	}
	sim, err := plant.Load(j.Plant, s)
	if err != nil {
		return nil, err
	}
	src, err := collect.Sim(s, sim, j.Seed)
	if err != nil {
		return nil, err
	}
	return store(ctx, j.Out, src)
}

// store writes a dataset and describes it.
func store(ctx context.Context, path string, src dataset.Source) (*collect.Contents, error) {
	contents := collect.ContentsOf(src.Meta())
	return contents, replace(ctx, output{path, func(out io.Writer) error {
		w, err := dataset.NewWriter(out, src.Meta())
		if err == nil {
			err = src.Scan(ctx, func(e *dataset.Episode) error { contents.Add(e); return w.Add(e) })
		}
		if err != nil {
			return err
		}
		// An importer may have learned more while it read.
		w.Meta = src.Meta()
		contents.Notes = w.Meta.Notes
		return w.Close()
	}})
}
