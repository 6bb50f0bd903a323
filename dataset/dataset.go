// Package dataset holds recorded trajectories and stores them as Parquet: one
// flat table with episode_id, time, x_<name>, u_<name> and optionally
// ref_<name> and dither_<name>. Data stream through in blocks, so memory does
// not grow with a recording's length.
package dataset

import (
	"context"
	"encoding/json"

	"github.com/hindgain/hindgain/problem"
)

// FormatVersion is the version of the datasets that this build writes.
const FormatVersion = 1

// Episode is an evenly sampled run of N transitions, one slice per signal. A
// long episode arrives as several of these, each starting on the row where the
// one before ended.
type Episode struct {
	X, Ref    [][]float64 // N+1 values each, as measured; Ref may be nil
	U, Dither [][]float64 // N values each; Dither may be nil
	Time      float64     // of the first row, s
	Continues bool        // this block extends the one before
}

// NewEpisode allocates an episode of the given number of transitions.
func NewEpisode(m Meta, steps int) *Episode {
	columns := func(want bool, count, rows int) (c [][]float64) {
		for i := 0; want && i < count; i++ {
			c = append(c, make([]float64, rows))
		}
		return c
	}
	n, inputs := len(m.States), len(m.Inputs)
	return &Episode{X: columns(true, n, steps+1), Ref: columns(m.HasRef, n, steps+1),
		U: columns(true, inputs, steps), Dither: columns(m.HasDither, inputs, steps)}
}

// Len returns N, the number of transitions.
func (e *Episode) Len() int { return len(e.X[0]) - 1 }

// Slice returns a view of transitions from to to-1, for steps of dt.
func (e *Episode) Slice(from, to int, dt float64) *Episode {
	cut := func(columns [][]float64, end int) [][]float64 {
		if columns == nil {
			return nil
		}
		views := make([][]float64, len(columns))
		for i, c := range columns {
			views[i] = c[from:end]
		}
		return views
	}
	return &Episode{cut(e.X, to+1), cut(e.Ref, to+1), cut(e.U, to), cut(e.Dither, to), e.Time + float64(from)*dt, e.Continues || from > 0}
}

// Meta describes a dataset. It is stored in the Parquet footer.
type Meta struct {
	FormatVersion int             `json:"format_version"`
	Dt            float64         `json:"dt"`
	States        []string        `json:"states"`
	Inputs        []string        `json:"inputs"`
	StateUnits    []string        `json:"state_units,omitempty"`
	InputUnits    []string        `json:"input_units,omitempty"`
	Problem       *problem.Spec   `json:"problem,omitempty"`
	Seed          uint64          `json:"seed,omitempty"`
	Sources       []problem.Input `json:"sources,omitempty"`
	Timeline      []problem.Span  `json:"timeline,omitempty"`
	Notes         []string        `json:"notes,omitempty"` // what the importer chose or skipped
	// Flight describes an autopilot's log, flown parameters included. Package
	// autopilot gives it meaning.
	Flight  json.RawMessage `json:"flight,omitempty"`
	Version string          `json:"hindgain_version,omitempty"`

	HasRef    bool  `json:"-"`
	HasDither bool  `json:"-"`
	Rows      int64 `json:"-"` // at least the number of transitions
}

// MetaOf returns the description of data recorded for a problem.
func MetaOf(s problem.Spec, dt float64) Meta {
	return Meta{Dt: dt, States: s.States, Inputs: s.Inputs, StateUnits: s.StateUnits, InputUnits: s.InputUnits, Problem: &s}
}

// A Source streams episodes in order. It may be scanned more than once.
type Source interface {
	Meta() Meta
	// Scan calls visit for each block until it fails. The block is valid only
	// during the call, and must not be changed. Its values are finite.
	Scan(ctx context.Context, visit func(*Episode) error) error
}

// Memory is a [Source] held in memory.
type Memory struct {
	Info     Meta
	Episodes []*Episode
}

// Meta returns Info, with the row count and optional columns filled in.
func (m *Memory) Meta() Meta {
	info := m.Info
	info.Rows = 0
	for _, e := range m.Episodes {
		info.Rows += int64(e.Len()) + 1
		info.HasRef, info.HasDither = e.Ref != nil, e.Dither != nil
	}
	return info
}

// Scan visits each episode, a long one in blocks.
func (m *Memory) Scan(ctx context.Context, visit func(*Episode) error) error {
	for _, e := range m.Episodes {
		for from := 0; from < e.Len(); from += BlockRows {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(e.Slice(from, min(from+BlockRows, e.Len()), m.Info.Dt)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Load reads a whole source into memory, one element per episode.
func Load(ctx context.Context, src Source) (*Memory, error) {
	m := &Memory{Info: src.Meta()}
	return m, src.Scan(ctx, func(e *Episode) error {
		if !e.Continues {
			whole := NewEpisode(m.Info, 0)
			whole.Time = e.Time
			m.Episodes = append(m.Episodes, whole)
		}
		whole := m.Episodes[len(m.Episodes)-1]
		have := whole.Len()
		for _, pair := range [][2][][]float64{{whole.X, e.X}, {whole.Ref, e.Ref}, {whole.U, e.U}, {whole.Dither, e.Dither}} {
			for i, column := range pair[0] {
				pair[0][i] = append(column[:have], pair[1][i]...)
			}
		}
		return nil
	})
}
