// Package dataflash reads ArduPilot's DataFlash logs, binary and text, and
// writes binary ones.
package dataflash

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/flightlog"
)

const (
	formatType  = 128 // of FMT, the message that defines the others
	formatSize  = 89
	maxMessages = 64 // lines of MSG that are kept
	arrayLength = 32 // of the letter a
)

// letters says how each letter of a format is stored.
var letters = map[byte]flightlog.Field{
	'b': {Kind: flightlog.Int8}, 'B': {Kind: flightlog.Uint8}, 'M': {Kind: flightlog.Uint8},
	'h': {Kind: flightlog.Int16}, 'H': {Kind: flightlog.Uint16}, 'a': {Kind: flightlog.Int16},
	'i': {Kind: flightlog.Int32}, 'I': {Kind: flightlog.Uint32},
	'q': {Kind: flightlog.Int64}, 'Q': {Kind: flightlog.Uint64},
	'g': {Kind: flightlog.Float16}, 'f': {Kind: flightlog.Float32}, 'd': {Kind: flightlog.Float64},
	'c': {Kind: flightlog.Int16, Divisor: 100}, 'C': {Kind: flightlog.Uint16, Divisor: 100},
	'e': {Kind: flightlog.Int32, Divisor: 100}, 'E': {Kind: flightlog.Uint32, Divisor: 100},
	'L': {Kind: flightlog.Int32, Divisor: 1e7},
	'n': {Kind: flightlog.Text, Size: 4}, 'N': {Kind: flightlog.Text, Size: 16}, 'Z': {Kind: flightlog.Text, Size: 64},
}

// definition is the content of a FMT record.
type definition struct{ name, format, columns string }

var formatDefinition = definition{"FMT", "BBnNZ", "Type,Length,Name,Format,Columns"}

// message is one kind of record.
type message struct {
	definition
	fields    []flightlog.Field
	column    []int // for each field, its place in the format
	size      int   // of a row
	time      *flightlog.Field
	perSecond float64
	instance  *flightlog.Field
	units     string // FMTU's letters, one per column
	scales    string
	special   bool // the reader itself acts on its rows
	sinks     []*flightlog.Sink
}

// newMessage lays out a definition, or returns nil for one that makes no sense.
// A text log's numbers are already scaled, so its rows hold them as float64;
// it spells out flight modes.
func newMessage(d definition, text bool) *message {
	if d.name == "" || len(d.name) > 16 || len(d.format) > 64 || strings.ContainsFunc(d.name+d.columns, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil
	}
	m, names := &message{definition: d}, strings.Split(d.columns, ",")
	for i, letter := range []byte(d.format) {
		f, known := letters[letter]
		switch {
		case !known:
			return nil
		case text && letter == 'M':
			f = letters['N']
		case text && f.Kind != flightlog.Text:
			f = letters['d']
		}
		name, count := fmt.Sprint("column", i+1), 1
		if i < len(names) && names[i] != "" {
			name = strings.TrimSpace(names[i])
		}
		if letter == 'a' {
			count = arrayLength
		}
		for j := range count {
			if f.Name, f.Offset, f.Size = name, m.size, max(f.Size, f.Kind.Size()); count > 1 {
				f.Name = fmt.Sprintf("%s[%d]", name, j)
			}
			m.fields, m.column, m.size = append(m.fields, f), append(m.column, i), m.size+f.Size
		}
	}
	if m.time, m.perSecond = m.number("TimeUS"), 1e6; m.time == nil {
		m.time, m.perSecond = m.number("TimeMS"), 1e3
	}
	m.special = slices.Contains([]string{"PARM", "MSG", "FMTU", "UNIT", "MULT", "DSF"}, d.name)
	return m
}

func (m *message) field(name string) *flightlog.Field {
	if i := slices.IndexFunc(m.fields, func(f flightlog.Field) bool { return f.Name == name }); i >= 0 {
		return &m.fields[i]
	}
	return nil
}

func (m *message) number(name string) *flightlog.Field {
	if f := m.field(name); f != nil && f.Kind != flightlog.Text {
		return f
	}
	return nil
}
