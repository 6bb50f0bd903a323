package mapped

import (
	"cmp"
	"context"
	"math"
	"regexp"

	"github.com/hindgain/hindgain/collect/table"
)

// Outline is what a table holds, as far as can be told with no problem file.
type Outline struct {
	Rows    int64
	Columns []Sketch // those of numbers, other than the clock
	Clock   string   // the header of the time column, if there seems to be one
	// Dt is the clock's usual step and Seconds its length, in seconds unless
	// Unsure says that its unit must be stated.
	Dt, Seconds float64
	Unsure      bool
}

// Sketch is the size of one column.
type Sketch struct {
	table.Column
	RMS, Spread float64 // Spread is about the mean
	Private     bool    // it is a place on the Earth or an id, so both are left at zero

	count, first, sum, squares float64
}

// private matches the columns whose values may belong in no output. A lateral or
// longitudinal signal shares their names, but moves about zero.
var private = regexp.MustCompile(`(?i)(^|[^a-z])(lat|lon|lng|long|gps|gnss|ecef|utm|uid|uuid|serial)([^a-z]|$)|latitude|longitude|easting|northing`)

// Describe reads a whole CSV or Parquet table.
func Describe(ctx context.Context, t *table.Table) (*Outline, error) {
	c, o := columnsOf(t), new(Outline)
	r := &recording{table: t, time: -1, episode: -1}
	clock, unit, err := c.findClock(nil)
	if err != nil {
		clock = -1 // the problem file will have to choose
	}
	for i, column := range t.Columns {
		if column.Numeric && i != clock && column.Header != "" {
			o.Columns, r.picks, r.terms = append(o.Columns, Sketch{Column: column}), append(r.picks, i), append(r.terms, nil)
		}
	}
	if clock >= 0 && t.Columns[clock].Numeric {
		o.Clock, r.time, r.picks = t.Columns[clock].Header, len(r.picks), append(r.picks, clock)
		r.setClockUnit(cmp.Or(unit, c.clockUnit(clock)))
	}
	if r.picks == nil {
		return o, nil
	}
	s := &sketcher{Outline: o, last: math.NaN()}
	if err := r.read(ctx, s); err != nil {
		return nil, err
	}
	if len(s.steps) > 0 {
		o.Dt = paceOf(s.steps, nil).period
		o.Unsure = r.unsure(o.Dt)
	}
	for i := range o.Columns {
		if k := &o.Columns[i]; k.count > 0 {
			shift := k.sum / k.count
			k.Spread = math.Sqrt(max(0, k.squares/k.count-shift*shift))
			k.RMS = math.Hypot(k.first+shift, k.Spread)
			if k.RMS > 3*k.Spread && private.MatchString(k.Name) {
				k.Private, k.RMS, k.Spread = true, 0, 0
			}
		}
	}
	return o, nil
}

// sketcher is the [receiver] that fills an Outline.
type sketcher struct {
	*Outline
	steps []float64
	last  float64
}

func (s *sketcher) add(time []float64, values [][]float64) error {
	for _, t := range time {
		if step := t - s.last; step > 0 {
			s.Seconds += step
			if len(s.steps) < surveyRows {
				s.steps = append(s.steps, step)
			}
		}
		s.last = t
	}
	s.Rows += int64(len(time))
	for i, column := range values {
		k := &s.Columns[i]
		for _, v := range column {
			if !present(v) {
				continue
			}
			k.count++
			if k.count == 1 {
				k.first = v
			}
			k.sum, k.squares = k.sum+(v-k.first), k.squares+(v-k.first)*(v-k.first)
		}
	}
	return nil
}

func (s *sketcher) end() error      { s.last = math.NaN(); return nil }
func (*sketcher) skip(_, _ float64) {}
