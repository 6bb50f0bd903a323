// Package flightlog is what the readers of autopilot logs have in common: a log
// is a set of streams of timed rows, with parameters beside them. Readers make
// one pass in bounded memory, keep whatever can be read of a damaged log, and
// know nothing of control. Package logfile opens a log of any format.
package flightlog

import (
	"encoding/binary"
	"math"
	"strings"
)

// Limits on one log, each far above what firmware writes.
const (
	MaxBytes   = 32 << 30
	MaxStreams = 8192
	MaxFields  = 1 << 19 // in all streams together
	MaxParams  = 1 << 16
	MaxEvents  = 1 << 18 // parameter changes, and gaps
)

// Kind is how a field is stored. Numbers are little-endian.
type Kind uint8

// The kinds.
const (
	Int8 Kind = iota
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float16
	Float32
	Float64
	Text
)

// Size returns the bytes in one number, or one character, of this kind.
func (k Kind) Size() int { return int([...]uint8{1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 1}[k]) }

// Field is one number or text in a row. Arrays and nested records are
// flattened, as in "xyz[0]" and "esc[1].rpm".
type Field struct {
	Name    string
	Unit    string // as the log states it, if it does
	Kind    Kind
	Offset  int
	Size    int
	Divisor float64 // what the stored integer is divided by; zero for none
}

// Stream is one instance of a topic or message.
type Stream struct {
	Name     string
	Instance int
	Fields   []Field
	Timed    bool // whether its rows carry a time of their own
	// Rows, and the times of the first and last in file order, are complete
	// once the scan ends.
	Rows        int64
	First, Last float64
}

// Field finds a field by its exact name.
func (s *Stream) Field(name string) (Field, bool) {
	for _, f := range s.Fields {
		if f.Name == name {
			return f, true
		}
	}
	return Field{}, false
}

// Row is one record. Its data are valid only during the call that it is passed to.
type Row struct {
	Time float64 // s on the log's clock; the clock's last reading if the stream is not timed
	Data []byte
}

// Value returns a field of the row's stream, or NaN for text.
func (r Row) Value(f Field) float64 { return f.Number(r.Data) }

// Number reads the field from the data of a row.
func (f *Field) Number(data []byte) float64 {
	b, le := data[f.Offset:], binary.LittleEndian
	var v float64
	switch f.Kind {
	case Float32:
		return float64(math.Float32frombits(le.Uint32(b)))
	case Float64:
		return math.Float64frombits(le.Uint64(b))
	case Float16:
		return half(le.Uint16(b))
	case Text:
		return math.NaN()
	case Int8:
		v = float64(int8(b[0]))
	case Uint8:
		v = float64(b[0])
	case Int16:
		v = float64(int16(le.Uint16(b)))
	case Uint16:
		v = float64(le.Uint16(b))
	case Int32:
		v = float64(int32(le.Uint32(b)))
	case Uint32:
		v = float64(le.Uint32(b))
	case Int64:
		v = float64(int64(le.Uint64(b)))
	case Uint64:
		v = float64(le.Uint64(b))
	}
	if f.Divisor != 0 {
		v /= f.Divisor
	}
	return v
}

// Put stores a number in the data of a row; an integer is rounded. It leaves
// text and 16-bit floats alone.
func (f *Field) Put(data []byte, v float64) {
	var bits uint64
	switch f.Kind {
	case Text, Float16:
		return
	case Float32:
		bits = uint64(math.Float32bits(float32(v)))
	case Float64:
		bits = math.Float64bits(v)
	default:
		bits = uint64(int64(math.Round(v * max(f.Divisor, 1))))
	}
	for i := range f.Size {
		data[f.Offset+i] = byte(bits >> (8 * i))
	}
}

// half decodes an IEEE 754 binary16.
func half(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	v := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		v = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		v = math.Inf(1)
	case exponent == 31:
		v = math.NaN()
	}
	return math.Copysign(v, float64(int16(bits)))
}

// Text returns a field's characters, up to the first NUL.
func (r Row) Text(f Field) string { return CString(r.Data[f.Offset : f.Offset+f.Size]) }

// CString returns the text before the first NUL.
func CString(b []byte) string {
	text, _, _ := strings.Cut(string(b), "\x00")
	return text
}

// A Visitor is called before the first row of each stream. It returns the
// function that receives the rows, or nil to skip them. A message that the log
// redefines arrives again, as another stream of the same name.
type Visitor func(*Stream) func(Row) error

// Index is what a scan found.
type Index struct {
	Streams []*Stream          // those with rows, by name and instance
	Params  map[string]float64 // the first finite value of each
	Changes []Change           // later values, in file order
	// Info is ULog's metadata, with numbers in decimal. It can hold board ids.
	Info map[string]string
	// Messages are the first lines of DataFlash's MSG. They can hold board ids.
	Messages []string
	Gaps     []Gap
	From, To float64  // the span of the log's clock, stray times aside
	Notes    []string // what was skipped
}

// Change is a new value for a parameter.
type Change struct {
	Time  float64
	Name  string
	Value float64
}

// Gap is a place where records were lost. The records next to damage may hold
// wrong values, since neither format has checksums.
type Gap struct {
	From, To float64
	Damage   bool // otherwise the logger itself reported a dropout
}
