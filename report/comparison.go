package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/report/internal/chart"
)

// better says which way a figure should move.
type better int

const (
	lower   better = -1
	neither better = 0
	higher  better = 1
)

// comparison tabulates figures of one controller, or of an old and a new one.
type comparison[T any] struct {
	names  []string
	sides  []T
	tables []table
	// subject starts the name of each figure in setbacks, which lists those
	// that got markedly worse.
	subject  string
	setbacks []string
}

// start begins a table.
func (c *comparison[T]) start(title string) {
	head := slices.Concat([]string{title}, c.names)
	if len(c.sides) == 2 {
		head = append(head, "change")
	}
	c.tables = append(c.tables, table{Head: head})
}

// row adds a figure, unless it is NaN on every side.
func (c *comparison[T]) row(label string, want better, of func(T) float64) {
	const marked = 0.2
	values, t := each(c.sides, of), &c.tables[len(c.tables)-1]
	if !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }) {
		return
	}
	if len(values) == 1 {
		t.row(label, number(values[0]))
		return
	}
	before, after := values[0], values[1]
	moved := change(before, after, want)
	if strings.HasSuffix(label, "(dB)") && finite(after-before) && moved.Text != "same" {
		moved.Text = chart.Tidy(fmt.Sprintf("%+.1f dB", after-before)) // a share of a logarithm means nothing
	}
	t.Rows = append(t.Rows, []cell{{Text: label}, {Text: number(before)}, {Text: number(after)}, moved})
	if moved.Tone == worsened && math.Abs(after/before-1) >= marked {
		c.setbacks = append(c.setbacks, c.subject+label+" "+fromTo(digits(before, 2), digits(after, 2)))
	}
}

// filled returns the tables that have rows.
func (c *comparison[T]) filled() []table {
	return slices.DeleteFunc(c.tables, func(t table) bool { return len(t.Rows) == 0 })
}

// price says what the new controller gives up, if anything.
func (c *comparison[T]) price() string {
	if c.setbacks == nil {
		return ""
	}
	return sentence("what gets worse: " + strings.Join(capped(c.setbacks, 8), "; "))
}

// fromTo writes a change that no line break parts.
func fromTo(before, after string) string { return before + "\u00a0→\u00a0" + after }

// change words how a figure moved.
func change(before, after float64, want better) cell {
	ratio, rose := after/before, after > before
	var c cell
	switch comparable := before > 0 && ratio > 0.001 && ratio < 1000; {
	case math.IsNaN(after - before): // unknown, or both infinite
		return cell{Text: absent}
	case before == after || math.Abs(ratio-1) < 0.005:
		return cell{Text: "same"}
	case !comparable && rose:
		c.Text = "higher"
	case !comparable:
		c.Text = "lower"
	case ratio >= 2:
		c.Text = digits(ratio, 2) + "×"
	case ratio <= 0.1:
		c.Text = "÷" + digits(1/ratio, 2)
	default:
		c.Text = chart.Tidy(fmt.Sprintf("%+.0f%%", 100*(ratio-1)))
	}
	switch {
	case want == neither || math.Abs(ratio-1) < 0.05: // a few percent either way is no news
	case rose == (want == higher):
		c.Tone = improved
	default:
		c.Tone = worsened
	}
	return c
}
