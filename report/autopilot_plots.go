package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/report/internal/chart"
	"github.com/hindgain/hindgain/validate"
)

var frequencyAxis = chart.Axis{Label: "frequency (Hz)", Log: true, Tight: true}

type curves = *validate.Curves

// compared plots one of an axis's curves for the flown gains and any new ones,
// and adds the guides if there is a curve to go with them.
func compared(a validate.Axis, x, y chart.Axis, of func(curves) (x, y []float64), guides ...chart.Series) chart.Chart {
	c := chart.Chart{X: x, Y: y}
	add := func(name, class string, f *validate.Figures) {
		if f != nil && f.Curves != nil {
			if x, y := of(f.Curves); len(x) > 0 {
				c.Series = append(c.Series, chart.Series{Name: name, Class: class, X: x, Y: y})
			}
		}
	}
	add("flown", before, a.Flown)
	if a.Verdict == controllers.Tuned {
		add("proposed", after, a.Proposed)
	}
	if c.Series != nil {
		c.Series = append(c.Series, guides...)
	}
	return c
}

// stickStep plots the attitude after a step of the stick.
func stickStep(a validate.Axis) chart.Chart {
	target := chart.Series{Name: "setpoint", Class: reference}
	for _, f := range []*validate.Figures{a.Flown, a.Proposed} {
		if f != nil && f.Curves != nil && len(f.Curves.Time) > len(target.X) {
			target.X, target.Y = f.Curves.Time, inDegrees(f.Curves.Target)
		}
	}
	return compared(a, timeAxis, chart.Axis{Label: "step: " + a.Name + " angle (°)"}, func(c curves) (x, y []float64) { return c.Time, inDegrees(c.Step) }, target)
}

// responses plots how the flown and proposed gains fly the model.
func responses(s *section, a validate.Axis) {
	s.figure("Step and gust", "After a brisk stick step, and after a half-second gust.", stickStep(a),
		compared(a, timeAxis, chart.Axis{Label: "gust: " + a.Name + " angle (°)"}, func(c curves) (x, y []float64) { return c.Time, inDegrees(c.Gust) }))
	spectrum := func(label string, of func(curves) []float64, guides ...chart.Series) chart.Chart {
		return compared(a, frequencyAxis, chart.Axis{Label: label, Zero: true}, func(c curves) (x, y []float64) { return c.Hz, of(c) }, guides...)
	}
	rings := chart.Series{Name: "rings above this", Class: limit, Kind: chart.Level, Y: []float64{ringing}}
	s.figure("Sensitivity and noise", "Sensitivity below 1 shrinks a disturbance, and above 1 enlarges it. The last plot is how much gyro noise reaches the motors.",
		spectrum("sensitivity, attitude loop closed (ratio)", func(c curves) []float64 { return c.Sensitivity }, rings),
		spectrum("sensitivity, rate loop alone (ratio)", func(c curves) []float64 { return c.RateSensitivity }, rings),
		spectrum("noise gain (command per rad/s)", func(c curves) []float64 { return c.Noise }))
}

// identification shows what the flight measured, and the model fitted to it.
func identification(s *section, a validate.Axis) {
	e := a.Evidence
	var charts []chart.Chart
	heading, text := "Excitation", ""
	if len(e.Hz) > 0 {
		charts = append(charts, chart.Chart{X: frequencyAxis, Y: chart.Axis{Label: "coherence (0 to 1)", Min: -0.04, Max: 1.04}, Series: []chart.Series{
			{Class: after, X: e.Hz, Y: e.Coherence}, {Name: "least coherence that counts", Class: limit, Kind: chart.Level, Y: []float64{e.Threshold}}}})
		text = fmt.Sprintf("From %s s of flight. Coherence is the share of the command that follows the %s; the fit uses only frequencies above the line.", number(a.Seconds), a.Instrument)
	}
	if len(e.Measured.Hz) > 0 {
		heading, charts = "Excitation and frequency response", append(charts, bode(e.Measured, a.Fitted, "fitted model")...)
	}
	s.figure(heading, text, charts...)
	if len(e.HeldOut.Hz) > 0 {
		s.figure("Held-out prediction", "A model fitted to half of the flight, against what the other half measured.", bode(e.HeldOut, a.Predicted, "predicted")...)
	}
}

