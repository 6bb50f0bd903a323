package mapped

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hindgain/hindgain/fault"
)

const (
	surveyRows = 1 << 15 // read to find the rates
	surveyFew  = 64      // and more, until every column has this many steps
	// steady is how far a step may stray from the usual one in an even clock.
	steady = 0.05
	// maxGapSteps bounds log.gap, and so the rows that one sample can become.
	maxGapSteps = 1000
)

// pace is how often a column is sampled.
type pace struct {
	dense   bool    // it has a value in every row
	period  float64 // s
	gap     float64 // the longest step that is not a gap
	even    bool
	erratic bool    // its steps vary severalfold, as when a value is logged only on change
	quantum float64 // to which the clock was rounded, if that is what makes it uneven
	hold    float64 // the step of a column that changes less often than it is logged
	// stale says that it changes at about that step and seldom at another, as a
	// slow sensor's last reading does, and punctual that it keeps to it exactly.
	stale, punctual bool
}

// tally is what the survey has seen of one column.
type tally struct {
	steps, holds         []float64
	values, repeats      int
	last, value, changed float64 // its newest sample, and when it last changed
}

// surveyor is the [receiver] of a survey.
type surveyor struct {
	terms       []*term
	tallies     []tally
	rows, takes int
	skipped     [2]float64 // the span of the rows outside the ranges
	open        bool
}

var errSurveyed = errors.New("enough rows were read")

func (s *surveyor) add(time []float64, values [][]float64) error {
	enough := s.rows+len(time) >= surveyRows
	for i, column := range values {
		t, term := &s.tallies[i], s.terms[i]
		if !s.open {
			t.last, t.changed = math.NaN(), math.NaN()
		}
		for k, v := range column {
			if !present(v) {
				continue
			}
			// The cap also keeps the result the same however the rows were blocked.
			if step := time[k] - t.last; len(t.steps) < surveyRows-1 {
				if step == 0 {
					t.repeats++
				} else if step > 0 {
					t.steps = append(t.steps, step)
				}
				if step > 0 && v != t.value && term.paces() {
					if hold := time[k] - t.changed; hold > 0 {
						t.holds = append(t.holds, hold)
					}
					t.changed = time[k]
				}
				for j := range term.dials {
					term.dials[j].survey(v, step)
				}
			}
			t.values, t.last, t.value = t.values+1, time[k], v
		}
		enough = enough && len(t.steps) >= surveyFew
	}
	s.rows, s.open = s.rows+len(time), true
	if enough {
		return errSurveyed
	}
	return nil
}

func (s *surveyor) end() error {
	if s.open {
		s.takes++
	}
	s.open = false
	return nil
}

func (s *surveyor) skip(from, to float64) {
	s.skipped = [2]float64{min(s.skipped[0], from), max(s.skipped[1], to)}
}

// survey finds the pace of each column.
func (r *recording) survey(ctx context.Context) error {
	s := &surveyor{terms: r.terms, tallies: make([]tally, len(r.terms)), skipped: [2]float64{math.Inf(1), math.Inf(-1)}}
	if err := r.read(ctx, s); err != nil && !errors.Is(err, errSurveyed) {
		return err
	}
	path, clock := r.table.Path, r.clockHeader()
	switch {
	case s.rows == 0 && s.skipped[0] <= s.skipped[1]:
		return fault.Input("%s runs from %.6g to %.6g s, and log.ranges selects none of that; correct the ranges", path, s.skipped[0], s.skipped[1])
	case s.rows < 2:
		return fault.Data("%s has %d rows with a time (and an episode id, if it has that column); record some data first", path, s.rows)
	case 3*s.takes > 2*s.rows:
		return fault.Input("%s: column %q goes back, or the episode changes, at most rows; sort the rows by episode and then by rising time", path, clock)
	}
	for i, t := range r.terms {
		tally := s.tallies[i]
		switch {
		case 4*tally.repeats > len(tally.steps):
			return fault.Input("%s: column %q repeats a time in %d of %d samples of %q; export it with more digits, or if the rows are evenly spaced give log: {time: none, dt: SECONDS}", path, clock, tally.repeats, tally.values, t.header)
		case len(tally.steps) == 0 && (tally.values == 0 || t.signal.role != ref):
			return fault.Input("%s: column %q has no two values in one episode; record it, or remove it from the file and the problem", path, t.header)
		case len(tally.steps) == 0:
			t.pace = pace{period: math.Inf(1), gap: math.Inf(1)}
		default:
			t.pace = paceOf(tally.steps, tally.holds)
		}
		t.dense = tally.values == s.rows
	}
	if fastest := r.fastest(); r.unsure(fastest.period) || fastest.period > 3600 {
		return fault.Input("%s: column %q steps by %.6g, and does not seem to count seconds; state its unit in the problem file, as in log: {time: {column: %q, unit: ms}} (s, ms, us, ns, min or h), or if the rows are evenly spaced give log: {time: none, dt: SECONDS}", path, clock, fastest.period, clock)
	}
	return nil
}

