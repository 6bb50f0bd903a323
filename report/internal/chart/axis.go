package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Axis is one direction of a chart.
type Axis struct {
	Label string // with the unit
	Log   bool
	// Min and Max fix the range if Min < Max; otherwise it fits the data.
	Min, Max float64
	Zero     bool // keep zero in view
	Tight    bool // leave just room to part the data from the frame
	Whole    bool // tick whole numbers only
	Hidden   bool // no ticks or grid
}

// scale is an axis with its range settled: in decades, if logarithmic.
type scale struct {
	Axis
	low, high float64
}

// huge keeps differences of plotted values from overflowing.
const huge = 1e300

// warp returns a value as the axis spaces it, or NaN if it cannot be shown.
func (a Axis) warp(v float64) float64 {
	if a.Log {
		v = math.Log10(v)
	}
	if !(math.Abs(v) < huge) {
		return math.NaN()
	}
	return v
}

func (a Axis) fit(series []Series, values func(Series) [][]float64) scale {
	if low, high := a.warp(a.Min), a.warp(a.Max); low < high {
		return scale{a, low, high}
	}
	extent := func(loose bool) (low, high float64) {
		low, high = math.Inf(1), math.Inf(-1)
		for _, s := range series {
			for _, list := range values(s) {
				for i := 0; i < len(list) && !s.Backdrop && (loose || !s.Loose); i++ {
					if v := a.warp(list[i]); !math.IsNaN(v) {
						low, high = min(low, v), max(high, v)
					}
				}
			}
		}
		return low, high
	}
	low, high := extent(true)
	if l, h := extent(false); l < h {
		const reach = 1 // of the firm series' span, on each side
		low, high = max(low, l-reach*(h-l)), min(high, h+reach*(h-l))
	}
	if low > high {
		low, high = 0, 1
	}
	if a.Zero && !a.Log {
		low, high = min(low, 0), max(high, 0)
	}
	room := 0.05 * (high - low)
	switch size := max(math.Abs(low), math.Abs(high)); {
	case size < 1/huge:
		room = 1
	case high-low < 1e-5*size: // constant, as far as a tick's label could tell
		room = 0.1 * size
	case a.Tight:
		room /= 4
	}
	return scale{a, low - room, high + room}
}

// share returns how far along the axis a value lies, from 0 to 1 if in view.
func (s scale) share(v float64) float64 { return (s.warp(v) - s.low) / (s.high - s.low) }

type tick struct {
	at   float64
	text string
}

// mostTicks is as many labels as fit across a phone's plot.
const mostTicks = 6

func (s scale) ticks() (ticks []tick) {
	if s.Hidden {
		return nil
	}
	marks := slices.DeleteFunc(s.roundValues(), func(m round) bool { return !inView(s.share(m.value)) })
	// One label that needs an exponent gives one to all, so that they read alike.
	exponent := slices.ContainsFunc(marks, round.long)
	for _, m := range marks {
		ticks = append(ticks, tick{s.share(m.value), m.text(exponent)})
	}
	return ticks
}

// round is a value to tick, and the step that its label must resolve.
type round struct{ value, step float64 }

// roundValues returns values that cover the range, and may pass its ends.
func (s scale) roundValues() (values []round) {
	low, high := s.low, s.high
	if span := high - low; s.Log && span > 1.1 {
		multiples := []float64{1}
		if span < 2 {
			multiples = []float64{1, 2, 5}
		} else if span < 3 {
			multiples = []float64{1, 3}
		}
		every := math.Ceil(span / mostTicks)
		for e := every * math.Floor(low/every); e <= high+1e-9; e += every {
			for _, m := range multiples {
				values = append(values, round{m * math.Pow(10, e), math.Pow(10, e)})
			}
		}
		return values
	} else if s.Log {
		low, high = math.Pow(10, low), math.Pow(10, high)
	}
	step := roundUp((high - low) / mostTicks)
	if s.Whole {
		step = max(step, 1)
	}
	for i := range mostTicks + 2 {
		values = append(values, round{(math.Floor(low/step) + float64(i)) * step, step})
	}
	return values
}

// roundUp returns the least of 1, 2 or 5 times a power of ten that is v or more.
func roundUp(v float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	for _, m := range []float64{1, 2, 5} {
		if m*unit >= v {
			return m * unit
		}
	}
	return 10 * unit
}

// long says whether the value has too many digits to write out.
func (r round) long() bool {
	size := math.Abs(r.value)
	return size >= 1e6 || r.step < 0.99e-4 && size < 0.01 && size > 0
}

// text writes the value with the digits that tell it from one a step away.
func (r round) text(exponent bool) string {
	decade := func(v float64) int { return int(math.Floor(math.Log10(math.Abs(v)) + 1e-9)) }
	switch {
	case r.value == 0:
		return "0"
	case exponent && r.value != 1:
		return Tidy(strconv.FormatFloat(r.value, 'e', max(0, decade(r.value)-decade(r.step)), 64))
	}
	return Tidy(strconv.FormatFloat(r.value, 'f', max(0, -decade(r.step)), 64))
}

var tidier = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−")

// Tidy gives a formatted number a short exponent and true minus signs.
func Tidy(number string) string { return tidier.Replace(number) }
