package summary

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/validate"
)

// Report writes the outcome of a validation.
func Report(w io.Writer, r *validate.Report) {
	if r.Autopilot != nil {
		autopilotReport(w, r)
		return
	}
	for _, relaxed := range r.Relaxed {
		line(w, "Relaxed gate: %s.", relaxed)
	}
	line(w, "%s", r.Verdict)
	line(w, "Evidence: %s (%s).", r.Evidence, r.Uncertainty)
	t, scores := table{{"", "learned"}}, []*validate.Score{r.Candidate}
	if r.Baseline != nil {
		t, scores = table{{"", "baseline", "learned"}}, []*validate.Score{r.Baseline, r.Candidate}
	}
	row := func(label string, cell func(*validate.Score) string) {
		cells := []string{label}
		for _, s := range scores {
			cells = append(cells, cell(s))
		}
		if slices.ContainsFunc(cells[1:], func(c string) bool { return c != "-" }) {
			t.row(cells...)
		}
	}
	row("stable (95% interval)", func(s *validate.Score) string {
		return fmt.Sprintf("%.1f%% (%.1f-%.1f)", 100*s.Stable.Share, 100*s.Stable.Low, 100*s.Stable.High)
	})
	row("nominal cost", func(s *validate.Score) string { return cost(s.Cost) })
	row("cost: 5%, median, 95%", func(s *validate.Score) string {
		return fmt.Sprintf("%s, %s, %s", cost(s.CostQuantiles.P05), cost(s.CostQuantiles.P50), cost(s.CostQuantiles.P95))
	})
	for i, name := range r.States {
		row("rms error, "+name, func(s *validate.Score) string { return number(s.TrackingError[i]) })
	}
	for i, name := range r.Inputs {
		row("rms effort, "+name, func(s *validate.Score) string { return number(s.Effort[i]) })
	}
	row("saturated", func(s *validate.Score) string { return fmt.Sprintf("%.1f%%", 100*s.Saturation) })
	row("step: overshoot, settling", func(s *validate.Score) string {
		if s.Step == nil {
			return "-"
		}
		return fmt.Sprintf("%.1f%%, %s s", 100*s.Step.Overshoot, number(s.Step.Settling))
	})
	row("largest pole", func(s *validate.Score) string {
		if s.Poles == nil {
			return "-"
		}
		return fmt.Sprintf("%.5f", s.Radius)
	})
	margin := func(label string, of func(validate.Margin) string) {
		row(label, func(s *validate.Score) string {
			if s.Margins == nil {
				return "-"
			}
			return of(validate.WorstMargin(s.Margins...))
		})
	}
	margin("margins: gain, phase", func(m validate.Margin) string { return fmt.Sprintf("%.1f dB, %.0f°", m.GainDB(), m.PhaseDeg) })
	margin("delay margin, ms", func(m validate.Margin) string { return number(1000 * m.DelayS) })
	margin("peak sensitivity", func(m validate.Margin) string { return number(m.Sensitivity) })
	t.write(w)
}

func cost(v problem.Float) string {
	if math.IsInf(float64(v), 1) {
		return "unstable"
	}
	return number(v)
}
