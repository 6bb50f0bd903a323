package dataflash

import (
	"fmt"
	"math"
	"slices"

	"github.com/hindgain/hindgain/flightlog"
)

// reader is what the binary and text forms share.
type reader struct {
	*flightlog.Scan
	byType  [256]*message
	units   map[byte]string
	scales  map[byte]float64
	dropped float64 // the logger's own count of lost records
}

func newReader(visit flightlog.Visitor) reader {
	return reader{Scan: flightlog.NewScan(visit), units: map[byte]string{}, scales: map[byte]float64{}}
}

// define gives a type its message. Firmware may repeat a definition.
func (r *reader) define(id byte, m *message) {
	if old := r.byType[id]; old == nil || old.definition != m.definition {
		r.byType[id] = m
	}
}

// deliver passes on a row of m.
func (r *reader) deliver(m *message, row []byte) (err error) {
	instance := 0
	if m.instance != nil {
		if v := m.instance.Number(row); v > 0 && v < 256 {
			instance = int(v)
		}
	}
	if instance >= len(m.sinks) || m.sinks[instance] == nil {
		m.sinks = append(m.sinks, make([]*flightlog.Sink, max(0, instance+1-len(m.sinks)))...)
		if m.sinks[instance], err = r.Open(flightlog.Stream{Name: m.name, Instance: instance, Fields: r.withUnits(m), Timed: m.time != nil}); err != nil {
			return err
		}
	}
	var time float64
	if m.time != nil {
		time = m.time.Number(row) / m.perSecond
	}
	return m.sinks[instance].Add(time, row)
}

// withUnits returns m's fields with the units that the log has stated so far.
// FMTU's multiplier is part of the unit, unless the letter has already scaled
// the value.
func (r *reader) withUnits(m *message) []flightlog.Field {
	fields := slices.Clone(m.fields)
	for i, column := range m.column {
		if column >= len(m.units) || column >= len(m.scales) {
			break
		}
		unit, scale := r.units[m.units[column]], r.scales[m.scales[column]]
		if unit != "" && scale != 0 && scale != 1 && letters[m.format[column]].Divisor == 0 {
			unit = fmt.Sprintf("%.6g %s", scale, unit)
		}
		fields[i].Unit = unit
	}
	return fields
}

// interpret acts on a row of a special message.
func (r *reader) interpret(m *message, data []byte) error {
	number := func(name string) float64 {
		if f := m.field(name); f != nil {
			return f.Number(data)
		}
		return math.NaN()
	}
	text := func(name string) string {
		if f := m.field(name); f != nil && f.Kind == flightlog.Text {
			return flightlog.Row{Data: data}.Text(*f)
		}
		return ""
	}
	id := func(name string) byte { return byte(int(number(name))) }
	switch m.name {
	case "PARM":
		if name := text("Name"); name != "" {
			return r.Param(name, number("Value"))
		}
	case "MSG":
		if len(r.Messages) < maxMessages {
			r.Messages = append(r.Messages, text("Message"))
		}
	case "UNIT":
		r.units[id("Id")] = text("Label")
	case "MULT":
		r.scales[id("Id")] = number("Mult")
	case "FMTU":
		if of := r.byType[id("FmtType")]; of != nil {
			of.units, of.scales = text("UnitIds"), text("MultIds")
			for i, column := range of.column {
				if column < len(of.units) && of.units[column] == '#' {
					of.instance = &of.fields[i]
				}
			}
		}
	case "DSF":
		// The count comes once a second, too late to place the loss; the
		// streams' own clocks show where it was.
		if lost := number("Dp"); lost > r.dropped {
			r.dropped = lost
		}
	}
	return nil
}

func (r *reader) finish() *flightlog.Index {
	if r.dropped > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("the logger reported lost records (DSF.Dp reached %.0f)", r.dropped))
	}
	return r.Finish()
}
