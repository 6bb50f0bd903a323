// Package summary writes each stage's result as a short aligned text.
package summary

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Plain replaces control characters, so that text from a file cannot move a
// terminal's cursor or break a table.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, s)
}

// line writes one line of text.
func line(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, Plain(fmt.Sprintf(format, args...)))
}

// table collects rows of cells to align.
type table [][]string

func (t *table) row(cells ...string) { *t = append(*t, cells) }

// write writes the table after a blank line.
func (t table) write(w io.Writer) {
	fmt.Fprintln(w)
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, cells := range t {
		for i, cell := range cells {
			cells[i] = Plain(cell)
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	aligned.Flush()
}

// number writes four significant digits, or a dash for what is not finite.
func number[T ~float64](v T) string {
	if x := float64(v); !math.IsInf(x, 0) && !math.IsNaN(x) {
		return fmt.Sprintf("%.4g", x)
	}
	return "-"
}
