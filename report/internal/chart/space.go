package chart

import "math"

// Curve is a line through space. The embedded series gives its X, Y and style.
type Curve struct {
	Series
	Z []float64
}

// Space draws curves in an oblique view of the box that holds them, with Z up.
// Each axis has its own scale.
func Space(labels [3]string, curves []Curve) Chart {
	var scales [3]scale
	for k := range scales {
		var along []Series
		for _, c := range curves {
			along = append(along, Series{X: [][]float64{c.X, c.Y, c.Z}[k], Loose: c.Loose})
		}
		scales[k] = Axis{}.fit(along, func(s Series) [][]float64 { return [][]float64{s.X} })
	}
	// The eye is 35° round from the first axis's front, and 22° above the floor.
	sinA, cosA := math.Sincos(35 * math.Pi / 180)
	sinE, cosE := math.Sincos(22 * math.Pi / 180)
	project := func(p [3]float64) (x, y float64) {
		return p[0]*cosA + p[1]*sinA, (p[1]*cosA-p[0]*sinA)*sinE + p[2]*cosE
	}
	c := Chart{X: Axis{Min: -0.24, Max: 1.62, Hidden: true}, Y: Axis{Min: -0.42, Max: 1.28, Hidden: true}, Shape: "space"}
	draw := func(s Series, points ...[3]float64) {
		s.X, s.Y = make([]float64, len(points)), make([]float64, len(points))
		for i, p := range points {
			s.X[i], s.Y[i] = project(p)
		}
		c.Series = append(c.Series, s)
	}
	label := func(text string, p [3]float64) {
		x, y := project(p)
		c.Labels = append(c.Labels, Label{x, y, text})
	}
	// rule gives a line across the floor and far walls at share t of an axis,
	// starting where its label goes; out moves that start off the box.
	rule := func(axis int, t, out float64) [][3]float64 {
		return [][][3]float64{
			{{t, -out, 0}, {t, 1, 0}, {t, 1, 1}},
			{{1 + 0.8*out, t, 0}, {0, t, 0}, {0, t, 1}},
			{{0, -out, t + out*cosA*sinE/cosE}, {0, 1, t}, {1, 1, t}},
		}[axis]
	}
	for k, s := range scales {
		draw(Series{Class: "edge"}, rule(k, 0, 0)...)
		draw(Series{Class: "edge"}, rule(k, 1, 0)...)
		for _, t := range s.ticks() {
			draw(Series{Class: "grid"}, rule(k, t.at, 0)...)
			label(t.text, rule(k, t.at, 0.16)[0])
		}
		label(labels[k], [][3]float64{{0.6, -0.48, 0}, {1.42, 0.4, 0}, {0, -0.1, 1.17}}[k])
	}
	for _, curve := range curves {
		points := make([][3]float64, min(len(curve.X), len(curve.Y), len(curve.Z)))
		for i := range points {
			points[i] = [3]float64{scales[0].share(curve.X[i]), scales[1].share(curve.Y[i]), scales[2].share(curve.Z[i])}
		}
		draw(curve.Series, points...)
	}
	return c
}
