// Package report writes results as self-contained HTML pages that open with the
// decision and follow it with the evidence: [Write] for one validation or tune,
// and [WriteFleet] for a batch.
//
// A page has no script and loads nothing. Every list and plot on it is bounded,
// so its size does not grow with the data, and the same input gives the same
// bytes.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/internal/version"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/validate"
)

// Page is everything that a report shows.
type Page struct {
	Gains *controllers.Gains // nil if a flight log was refused whole
	// Report gives time histories only if it was made with Options.Traces, and
	// the spread of costs only if it was not read back from a file.
	Report  *validate.Report
	Command string
}

// Write writes the page.
func Write(w io.Writer, p Page) error {
	if p.Report == nil {
		return errors.New("report: the page has no Report")
	}
	r := p.Report
	d := &document{Title: "validation report", Tone: passTone(r.Passed), Verdict: r.Verdict}
	for _, relaxed := range r.Relaxed {
		d.Alerts = append(d.Alerts, "Relaxed gate: "+relaxed+".")
	}
	if r.Autopilot != nil {
		tuned{r.Autopilot, r}.describe(d)
	} else if p.Gains != nil && r.Candidate != nil {
		learned{p.Gains, r}.describe(d)
	}
	d.section("Provenance").table("", "", p.provenance())
	return d.write(w)
}

func passTone(passed bool) string {
	if passed {
		return good
	}
	return bad
}

// Classes of series that mean the same on every page.
const (
	before    = "before" // the baseline, or the gains flown
	after     = "after"  // the gains learned or proposed
	reference = "reference"
	measured  = "measured"
	muted     = "muted"
	limit     = "limit"
)

// ringing is the peak sensitivity above which a loop rings.
const ringing = 2

// hue returns the class of the i-th of several series of equal standing.
func hue(i int) string { return fmt.Sprint("c", i%6) }

// gateTable lists requirements with their outcomes.
func gateTable(gates []validate.Gate) table {
	t := table{Class: "prose"}
	for _, g := range gates {
		t.Rows = append(t.Rows, []cell{{Text: strings.ReplaceAll(g.Name, "_", " "), Tone: passTone(g.Passed)}, {Text: sentence(g.Detail)}})
	}
	return t
}

// madeBy starts a table of provenance. An empty release means this build.
func madeBy(release, command string) table {
	t := table{Class: "prose"}
	t.row("Hindgain", cmp.Or(release, version.Version))
	if command != "" {
		t.row("command", clip(command, 4000))
	}
	return t
}

func (p Page) provenance() table {
	r := p.Report
	t := madeBy(r.Version, p.Command)
	files := func(role string, inputs []problem.Input) {
		const most = 100
		for _, in := range inputs[:min(len(inputs), most)] {
			t.Rows = append(t.Rows, []cell{{Text: role}, {Text: clip(in.Name, mostText), Note: clip(in.Hash(), 72)}})
		}
		if len(inputs) > most {
			t.row(role, fmt.Sprintf("… and %d more", len(inputs)-most))
		}
	}
	t.row("validation seed", fmt.Sprint(r.Seed))
	if r.GainsSHA256 != "" {
		t.Rows = append(t.Rows, []cell{{Text: "gain file"}, {Note: "SHA-256 " + r.GainsSHA256}})
	}
	if g := p.Gains; g != nil && g.Method != "" {
		t.row("fit", clip(fmt.Sprintf("%s, seed %d, by Hindgain %s", g.Method, g.Seed, cmp.Or(g.Version, "of unknown version")), mostText))
	}
	if p.Gains != nil && !slices.Equal(p.Gains.Data, r.Sources) {
		files("learned from", p.Gains.Data)
		files("judged on", r.Sources)
	} else {
		files("input", r.Sources)
	}
	return t
}
