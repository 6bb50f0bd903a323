package summary

import (
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/internal/words"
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
	line(w, "%s in %s; stopped after %s: %s", words.Count(f.Rows, "transition"), words.Count(f.Episodes, "episode"), words.Count(f.Iterations, "iteration"), f.Stop)
	if f.Unknowns > 0 {
		line(w, "rank %d of %d, condition number %.2g", f.Rank, f.Unknowns, f.Condition)
	}
	if g.Kind == controllers.KindLinear {
		t := table{append([]string{"K"}, g.Inputs...)}
		for j, term := range g.AllTerms() {
			cells := []string{term.String()}
			for i := range g.K {
				cells = append(cells, gain(g, i, j))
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

// gain writes an entry of K without its round-off, and with its standard error
// if that reaches the digits shown.
func gain(g *controllers.Gains, i, j int) string {
	const roundoff, shown = 1e-10, 1e-4
	size := math.Abs(g.K[i][j])
	switch {
	case size < roundoff*floats.Norm(g.K[i], math.Inf(1)):
		return "0"
	case g.KStd != nil && g.KStd[i][j] > shown*size:
		return fmt.Sprintf("%s ± %.1g", number(g.K[i][j]), g.KStd[i][j])
	}
	return number(g.K[i][j])
}
