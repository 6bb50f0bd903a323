package mapped

import (
	"fmt"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/problem"
)

// maxSpans bounds one recording's part of the timeline.
const maxSpans = 500

// Why a span was dropped.
const (
	inGap    = "a gap or an empty cell"
	excluded = "outside log.ranges"
)

// ledger accounts for a recording's time.
type ledger struct {
	source string
	dt     float64

	spans           []problem.Span
	full            bool
	steps, episodes int64
	gaps            int
	firstGap, lost  float64

	open          bool    // a take is under way
	covered, last float64 // how far it is accounted for, and its newest row
}

// saw records rows of the current take.
func (l *ledger) saw(from, to float64) {
	if !l.open {
		l.covered = from
	}
	l.open, l.last = true, to
}

// use records a block, which ends at the given time.
func (l *ledger) use(e *dataset.Episode, end float64) {
	l.steps += int64(e.Len())
	if !e.Continues {
		l.drop(e.Time)
		l.episodes++
	}
	l.add(e.Time, end, "", e.Continues)
	l.covered = end
}

// drop records that the take was of no use up to the given time. Less than a
// step at either end of it is only the grid's own slack.
func (l *ledger) drop(to float64) {
	if to-l.covered < (1+moment)*l.dt {
		return
	}
	l.gaps++
	if l.gaps == 1 {
		l.firstGap = l.covered
	}
	l.lost += to - l.covered
	l.add(l.covered, to, inGap, false)
}

func (l *ledger) end() {
	l.drop(l.last)
	l.open = false
}

func (l *ledger) skip(from, to float64) {
	n := len(l.spans)
	l.add(from, to, excluded, n > 0 && l.spans[n-1].Dropped == excluded && l.spans[n-1].To <= from)
}

func (l *ledger) add(from, to float64, dropped string, extends bool) {
	l.full = l.full || !extends && len(l.spans) == maxSpans
	if l.full {
		return
	}
	if extends {
		l.spans[len(l.spans)-1].To = to
	} else {
		l.spans = append(l.spans, problem.Span{Source: l.source, From: from, To: to, Dropped: dropped})
	}
}

func (l *ledger) notes() (notes []string) {
	if l.steps == 0 {
		return []string{"no part of it has every signal, so none was used"}
	}
	if l.gaps > 0 {
		notes = append(notes, fmt.Sprintf("%.4g s (%.2g%%) were left out for gaps or empty cells, in %d places from %.6g s on; log.gap bridges short ones",
			l.lost, 100*l.lost/(l.lost+float64(l.steps)*l.dt), l.gaps, l.firstGap))
	}
	if l.full {
		notes = append(notes, fmt.Sprintf("the timeline lists only its first %d spans", maxSpans))
	}
	return notes
}
