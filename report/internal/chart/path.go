package chart

import (
	"math"
	"slices"
	"strconv"
)

// Paths are drawn on a grid of side by side points, and keep the detail that
// columns of this width can show.
const (
	side   = 1000
	column = 3
)

type point struct{ x, y int }

// at returns the point at shares of the two axes. Points far out of view are
// brought nearer, which barely turns the visible part of a line to them.
func at(x, y float64) point {
	place := func(share float64) int { return int(math.Round(side * min(max(share, -20), 20))) }
	return point{place(x), place(1 - y)}
}

// pen is SVG path data.
type pen []byte

// stroke adds a line through the points, as steps from each to the next.
func (p *pen) stroke(points []point) {
	var last point
	for i, q := range points {
		dx, dy := q.x-last.x, q.y-last.y
		if i > 0 && i+1 < len(points) {
			// A point on the way to the next adds nothing.
			if ex, ey := points[i+1].x-q.x, points[i+1].y-q.y; dx*ey == dy*ex && dx*ex+dy*ey >= 0 {
				continue
			}
		}
		switch {
		case i == 0:
			*p = append(*p, 'M')
		case last == points[0]:
			*p = append(*p, 'l')
		default:
			*p = append(*p, ' ')
		}
		*p = strconv.AppendInt(append(strconv.AppendInt(*p, int64(dx), 10), ' '), int64(dy), 10)
		last = q
	}
}

// thin keeps the ends of a line, and the highest and lowest point of each run
// that stays within one column, so that no peak is lost.
func thin(points []point) []point {
	if len(points) < 3 {
		return points
	}
	kept := points[:1:1]
	for i := 0; i < len(points); {
		top, bottom, first := i, i, points[i]
		for ; i < len(points) && max(points[i].x-first.x, first.x-points[i].x) < column; i++ {
			if points[i].y < points[top].y {
				top = i
			} else if points[i].y > points[bottom].y {
				bottom = i
			}
		}
		kept = append(kept, points[min(top, bottom)], points[max(top, bottom)])
	}
	return slices.Compact(append(kept, points[len(points)-1]))
}

// trace returns the path of a series that is not drawn as marks.
func trace(x, y scale, s Series) (p pen) {
	switch s.Kind {
	case Frame:
		return nil
	case Level:
		x, s.X, s.Y = scale{high: 1}, []float64{0, 1}, slices.Repeat(s.Y, 2)
	case Upright:
		y, s.X, s.Y = scale{high: 1}, slices.Repeat(s.X, 2), []float64{0, 1}
	}
	single := s.Kind != Band && s.Kind != Bars
	if single {
		s.Low = s.Y
	}
	var upper, lower []point
	finish := func() {
		slices.Reverse(lower)
		p.stroke(append(thin(upper), thin(lower)...))
		upper, lower = upper[:0], lower[:0]
	}
	gap := false
	for i := range min(len(s.X), len(s.Y), len(s.Low)) {
		u, v, w := x.share(s.X[i]), y.share(s.Y[i]), 0.0
		if !single {
			w = y.share(s.Low[i])
		}
		if math.IsNaN(u) || math.IsNaN(v) || math.IsNaN(w) {
			gap = true
			continue
		}
		// A gap too narrow to see is bridged, which bounds the number of strokes.
		if gap && len(upper) > 0 && at(u, v).x-upper[len(upper)-1].x >= column {
			finish()
		}
		upper, gap = append(upper, at(u, v)), s.Kind == Bars
		if !single {
			lower = append(lower, at(u, w))
		}
	}
	finish()
	return p
}
