// Package chart lays out plots for a web page: it turns data into ticks, marks
// and SVG path strings, and leaves all markup to the page's template.
//
// Places are percentages of the plot's area and styles are CSS classes, so a
// plot stretches to any width while its text and strokes keep their size. A
// drawing library cannot do that, since it fixes the canvas and the fonts. A
// path's size is bounded by the plot's resolution, not by its data.
package chart

import (
	"math"
	"slices"
	"strconv"
)

// Chart is one plot. Values that are not finite, or not positive on a
// logarithmic axis, leave gaps.
type Chart struct {
	X, Y   Axis
	Series []Series
	Labels []Label
	// Shape is the CSS class that sets the plot's proportions.
	Shape string
}

// Kind is how a series is drawn.
type Kind int

// Kinds of series.
const (
	Line    Kind = iota
	Band         // the area between Low and Y
	Bars         // a vertical line from Low to Y at each X
	Level        // a horizontal line at Y[0]
	Upright      // a vertical line at X[0]
	Dots
	Rings
	Crosses
	Frame // not drawn: it only widens the axes
)

// Series is one set of points.
type Series struct {
	Name      string // in the legend; empty leaves it out
	Class     string
	Kind      Kind
	X, Y, Low []float64
	// Loose lets the series run off the plot where it would dwarf the others.
	Loose bool
	// Backdrop leaves the series out of the axes' ranges altogether.
	Backdrop bool
}

// Label is text centred on a point.
type Label struct {
	X, Y float64
	Text string
}

// Drawing is a chart laid out.
type Drawing struct {
	Shape          string
	XLabel, YLabel string
	XTicks, YTicks []Place
	Grid           string // a path
	Paths          []Path
	Marks          []Marks
	Labels         []Place
	Keys           []Key // of the named series
}

// Place is a point in percent from the top left, with any text that goes there.
type Place struct{ X, Y, Text string }

// Path is SVG path data in a square of side 1000.
type Path struct{ Class, D string }

// Marks are the points of one series.
type Marks struct {
	Class, Symbol string
	At            []Place
}

// Key is an entry of a legend. Symbol is empty for a line or a band.
type Key struct{ Name, Class, Symbol string }

var symbols = map[Kind]string{Dots: "dot", Rings: "ring", Crosses: "cross"}

func (s Series) class() string {
	if s.Kind == Band {
		return "band " + s.Class
	}
	return s.Class
}

// Draw lays the chart out.
func (c Chart) Draw() Drawing {
	x := c.X.fit(c.Series, func(s Series) [][]float64 { return [][]float64{s.X} })
	y := c.Y.fit(c.Series, func(s Series) [][]float64 { return [][]float64{s.Y, s.Low} })
	d := Drawing{Shape: c.Shape, XLabel: c.X.Label, YLabel: c.Y.Label}
	var grid pen
	for _, t := range x.ticks() {
		d.XTicks = append(d.XTicks, Place{X: percent(t.at), Text: t.text})
		grid.stroke([]point{at(t.at, 0), at(t.at, 1)})
	}
	for _, t := range y.ticks() {
		d.YTicks = append(d.YTicks, Place{Y: percent(1 - t.at), Text: t.text})
		grid.stroke([]point{at(0, t.at), at(1, t.at)})
	}
	d.Grid = string(grid)
	for _, s := range c.Series {
		if s.Kind == Level && !inView(y.share(s.Y[0])) {
			continue
		}
		if s.Name != "" && len(s.X)+len(s.Y) > 0 {
			d.Keys = append(d.Keys, Key{s.Name, s.class(), symbols[s.Kind]})
		}
		if symbol := symbols[s.Kind]; symbol != "" {
			d.Marks = append(d.Marks, Marks{s.Class, symbol, marks(x, y, s)})
		} else if p := trace(x, y, s); len(p) > 0 {
			d.Paths = append(d.Paths, Path{s.class(), string(p)})
		}
	}
	for _, l := range c.Labels {
		d.Labels = append(d.Labels, Place{percent(x.share(l.X)), percent(1 - y.share(l.Y)), l.Text})
	}
	return d
}

// marks places the points that are in view, thinned if there are very many.
func marks(x, y scale, s Series) (places []Place) {
	const most = 400
	n := min(len(s.X), len(s.Y))
	for i := 0; i < n; i += (n + most - 1) / most {
		if u, v := x.share(s.X[i]), y.share(s.Y[i]); inView(u) && inView(v) {
			places = append(places, Place{X: percent(u), Y: percent(1 - v)})
		}
	}
	return slices.Compact(places)
}

// inView says whether a share of an axis lies on it, but for round-off.
func inView(share float64) bool { return math.Abs(share-0.5) < 0.501 }

func percent(share float64) string {
	return strconv.FormatFloat(math.Round(1000*share)/10, 'f', -1, 64) + "%"
}

// Lanes lays out rows of intervals over one axis, as a path for each row. An
// interval too short to see is drawn wider.
func Lanes(from, to float64, rows [][][2]float64) (paths []string, ticks []Place) {
	x := Axis{Min: from, Max: to}.fit(nil, nil)
	for _, row := range rows {
		var covered [side + 1]bool
		for _, span := range row {
			if a, b := x.share(span[0]), x.share(span[1]); a <= b {
				start := min(max(at(a, 0).x, 0), side-column)
				for i := start; i < min(max(at(b, 0).x, start+column), side); i++ {
					covered[i] = true
				}
			}
		}
		var p pen
		for i, start := 0, 0; i <= side; i++ {
			if !covered[i] {
				if i > start {
					p.stroke([]point{{start, 0}, {i, 0}, {i, side}, {start, side}})
				}
				start = i + 1
			}
		}
		paths = append(paths, string(p))
	}
	for _, t := range x.ticks() {
		ticks = append(ticks, Place{X: percent(t.at), Text: t.text})
	}
	return paths, ticks
}
