package autopilot

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog"
)

// A feed holds the samples of a track that are not yet resampled.
type feed struct {
	*track
	tap     tap
	times   []float64
	values  []float64 // a row of len(gives) for each time
	angles  []int     // the places in a row that wrap
	final   float64   // the time of the track's last sample
	pairing *feed     // the lead, if this is the faster of the rate and the command
}

func (f *feed) add(time float64) {
	n, width := len(f.values), len(f.gives)
	f.times, f.values = append(f.times, time), slices.Grow(f.values, width)[:n+width]
	row := f.values[n:]
	if f.convert == nil {
		copy(row, f.tap.raw)
	} else {
		f.convert(row, f.tap.raw)
	}
	for _, i := range f.angles {
		if n > 0 {
			if jump := row[i] - f.values[n-width+i]; math.Abs(jump) > math.Pi {
				row[i] -= turns(jump)
			}
		}
	}
}

// turns returns the whole turns nearest to an angle.
func turns(angle float64) float64 { return 2 * math.Pi * math.Round(angle/(2*math.Pi)) }

// forget drops the samples that interpolation from a time on does not need.
func (f *feed) forget(before float64) {
	i, _ := slices.BinarySearch(f.times, before)
	if i -= 3; i > 0 && len(f.times) > 4*dataset.BlockRows { // this stream is far ahead of the others
		f.times, f.values = f.times[i:], f.values[i*len(f.gives):]
	} else if i > 0 {
		f.times, f.values = slices.Delete(f.times, 0, i), slices.Delete(f.values, 0, i*len(f.gives))
	}
}

// locate finds, for each time of a grid, the sample before it and the share of
// the way to the next. The first and last samples hold beyond their times.
func (f *feed) locate(before []int, share []float64, start, dt float64) {
	i, times := 0, f.times
	for k := range before {
		t := start + float64(k)*dt
		for i+2 < len(times) && times[i+1] <= t {
			i++
		}
		s := (t - times[i]) / (times[i+1] - times[i])
		// The clock has whole µs, so nearer than that is on the sample.
		if t-times[i] < 5e-7 {
			s = 0
		} else if times[i+1]-t < 5e-7 {
			s = 1
		}
		before[k], share[k] = i, s
	}
}

// at returns this feed at the times of another, by cubic interpolation.
func (f *feed) at(times []float64) *feed {
	width := len(f.gives)
	out, i := &feed{track: f.track, times: times, values: make([]float64, len(times)*width)}, 0
	for k, t := range times {
		for i+4 < len(f.times) && f.times[i+2] <= t {
			i++
		}
		knots := f.times[i:min(i+4, len(f.times))]
		t = min(max(t, knots[0]), knots[len(knots)-1])
		for a, ta := range knots {
			weight := 1.0
			for b, tb := range knots {
				if a != b {
					weight *= (t - tb) / (ta - tb)
				}
			}
			for j := range width {
				out.values[k*width+j] += weight * f.values[(i+a)*width+j]
			}
		}
	}
	return out
}

// A resampler is the second pass over a log. It holds a block of each track.
type resampler struct {
	*plan
	feeds   []*feed
	out     conveyor
	segment int // the one being filled
	done    int // its transitions so far
	before  []int
	share   []float64
	// unwound are the whole turns taken off each angle, so that a segment
	// starts within ±π and its setpoint near it.
	unwound [columnCount]float64
}

// A block is some transitions of a segment; each column has one more value.
type block struct {
	segment   *Segment
	columns   [columnCount][]float64
	time      float64
	continues bool
}

// A conveyor carries blocks to another goroutine, and back for reuse. free
// starts with nils, which stand for blocks not yet allocated.
type conveyor struct {
	ctx        context.Context
	free, full chan *block
}

func (c conveyor) take() (*block, error) {
	select {
	case <-c.ctx.Done():
		return nil, c.ctx.Err()
	case b := <-c.free:
		return cmp.Or(b, new(block)), nil
	}
}

var errFinished = errors.New("all segments are resampled")

// resample reads the log again, and sends the segments out in order.
func (p *plan) resample(out conveyor) error {
	if len(p.Segments) == 0 {
		return nil
	}
	r := &resampler{plan: p, out: out, before: make([]int, dataset.BlockRows+1), share: make([]float64, dataset.BlockRows+1)}
	var lead *feed
	for i := range p.tracks {
		if t := &p.tracks[i]; t.columns != nil {
			f := &feed{track: t, tap: newTap(), final: t.last}
			for j, c := range t.gives {
				if c.isAngle() {
					f.angles = append(f.angles, j)
				}
			}
			if r.feeds = append(r.feeds, f); t == p.lead {
				lead = f
			}
		}
	}
	// Interpolation dulls a signal by an amount that depends on its rate. So
	// that rate and command are dulled alike, and their ratio is not, the faster
	// is first taken at the times of the slower.
	for _, f := range r.feeds {
		if (f.track == p.by[colRate] || f.track == p.by[colCommand]) && lead.step > unlike*f.step {
			f.pairing = lead
		}
	}
	_, err := p.log.Scan(out.ctx, func(s *flightlog.Stream) func(flightlog.Row) error {
		var receivers []func(flightlog.Row) error
		for _, f := range r.feeds {
			receivers = append(receivers, attach(&f.tap, &f.source, s, func(row flightlog.Row) error {
				time, ok := f.tap.read(row)
				if !ok {
					return nil
				}
				if f.add(time); len(f.times)%256 != 0 {
					return nil
				}
				return r.advance(f)
			})...)
		}
		return each(receivers)
	})
	if err == nil {
		err = r.advance(lead)
	}
	if err == nil {
		return fault.Input("%s changed while it was being read; wait until it is fully copied", p.Source)
	} else if errors.Is(err, errFinished) {
		return nil
	}
	return err
}

