package ulog

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/hindgain/hindgain/flightlog"
)

// Writer writes a ULog file, for simulators and tests. Define every format
// before the first Subscribe. Errors wait until Flush.
type Writer struct {
	out    *bufio.Writer
	parser parser // for its formats
	topics int
}

// NewWriter starts a log.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 1<<16), parser: parser{formats: map[string]string{}, budget: flightlog.MaxFields}}
	w.out.WriteString(Magic + "\x01" + strings.Repeat("\x00", 8))
	w.Record('B', make([]byte, flagsSize))
	return w
}

// Record writes any record.
func (w *Writer) Record(letter byte, payload []byte) {
	w.out.Write(append(le.AppendUint16(w.out.AvailableBuffer(), uint16(len(payload))), letter))
	w.out.Write(payload)
}

func (w *Writer) keyed(letter byte, key string, value []byte) {
	w.Record(letter, append(append([]byte{byte(len(key))}, key...), value...))
}

// Info writes a text of metadata.
func (w *Writer) Info(name, text string) {
	w.keyed('I', fmt.Sprintf("char[%d] %s", len(text), name), []byte(text))
}

// Release writes the firmware's version.
func (w *Writer) Release(major, minor, patch byte) {
	w.keyed('I', "uint32_t ver_sw_release", []byte{255, patch, minor, major})
}

// Param writes a parameter, as a float.
func (w *Writer) Param(name string, value float64) {
	w.keyed('P', "float "+name, le.AppendUint32(nil, math.Float32bits(float32(value))))
}

// Format defines a topic or a nested type, as in "uint64_t timestamp;float[3] xyz;".
func (w *Writer) Format(name, fields string) {
	w.parser.formats[name] = fields
	w.Record('F', []byte(name+":"+fields))
}

// Subscribe starts a stream, and returns the function that writes a row from
// its numbers, in the order of the format. Those left out keep their last
// values. It panics if the format is not defined.
func (w *Writer) Subscribe(name string, instance int) func(values ...float64) {
	var l layout
	if !w.parser.flatten(&l, name, "", 0) {
		panic("ulog: no usable format for " + name)
	}
	id := le.AppendUint16(nil, uint16(w.topics))
	w.topics++
	w.Record('A', append(append([]byte{byte(instance)}, id...), name...))
	row := append(id, make([]byte, l.least)...)
	return func(values ...float64) {
		for i, v := range values {
			l.fields[i].Put(row[2:], v)
		}
		w.Record('D', row)
	}
}

// Flush writes out what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }
