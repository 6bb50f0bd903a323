package dataflash

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog"
	"github.com/hindgain/hindgain/internal/config"
)

var (
	formatLine  = regexp.MustCompile(`(?m)^[ \t]*FMT *, *\d+ *, *\d+ *, *\w+ *,`)
	messageName = regexp.MustCompile(`^[A-Z][A-Z0-9]{1,3}$`)
)

// IsText says whether a file that starts with head is a text log.
func IsText(head []byte) bool {
	text, _ := io.ReadAll(config.Text(bytes.NewReader(head)))
	return bytes.Contains(text, []byte("FMT")) && formatLine.Match(bytes.ReplaceAll(text, []byte("\r"), []byte("\n")))
}

type textReader struct {
	reader
	byName map[string]*message
	row    []byte
	lost   bool // the line before was skipped
}

// ScanText reads a text log, as Mission Planner converts them, from start to
// end. visit may be nil.
func ScanText(ctx context.Context, in io.Reader, visit flightlog.Visitor) (*flightlog.Index, error) {
	r := &textReader{reader: newReader(visit), byName: map[string]*message{"FMT": newMessage(formatDefinition, true)}}
	if err := flightlog.Feed(ctx, config.Text(in), r.parse); err != nil {
		return nil, err
	}
	return r.finish(), nil
}

func (r *textReader) parse(data []byte, last bool) (int, error) {
	rest := data
	for len(rest) > 0 {
		end := bytes.IndexAny(rest, "\r\n")
		open := end < 0
		if open && !last && len(rest) < flightlog.Lookahead {
			break
		} else if open {
			end = len(rest)
		}
		line := bytes.TrimSpace(rest[:end])
		rest = rest[min(end+1, len(rest)):]
		if len(line) == 0 {
			continue
		}
		name, cells, _ := bytes.Cut(line, []byte(","))
		m := r.byName[string(bytes.TrimSpace(name))]
		switch {
		case m != nil && r.pack(m, cells):
			r.lost = false
			if err := r.record(m, cells); err != nil {
				return 0, err
			}
		case len(r.byName) == 1: // the banner comes before the formats
			if len(r.Messages) < maxMessages {
				r.Messages = append(r.Messages, string(line[:min(len(line), 64)]))
			}
		case open && last:
			r.CutOff(len(line))
		case m != nil || messageName.Match(name):
			r.Pass()
		default:
			r.Skip(len(line), !r.lost)
			r.lost = true
		}
	}
	return len(data) - len(rest), nil
}

// pack turns a line's cells into a row, and says whether they fit the message.
func (r *textReader) pack(m *message, cells []byte) bool {
	r.row = append(r.row[:0], make([]byte, m.size)...)
	more := true
	for i := range m.fields {
		f, cell := &m.fields[i], cells
		if !more {
			return false
		}
		switch final := i == len(m.fields)-1; {
		case f.Kind == flightlog.Text && final: // a message may hold commas
			cells = nil
		case m.format[m.column[i]] == 'a' && !final && m.column[i+1] == m.column[i]: // "[1 2 3]" or "[1, 2, 3]"
			cells = bytes.TrimLeft(cells, " [")
			end := bytes.IndexAny(cells, " ,")
			if end < 0 {
				return false
			}
			cell, cells = cells[:end], cells[end+1:]
		default:
			cell, cells, more = bytes.Cut(cells, []byte(","))
		}
		if cell = bytes.TrimSpace(cell); f.Kind == flightlog.Text {
			copy(r.row[f.Offset:f.Offset+f.Size], cell)
			continue
		}
		v, err := strconv.ParseFloat(string(bytes.TrimSuffix(cell, []byte("]"))), 64)
		if err != nil {
			return false
		}
		binary.LittleEndian.PutUint64(r.row[f.Offset:], math.Float64bits(v))
	}
	// Cells left over mean joined lines or decimal commas: the values are not these.
	return len(bytes.Trim(cells, ", ")) == 0
}

func (r *textReader) record(m *message, cells []byte) error {
	if err := r.deliver(m, r.row); err != nil {
		return err
	}
	if m.special {
		return r.interpret(m, r.row)
	}
	if m.name != "FMT" {
		return nil
	}
	part := strings.SplitN(strings.ReplaceAll(string(cells), " ", ""), ",", 5)
	id, err := strconv.ParseUint(part[0], 10, 8)
	d := definition{part[2], part[3], strings.TrimRight(part[4], ",")}
	if old := r.byName[d.name]; err != nil || d.name == "FMT" || old != nil && old.definition == d {
		return nil
	}
	if len(r.byName) > len(r.byType) {
		return fault.Input("it defines over %d messages, which no autopilot does; check that the file is one log", len(r.byType))
	}
	if defined := newMessage(d, true); defined != nil {
		r.byType[id], r.byName[d.name] = defined, defined
	}
	return nil
}