// model tabulates the model of an axis that has one.
func model(s *section, a validate.Axis) {
	t, drawn := table{Head: []string{"", "fitted"}}, a.ModelLow != nil && a.ModelHigh != nil
	if drawn {
		t.Head = append(t.Head, "90% of draws")
	}
	row := func(label string, always bool, of func(*controllers.AxisModel) float64) {
		cells := []string{label, number(of(a.Model))}
		if drawn {
			cells = append(cells, number(of(a.ModelLow))+" to "+number(of(a.ModelHigh)))
		}
		if always || of(a.Model) != 0 {
			t.row(cells...)
		}
	}
	ms := func(seconds float64) float64 { return math.Round(1e4*seconds) / 10 }
	row("control power (rad/s² per unit of command)", true, func(m *controllers.AxisModel) float64 { return m.Gain })
	row("lag (ms)", true, func(m *controllers.AxisModel) float64 { return ms(m.Lag) })
	row("delay (ms)", true, func(m *controllers.AxisModel) float64 { return ms(m.Delay) })
	row("lead (ms)", false, func(m *controllers.AxisModel) float64 { return ms(m.Lead) })
	row("drag (1/s)", true, func(m *controllers.AxisModel) float64 { return m.Drag })
	row("resonance (Hz)", false, func(m *controllers.AxisModel) float64 { return m.ModeHz })
	text := fmt.Sprintf("The flight supports it up to %s Hz.", digits(a.VerifiedHz, 2))
	if a.Verdict == controllers.Refused {
		text = "The axis was refused: do not rely on these figures."
	}
	s.table("Model", text, t)
}

// bode plots a measured response of rate to command, and a model's if there is one.
func bode(m controllers.Measurement, model *validate.Band, name string) []chart.Chart {
	const errors = 2 // standard errors either side
	x := chart.Axis{Label: frequencyAxis.Label, Log: true, Min: slices.Min(m.Hz) / 1.5, Max: slices.Max(m.Hz) * 1.5}
	gain, phase := chart.Chart{X: x, Y: chart.Axis{Label: "gain (rad/s per unit of command)", Log: true}}, chart.Chart{X: x, Y: chart.Axis{Label: "phase (°)"}}
	add := func(c *chart.Chart, points, line, low, high []float64, off func(v, e float64) float64) {
		if model != nil {
			// The model reaches beyond the data, and must not set the range from there.
			inView := func(values []float64) []float64 {
				values = slices.Clone(values)
				for i := range values {
					if entry(model.Hz, i+1) < x.Min && i+1 < len(values) || entry(model.Hz, i-1) > x.Max {
						values[i] = math.NaN()
					}
				}
				return values
			}
			if len(low) > 0 {
				c.Series = append(c.Series, chart.Series{Name: "90% of held-out draws", Class: after, Kind: chart.Band, X: model.Hz, Low: inView(low), Y: inView(high), Loose: true})
			}
			c.Series = append(c.Series, chart.Series{Name: name, Class: after, X: model.Hz, Y: inView(line)})
		}
		bars := chart.Series{Class: muted, Kind: chart.Bars, X: m.Hz, Loose: true}
		for i, v := range points {
			bars.Low, bars.Y = append(bars.Low, off(v, -errors*entry(m.Error, i))), append(bars.Y, off(v, errors*entry(m.Error, i)))
		}
		c.Series = slices.Insert(c.Series, 0, bars, chart.Series{Name: "measured, ± 2 standard errors", Class: measured, Kind: chart.Dots, X: m.Hz, Y: points})
	}
	var b validate.Band
	if model != nil {
		b = *model
	}
	add(&gain, m.Gain, b.Gain, b.GainLow, b.GainHigh, func(v, e float64) float64 { return v * math.Exp(e) })
	add(&phase, m.PhaseDeg, b.PhaseDeg, b.PhaseLow, b.PhaseHigh, func(v, e float64) float64 { return v + e*degrees })
	return []chart.Chart{gain, phase}
}