// advance sends every block that all feeds have passed.
func (r *resampler) advance(grown *feed) error {
	for r.segment < len(r.Segments) {
		s := &r.Segments[r.segment]
		steps, start := min(s.Rows-r.done, dataset.BlockRows), s.Start+float64(r.done)*s.Dt
		end := start + float64(steps)*s.Dt + 4*r.lead.step
		for _, f := range r.feeds {
			if f.needed(s) && (len(f.times) < 2 || f.times[len(f.times)-1] < min(end, f.final)) {
				grown.forget(start - 4*r.lead.step)
				return nil
			}
		}
		b, err := r.out.take()
		if err != nil {
			return err
		}
		r.fill(b, s, start, steps)
		r.out.full <- b
		if r.done += steps; r.done == s.Rows {
			r.segment, r.done = r.segment+1, 0
		}
	}
	return errFinished
}

// needed says whether a segment waits for this feed: some run only in some modes.
func (f *feed) needed(s *Segment) bool {
	switch f.columns[0] {
	case colSweep:
		return s.Swept != [3]Injection{}
	case colStick:
		return s.HasSticks
	case colAttitudeSetpoint:
		return s.Control != Rate
	}
	return true
}

// fill interpolates the next block.
func (r *resampler) fill(b *block, s *Segment, start float64, steps int) {
	before, share := r.before[:steps+1], r.share[:steps+1]
	b.segment, b.time, b.continues = s, start, r.done > 0
	for c := range b.columns {
		b.columns[c] = slices.Grow(b.columns[c][:0], steps+1)[:steps+1]
	}
	for _, c := range []column{colThrust, colYawRateCommand, colSaturated, colStick, colStick + 1, colStick + 2} {
		clear(b.columns[c])
	}
	for _, f := range r.feeds {
		if !f.needed(s) {
			continue
		}
		from := start
		if f.forget(start - 4*r.lead.step); f.pairing != nil {
			n, _ := slices.BinarySearch(f.pairing.times, start+float64(steps)*s.Dt)
			f = f.at(f.pairing.times[:min(n+2, len(f.pairing.times))])
		} else if f.columns[0] == colSweep && !slices.Contains(s.Swept[:], IntoStick) {
			from -= 1 / s.Flown[0].LoopHz // it is logged a step before the rate loop takes it
		}
		f.locate(before, share, from, s.Dt)
		width := len(f.gives)
		for _, c := range f.columns {
			out, values := b.columns[c], f.values[slices.Index(f.gives, c):]
			if c == colSaturated {
				for k, i := range before {
					out[k] = max(out[k], values[(i+int(share[k]+0.5))*width])
				}
				continue
			}
			for k, i := range before {
				out[k] = (1-share[k])*values[i*width] + share[k]*values[(i+1)*width]
			}
		}
	}
	r.derive(s, &b.columns)
}

// derive completes the columns that are not logged as such.
func (r *resampler) derive(s *Segment, c *[columnCount][]float64) {
	if !r.hasTarget(s.Control) {
		for i := range column(3) {
			copy(c[colAttitudeSetpoint+i], c[colAttitude+i])
		}
		copy(c[colYawRateCommand], c[colRateSetpoint+2])
	}
	for i := range column(3) {
		angle, target := colAttitude+i, colAttitudeSetpoint+i
		if r.done == 0 {
			r.unwound[angle] = turns(c[angle][0])
			r.unwound[target] = turns(c[target][0] - c[angle][0] + r.unwound[angle])
		}
		floats.AddConst(-r.unwound[angle], c[angle])
		floats.AddConst(-r.unwound[target], c[target])
	}
	target := c[colAttitudeSetpoint+2]
	for k := 0; r.by[colYawRateCommand] == nil && r.hasTarget(s.Control) && k+1 < len(target); k++ {
		c[colYawRateCommand][k] = (target[k+1] - target[k]) / s.Dt
	}
	if s.Swept != [3]Injection{} && !slices.Contains(s.Swept[:], IntoCommand) {
		for k := range c[colSweep] {
			c[colSweep][k] *= degree
		}
	}
	// Without word from the motors, a mixer is taken to need as much room on
	// either side of the thrust as half the commands' sum.
	guess := r.by[colSaturated] == nil && r.by[colThrust] != nil
	roll, pitch, turn, saturated := c[colCommand], c[colCommand+1], c[colCommand+2], c[colSaturated]
	for k, thrust := range c[colThrust] {
		x, y, z := math.Abs(roll[k]), math.Abs(pitch[k]), math.Abs(turn[k])
		if x >= 1 || y >= 1 || z >= 1 || guess && (x+y+z)/2+0.05 >= min(thrust, 1-thrust) {
			saturated[k] = 1
		}
	}
	for k := 0; r.by[colBatteryScale] != nil && k < len(roll); k++ {
		if scale := c[colBatteryScale][k]; scale > 0.5 && scale < 2 {
			roll[k], pitch[k], turn[k] = roll[k]/scale, pitch[k]/scale, turn[k]/scale
		}
	}
}
