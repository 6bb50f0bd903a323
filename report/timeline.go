package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/hindgain/hindgain/internal/words"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/report/internal/chart"
)

// timeline shows one recording: a lane for the parts used, then one for each
// reason why parts were dropped.
type timeline struct {
	Lanes []lane
	Ticks []chart.Place
}

type lane struct{ Label, Class, D string }

// groups splits a list by a key, in order of first appearance.
func groups[T any](list []T, key func(T) string) (grouped [][]T) {
	place := map[string]int{}
	for _, v := range list {
		i, seen := place[key(v)]
		if !seen {
			i, grouped = len(grouped), append(grouped, nil)
			place[key(v)] = i
		}
		grouped[i] = append(grouped[i], v)
	}
	return grouped
}

// timelines adds a timeline for each recording, beneath any charts that above
// gives for it. Above may be nil.
func (s *section) timelines(spans []problem.Span, above func(source string, clock chart.Axis) []chart.Chart) {
	const mostSources = 12
	sources := groups(spans, func(s problem.Span) string { return s.Source })
	for _, source := range sources[:min(len(sources), mostSources)] {
		heading := "Parts used and dropped"
		if name := source[0].Source; name != "" {
			heading += ": " + clip(name, mostText)
		}
		t, clock := newTimeline(source)
		var charts []chart.Chart
		if above != nil {
			charts = above(source[0].Source, clock)
		}
		b := plotted(heading, "", charts)
		b.Timeline = t
		s.add(b)
	}
	if len(sources) > mostSources {
		s.add(block{Text: fmt.Sprintf("The timelines of %s are not drawn.", words.Count(len(sources)-mostSources, "more recording"))})
	}
}

func newTimeline(spans []problem.Span) (*timeline, chart.Axis) {
	const mostLanes = 12
	byReason := groups(spans, func(s problem.Span) string { return s.Dropped })
	toFront(byReason, func(parts []problem.Span) bool { return parts[0].Dropped == "" })
	if len(byReason) > mostLanes {
		rest := slices.Concat(byReason[mostLanes-1:]...)
		rest[0].Dropped = "other reasons"
		byReason = append(byReason[:mostLanes-1], rest)
	}
	t, from, to := new(timeline), math.Inf(1), math.Inf(-1)
	rows := make([][][2]float64, len(byReason))
	for i, parts := range byReason {
		seconds := 0.0
		for _, p := range parts {
			rows[i] = append(rows[i], [2]float64{p.From, p.To})
			seconds, from, to = seconds+p.To-p.From, min(from, p.From), max(to, p.To)
		}
		size := fmt.Sprintf("%s s in %s", number(seconds), words.Count(len(parts), "part"))
		l := lane{Label: "Used, " + size, Class: "used"}
		if reason := parts[0].Dropped; reason != "" {
			l = lane{Label: "Dropped, " + size + ": " + clip(reason, mostText), Class: "dropped"}
		}
		t.Lanes = append(t.Lanes, l)
	}
	paths, ticks := chart.Lanes(from, to, rows)
	for i, d := range paths {
		t.Lanes[i].D = d
	}
	t.Ticks = ticks
	return t, chart.Axis{Label: timeAxis.Label, Min: from, Max: to}
}
