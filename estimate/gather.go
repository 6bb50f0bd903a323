// Package estimate identifies a linear model, with its uncertainty, from noisy
// closed-loop data. One pass leaves [Statistics] of a fixed size: the second
// moments of x, u and x⁺ - x in each octave. The fit weights each octave by its
// own noise, and adds a trim or hidden dynamics where the data show them.
package estimate

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/problem"
)

// sensorPole is that of the filter ahead of the octaves. It turns differenced
// sensor noise white, so that none of it aliases into the slow bands.
const sensorPole = 0.99

// Statistics are all that a fit needs of a dataset. They do not depend on the cost.
type Statistics struct {
	// Meta describes the data; Data, if the caller sets it, identifies their files.
	Meta dataset.Meta
	Data []problem.Input
	// Products are present if a model-free learner made the pass.
	Products *Products

	rows     int64
	episodes int
	raw      *mat.Dense // Σ zzᵀ for z = [x; u; 1; x⁺ - x], unfiltered
	plain    moments
	// history is present if the plain model failed its check or history was
	// asked for, or else, spare, if the data are too weak to rule out a delay.
	history *moments
	spare   bool
	// misfit is the plain model's, per degree of freedom; 0 if it was not measured.
	misfit float64
	// Of noisy data, dithered says that they record exploration on every input,
	// and unexplored that the inputs follow from the states.
	dithered, unexplored bool
	// clean is a sample of the rows, kept if they are exact but nearly dependent.
	// No file holds it.
	clean *dataset.Memory
}

// moments are those of a layout's columns, in one fold or two.
type moments struct {
	layout
	folds []lsq.Bands
	cache [][2]lsq.Bands // of views
	// candidates are those that compare found for the options in key.
	candidates []candidate
	key        string
}

// Identify gathers the statistics of src and fits them.
func Identify(ctx context.Context, s problem.Spec, src dataset.Source) (*Fit, error) {
	stats, err := Gather(ctx, s, src, nil)
	if err != nil {
		return nil, err
	}
	return stats.Fit(ctx, s, AnyState)
}

// Gather makes the pass over the data, showing each block to also if that is
// not nil. Long data with hidden dynamics take a second pass.
func Gather(ctx context.Context, s problem.Spec, src dataset.Source, also func(*dataset.Episode)) (*Statistics, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	meta := src.Meta()
	if len(meta.States) != len(s.States) || len(meta.Inputs) != len(s.Inputs) {
		return nil, fault.Input("the data have states %q and inputs %q, but the problem has %q and %q; open the data with the problem's signals", meta.States, meta.Inputs, s.States, s.Inputs)
	}
	g, kept := newGatherer(meta), sample{Memory: dataset.Memory{Info: meta}}
	err := src.Scan(ctx, func(block *dataset.Episode) error {
		g.add(block)
		if kept.add(block); also != nil {
			also(block)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	stats := g.statistics()
	if kept.rows == kept.seen {
		src = &kept.Memory
	}
	return stats, stats.probe(ctx, s, &kept.Memory, src)
}

// Episodes fits a model without history to each episode, and visits those that
// the episode determines. It returns how many episodes there were, and fails if
// none gave a model.
func Episodes(ctx context.Context, s problem.Spec, src dataset.Source, visit func(*Fit)) (episodes int, err error) {
	if err := s.Check(); err != nil {
		return 0, err
	}
	meta := src.Meta()
	s.Learn, meta.HasRef = problem.Learn{Trim: s.Learn.Trim}, false
	g, fitted, refusal := newGatherer(meta), false, fault.Data("record some data first")
	finish := func() {
		if g.episodes == 0 {
			return
		}
		episodes++
		if fit, err := g.statistics().Fit(ctx, s, NoHiddenState); err != nil {
			refusal = err
		} else {
			fitted = true
			visit(fit)
		}
	}
	err = src.Scan(ctx, func(block *dataset.Episode) error {
		if !block.Continues {
			finish()
		}
		g.add(block)
		return nil
	})
	if finish(); err == nil && !fitted {
		err = fault.Data("no episode supports a model of its own: %w", refusal)
	}
	return episodes, err
}

// gatherer accumulates the plain moments.
type gatherer struct {
	meta     dataset.Meta
	layout   layout
	reader   *reader
	splitter *lsq.Splitter
	raw      [][]float64
	rows     int64
	episodes int
}

func newGatherer(meta dataset.Meta) *gatherer {
	l := layout{n: len(meta.States), m: len(meta.Inputs), Ref: meta.HasRef}
	return &gatherer{meta: meta, layout: l, reader: newReader(l.taps(nil), 0, predictor{}), splitter: lsq.NewSplitter(l.width(), 1, sensorPole), raw: square(l.next(l.n))}
}

func square(size int) [][]float64 { return problem.MatrixOf(mat.NewDense(size, size, nil)) }

func (g *gatherer) add(block *dataset.Episode) {
	if g.rows += int64(block.Len()); !block.Continues {
		g.episodes++
		g.splitter.Break()
	}
	columns := g.reader.of(block)
	kernel.Gram(g.raw, columns[:len(g.raw)])
	g.splitter.Add(columns)
}

// statistics returns what has been added, and starts afresh.
func (g *gatherer) statistics() *Statistics {
	stats := &Statistics{Meta: g.meta, rows: g.rows, episodes: g.episodes, raw: lsq.Mirror(g.raw), plain: moments{layout: g.layout, folds: g.splitter.Bands()}}
	g.rows, g.episodes, g.raw = 0, 0, square(len(g.raw))
	return stats
}

// sampleRows is plenty to show any dynamics that matter to a controller.
const sampleRows = 40_000

// sample keeps the whole of short data, and blocks spread evenly over long data.
type sample struct {
	dataset.Memory
	rows, seen int64
	open       bool // the last block was kept
}

func (s *sample) add(block *dataset.Episode) {
	// The second bound holds for a source that understates its rows.
	keep := s.rows*max(s.Info.Rows, sampleRows) <= sampleRows*s.seen && s.rows < 2*sampleRows
	if s.seen += int64(block.Len()); keep {
		clone := func(columns [][]float64) (c [][]float64) {
			for _, column := range columns {
				c = append(c, slices.Clone(column))
			}
			return c
		}
		s.Episodes = append(s.Episodes, &dataset.Episode{X: clone(block.X), Ref: clone(block.Ref), U: clone(block.U), Dither: clone(block.Dither), Continues: block.Continues && s.open})
		s.rows += int64(block.Len())
	}
	s.open = keep
}
