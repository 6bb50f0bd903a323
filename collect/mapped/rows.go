package mapped

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/hindgain/hindgain/problem"
)

const (
	// calendar is where a clock in seconds is taken to count from 1970.
	calendar = 1e8
	// largest bounds a value that is not a gap, as package dataset does.
	largest = 1e60
	// edge keeps a row at the very end of a range, in spite of roundoff; s.
	edge = 1e-6
)

// A receiver takes a recording's rows. They come in takes: stretches with one
// episode id, within one range, whose clock never goes back.
type receiver interface {
	// add extends the take with rows of time, and of each term.
	add(time []float64, values [][]float64) error
	// end ends the take, which may be empty.
	end() error
	// skip reports rows that log.ranges leaves out.
	skip(from, to float64)
}

// reader divides a table's blocks into takes.
type reader struct {
	*recording
	to                receiver
	rows              int64
	started           bool
	origin, perSecond float64
	last, id          float64
	spans             []problem.Span // the ranges on this clock, by From; To is the furthest so far
	clock             []float64
	view              [][]float64
}

// read passes the recording's rows to a receiver.
func (r *recording) read(ctx context.Context, to receiver) error {
	label := -1
	if r.episode >= 0 {
		label = r.picks[r.episode]
	}
	rd := &reader{recording: r, to: to, view: make([][]float64, len(r.terms))}
	if err := r.table.Scan(ctx, r.picks, label, rd.block); err != nil {
		return err
	}
	return to.end()
}

// start sets the clock by its first reading. A date gives its unit away by its
// size, and counts from that reading.
func (rd *reader) start(first float64) {
	rd.started, rd.perSecond = true, rd.recording.perSecond
	for _, ticks := range []float64{1e9, 1e6, 1e3, 1} {
		if s := first / ticks; rd.perSecond == 0 && (ticks == 1 || 1e9 <= s && s < 5e9) {
			rd.perSecond = ticks
		}
	}
	if first/rd.perSecond >= calendar {
		rd.origin = first
	}
}

// seconds returns the block's clock.
func (rd *reader) seconds(block [][]float64) []float64 {
	n := len(block[0])
	rd.rows += int64(n)
	if rd.time < 0 {
		rd.clock, rd.perSecond = rd.clock[:0], 1
		for row := rd.rows - int64(n); row < rd.rows; row++ {
			rd.clock = append(rd.clock, float64(row)*rd.mapping.Dt)
		}
		return rd.clock
	}
	time := block[rd.time]
	if i := slices.IndexFunc(time, present); !rd.started && i >= 0 {
		rd.start(time[i])
	}
	if rd.origin != 0 || rd.perSecond != 1 {
		for i, t := range time {
			time[i] = (t - rd.origin) / rd.perSecond
		}
	}
	return time
}

func present(v float64) bool { return math.Abs(v) <= largest }

// selected says whether log.ranges includes the time t.
func (rd *reader) selected(t float64) bool {
	if rd.spans == nil {
		local := func(bound *float64, absent float64) float64 {
			if bound == nil {
				return absent
			} else if *bound >= calendar {
				return *bound - rd.origin/rd.perSecond
			}
			return *bound
		}
		for _, r := range rd.ranges {
			rd.spans = append(rd.spans, problem.Span{From: local(r.From, math.Inf(-1)) - edge, To: local(r.To, math.Inf(1)) + edge})
		}
		slices.SortFunc(rd.spans, func(a, b problem.Span) int { return cmp.Compare(a.From, b.From) })
		for i := 1; i < len(rd.spans); i++ {
			rd.spans[i].To = max(rd.spans[i].To, rd.spans[i-1].To)
		}
	}
	begun := sort.Search(len(rd.spans), func(i int) bool { return rd.spans[i].From > t })
	return begun > 0 && t <= rd.spans[begun-1].To
}

func (rd *reader) block(block [][]float64) error {
	time, from := rd.seconds(block), 0
	pass := func(to int) error {
		if from >= to {
			return nil
		}
		for i := range rd.view {
			rd.view[i] = block[i][from:to]
		}
		return rd.to.add(time[from:to], rd.view)
	}
	for k, t := range time {
		id := 0.0
		if rd.episode >= 0 {
			id = block[rd.episode][k]
		}
		// A row with no time or no id has no place, and leaves a gap.
		placed := math.Abs(t) < 1e18 && !math.IsNaN(id)
		wanted := placed && (rd.ranges == nil || rd.selected(t))
		if wanted && t >= rd.last && id == rd.id {
			rd.last = t
			continue
		}
		err := pass(k)
		from = k + 1
		if err == nil && placed {
			err, rd.last, rd.id = rd.to.end(), t, id
		}
		if err != nil {
			return err
		}
		if wanted {
			from = k
		} else if placed {
			rd.to.skip(t, t)
		}
	}
	return pass(len(time))
}
