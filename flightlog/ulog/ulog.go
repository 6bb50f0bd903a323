// Package ulog reads and writes PX4's ULog files.
package ulog

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog"
)

// Magic starts every ULog file.
const Magic = "ULog\x01\x12\x35"

const (
	fileHeader   = 16
	recordHeader = 3 // the payload's length, and a letter
	flagsSize    = 40
	syncMagic    = "\x2F\x73\x13\x20\x25\x0C\xBB\x12"
	// maxDefinitions bounds the bytes of formats and metadata that are kept.
	maxDefinitions = 16 << 20
)

var le = binary.LittleEndian

type topicKey struct {
	name     string
	instance int
}

type topic struct {
	topicKey
	layout
	time int // the offset of the timestamp, or -1
	sink *flightlog.Sink
}

type parser struct {
	*flightlog.Scan
	formats  map[string]string
	topics   map[topicKey]*topic
	byID     []*topic
	budget   int  // fields that may still be flattened
	kept     int  // bytes of definitions
	lost     bool // searching for a record after damage
	appended bool // another section follows this one
}

// Scan reads a log from start to end. visit may be nil.
func Scan(ctx context.Context, r io.Reader, visit flightlog.Visitor) (*flightlog.Index, error) {
	in := bufio.NewReaderSize(r, 64)
	head, _ := in.Peek(fileHeader + recordHeader + flagsSize)
	if len(head) < fileHeader || string(head[:len(Magic)]) != Magic {
		return nil, fault.Input("it does not start with a whole ULog header; copy the log off the vehicle again")
	}
	ends, err := sections(head[fileHeader:])
	if err != nil {
		return nil, err
	}
	p := &parser{Scan: flightlog.NewScan(visit), formats: map[string]string{}, topics: map[topicKey]*topic{}, budget: 2 * flightlog.MaxFields}
	_, err = in.Discard(fileHeader)
	for at := int64(fileHeader); err == nil && len(ends) > 0; at, ends = ends[0], ends[1:] {
		section := &io.LimitedReader{R: in, N: ends[0] - at}
		err = flightlog.Feed(ctx, section, func(data []byte, last bool) (int, error) {
			p.appended = section.N == 0
			return p.parse(data, last)
		})
		p.lost = false
	}
	if err != nil {
		return nil, err
	}
	return p.Finish(), nil
}

// sections returns the offsets at which runs of records end. After a crash the
// firmware appends data, wherever in a record the log had stopped.
func sections(record []byte) (ends []int64, err error) {
	if len(record) == recordHeader+flagsSize && record[2] == 'B' && le.Uint16(record) >= flagsSize {
		incompatible, offsets := le.Uint64(record[recordHeader+8:]), record[recordHeader+16:]
		if incompatible&^1 != 0 {
			return nil, fault.Input("it uses a ULog feature that this build does not know (incompatible flags %#x); upgrade Hindgain", incompatible)
		}
		for at := int64(fileHeader); incompatible == 1 && len(offsets) > 0; offsets = offsets[8:] {
			if next := int64(le.Uint64(offsets)); next > at {
				ends, at = append(ends, next), next
			}
		}
	}
	return append(ends, math.MaxInt64), nil
}

func (p *parser) parse(data []byte, last bool) (int, error) {
	for rest := data; ; {
		if t, size := p.row(rest); t != nil && size <= len(rest) && !p.lost {
			if err := p.deliver(t, rest[recordHeader+2:size]); err != nil {
				return 0, err
			}
			rest = rest[size:]
			continue
		}
		if len(rest) == 0 || !last && len(rest) < 3*(recordHeader+maxPayload) {
			return len(data) - len(rest), nil
		}
		used, err := p.other(rest)
		if err != nil {
			return 0, err
		}
		rest = rest[used:]
	}
}

// row returns the topic and whole size of the data record that b starts with,
// if its id is known and its length is that topic's.
func (p *parser) row(b []byte) (*topic, int) {
	if len(b) < recordHeader+2 || b[2] != 'D' {
		return nil, 0
	}
	size, id := int(le.Uint16(b))-2, int(le.Uint16(b[recordHeader:]))
	if id >= len(p.byID) {
		return nil, 0
	}
	if t := p.byID[id]; t != nil && size >= t.least && size <= t.size {
		return t, recordHeader + 2 + size
	}
	return nil, 0
}

func (p *parser) deliver(t *topic, row []byte) (err error) {
	if t.sink == nil {
		if t.sink, err = p.Open(flightlog.Stream{Name: t.name, Instance: t.instance, Fields: t.fields, Timed: t.time >= 0}); err != nil {
			return err
		}
	}
	var time float64
	if t.time >= 0 {
		time = float64(le.Uint64(row[t.time:])) / 1e6
	}
	return t.sink.Add(time, row)
}

// other handles whatever b starts with, when that is not simply the next row,
// and returns the bytes that it used. b holds three records, or all that is left.
func (p *parser) other(b []byte) (int, error) {
	size, sound := p.sound(b)
	if size <= len(b) {
		_, followed := p.sound(b[size:])
		followed = followed || len(b)-size < recordHeader+2
		framed := followed || isLetter(b[size+2])
		switch {
		case p.lost && !(sound && (followed || b[2] == 'S')):
		case !sound && !framed:
		case !(sound && b[2] == 'D') && p.resumes(b[:size]): // a damaged length that swallows good records
		case sound:
			p.lost = false
			return size, p.record(b[:size], framed)
		case b[2] == 'D' && size >= recordHeader+2 && !p.subscribed(b[recordHeader:]):
			p.Pass()
			return size, nil
		case isLetter(b[2]) && !strings.Contains("BFIMPQARDLCSO", string(b[2])):
			return size, nil // a kind of record from a later version of the format
		}
	} else if !p.lost && !p.resumes(b) {
		if !p.appended {
			p.CutOff(len(b))
		}
		return len(b), nil
	}
	// A length next to damage cannot be trusted, so go on byte by byte.
	p.Skip(1, !p.lost)
	p.lost = true
	return 1, nil
}

