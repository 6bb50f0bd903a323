package summary

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/internal/words"
)

// Contents writes what a file holds.
func Contents(w io.Writer, c *collect.Contents) {
	switch {
	case c.Signals == nil && c.Flights != nil:
		line(w, "%s: %d rows in %d streams, and %d parameters (--json lists fields and parameters)", c.Format, c.Rows, len(c.Streams), len(c.Params))
	case c.Episodes > 0:
		line(w, "%d rows in %s: %s s at %s Hz", c.Rows, words.Count(c.Episodes, "episode"), number(c.Seconds), number(1/c.Dt))
	case c.Dt > 0:
		line(w, "%d rows: %s s at %s Hz", c.Rows, number(c.Seconds), number(1/c.Dt))
	default:
		line(w, "%d rows", c.Rows)
	}
	t := table{{"column", "rms", "unit"}}
	for _, s := range c.Signals {
		t.row(s.Name, number(s.RMS), s.Unit)
	}
	if c.Signals == nil {
		t = table{{"stream", "instance", "rows", "Hz"}}
		for _, s := range c.Streams {
			hz := "-"
			if s.Hz >= 0.05 {
				hz = fmt.Sprintf("%.1f", s.Hz)
			}
			t.row(s.Name, fmt.Sprint(s.Instance), fmt.Sprint(s.Rows), hz)
		}
	}
	t.write(w)
	for _, f := range c.Flights {
		loggedFlight(w, f)
	}
	for _, note := range c.Notes {
		line(w, "Note: %s", note)
	}
}

// loggedFlight writes which signals a log supplied, and which parts of it are used.
func loggedFlight(w io.Writer, f *autopilot.Flight) {
	const mostSpans = 30
	fmt.Fprintln(w)
	line(w, "%s: %s, %s, %.1f s", f.Source, strings.TrimSpace(autopilot.FirmwareName(f.Firmware)+" "+f.Version), f.Vehicle, f.Seconds)
	t := table{{"signal", "from", "Hz"}}
	for _, s := range f.Signals {
		t.row(s.Name, s.From, number(s.Hz))
	}
	if len(t) > 1 {
		t.write(w)
	}
	if f.Refusal != nil {
		fmt.Fprintln(w)
		line(w, "Nothing to learn from: %s.", f.Refusal.Cause)
		line(w, "%s", f.Refusal.Advice)
		return
	}
	t, segments := table{{"from, s", "to, s", "use"}}, f.Segments
	for _, s := range f.Timeline[:min(len(f.Timeline), mostSpans)] {
		used := "used"
		if s.Dropped == "" && len(segments) > 0 {
			used, segments = "used ("+segments[0].Mode+")", segments[1:]
		}
		t.row(fmt.Sprintf("%.2f", s.From), fmt.Sprintf("%.2f", s.To), cmp.Or(s.Dropped, used))
	}
	t.write(w)
	if len(f.Timeline) > mostSpans {
		line(w, "and %d more spans (--json lists them)", len(f.Timeline)-mostSpans)
	}
}
