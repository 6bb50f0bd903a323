package summary

import (
	"io"

	"github.com/hindgain/hindgain/collect"
)

// Contents writes what a file holds.
func Contents(w io.Writer, c *collect.Contents) {
	line(w, "%d rows in %d episodes: %s s at %s Hz", c.Rows, c.Episodes, number(c.Seconds), number(1/c.Dt))
	t := table{{"column", "rms", "unit"}}
	for _, s := range c.Signals {
		t.row(s.Name, number(s.RMS), s.Unit)
	}
	t.write(w)
	for _, note := range c.Notes {
		line(w, "Note: %s", note)
	}
}