func isLetter(c byte) bool { return c >= 'A' && c <= 'Z' || c >= 'a' && c <= 'z' }

// subscribed says whether the id at the start of b names a topic that can be read.
func (p *parser) subscribed(b []byte) bool {
	id := int(le.Uint16(b))
	return id < len(p.byID) && p.byID[id] != nil && p.byID[id] != unreadable
}

// resumes says whether b, which claims to be one record, holds good records
// further on: then its length is damaged.
func (p *parser) resumes(b []byte) bool {
	for i := 1; i < len(b); i++ {
		if size, sound := p.sound(b[i:]); sound && i+size < len(b) {
			if _, sound = p.sound(b[i+size:]); sound {
				return true
			}
		}
	}
	return false
}

// sound returns the size that the record at the start of b claims, and whether
// it is a well-formed record of a known kind.
func (p *parser) sound(b []byte) (size int, ok bool) {
	if len(b) < recordHeader {
		return recordHeader, false
	}
	if t, size := p.row(b); t != nil {
		return size, true
	}
	if size = recordHeader + int(le.Uint16(b)); size > len(b) {
		return size, false
	}
	level := func(c byte) bool { return c <= 7 || c >= '0' && c <= '7' }
	switch payload := b[recordHeader:size]; b[2] {
	case 'B':
		ok = len(payload) >= flagsSize && len(p.formats) == 0 && !p.lost
	case 'F':
		ok = bytes.IndexByte(payload[:min(len(payload), maxName)], ':') > 0 && printable(bytes.TrimRight(payload[:min(len(payload), 4*maxName)], "\x00"))
	case 'I', 'P':
		_, _, ok = keyed(payload)
	case 'M', 'Q':
		_, _, ok = keyed(payload[min(1, len(payload)):])
	case 'A':
		ok = len(payload) > 3 && len(payload) < maxName && printable(bytes.TrimRight(payload[3:], "\x00"))
	case 'L':
		ok = len(payload) >= 9 && len(payload) < 2048 && level(payload[0])
	case 'C':
		ok = len(payload) >= 11 && len(payload) < 2048 && level(payload[0])
	case 'S':
		ok = string(payload) == syncMagic
	case 'R', 'O':
		ok = len(payload) == 2
	}
	return size, ok
}

// unreadable stands for a topic whose format is missing or unusable. No row fits it.
var unreadable = &topic{layout: layout{least: 1}}

// record acts on a sound record. whole says that another follows where it
// should, without which a parameter's value may be part of the damage.
func (p *parser) record(b []byte, whole bool) error {
	switch payload := b[recordHeader:]; b[2] {
	case 'D':
		t, _ := p.row(b)
		return p.deliver(t, payload[2:])
	case 'F':
		name, fields, _ := bytes.Cut(payload, []byte(":"))
		p.formats[string(name)], p.kept = flightlog.CString(fields), p.kept+len(payload)+64
	case 'I', 'P':
		d, value, _ := keyed(payload)
		kind, basic := kinds[d.kind]
		switch field := (flightlog.Field{Kind: kind}); {
		case basic && kind == flightlog.Text && b[2] == 'I':
			p.Info[d.name], p.kept = flightlog.CString(value), p.kept+len(payload)+64
		case !basic || d.array || kind == flightlog.Text:
		case b[2] == 'I':
			p.Info[d.name], p.kept = strconv.FormatFloat(field.Number(value), 'f', -1, 64), p.kept+len(payload)+64
		case whole:
			return p.Param(d.name, field.Number(value))
		}
	case 'A':
		return p.subscribe(int(le.Uint16(payload[1:])), topicKey{flightlog.CString(payload[3:]), int(payload[0])})
	case 'R':
		if id := int(le.Uint16(payload)); id < len(p.byID) {
			p.byID[id] = unreadable
		}
	case 'O':
		p.Dropout(float64(le.Uint16(payload)) / 1e3)
	}
	if p.kept > maxDefinitions {
		return fault.Input("its formats and metadata are over the limit of %d MB; check that the file is the log as it came off the vehicle", maxDefinitions>>20)
	}
	return nil
}

func (p *parser) subscribe(id int, key topicKey) error {
	t := p.topics[key]
	if t == nil {
		if t = (&topic{topicKey: key, time: -1}); !p.flatten(&t.layout, key.name, "", 0) {
			t = unreadable
			if len(p.Notes) < 10 {
				p.Notes = append(p.Notes, fmt.Sprintf("skipped the topic %s: its format is missing, damaged or nested over %d deep", key.name, maxNesting))
			}
		}
		if p.budget < 0 || len(p.topics) == flightlog.MaxStreams {
			return fault.Input("it has over %d topics or %d fields; check that the file is the log as it came off the vehicle", flightlog.MaxStreams, flightlog.MaxFields)
		}
		for _, f := range t.fields {
			if f.Name == "timestamp" && f.Kind == flightlog.Uint64 {
				t.time = f.Offset
			}
		}
		p.topics[key] = t
	}
	p.byID = append(p.byID, make([]*topic, max(0, id+1-len(p.byID)))...)
	p.byID[id] = t
	return nil
}