// paceOf describes a clock by its steps, which it sorts.
func paceOf(steps, holds []float64) (p pace) {
	slices.Sort(steps)
	median, upper := steps[(len(steps)-1)/2], steps[(len(steps)-1)*3/4]
	p.gap = min(1.5*upper, 5*median)
	// 400 Hz on a clock of milliseconds steps by 2 and by 3.
	low, high := steps[len(steps)/20], steps[len(steps)-1-len(steps)/20]
	p.erratic = high > 3*low
	if q := math.Pow(10, math.Round(math.Log10(high-low))); high-low > steady*median && low > 1.9*q {
		whole := func(step float64) bool { return math.Abs(step/q-math.Round(step/q)) < 0.01 }
		if math.Abs((high-low)/q-1) < 0.01 && whole(low) && whole(high) && whole(median) && whole(upper) {
			p.quantum, p.gap = q, max(p.gap, high+q/2)
		}
	}
	usual, _ := slices.BinarySearch(steps, p.gap)
	steps = steps[:usual]
	near := slices.DeleteFunc(slices.Clone(steps), func(step float64) bool { return math.Abs(step-median) > steady*median+1.01*p.quantum })
	p.even = 10*len(near) >= 9*len(steps)
	if p.even {
		// The mean of a rounded clock is uncertain by one quantum in all.
		span := floats.SumCompensated(near)
		// A clock that keeps time with an odd late step is truest with it counted.
		if all := floats.SumCompensated(steps); math.Abs(all/float64(len(steps))*float64(len(near))/span-1) < 0.002 {
			span, near = all, steps
		}
		p.period = round(span/float64(len(near)), 1e-9, max(5e-4, p.quantum/span))
	} else {
		p.period = round(stat.Mean(steps, nil), 0.02)
	}
	slices.Sort(holds)
	if len(holds) > 0 {
		p.hold = holds[len(holds)/20]
		p.stale = len(holds) >= surveyFew/2 && p.hold > 1.5*p.period && holds[len(holds)*3/4] < p.hold+1.5*p.period
		p.punctual = p.stale && !slices.ContainsFunc(holds[:len(holds)*19/20], func(hold float64) bool { return hold > p.hold+p.period/2 && hold < 2*p.hold-p.period/2 })
	}
	return p
}

// round returns the step or rate with the fewest digits that is within the
// first of the relative tolerances that any is. People sample at round
// intervals, and this undoes the roundoff in their clocks.
func round(step float64, tolerances ...float64) float64 {
	for _, tolerance := range tolerances {
		for digits := 1; digits <= 5; digits++ {
			short := func(x float64) float64 {
				x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
				return x
			}
			for _, candidate := range []float64{short(step), 1 / short(1/step)} {
				if math.Abs(candidate/step-1) <= tolerance {
					return candidate
				}
			}
		}
	}
	return step
}

// paces says whether a term may set the step: references and dither do not.
func (t *term) paces() bool { return t.signal.role == state || t.signal.role == input }

func (r *recording) fastest() *term {
	fastest := r.terms[0]
	for _, t := range r.terms {
		if t.paces() && t.period < fastest.period {
			fastest = t
		}
	}
	return fastest
}

// slowest returns the slowest state or input whose period is at most limit.
// Among those of about that period it prefers one with no empty cell, and then
// an input: steps that fall on an input's samples mix none of its values.
func (r *recording) slowest(limit float64) (best *term) {
	period, score := 0.0, -1
	for _, t := range r.terms {
		if t.paces() && t.period <= limit {
			period = max(period, t.period)
		}
	}
	for _, t := range r.terms {
		rank := 0
		if t.signal.role == input {
			rank++
		}
		if t.dense {
			rank += 2
		}
		if t.paces() && t.period <= limit && t.period > 0.8*period && rank > score {
			best, score = t, rank
		}
	}
	return best
}

// step returns the step that suits this recording by itself.
func (r *recording) step() float64 {
	step := r.slowest(math.Inf(1)).period
	if t := r.stalest(); t != nil {
		return max(step, round(t.period*math.Round(t.hold/t.period), 1e-9))
	}
	return step
}

// stalest returns the state that repeats each reading for longest, if any does.
// Read row by row it would seem to stand still and then jump, as no plant does.
func (r *recording) stalest() (stalest *term) {
	for _, t := range r.terms {
		if t.signal.role == state && t.stale && (stalest == nil || t.hold > stalest.hold) {
			stalest = t
		}
	}
	return stalest
}

// setStep prepares to resample at dt.
func (r *recording) setStep(dt float64) error {
	r.pacer = r.slowest(1.1 * dt)
	if r.pacer == nil {
		return fault.Input("%s is sampled every %.6g s, so a step of %g s would invent data; raise log.dt, or leave it out", r.table.Path, r.fastest().period, dt)
	}
	if r.mapping.Gap > maxGapSteps*dt {
		return fault.Input("log.gap is %g s, over the limit of %d steps of %g s; lower it", r.mapping.Gap, maxGapSteps, dt)
	}
	if t := r.stalest(); t != nil {
		r.note("%s changes only every %.3g s, as a slower sensor's last reading would", t.header, t.hold)
		if math.Abs(t.hold/dt-1) < steady {
			r.pacer = t
		}
	}
	ratio := dt / r.pacer.period
	r.locked = r.pacer.even && math.Abs(ratio/math.Round(ratio)-1) < 0.005
	if !r.locked {
		r.note("resampled every %.6g s from samples about %.3g s apart", dt, r.pacer.period)
	} else if ratio > 1.5 {
		r.note("thinned from a step of %.6g s to %.6g s, with inputs averaged over each", r.pacer.period, dt)
	}
	for _, t := range r.terms {
		// A loss of less than half a step does no harm.
		t.gap = max(t.gap, dt/2)
		if r.mapping.Gap > 0 {
			t.gap = max(r.mapping.Gap, t.period*(1+steady)+t.quantum)
		}
		t.standing = t.signal.role == ref && t.period > 2*dt
		if t.standing && t.erratic && r.mapping.Gap == 0 {
			t.gap = math.Inf(1)
		}
		if t.signal.role == state && t.period > 1.5*dt {
			r.note("%s is sampled only every %.3g s, and was interpolated", t.header, t.period)
		} else if t.paces() && t.period < 0.75*r.pacer.period {
			r.note("the step is that of %s, %.3g s; faster columns were resampled", r.pacer.header, r.pacer.period)
		}
	}
	return nil
}
