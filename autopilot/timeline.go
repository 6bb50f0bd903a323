package autopilot

import (
	"cmp"
	"slices"

	"github.com/hindgain/hindgain/problem"
)

// interval is a stretch of a log's clock, in s.
type interval struct{ from, to float64 }

// A timeline covers a log with spans, in order. Each keeps the first reason for
// which it was dropped.
type timeline []problem.Span

// drop marks whatever is still in use within the intervals. An empty interval
// just splits a span.
func (t *timeline) drop(reason string, cuts ...interval) {
	slices.SortFunc(cuts, func(a, b interval) int { return cmp.Compare(a.from, b.from) })
	var out timeline
	add := func(s problem.Span, from, to float64, dropped string) {
		if n := len(out); n > 0 && dropped != "" && out[n-1].Dropped == dropped {
			out[n-1].To = max(out[n-1].To, to)
		} else if to > from {
			out = append(out, problem.Span{Source: s.Source, From: from, To: to, Dropped: dropped})
		}
	}
	for _, s := range *t {
		at := s.From
		for ; s.Dropped == "" && len(cuts) > 0 && cuts[0].from < s.To; cuts = cuts[1:] {
			from, to := max(cuts[0].from, at), min(cuts[0].to, s.To)
			if add(s, at, from, ""); to > from {
				add(s, from, to, reason)
			}
			if at = max(from, to); cuts[0].to > s.To {
				break // it goes on into the next span
			}
		}
		add(s, at, s.To, s.Dropped)
	}
	*t = out
}

// used returns the spans that have not been dropped.
func (t timeline) used() (spans []interval) {
	for _, s := range t {
		if s.Dropped == "" {
			spans = append(spans, interval{s.From, s.To})
		}
	}
	return spans
}

// inside returns the cells of a track whose middles lie in one of the spans.
func (t *track) inside(spans ...interval) (cells []*cell) {
	for _, span := range spans {
		i, _ := slices.BinarySearchFunc(t.cells, span.from, func(c cell, at float64) int { return cmp.Compare((c.from+c.to)/2, at) })
		for ; i < len(t.cells) && (t.cells[i].from+t.cells[i].to)/2 < span.to; i++ {
			cells = append(cells, &t.cells[i])
		}
	}
	return cells
}
