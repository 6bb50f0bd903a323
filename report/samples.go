package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/internal/words"
	"github.com/hindgain/hindgain/report/internal/chart"
	"github.com/hindgain/hindgain/validate"
)

// contender is one of the controllers compared.
type contender struct {
	name, class string
	*validate.Score
}

// costs plots the distribution of each contender's cost over the samples and,
// if there are two, of the second's ratio to the first's on the same sample.
func (s *section) costs(what, unit string, contenders []contender) {
	ours := contenders[len(contenders)-1]
	if len(ours.Costs) < 2 {
		return
	}
	share := chart.Axis{Label: "samples at or below (%)", Min: -2, Max: 102}
	c := chart.Chart{X: chart.Axis{Label: withUnit(what, unit), Log: true}, Y: share, Shape: "tall"}
	for _, k := range contenders {
		c.Series = append(c.Series, distribution(k.name, k.class, k.Costs))
		c.X.Log = c.X.Log && !slices.Contains(k.Costs, 0)
	}
	charts, text := []chart.Chart{c}, "Further left is better."
	if slices.ContainsFunc(contenders, func(k contender) bool { return !finite(floats.Sum(k.Costs)) }) {
		text += " A curve stops short of 100% by its share of unstable samples."
	}
	if theirs := contenders[0]; len(contenders) == 2 && len(theirs.Costs) == len(ours.Costs) {
		ratios, wins := make([]float64, len(ours.Costs)), 0
		for i, cost := range ours.Costs {
			ratios[i] = cost / theirs.Costs[i]
			if cost < theirs.Costs[i] {
				wins++
			}
		}
		text = fmt.Sprintf("The %s gains beat the %s on %d of %s. %s", ours.name, theirs.name, wins, words.Count(len(ratios), "sample"), text)
		if slices.ContainsFunc(ratios, func(r float64) bool { return r > 0 && finite(r) }) {
			if slices.Contains(ratios, 0) {
				text += " The ratio starts from the share on which only the " + ours.name + " gains are stable."
			}
			charts = append(charts, chart.Chart{X: chart.Axis{Label: ours.name + " ÷ " + theirs.name + ", sample by sample (ratio)", Log: true}, Y: share, Shape: "tall",
				Series: []chart.Series{distribution("", after, ratios), {Name: "no change", Class: limit, Kind: chart.Upright, X: []float64{1}}}})
		}
	}
	s.figure("Distribution of "+what, text, charts...)
}

// distribution returns the cumulative distribution of values, in percent. Those
// that are not finite count as above all others.
func distribution(name, class string, values []float64) chart.Series {
	s := chart.Series{Name: name, Class: class}
	sorted := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !finite(v) })
	slices.Sort(sorted)
	for i, v := range sorted {
		s.X, s.Y = append(s.X, v, v), append(s.Y, 100*float64(i)/float64(len(values)), 100*float64(i+1)/float64(len(values)))
	}
	return s
}

// isReplay says that a report is of one sample, flown in place of the nominal plant.
func isReplay(r *validate.Report) bool {
	return slices.ContainsFunc(r.Gates, func(g validate.Gate) bool { return g.Name == "replay" })
}

// replayBlock says how to look into the candidate's worst sample.
func replayBlock(r *validate.Report, finding string) block {
	return block{Heading: "Worst sample", Text: finding + " For a whole report on it, run deploy validate on the same files with:",
		Code: fmt.Sprintf("--seed %d --replay %d -o replay.json --html replay.html", r.Seed, r.Candidate.Worst)}
}
