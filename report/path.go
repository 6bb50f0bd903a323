package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/report/internal/chart"
	"github.com/hindgain/hindgain/validate"
)

// position finds three states that are a place in space, by their names.
func (l learned) position() (axes [3]int, found bool) {
	for _, pattern := range []string{"p%s", "%s", "p_%s", "pos_%s", "position_%s"} {
		for k, axis := range []string{"x", "y", "z"} {
			name := fmt.Sprintf(pattern, axis)
			axes[k] = slices.IndexFunc(l.g.States, func(s string) bool { return strings.EqualFold(s, name) })
		}
		if !slices.Contains(axes[:], -1) {
			return axes, true
		}
	}
	return axes, false
}

// path plots the flight through space, if the states hold a position.
func (l learned) path(s *section, task validate.Trace) {
	axes, found := l.position()
	if !found {
		return
	}
	var curves []chart.Curve
	above := chart.Chart{X: chart.Axis{Label: l.state(axes[0])}, Y: chart.Axis{Label: "from above: " + l.state(axes[1])}, Shape: "tall"}
	miss := chart.Chart{X: timeAxis, Y: chart.Axis{Label: withUnit("distance from the reference", entry(l.g.StateUnits, axes[0])), Log: true}, Shape: "tall"}
	add := func(style chart.Series, signals [][]float64) {
		style.X, style.Y = entry(signals, axes[0]), entry(signals, axes[1])
		curves, above.Series = append(curves, chart.Curve{Series: style, Z: entry(signals, axes[2])}), append(above.Series, style)
	}
	for _, c := range l.contenders() {
		if c.Traces == nil {
			continue
		}
		t, style := c.Traces.Nominal, chart.Series{Name: c.name, Class: c.class, Loose: !finite(c.Cost)}
		add(style, t.X)
		style.X, style.Y = t.Time, make([]float64, len(t.Time))
		for _, i := range axes {
			for k, e := range errorOf(i)(t) {
				style.Y[k] = math.Hypot(style.Y[k], e)
			}
		}
		// A flight that starts on its reference would stretch the scale towards zero.
		frame := chart.Series{Kind: chart.Frame, X: style.X, Y: append([]float64{floats.Norm(style.Y, math.Inf(1))}, style.Y[len(style.Y)/50:]...), Loose: style.Loose}
		style.Backdrop = true
		miss.Series = append(miss.Series, frame, style)
	}
	add(chart.Series{Name: "reference", Class: reference}, task.Ref)
	space := chart.Space([3]string{l.state(axes[0]), l.state(axes[1]), l.state(axes[2])}, curves)
	space.Y.Label = "in three dimensions"
	s.figure("Path", "On "+l.plant()+". Each axis has its own scale.", space, above, miss)
}
