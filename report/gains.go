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
	const roundoff, slight = 1e-10, 1e-3
	g, omitted := l.g, false
	mostRows := min(24, 72/max(1, len(g.Inputs)))
	b := block{Code: clip(g.Law, 1000), Text: fmt.Sprintf("This law runs every %s s. Each row is a term that K multiplies; an error is a state less its reference.", digits(g.Dt, 6))}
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
		add := func(term string, ours string) {
			cells := []cell{{Text: term}, {Text: ours}}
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
			e := entry(std, j)
			if negligible := size(j) < roundoff*greatest || size(j) < min(3*e, slight*greatest); negligible && flown[columns[j]] == 0 {
				omitted = true
				continue
			}
			add(columns[j], uncertain(row[j], e))
		}
		for _, term := range order {
			if _, left := flown[term]; left && !slices.Contains(columns[:min(len(row), len(columns))], term) {
				add(term, absent)
			}
		}
		if trim := entry(g.U0, i); trim != 0 && len(t.Rows) > 0 {
			if l.r.Baseline != nil && g.Problem != nil {
				flown["u0"] = g.Problem.Baseline.U0.At(i)
			}
			add("u0", digits(trim, 4))
		}
		if len(t.Rows) > 0 {
			b.Tables = append(b.Tables, t)
		}
	}
	if g.Kind == controllers.KindMLP {
		b.Text += " The network’s weights are in the gain file, and any K shown is only the law’s linear part."
	}
	if g.K != nil && len(columns) > mostRows {
		b.Text += fmt.Sprintf(" Of each input’s %d gains the %d largest are shown; the gain file has them all.", len(columns), mostRows)
	}
	if omitted {
		b.Text += " Gains that are zero, or tiny and within their error of it, are left out."
	}
	if g.KStd != nil {
		b.Text += " ± is one standard error, where it reaches the digits shown."
	}
	s.add(b)
}

// uncertain writes a value to the digits that its standard error leaves. An
// error below the four digits of any gain would only be clutter.
func uncertain(v, std float64) string {
	if !(std > 1e-4*math.Abs(v)) || !finite(std) {
		return digits(v, 4)
	}
	place := math.Pow(10, math.Floor(math.Log10(std)))
	return digits(math.Round(v/place)*place, 5) + " ± " + digits(std, 1)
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
