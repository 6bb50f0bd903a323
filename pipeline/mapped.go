package pipeline

import (
	"context"
	"slices"

	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/collect/mapped"
	"github.com/hindgain/hindgain/collect/table"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/problem"
)

// openMapped reads recordings as the problem file at problemPath maps them.
// With no path it reads their columns named x_ and u_.
func openMapped(ctx context.Context, paths []string, problemPath string) (dataset.Source, error) {
	var spec *problem.Spec
	if problemPath != "" {
		s, err := problem.Load(problemPath)
		if err != nil {
			return nil, err
		}
		spec = &s
	}
	src, err := mapped.Open(ctx, paths, spec)
	if err != nil {
		return nil, err
	}
	return &hashed{Source: src, paths: paths}, nil
}

// hashed is a source that identifies its files while it is first scanned.
type hashed struct {
	dataset.Source
	paths  []string
	inputs []problem.Input
}

func (h *hashed) Meta() dataset.Meta {
	meta := h.Source.Meta()
	meta.Sources = h.inputs
	return meta
}

func (h *hashed) Scan(ctx context.Context, visit func(*dataset.Episode) error) (err error) {
	if h.inputs != nil {
		return h.Source.Scan(ctx, visit)
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	hashes := identifyAside(ctx, h.paths...)
	if err = h.Source.Scan(ctx, visit); err == nil {
		h.inputs, err = hashes()
	}
	return err
}

// inspectRecording says what a dataset, or a CSV or Parquet table, holds.
func inspectRecording(ctx context.Context, path string) (*collect.Contents, error) {
	t, err := table.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	// A Parquet file that fit could not read as it is may still be imported.
	if src, err := dataset.Open(ctx, []string{path}, nil, nil); err == nil {
		contents := collect.ContentsOf(src.Meta())
		if src.Scan(ctx, func(e *dataset.Episode) error { contents.Add(e); return nil }) == nil {
			return contents, nil
		}
	}
	o, err := mapped.Describe(ctx, t)
	if err != nil {
		return nil, err
	}
	c := &collect.Contents{Format: t.Format, Rows: o.Rows, Streams: []collect.Stream{{Name: "table", Rows: o.Rows}}, Params: map[string]float64{},
		Notes: slices.Concat(t.Notes, []string{"`hindgain init --from FILE` drafts a problem file for these columns"})}
	if !o.Unsure {
		c.Dt, c.Seconds = o.Dt, o.Seconds
	}
	for _, column := range o.Columns {
		if column.Private {
			c.Notes = append(c.Notes, column.Header+" is a position or an id, so its values are not shown")
		} else {
			c.Signals = append(c.Signals, collect.Signal{Name: column.Name, Unit: column.Unit, RMS: column.RMS})
		}
	}
	return c, nil
}
