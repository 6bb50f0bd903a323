package flightlog

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/hindgain/hindgain/fault"
)

// Lookahead is how many bytes a parser may ask to see at once.
const Lookahead = 512 << 10

var buffers = sync.Pool{New: func() any { return new([2 * Lookahead]byte) }}

// Feed passes r to parse in chunks. parse returns how many bytes it is done
// with, and sees the rest again with more after them; it must use some if it
// has [Lookahead] of them. last marks the final chunk.
func Feed(ctx context.Context, r io.Reader, parse func(data []byte, last bool) (used int, err error)) error {
	buffer := buffers.Get().(*[2 * Lookahead]byte)
	defer buffers.Put(buffer)
	for have := 0; ; {
		if err := ctx.Err(); err != nil {
			return err
		}
		n, err := io.ReadFull(r, buffer[have:])
		last := err == io.EOF || err == io.ErrUnexpectedEOF
		if err != nil && !last {
			return err
		}
		used, err := parse(buffer[:have+n], last)
		if err != nil || last {
			return err
		}
		have = copy(buffer[:], buffer[used:have+n])
	}
}

// Scan is the bookkeeping of one pass, for the use of readers.
type Scan struct {
	Index
	visit   Visitor
	streams []*Sink
	fields  int
	latest  map[string]float64

	// The clock believes a jump only when several rows in succession agree:
	// stale and stray times are common.
	now, candidate float64
	votes          int
	running        bool

	places, bytes, passed, dropouts int64
	firstDamage                     float64
}

// NewScan starts a pass. visit may be nil.
func NewScan(visit Visitor) *Scan {
	return &Scan{Index: Index{Params: map[string]float64{}, Info: map[string]string{}}, visit: visit, latest: map[string]float64{}}
}

// Sink receives the rows of one stream.
type Sink struct {
	Stream
	scan *Scan
	row  func(Row) error
}

func overLimit(what string, limit int) error {
	return fault.Input("it has over %d %s, more than any autopilot writes; check that the file is the log as it came off the vehicle", limit, what)
}

// Open adds a stream, whose first row must follow.
func (s *Scan) Open(stream Stream) (*Sink, error) {
	if len(s.streams) == MaxStreams {
		return nil, overLimit("streams", MaxStreams)
	}
	if s.fields += len(stream.Fields); s.fields > MaxFields {
		return nil, overLimit("fields", MaxFields)
	}
	sink := &Sink{Stream: stream, scan: s}
	if s.streams = append(s.streams, sink); s.visit != nil {
		sink.row = s.visit(&sink.Stream)
	}
	return sink, nil
}

// Add delivers a row. The time is ignored if the stream is not timed.
func (k *Sink) Add(time float64, data []byte) error {
	s := k.scan
	if !k.Timed {
		time = s.now
	} else if step := time - s.now; s.running && step > -1 && step < 1 {
		if s.votes = 0; step > 0 {
			s.now = time
		}
	} else {
		s.jump(time)
	}
	if k.Rows == 0 {
		k.First = time
	}
	if k.Rows, k.Last = k.Rows+1, time; k.row == nil {
		return nil
	}
	return k.row(Row{time, data})
}

func (s *Scan) jump(time float64) {
	const quorum = 4
	if s.votes == 0 || !(math.Abs(time-s.candidate) < 5) {
		s.votes, s.candidate = 0, time
	}
	if s.votes++; s.votes < quorum {
		return
	}
	// Until the clock has run a little, it was only reading stale first rows.
	if !s.running || s.now-s.From < 1 && time > s.now {
		s.From = min(time, s.candidate)
	}
	s.To, s.now, s.running, s.votes = max(s.To, s.now), time, true, 0
}

// Param records a parameter's value.
func (s *Scan) Param(name string, value float64) error {
	if float32(value) == 0 { // a parameter has 32 bits, whatever a text log says
		value = 0
	}
	before, known := s.latest[name]
	switch {
	case !(math.Abs(value) <= math.MaxFloat32), known && before == value:
		return nil
	case len(s.Params) == MaxParams:
		return overLimit("parameters", MaxParams)
	case len(s.Changes) == MaxEvents:
		return overLimit("parameter changes", MaxEvents)
	case known:
		s.Changes = append(s.Changes, Change{s.now, name, value})
	default:
		s.Params[name] = value
	}
	s.latest[name] = value
	return nil
}

// Dropout records that the logger lost the given time from now on.
func (s *Scan) Dropout(seconds float64) {
	s.dropouts++
	s.gap(Gap{From: s.now, To: s.now + seconds})
}

// Skip records bytes that could not be read. fresh says that they do not
// continue the bytes skipped before.
func (s *Scan) Skip(bytes int, fresh bool) {
	if s.bytes += int64(bytes); !fresh {
		return
	}
	if s.places++; s.places == 1 {
		s.firstDamage = s.now
	}
	s.gap(Gap{s.now, s.now, true})
}

// Pass records a whole record that could not be read. Those around it are
// sound, so it is no gap in the other streams.
func (s *Scan) Pass() { s.passed++ }

// gap joins gaps that touch, and all those past the limit.
func (s *Scan) gap(g Gap) {
	if n := len(s.Gaps); n == MaxEvents || n > 0 && g.From >= s.Gaps[n-1].From && g.From <= s.Gaps[n-1].To {
		last := &s.Gaps[n-1]
		*last = Gap{min(last.From, g.From), max(last.To, g.To), last.Damage || g.Damage}
	} else {
		s.Gaps = append(s.Gaps, g)
	}
}

// CutOff records that the file ends inside a record.
func (s *Scan) CutOff(bytes int) {
	s.Notes = append(s.Notes, fmt.Sprintf("the log is truncated: its last record is cut off after %s; everything before it was read", count(int64(bytes), "byte")))
}

// Finish returns the index.
func (s *Scan) Finish() *Index {
	for _, sink := range s.streams {
		s.Streams = append(s.Streams, &sink.Stream)
	}
	slices.SortStableFunc(s.Streams, func(a, b *Stream) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Instance-b.Instance) })
	s.To = max(s.To, s.now, s.From)
	if s.places > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("the log is damaged: skipped %s in %s, first at %.1f s; the rest was read", count(s.bytes, "byte"), count(s.places, "place"), s.firstDamage))
	}
	if s.passed > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("skipped %s whose definition is missing or does not fit", count(s.passed, "record")))
	}
	if s.dropouts > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("the logger reported %s", count(s.dropouts, "dropout")))
	}
	return &s.Index
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
