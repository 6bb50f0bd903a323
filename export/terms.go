package export

import (
	"fmt"
	"math"
	"slices"

	"github.com/hindgain/hindgain/controllers"
)

// termLaw is a law of terms, laid out for the template.
type termLaw struct {
	Terms       []entry
	Lines       []line
	Integrators []integrator
	Limits      []limit
	U0          []float64
}

// entry is one term as a C expression.
type entry struct{ Value, About string }

// line is a signal's past values, newest first.
type line struct {
	entry
	Length  int
	OfInput bool
}

// integrator sums an error. Term is the entry of f that anti-windup tries.
type integrator struct {
	entry
	Term int
}

// limit holds an input's bounds as C literals, empty where there is none.
type limit struct{ Min, Max, Step string }

func termLawOf(g *controllers.Gains) *termLaw {
	law := &termLaw{U0: make([]float64, len(g.Inputs))}
	copy(law.U0, g.U0)
	for position, t := range g.AllTerms() {
		now := fmt.Sprintf(map[string]string{controllers.OfError: "x[%d] - ref[%[1]d]", controllers.OfIntegral: "x[%d] - ref[%[1]d]",
			controllers.OfState: "x[%d]", controllers.OfRef: "ref[%d]", controllers.OfInput: "u[%d] - u0[%[1]d]"}[t.Of], g.SignalIndex(t))
		current := entry{now, controllers.Term{Of: t.Of, Signal: t.Signal}.String()}
		switch {
		case t.Of == controllers.OfIntegral:
			i := slices.IndexFunc(law.Integrators, func(n integrator) bool { return n.Value == now })
			if i < 0 {
				i, law.Integrators = len(law.Integrators), append(law.Integrators, integrator{current, position})
			}
			now = fmt.Sprintf("s->integral%d", i)
		case t.Lag > 0:
			i := slices.IndexFunc(law.Lines, func(l line) bool { return l.Value == now })
			if i < 0 {
				i, law.Lines = len(law.Lines), append(law.Lines, line{entry: current, OfInput: t.Of == controllers.OfInput})
			}
			law.Lines[i].Length = max(law.Lines[i].Length, t.Lag)
			now = fmt.Sprintf("s->past%d[%d]", i, t.Lag-1)
		}
		law.Terms = append(law.Terms, entry{now, t.String()})
	}
	bound := func(v float64) string {
		if math.IsInf(v, 0) {
			return ""
		}
		return number(v)
	}
	for i := range g.Inputs {
		lo, hi, rate := g.Limits().At(i)
		law.Limits = append(law.Limits, limit{bound(lo), bound(hi), bound(rate * g.Dt)})
	}
	return law
}
