package mapped

import (
	"math"
	"slices"
	"sort"
)

// track buffers the samples of columns that share a clock.
type track struct {
	pace
	time  []float64
	lanes []*lane
	// For each instant of the grid, the last sample at it or before; -1 if none.
	at []int32
}

// lane is one term's samples on a track.
type lane struct {
	*term
	slot   int // in a block of rows
	track  *track
	values []float64
	dials  []dial // this scan's copies
	homes  []float64
}

// add buffers rows. A track of one column takes only those with a value.
func (t *track) add(time []float64, values [][]float64) {
	from, before := len(t.time), math.NaN()
	if from > 0 {
		before = t.time[from-1]
	}
	if t.dense {
		t.time = append(t.time, time...)
		for _, l := range t.lanes {
			l.values = append(l.values, values[l.slot]...)
		}
	} else {
		l := t.lanes[0]
		for k, v := range values[l.slot] {
			if present(v) {
				t.time, l.values = append(t.time, time[k]), append(l.values, v)
			}
		}
	}
	for _, l := range t.lanes {
		for i := range l.dials {
			l.dials[i].unwrap(l.values[from:], t.time[from:], before, t.gap, l.homes[i])
		}
	}
}

// before returns the last sample at time or before it; -1 if there is none.
func (t *track) before(time float64) int {
	return sort.Search(len(t.time), func(i int) bool { return t.time[i] > time }) - 1
}

// drop forgets the first n samples.
func (t *track) drop(n int) {
	t.time = slices.Delete(t.time, 0, n)
	for _, l := range t.lanes {
		l.values = slices.Delete(l.values, 0, n)
	}
}

// locate sets at for rising instants, counting a sample up to slack after one
// as at it. It returns whether the instants are a run of the samples themselves.
func (t *track) locate(instants []float64, slack float64) (same bool) {
	t.at, same = t.at[:0], true
	i := t.before(instants[0] + slack)
	first := i
	for k, instant := range instants {
		for i+1 < len(t.time) && t.time[i+1] <= instant+slack {
			i++
		}
		t.at, same = append(t.at, int32(i)), same && i == first+k && i >= 0 && t.time[i] == instant
	}
	return same
}

// until returns when sample i stops being held: at the next, or after its usual
// period if a gap follows.
func (t *track) until(i int) float64 {
	if i+1 < len(t.time) && t.time[i+1]-t.time[i] <= t.gap {
		return t.time[i+1]
	}
	return t.time[i] + t.period
}

// interpolated returns a state at an instant, given the sample located for it.
func (l *lane) interpolated(i int, instant, slack float64) float64 {
	t := l.track
	if i >= 0 && t.time[i] == instant {
		return l.values[i]
	}
	from := i
	for from >= 0 && t.time[from] > instant {
		from--
	}
	if from >= 0 && from+1 < len(t.time) && t.time[from+1]-t.time[from] <= t.gap {
		share := (instant - t.time[from]) / (t.time[from+1] - t.time[from])
		return l.values[from] + share*(l.values[from+1]-l.values[from])
	}
	if i >= 0 && instant-t.time[i] <= slack {
		return l.values[i]
	}
	return math.NaN()
}

// held returns a reference at an instant.
func (l *lane) held(i int, instant, slack float64) float64 {
	if i < 0 {
		return math.NaN()
	}
	if age := instant - l.track.time[i]; age <= slack || l.standing && age <= l.gap || instant < l.track.until(i)-slack {
		return l.values[i]
	}
	return math.NaN()
}

// averaged returns the mean of a held input from one instant to the next, which
// gives the plant the same impulse. An input that is constant over the step,
// but for slack at its ends, keeps its exact value.
func (l *lane) averaged(i int, from, to, slack float64) float64 {
	if i < 0 {
		return math.NaN()
	}
	t, first, sum := l.track, l.values[i], 0.0
	for at := from; ; i++ {
		end := t.until(i)
		if end >= to-slack {
			sum += (to - at) * (l.values[i] - first)
			if sum == 0 {
				return first
			}
			return first + sum/(to-from)
		}
		if i+1 == len(t.time) || t.time[i+1] != end {
			return math.NaN()
		}
		sum, at = sum+(end-at)*(l.values[i]-first), end
	}
}

// sample writes the term's value at each instant, or over each step.
func (l *lane) sample(dst, instants []float64, slack float64) {
	for k := range dst {
		switch i := int(l.track.at[k]); l.signal.role {
		case state:
			dst[k] = l.interpolated(i, instants[k], slack)
		case ref:
			dst[k] = l.held(i, instants[k], slack)
		default:
			dst[k] = l.averaged(i, instants[k], instants[k+1], slack)
		}
	}
}

// turn returns one turn of a lane that wraps, in its signal's unit, or zero.
func (l *lane) turn() float64 {
	for i := range l.dials {
		if l.dials[i].wraps() {
			return l.dials[i].turn * math.Abs(l.weight)
		}
	}
	return 0
}
