package summary

import (
	"fmt"
	"io"

	"github.com/hindgain/hindgain/controllers"
)

// Gains writes what a fit found.
func Gains(w io.Writer, g *controllers.Gains) {
	if g.Kind == controllers.KindPID {
		autopilotGains(w, g)
		return
	}
	line(w, "%s: %s, every %s s", g.Method, g.Law, number(g.Dt))
	f := g.Fit
	if f == nil {
		f = new(controllers.Fit)
	}
	line(w, "%d transitions in %d episodes; stopped after %d iterations: %s", f.Rows, f.Episodes, f.Iterations, f.Stop)
	if f.Unknowns > 0 {
		line(w, "rank %d of %d, condition number %.2g", f.Rank, f.Unknowns, f.Condition)
	}
	if g.Kind == controllers.KindLinear {
		t := table{append([]string{"K"}, g.Inputs...)}
		for j, term := range g.AllTerms() {
			cells := []string{term.String()}
			for i, row := range g.K {
				if cells = append(cells, number(row[j])); g.KStd != nil {
					cells[i+1] += fmt.Sprintf(" ± %.1g", g.KStd[i][j])
				}
			}
			t.row(cells...)
		}
		t.write(w)
	}
	if f.Excitation != nil {
		t := table{{"excitation", "rms", "independent"}}
		for _, x := range f.Excitation {
			t.row(x.Signal, number(x.RMS), fmt.Sprintf("%.3g%%", 100*x.Independent))
		}
		t.write(w)
	}
	for _, note := range f.Notes {
		line(w, "Note: %s", note)
	}
}
