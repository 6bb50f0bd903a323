package ulog

import (
	"strconv"
	"strings"

	"github.com/hindgain/hindgain/flightlog"
)

const (
	maxPayload = 1<<16 - 1
	maxNesting = 16
	maxName    = 256
)

var kinds = map[string]flightlog.Kind{
	"int8_t": flightlog.Int8, "uint8_t": flightlog.Uint8, "int16_t": flightlog.Int16, "uint16_t": flightlog.Uint16,
	"int32_t": flightlog.Int32, "uint32_t": flightlog.Uint32, "int64_t": flightlog.Int64, "uint64_t": flightlog.Uint64,
	"float": flightlog.Float32, "double": flightlog.Float64, "bool": flightlog.Uint8, "char": flightlog.Text,
}

// declaration is "type name" or "type[count] name".
type declaration struct {
	kind, name string
	count      int
	array      bool
}

func declare(text string) (d declaration, ok bool) {
	d.kind, d.name, ok = strings.Cut(text, " ")
	var count string
	if d.kind, count, d.array = strings.Cut(d.kind, "["); !d.array {
		count = "1]"
	}
	count, closed := strings.CutSuffix(count, "]")
	n, err := strconv.ParseUint(count, 10, 16)
	d.count = int(n)
	return d, ok && closed && err == nil && d.name != ""
}

// layout is a topic's fields, flattened.
type layout struct {
	fields []flightlog.Field
	size   int // with all padding
	least  int // without the trailing padding, which a row may leave out
}

// flatten appends a format's fields to l. It fails on an unknown type, a cycle,
// a row longer than a record, or once the log's budget of fields is spent.
func (p *parser) flatten(l *layout, format, prefix string, depth int) bool {
	text, known := p.formats[format]
	if !known || depth > maxNesting {
		return false
	}
	for entry := range strings.SplitSeq(strings.TrimSuffix(text, ";"), ";") {
		d, ok := declare(entry)
		if p.budget -= 1 + len(entry)/maxName; !ok || p.budget < 0 || len(prefix)+len(d.name) > maxName {
			return false
		}
		kind, basic := kinds[d.kind]
		padding := strings.HasPrefix(d.name, "_padding")
		switch {
		case basic && padding:
			l.size += d.count * kind.Size()
		case kind == flightlog.Text:
			l.fields = append(l.fields, flightlog.Field{Name: prefix + d.name, Kind: kind, Offset: l.size, Size: d.count})
			l.size += d.count
		default:
			for i := range d.count {
				name := prefix + d.name
				if d.array {
					name += "[" + strconv.Itoa(i) + "]"
				}
				if p.budget--; basic {
					l.fields = append(l.fields, flightlog.Field{Name: name, Kind: kind, Offset: l.size, Size: kind.Size()})
					l.size += kind.Size()
				} else if !p.flatten(l, d.kind, name+".", depth+1) {
					return false
				}
			}
		}
		if l.size > maxPayload-2 {
			return false
		}
		if depth == 0 && !(basic && padding) {
			l.least = l.size
		}
	}
	return true
}

// printable says whether b is a plausible name or definition.
func printable(b []byte) bool {
	for _, c := range b {
		if c < ' ' || c > '~' {
			return false
		}
	}
	return len(b) > 0
}

// keyed splits the payload of a parameter or of metadata.
func keyed(payload []byte) (d declaration, value []byte, ok bool) {
	if len(payload) == 0 || len(payload) <= int(payload[0]) {
		return d, nil, false
	}
	key, value := payload[1:1+int(payload[0])], payload[1+int(payload[0]):]
	if !printable(key) {
		return d, nil, false
	}
	d, ok = declare(string(key))
	if kind, basic := kinds[d.kind]; basic && kind != flightlog.Text {
		ok = ok && len(value) == d.count*kind.Size()
	}
	return d, value, ok
}
