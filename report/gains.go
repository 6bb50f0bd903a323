package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/problem"
)

// gains sets the law beside the baseline's, in a table for each input.
func (l learned) gains(s *section) {
	const mostRows, roundoff = 24, 1e-10
	g, omitted := l.g, false
	b := block{Code: clip(g.Law, 1000), Text: fmt.Sprintf("A law of kind %s, run every %s s.", g.Kind, digits(g.Dt, 6))}
	columns := each(g.AllTerms(), controllers.Term.String)
	if g.Kind == controllers.KindBasis {
		terms := columns
		columns = each(g.Monomials, func(factors []int) string {
			return clip(strings.Join(each(factors, func(j int) string { return terms[j] }), " · "), mostText)
		})
	}
	for i, input := range g.Inputs {
		row, std := entry(g.K, i), entry(g.KStd, i)
		flown, order := l.baselineGains(i)
		t := table{Head: []string{"K for " + input, l.name()}}
		add := func(term string, ours cell) {
			cells := []cell{{Text: term}, ours}
			if l.r.Baseline != nil {
				cells = slices.Insert(cells, 1, cell{Text: digits(flown[term], 4)})
			}
			t.Rows = append(t.Rows, cells)
			delete(flown, term)
		}
		if l.r.Baseline != nil {
			t.Head = slices.Insert(t.Head, 1, "baseline")
		}
		size := func(j int) float64 { return math.Abs(row[j]) }
		greatest := floats.Norm(row, math.Inf(1))
		for _, j := range largest(min(len(row), len(columns)), mostRows, size) {
			if size(j) < roundoff*greatest && flown[columns[j]] == 0 {
				omitted = true
				continue
			}
			ours := cell{Text: digits(row[j], 4)}
			// An error below the digits shown would only be clutter.
			if e := entry(std, j); e > 1e-4*size(j) {
				ours.Text += " ± " + digits(e, 1)
			}
			add(columns[j], ours)
		}
		for _, term := range order {
			if _, left := flown[term]; left && !slices.Contains(columns[:min(len(row), len(columns))], term) {
				add(term, cell{Text: absent})
			}
		}
		if len(t.Rows) > 0 {
			b.Tables = append(b.Tables, t)
		}
	}
	if g.K == nil {
		b.Text += " Its weights are in the gain file."
	} else if len(columns) > mostRows {
		b.Text += fmt.Sprintf(" Of each input’s %d gains the %d largest are shown; the gain file has them all.", len(columns), mostRows)
	}
	if omitted {
		b.Text += " Gains that are zero but for round-off are left out."
	}
	if g.KStd != nil {
		b.Text += " ± is one standard error, where it reaches the digits shown."
	}
	s.add(b)
}

// baselineGains writes the baseline's law for one input as gains on named
// terms, signed like K, and lists the terms in order.
func (l learned) baselineGains(input int) (gains map[string]float64, order []string) {
	gains = map[string]float64{}
	if l.g.Problem == nil || l.r.Baseline == nil {
		return gains, nil
	}
	add := func(of, signal string, gain float64) {
		if term := (controllers.Term{Of: of, Signal: signal}).String(); gain != 0 {
			gains[term] += gain
			order = append(order, term)
		}
	}
	b := l.g.Problem.Baseline
	for j, gain := range entry(b.K, input) {
		add(controllers.OfError, l.g.States[j], gain)
	}
	for _, loop := range b.PID {
		if problem.Index(l.g.Inputs, loop.Input) != input {
			continue
		}
		add(controllers.OfError, loop.State, loop.P)
		add(controllers.OfIntegral, loop.State, loop.I)
		of := controllers.OfError
		if loop.DOnMeasurement {
			of = controllers.OfState
		}
		if loop.Rate != "" {
			add(of, loop.Rate, loop.D)
		} else {
			add("d/dt "+of, loop.State, loop.D)
		}
	}
	return gains, order
}
