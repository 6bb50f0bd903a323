package collect

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/dataset"
)

// Contents says what a file holds.
type Contents struct {
	Format   string             `json:"format"`
	Rows     int64              `json:"rows"`
	Episodes int                `json:"episodes,omitempty"`
	Dt       float64            `json:"dt,omitempty"`
	Seconds  float64            `json:"seconds"`
	Signals  []Signal           `json:"signals,omitempty"`
	Streams  []Stream           `json:"streams"`
	Params   map[string]float64 `json:"params"`
	Notes    []string           `json:"notes,omitempty"`
	// Flights describes an autopilot's log, or those that a dataset was made from.
	Flights []*autopilot.Flight `json:"flights,omitempty"`
}

// Stream is one topic or message of a log, or a dataset's one table.
type Stream struct {
	Name     string  `json:"name"`
	Instance int     `json:"instance"`
	Rows     int64   `json:"rows"`
	Hz       float64 `json:"hz,omitempty"` // on average
	Fields   []Field `json:"fields,omitempty"`
}

// Field is one number in a log's stream.
type Field struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"` // if the log states it
}

// Signal is the size of one column of a dataset.
type Signal struct {
	Name string  `json:"name"`
	Unit string  `json:"unit,omitempty"`
	RMS  float64 `json:"rms"`

	squares float64
}

// ContentsOf returns the contents of a dataset before any episode is added.
func ContentsOf(m dataset.Meta) *Contents {
	c := &Contents{Format: "dataset", Dt: m.Dt, Notes: m.Notes, Streams: []Stream{{Name: "trajectories"}}, Params: map[string]float64{}}
	if c.Flights, _ = autopilot.Describe(m); c.Flights != nil {
		c.Params = c.Flights[len(c.Flights)-1].Params
	}
	add := func(want bool, prefix string, names, units []string) {
		for i := 0; want && i < len(names); i++ {
			if c.Signals = append(c.Signals, Signal{Name: prefix + names[i]}); i < len(units) {
				c.Signals[len(c.Signals)-1].Unit = units[i]
			}
		}
	}
	add(true, "x_", m.States, m.StateUnits)
	add(true, "u_", m.Inputs, m.InputUnits)
	add(m.HasRef, "ref_", m.States, m.StateUnits)
	add(m.HasDither, "dither_", m.Inputs, m.InputUnits)
	return c
}

// Add counts one block of a dataset.
func (c *Contents) Add(e *dataset.Episode) {
	if c.Rows += int64(e.Len()); !e.Continues {
		c.Rows, c.Episodes = c.Rows+1, c.Episodes+1
	}
	steps := float64(c.Rows - int64(c.Episodes))
	c.Seconds, c.Streams[0].Rows = steps*c.Dt, c.Rows
	for i, column := range slices.Concat(e.X, e.U, e.Ref, e.Dither) {
		s := &c.Signals[i]
		s.squares += floats.Dot(column[:e.Len()], column[:e.Len()])
		s.RMS = math.Sqrt(s.squares / max(1, steps))
	}
}
