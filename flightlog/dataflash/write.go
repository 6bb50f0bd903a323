package dataflash

import (
	"bufio"
	"io"

	"github.com/hindgain/hindgain/flightlog"
)

// Writer writes a binary log, for simulators and tests. Errors wait until Flush.
type Writer struct {
	out  *bufio.Writer
	ids  map[string]byte
	form *Message
}

// Message writes one kind of record.
type Message struct {
	ID     byte
	out    *bufio.Writer
	fields []flightlog.Field
	record []byte
}

// NewWriter starts a log.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 1<<16), ids: map[string]byte{"FMT": formatType}}
	w.Define(formatDefinition.name, formatDefinition.format, formatDefinition.columns)
	return w
}

// Define writes a message's FMT, again if it was defined before. It panics on
// a format that makes no sense.
func (w *Writer) Define(name, format, columns string) *Message {
	layout := newMessage(definition{name, format, columns}, false)
	if _, ok := w.ids[name]; !ok {
		w.ids[name] = byte(len(w.ids))
	}
	m := &Message{ID: w.ids[name], out: w.out, fields: layout.fields}
	if m.record = append(append([]byte(magic), m.ID), make([]byte, layout.size)...); w.form == nil {
		w.form = m
	}
	w.form.Text(name, format, columns).Row(float64(m.ID), float64(len(m.record)))
	return m
}

// Text sets the message's text fields, in order, for the rows that follow.
func (m *Message) Text(texts ...string) *Message {
	for _, f := range m.fields {
		if f.Kind == flightlog.Text && len(texts) > 0 {
			place := m.record[headerSize+f.Offset:][:f.Size]
			clear(place[copy(place, texts[0]):])
			texts = texts[1:]
		}
	}
	return m
}

// Row writes a record from its numbers, in order. Those left out keep their
// last values.
func (m *Message) Row(values ...float64) {
	for i := 0; len(values) > 0; i++ {
		if f := &m.fields[i]; f.Kind != flightlog.Text {
			f.Put(m.record[headerSize:], values[0])
			values = values[1:]
		}
	}
	m.out.Write(m.record)
}

// Flush writes out what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }
