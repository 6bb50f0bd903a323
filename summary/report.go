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
	row("margins: gain, phase", func(s *validate.Score) string {
		gain := least(s, func(m validate.Margin) problem.Float { return min(m.GainUpDB, m.GainDownDB) })
		if s.Margins == nil {
			return "-"
		}
		return fmt.Sprintf("%.1f dB, %.0f°", gain, least(s, func(m validate.Margin) problem.Float { return m.PhaseDeg }))
	})
	row("delay margin, ms", func(s *validate.Score) string {
		return number(1000 * least(s, func(m validate.Margin) problem.Float { return m.DelayS }))
	})
	row("peak sensitivity", func(s *validate.Score) string {
		return number(-least(s, func(m validate.Margin) problem.Float { return -m.Sensitivity }))
	})
	t.write(w)
}

func cost(v problem.Float) string {
	if math.IsInf(float64(v), 1) {
		return "unstable"
	}
	return number(v)
}

// least returns the smallest of a figure over the inputs' margins.
func least(s *validate.Score, figure func(validate.Margin) problem.Float) problem.Float {
	smallest := problem.Float(math.Inf(1))
	for _, m := range s.Margins {
		smallest = min(smallest, figure(m))
	}
	return smallest
}
