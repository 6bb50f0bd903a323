package dataset

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/progress"
	"github.com/hindgain/hindgain/numeric/kernel"
)

// jitter is how far a time step may stray from dt, as a share of it.
const jitter = 0.01

// chunk is a run of rows as read. Row 0 repeats the previous chunk's last.
type chunk struct {
	Episode  // every column BlockRows+1 long
	id, time []float64
	runs     []run
}

// run is the transitions from to to-1 of one episode.
type run struct {
	from, to  int
	continues bool
}

// Scan reads the files in order, decoding ahead on another goroutine.
func (f *Files) Scan(ctx context.Context, visit func(*Episode) error) error {
	const ahead = 4
	free, full := make(chan *chunk, ahead), make(chan *chunk, ahead)
	for range ahead {
		free <- &chunk{Episode: *NewEpisode(f.meta, BlockRows+1), id: make([]float64, BlockRows+1), time: make([]float64, BlockRows+1)}
	}
	group, inner := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(full)
		for i := range f.parts {
			if err := f.parts[i].read(inner, f.meta.Dt, free, full); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		var done int64
		for c := range full {
			for _, r := range c.runs {
				e := c.Slice(r.from, r.to, 0)
				e.Time, e.Continues = c.time[r.from], r.continues
				if err := visit(e); err != nil {
					return err
				}
				done += int64(r.to - r.from)
			}
			progress.Report(ctx, "reading", done, f.meta.Rows)
			free <- c
		}
		return nil
	})
	return group.Wait()
}

// columns pairs the file's columns with the chunk's, and zeroes those that the
// file lacks.
func (p *part) columns(c *chunk) (indices []int, values [][]float64) {
	add := func(index []int, columns ...[]float64) {
		for i, column := range columns {
			if index[i] >= 0 {
				indices, values = append(indices, index[i]), append(values, column)
			} else {
				clear(column)
			}
		}
	}
	add([]int{p.time, p.episode}, c.time, c.id)
	add(p.x, c.X...)
	add(p.ref, c.Ref...)
	add(p.u, c.U...)
	add(p.dither, c.Dither...)
	return indices, values
}

func (p *part) read(ctx context.Context, dt float64, free, full chan *chunk) error {
	t, err := OpenTable(p.path)
	if err != nil {
		return err
	}
	defer t.Close()
	var cursor *Cursor
	var last []float64 // the last row read
	var before int64   // rows read before this chunk
	open := false      // the last row ended a transition
	for {
		var c *chunk
		select {
		case c = <-free:
		case <-ctx.Done():
			return ctx.Err()
		}
		indices, values := p.columns(c)
		if cursor == nil {
			if cursor, err = t.Cursor(indices, p.episode); err != nil {
				return err
			}
			last = make([]float64, len(indices))
		}
		fresh := make([][]float64, len(values))
		for i, column := range values {
			column[0], fresh[i] = last[i], column[1:BlockRows+1]
		}
		rows, err := cursor.Read(ctx, fresh)
		if err != nil || rows == 0 {
			free <- c
			return err
		}
		if open, err = p.split(c, rows, before, dt, open); err != nil {
			return err
		}
		if err := p.checkFinite(c, before); err != nil {
			return err
		}
		for i, column := range values {
			last[i] = column[rows]
		}
		before += int64(rows)
		full <- c
	}
}

// split finds the chunk's runs and checks its clock. open says whether an
// episode is under way at the chunk's start, and is returned for its end.
func (p *part) split(c *chunk, rows int, before int64, dt float64, open bool) (bool, error) {
	c.runs = c.runs[:0]
	for k := 1; k <= rows; k++ {
		step, same := c.time[k]-c.time[k-1], c.id[k] == c.id[k-1] && (k > 1 || before > 0)
		if same && math.Abs(step-dt) <= jitter*dt+p.roundoff*math.Abs(c.time[k]) && !math.IsInf(step, 0) {
			if n := len(c.runs); open && n > 0 {
				c.runs[n-1].to = k
			} else {
				c.runs = append(c.runs, run{k - 1, k, open})
			}
			open = true
			continue
		}
		row := before + int64(k)
		if t := c.time[k]; t-t != 0 {
			return false, p.notFinite(p.time, row)
		}
		if math.IsNaN(c.id[k]) {
			return false, p.notFinite(p.episode, row)
		}
		// With no ids, a clock that goes back by more than jitter could is a new episode.
		if same && (p.episode >= 0 || step > -2*dt) {
			return false, fault.Input("%s: row %d: the clock is uneven: %q steps by %.6g s at %.10g s, and by %.6g s elsewhere. Start a new episode_id there, or resample with `collect log`",
				p.path, row, p.names[p.time], step, c.time[k], dt)
		}
		open = false
	}
	return open, nil
}

func (p *part) checkFinite(c *chunk, before int64) error {
	// Fourth powers of anything smaller still fit in a float64.
	const largest = 1e60
	for _, r := range c.runs {
		check := func(indices []int, columns [][]float64, end int) error {
			for i, column := range columns {
				values := column[r.from:end]
				if kernel.Dot(values, values) <= largest*largest {
					continue
				}
				if k := slices.IndexFunc(values, func(v float64) bool { return !(math.Abs(v) <= largest) }); k >= 0 {
					return p.notFinite(indices[i], before+int64(r.from+k))
				}
			}
			return nil
		}
		if err := fault.First(check(p.x, c.X, r.to+1), check(p.ref, c.Ref, r.to+1), check(p.u, c.U, r.to), check(p.dither, c.Dither, r.to)); err != nil {
			return err
		}
	}
	return nil
}

func (p *part) notFinite(column int, row int64) error {
	return fault.Input("%s: row %d: column %q is null, NaN or out of range; only an episode's last input may be missing. Import the file with `collect log`, which splits it at gaps", p.path, row, p.names[column])
}
