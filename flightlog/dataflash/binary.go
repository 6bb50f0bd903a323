package dataflash

import (
	"bytes"
	"context"
	"io"

	"github.com/hindgain/hindgain/flightlog"
)

const (
	magic      = "\xA3\x95"
	headerSize = 3 // the magic and a type
	maxRecord  = 255
)

// IsBinary says whether a file that starts with head is a binary log: whether
// a format is defined in it, with another record after.
func IsBinary(head []byte) bool {
	for rest := range occurrences(head, formatType) {
		if definedBy(rest) != nil && followed(rest, formatSize) {
			return true
		}
	}
	return bytes.HasPrefix(head, []byte(magic+"\x80"))
}

// occurrences yields b from each place that looks like the header of a type.
func occurrences(b []byte, id byte) func(yield func([]byte) bool) {
	return func(yield func([]byte) bool) {
		for header := append([]byte(magic), id); ; b = b[1:] {
			at := bytes.Index(b, header)
			if at < 0 {
				return
			}
			if b = b[at:]; !yield(b) {
				return
			}
		}
	}
}

// followed says whether the record of the given size at the start of b ends
// where another starts, or where the file does.
func followed(b []byte, size int) bool {
	return size <= len(b) && bytes.HasPrefix([]byte(magic), b[size:min(len(b), size+len(magic))])
}

// definedBy returns the message that the FMT record at the start of b defines,
// or nil. One with unknown letters has no fields, but can be stepped over.
func definedBy(b []byte) *message {
	if len(b) < formatSize || b[4] < headerSize {
		return nil
	}
	size := int(b[4]) - headerSize
	d := definition{flightlog.CString(b[5:9]), flightlog.CString(b[9:25]), flightlog.CString(b[25:formatSize])}
	m := newMessage(d, false)
	if m == nil || m.size != size {
		if m = newMessage(definition{name: d.name}, false); m != nil {
			m.size = size
		}
	}
	return m
}

type binaryReader struct {
	reader
	lost     bool // searching for a record after damage
	searched bool // this chunk has been searched for definitions
	started  bool
	// undefined has the size last seen of each type that has no FMT. If the
	// same size fits again, only that message is lost, and not its neighbours.
	undefined [256]int
}

// Scan reads a binary log from start to end. visit may be nil.
func Scan(ctx context.Context, in io.Reader, visit flightlog.Visitor) (*flightlog.Index, error) {
	r := &binaryReader{reader: newReader(visit)}
	r.define(formatType, newMessage(formatDefinition, false))
	if err := flightlog.Feed(ctx, in, r.parse); err != nil {
		return nil, err
	}
	return r.finish(), nil
}

func (r *binaryReader) parse(data []byte, last bool) (int, error) {
	if r.searched = false; !r.started {
		r.started = true
		r.readAhead(data)
	}
	rest := data
	for len(rest) > 0 && (last || len(rest) > 2*maxRecord) {
		var m *message
		if len(rest) >= headerSize && rest[0] == magic[0] && rest[1] == magic[1] {
			if m = r.byType[rest[2]]; m == nil && !r.lost && !r.searched {
				if !last && len(rest) < flightlog.Lookahead {
					break
				}
				r.readAhead(rest)
				continue
			} else if m == nil && !r.lost {
				size := &r.undefined[rest[2]]
				if *size > 0 && followed(rest, *size) {
					r.Pass()
					rest = rest[*size:]
					continue
				}
				*size = max(0, bytes.Index(rest[1:min(len(rest), maxRecord+len(magic))], []byte(magic))+1)
			}
		}
		if m == nil || r.lost && !followed(rest, headerSize+m.size) {
			rest = r.skip(rest, last)
			continue
		}
		size := headerSize + m.size
		if size > len(rest) {
			r.CutOff(len(rest))
			return len(data), nil
		}
		r.lost = false
		err := r.deliver(m, rest[headerSize:size])
		// A definition or parameter that runs into damage may be part of it.
		if m.special && err == nil && followed(rest, size) {
			err = r.interpret(m, rest[headerSize:size])
		} else if rest[2] == formatType {
			if defined := definedBy(rest); defined != nil && rest[3] != formatType && (r.byType[rest[3]] == nil || followed(rest, size)) {
				r.define(rest[3], defined)
			}
		}
		if err != nil {
			return 0, err
		}
		rest = rest[size:]
	}
	return len(data) - len(rest), nil
}

// skip steps to the next byte that could start a record.
func (r *binaryReader) skip(b []byte, last bool) []byte {
	if last && !r.lost && len(b) < headerSize && followed(b, 0) {
		r.CutOff(len(b))
		return nil
	}
	n := 1 + bytes.IndexByte(b[1:], magic[0])
	if n == 0 {
		n = len(b)
	}
	r.Skip(n, !r.lost)
	r.lost = true
	return b[n:]
}

// readAhead takes from b the definitions and units that are not yet known.
// Firmware writes them bit by bit, while rows that need them are already flowing.
func (r *binaryReader) readAhead(b []byte) {
	r.searched = true
	for rest := range occurrences(b, formatType) {
		if followed(rest, formatSize) && r.byType[rest[3]] == nil {
			r.byType[rest[3]] = definedBy(rest)
		}
	}
	for id, m := range r.byType {
		if m == nil || m.name != "FMTU" && m.name != "UNIT" && m.name != "MULT" {
			continue
		}
		for rest := range occurrences(b, byte(id)) {
			if followed(rest, headerSize+m.size) {
				_ = r.interpret(m, rest[headerSize:]) // only PARM can fail
			}
		}
	}
}
