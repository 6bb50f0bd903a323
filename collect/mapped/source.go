// Package mapped turns recordings into episodes, as a problem's log section maps
// them: it matches columns to signals, converts units, unwraps angles, puts
// every signal on one even clock and splits at gaps.
//
// A survey of each recording's first rows finds its rates; the rest streams
// through in constant memory. Samples that are already even pass unchanged.
package mapped

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hindgain/hindgain/collect/table"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// Source is a [dataset.Source] over recordings. The row count, timeline and
// notes of its Meta are complete once it has been scanned.
type Source struct {
	meta       dataset.Meta
	recordings []*recording
}

// Open prepares to read recordings as the problem maps them. With a nil problem
// the signals are the first recording's columns named x_ and u_.
func Open(ctx context.Context, paths []string, s *problem.Spec) (*Source, error) {
	if len(paths) == 0 {
		return nil, fault.Input("no recording was given")
	}
	var spec problem.Spec
	if s != nil {
		spec = *s
	}
	src := new(Source)
	for _, path := range paths {
		t, err := table.Open(ctx, path)
		if err != nil {
			return nil, err
		}
		if spec.States == nil {
			spec.States, spec.Inputs = prefixed(t, "x_"), prefixed(t, "u_")
			if problem.CheckSignals(spec.States, spec.Inputs) != nil {
				return nil, fault.Input("%s does not say which columns are states and inputs; name them x_NAME and u_NAME, or pass --problem (`hindgain init --from FILE` drafts one)", path)
			}
		}
		r, err := bind(t, spec)
		if err == nil {
			err = r.survey(ctx)
		}
		if err != nil {
			return nil, err
		}
		src.recordings = append(src.recordings, r)
	}
	return src, src.describe(spec, s != nil)
}

// describe settles what the recordings must share: step, units and columns.
func (src *Source) describe(s problem.Spec, keep bool) error {
	dt, hasRef, hasDither := s.Log.Dt, false, true
	for _, r := range src.recordings {
		if s.Log.Dt == 0 {
			dt = max(dt, r.step())
		}
		hasRef, hasDither = hasRef || r.has(ref), hasDither && r.has(dither)
	}
	for _, r := range src.recordings {
		if err := fault.First(r.checkAgainst(src.recordings[0]), src.recordings[0].checkAgainst(r), r.setStep(dt)); err != nil {
			return err
		}
	}
	if first := src.recordings[0]; len(s.StateUnits)+len(s.InputUnits) == 0 {
		s.StateUnits, s.InputUnits = first.units(state), first.units(input)
	}
	src.meta = dataset.MetaOf(s, dt)
	src.meta.HasRef, src.meta.HasDither = hasRef, hasDither
	if !keep {
		src.meta.Problem = nil
	}
	return nil
}

// Meta describes the episodes.
func (src *Source) Meta() dataset.Meta { return src.meta }

// Scan reads the recordings in order.
func (src *Source) Scan(ctx context.Context, visit func(*dataset.Episode) error) error {
	var rows int64
	var timeline []problem.Span
	var notes []string
	for _, r := range src.recordings {
		g := newGrid(r, src.meta, visit)
		if err := r.read(ctx, g); err != nil {
			return err
		}
		rows, timeline = rows+g.ledger.steps+g.ledger.episodes, append(timeline, g.ledger.spans...)
		for _, note := range slices.Concat(r.notes, g.notes(), r.table.Notes) {
			notes = append(notes, fmt.Sprintf("%s: %s", filepath.Base(r.table.Path), note))
		}
	}
	if rows == 0 {
		return fault.Data("%s: no two samples %g s apart have every signal; check for empty columns, and check log.ranges, log.episode and log.gap", src.recordings[0].table.Path, src.meta.Dt)
	}
	src.meta.Rows, src.meta.Timeline, src.meta.Notes = rows, timeline, notes
	return nil
}
