package summary

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/validate"
)

func autopilotGains(w io.Writer, g *controllers.Gains) {
	a := g.Autopilot
	line(w, "pid: %s %s, every %s s", strings.TrimSpace(string(a.Firmware)+" "+a.FirmwareVersion), a.Vehicle, number(g.Dt))
	var all []controllers.Finding
	for _, axis := range a.Axes {
		all = append(all, axis.Finding)
	}
	findings(w, all)
	closing(w, a.Notes, append([]string{"Run `deploy validate` before exporting these gains."}, a.NextFlights()...))
}

func autopilotReport(w io.Writer, r *validate.Report) {
	line(w, "%s", r.Verdict)
	a := r.Autopilot
	if r.Candidate != nil {
		line(w, "Evidence: %s (%d %s). These gains have not been flown.", r.Evidence, r.Samples, r.Uncertainty)
		var all []controllers.Finding
		for _, axis := range a.Axes {
			all = append(all, axis.Finding)
		}
		findings(w, all)
		predictions(slices.DeleteFunc(slices.Clone(a.Axes), func(axis validate.Axis) bool { return axis.Flown == nil })).write(w)
	}
	closing(w, a.Notes, a.Next)
	if a.Files != nil {
		line(w, "Wrote %s.", strings.Join(a.Files, " and "))
	}
}

// findings writes each axis's verdict, its model and the parameters that change.
func findings(w io.Writer, axes []controllers.Finding) {
	fmt.Fprintln(w)
	models, params := table{{"model", "control power", "lag", "delay", "lead", "verified to", "flight", "excited by"}}, table{{"parameter", "flown", "proposed"}}
	ms := func(seconds float64) string { return fmt.Sprintf("%.1f ms", 1e3*seconds) }
	for _, a := range axes {
		line(w, "%-5s  %-7s  %s", a.Name, a.Verdict, a.Reason)
		if a.Verdict == controllers.Refused {
			continue
		}
		m := a.Model
		models.row(a.Name, number(m.Gain), ms(m.Lag), ms(m.Delay), ms(m.Lead), fmt.Sprintf("%.1f Hz", a.VerifiedHz), fmt.Sprintf("%.0f s", a.Seconds), a.Instrument)
		if m.ModeHz > 0 {
			line(w, "%16sThe model holds a resonance at %.1f Hz.", "", m.ModeHz)
		}
		for _, p := range a.Params {
			if p.Changed() {
				params.row(p.Name, number(p.Flown), number(p.Proposed))
			}
		}
	}
	models.write(w)
	if len(params) > 1 {
		params.write(w)
	}
}

// predictions sets the flown gains' figures against the proposed.
func predictions(axes []validate.Axis) table {
	t := table{{"flown -> proposed"}}
	for _, a := range axes {
		t[0] = append(t[0], a.Name)
	}
	row := func(label, format string, figure func(*validate.Figures) float64) {
		text := func(f *validate.Figures) string {
			if !f.Stable {
				return "unstable"
			}
			if v := figure(f); !math.IsInf(v, 0) {
				return fmt.Sprintf(format, v)
			}
			return "-"
		}
		cells := []string{label}
		for _, a := range axes {
			cells = append(cells, text(a.Flown)+" -> "+text(a.Proposed))
		}
		t.row(cells...)
	}
	const degrees = 180 / math.Pi
	row("error from sticks, deg", "%.3g", func(f *validate.Figures) float64 { return degrees * float64(f.StickError) })
	row("error from gusts, deg", "%.3g", func(f *validate.Figures) float64 { return degrees * float64(f.GustError) })
	row("peak sensitivity", "%.2f", func(f *validate.Figures) float64 { return float64(f.Sensitivity) })
	row("gain margin, dB", "%.1f", func(f *validate.Figures) float64 { return float64(f.GainDB()) })
	row("phase margin, deg", "%.0f", func(f *validate.Figures) float64 { return float64(f.PhaseDeg) })
	row("delay margin, ms", "%.0f", func(f *validate.Figures) float64 { return 1e3 * float64(f.DelayS) })
	row("rate crossover, Hz", "%.2f", func(f *validate.Figures) float64 { return f.CrossoverHz })
	row("attitude bandwidth, Hz", "%.2f", func(f *validate.Figures) float64 { return f.BandwidthHz })
	row("overshoot, %", "%.0f", func(f *validate.Figures) float64 { return 100 * float64(f.Overshoot) })
	row("settling, s", "%.2f", func(f *validate.Figures) float64 { return float64(f.Settling) })
	row("command noise, %", "%.2f", func(f *validate.Figures) float64 { return 100 * f.CommandNoise })
	return t
}

func closing(w io.Writer, notes, next []string) {
	fmt.Fprintln(w)
	for _, note := range notes {
		line(w, "Note: %s", note)
	}
	if len(next) > 0 {
		line(w, "Next:")
	}
	for _, step := range next {
		line(w, "  %s", step)
	}
}
