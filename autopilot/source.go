package autopilot

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/hindgain/hindgain/flightlog"
)

// A column is one resampled signal. The first eighteen are in a dataset's order.
type column int

const (
	colRate             column = 0
	colAttitude         column = 3
	colRateSetpoint     column = 6
	colAttitudeSetpoint column = 9
	colCommand          column = 12
	colThrust           column = 15
	colYawRateCommand   column = 16
	colSaturated        column = 17
	colStick            column = 18
	colSweep            column = 21
	colBatteryScale     column = 22 // what PX4 multiplied the logged command by
	columnCount                = 23
)

// signal returns the name under which a column is reported.
func (c column) signal() string {
	if c < colThrust {
		return [...]string{"rate", "attitude", "rate setpoint", "attitude setpoint", "command"}[c/3]
	}
	return [...]string{"thrust", "yaw rate command", "motors", "stick", "stick", "stick", "sweep", "battery scale"}[c-colThrust]
}

func (c column) isAngle() bool { return c/3 == colAttitude/3 || c/3 == colAttitudeSetpoint/3 }

// axes returns the three columns that start at each of firsts.
func axes(firsts ...column) (columns []column) {
	for _, c := range firsts {
		columns = append(columns, c, c+1, c+2)
	}
	return columns
}

// peaks are the largest sizes of a source's first fields.
type peaks [9]float32

// A source is one way to get some columns: fields of the first instance of a
// stream. A firmware lists its sources best first, and each column comes from
// the first that the log has.
type source struct {
	stream string
	// fields are separated by spaces. "a|b" is whichever exists, and a final
	// "?" lets the field be absent or not finite, which reads as NaN.
	fields string
	// stamp is a field that holds the time of measurement in µs, if that is
	// not the row's own time.
	stamp   string
	gives   []column
	convert func(out, raw []float64) // nil copies
	// implausible says why a stretch cannot be used, given the largest size of
	// each field in it. It may be nil.
	implausible func(peak *peaks) string
	// thrust is the place, from 1, of the field that fullThrust scales to thrust.
	thrust     int
	fullThrust float64
	unfit      bool // this log's parameters or events rule the source out
	gyro       bool // it gives no columns, but a spectrum
}

// Bounds beyond which a value is an upset or a damaged record.
const (
	maxRate    = 40.0 // rad/s: past the range of the gyros
	maxCommand = 20.0
	maxTilt    = 75 * degree // Euler angles stop describing the axes separately
	degree     = math.Pi / 180

	reasonImplausible = "values out of range"
	reasonTilted      = "tilted over 75°"
)

// within returns a test that each field is no larger than its limit.
func within(reason string, limits ...float64) func(*peaks) string {
	return func(peak *peaks) string {
		for i, limit := range limits {
			if float64(peak[i]) > limit {
				return reason
			}
		}
		return ""
	}
}

// scaled returns a conversion that multiplies each field by its factor.
func scaled(factors ...float64) func(out, raw []float64) {
	return func(out, raw []float64) {
		for i, factor := range factors {
			out[i] = factor * raw[i]
		}
	}
}

// flag is 1 for true.
func flag(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// A tap reads a source's fields from rows, and passes only those rows that are
// finite and in order. Both passes over a log use one, and so see the same rows.
type tap struct {
	fields   []flightlog.Field
	optional uint32 // a bit for each field
	stamp    *flightlog.Field
	raw      []float64

	last, leap float64 // the newest time passed, and a later one that is yet to be believed
	disordered int
	behind     int // rows since the last one passed that were long before it
}

// restarted says that the clock has started again, as where logs were joined.
// Nothing after that is read.
func (t *tap) restarted() bool { return t.behind >= 20 }

func newTap() tap { return tap{last: math.Inf(-1), leap: math.Inf(-1)} }

// bind looks for the source's fields in a stream.
func (t *tap) bind(src *source, s *flightlog.Stream) bool {
	if s.Name != src.stream || s.Instance != 0 || !s.Timed {
		return false
	}
	var fields []flightlog.Field
	var optional uint32
	for i, names := range strings.Fields(src.fields) {
		names, mayLack := strings.CutSuffix(names, "?")
		f, found := findField(s, names)
		if !found && !mayLack || found && f.Kind == flightlog.Text {
			return false
		}
		fields, optional = append(fields, f), optional|uint32(flag(mayLack))<<i
	}
	t.fields, t.optional, t.stamp, t.raw = fields, optional, nil, make([]float64, len(fields))
	if f, found := s.Field(src.stamp); found && f.Kind == flightlog.Uint64 {
		t.stamp = &f
	}
	return true
}

// findField returns the first of names, as in "a|b", that the stream has. If
// there is none the field reads as NaN.
func findField(s *flightlog.Stream, names string) (flightlog.Field, bool) {
	for name := range strings.SplitSeq(names, "|") {
		if f, ok := s.Field(name); ok {
			return f, true
		}
	}
	return flightlog.Field{Kind: flightlog.Text}, false
}

// read fills t.raw from a row, and returns its time and whether to use it.
func (t *tap) read(row flightlog.Row) (float64, bool) {
	time := row.Time
	if t.stamp != nil {
		// Some publishers leave the time of measurement at zero.
		if measured := float64(int64(binary.LittleEndian.Uint64(row.Data[t.stamp.Offset:]))) / 1e6; math.Abs(time-measured) < 0.1 {
			time = measured
		}
	}
	if step := time - t.last; !(step > 0) || t.restarted() {
		t.disordered, t.behind = t.disordered+int(flag(step != 0)), t.behind+int(flag(step < -maxLeap))
		return 0, false
	} else if step > maxLeap {
		// One stray time must not hide every row after it.
		believed := time > t.leap && time-t.leap <= maxLeap
		if t.leap = time; !believed {
			return 0, false
		}
	}
	raw := t.raw[:len(t.fields)]
	for i := range t.fields {
		var v float64
		if f := &t.fields[i]; f.Kind == flightlog.Float32 { // nearly all are, and the call costs as much as the rest
			v = float64(math.Float32frombits(binary.LittleEndian.Uint32(row.Data[f.Offset:])))
		} else {
			v = f.Number(row.Data)
		}
		if !(v <= math.MaxFloat32 && v >= -math.MaxFloat32) {
			if t.optional>>i&1 == 0 {
				return 0, false
			}
			v = math.NaN()
		}
		raw[i] = v
	}
	t.last, t.behind = time, 0
	return time, true
}

// maxLeap is the longest step, in s, that is believed without a second row.
const maxLeap = 1.5
