package report

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/hindgain/hindgain/report/internal/chart"
)

// poles plots the poles in the z-plane, and the slow ones again in the s-plane:
// at a short step they crowd so near to 1 that the first plot cannot part them.
func (l learned) poles(s *section) {
	sets := []chart.Series{poleSet("open loop", reference, chart.Crosses, l.r.OpenLoopPoles)}
	for _, c := range l.contenders() {
		sets = append(sets, poleSet(c.name, c.class, map[string]chart.Kind{before: chart.Rings, after: chart.Dots}[c.class], c.Poles))
	}
	s.figure("Poles", fmt.Sprintf("Of %s, linearised, at a step of %s s. Stable poles lie inside the unit circle, and so left of zero in the second plot.", l.plant(), digits(l.g.Dt, 6)),
		planes(sets, l.g.Dt)...)
}

func poleSet(name, class string, kind chart.Kind, poles [][2]float64) chart.Series {
	return chart.Series{Name: name, Class: class, Kind: kind,
		X: each(poles, func(p [2]float64) float64 { return p[0] }), Y: each(poles, func(p [2]float64) float64 { return p[1] })}
}

// planes plots sets of discrete poles; nothing if all are empty.
func planes(sets []chart.Series, dt float64) []chart.Chart {
	var continuous []chart.Series
	var speeds []float64
	slow := 1e-6 / dt // the fastest decay in the second plot
	for _, set := range sets {
		z := set
		set.X, set.Y = nil, nil
		for i := range z.X {
			if p := cmplx.Log(complex(z.X[i], z.Y[i])) / complex(dt, 0); finite(real(p)) {
				set.X, set.Y, speeds = append(set.X, real(p)), append(set.Y, imag(p)), append(speeds, -real(p))
			}
		}
		continuous = append(continuous, set)
		if len(set.X) > 0 {
			slow = max(slow, -slices.Max(set.X))
		}
	}
	if len(speeds) == 0 {
		return nil
	}
	slices.Sort(speeds)
	// Slow is each set's slowest, and all within twice the median rate of decay.
	slow = 1.01 * max(slow, 2*speeds[len(speeds)/2])
	for _, set := range continuous {
		for i, re := range set.X {
			if -re > slow {
				set.X[i], set.Y[i] = math.NaN(), math.NaN()
			}
		}
	}
	// The circle's points crowd towards 1, where the plot is most magnified.
	circle := chart.Series{Name: "stability boundary", Class: limit, Backdrop: true}
	for i := -200.0; i <= 200; i++ {
		y, x := math.Sincos(math.Pi * math.Pow(i/200, 3))
		circle.X, circle.Y = append(circle.X, x), append(circle.Y, y)
	}
	// An undrawn series keeps the boundary in view, and real poles on a line
	// that does not magnify their round-off.
	frame := func(boundary, height float64) chart.Series {
		return chart.Series{Kind: chart.Frame, X: []float64{boundary}, Y: []float64{-height, height}}
	}
	return []chart.Chart{
		{X: chart.Axis{Label: "real part of z (no unit)"}, Y: chart.Axis{Label: "all poles: imaginary part of z (no unit)"}, Shape: "tall", Series: append(sets, circle, frame(1, min(slow*dt, 1)/4))},
		{X: chart.Axis{Label: "real part of s (1/s)"}, Y: chart.Axis{Label: "slow poles: imaginary part of s (rad/s)"}, Shape: "tall",
			Series: append(continuous, chart.Series{Class: limit, Kind: chart.Upright, X: []float64{0}}, frame(0, slow/4))},
	}
}

func (l learned) margins(s *section) {
	b := block{Heading: "Margins", Text: "Of " + l.plant() + ", with the loop broken at one input and the others closed. Gain is how far it may rise or fall. Ms is the peak sensitivity; above 2 a loop rings."}
	for _, c := range l.contenders() {
		t := table{Head: []string{c.name, "gain (dB)", "phase (°)", "delay (ms)", "Ms"}}
		for _, m := range c.Margins {
			t.row(m.Input, "+"+digits(m.GainUpDB, 2)+" / −"+digits(m.GainDownDB, 2), digits(m.PhaseDeg, 2), digits(1000*m.DelayS, 2), number(m.Sensitivity))
		}
		if len(t.Rows) > 0 {
			b.Tables = append(b.Tables, t)
		}
	}
	if len(b.Tables) > 0 {
		s.add(b)
	}
}
