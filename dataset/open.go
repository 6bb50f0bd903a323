package dataset

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/problem"
)

// footerKey is where pandas looks for df.attrs.
const footerKey = "PANDAS_ATTRS"

// MaxRows bounds one dataset: four months at 1 kHz.
const MaxRows = 10_000_000_000

// Files is a [Source] over one or more Parquet files.
type Files struct {
	meta  Meta
	parts []part
}

// part is one file and where each signal is in it; -1 marks an absent column.
type part struct {
	path              string
	meta              Meta
	names             []string
	episode, time     int
	x, ref, u, dither []int
	roundoff          float64 // relative precision of the time column
}

// Open prepares to read the given states and inputs from Parquet files. With
// none given it reads those of the first file. Columns match in any letter
// case, with or without their x_ or u_ prefix.
func Open(ctx context.Context, paths, states, inputs []string) (*Files, error) {
	if len(paths) == 0 {
		return nil, fault.Input("no data file was given")
	}
	f := new(Files)
	for i, path := range paths {
		p, err := openPart(ctx, path, states, inputs)
		if err != nil {
			return nil, err
		}
		if f.parts = append(f.parts, p); i == 0 {
			f.meta, states, inputs = p.meta, p.meta.States, p.meta.Inputs
			continue
		}
		if math.Abs(p.meta.Dt/f.meta.Dt-1) > 1e-4 {
			return nil, fault.Input("%s has a step of %g s but %s has %g s; import them together with `collect log`, which resamples", path, p.meta.Dt, paths[0], f.meta.Dt)
		}
		f.meta.Rows += p.meta.Rows
		f.meta.HasRef = f.meta.HasRef || p.meta.HasRef
		f.meta.HasDither = f.meta.HasDither && p.meta.HasDither
		f.meta.Sources = slices.Concat(f.meta.Sources, p.meta.Sources)
		f.meta.Timeline = slices.Concat(f.meta.Timeline, p.meta.Timeline)
	}
	if f.meta.Rows > MaxRows || f.meta.Rows < 0 {
		return nil, fault.Input("%s: the data have %d rows, over the limit of %d; fit a part of them", paths[0], f.meta.Rows, int64(MaxRows))
	}
	return f, nil
}

// Meta describes the files together. The problem and flight are the first file's.
func (f *Files) Meta() Meta { return f.meta }

// Parts returns each file as a source of its own.
func (f *Files) Parts() []Source {
	sources := make([]Source, len(f.parts))
	for i, p := range f.parts {
		sources[i] = &Files{p.meta, []part{p}}
	}
	return sources
}

// Footer returns what Hindgain stored in the file; the zero Meta if another
// program wrote it.
func (t *Table) Footer() (m Meta, err error) {
	text := t.reader.MetaData().KeyValueMetadata().FindValue(footerKey)
	var ours struct {
		Version json.RawMessage `json:"hindgain_version"`
	}
	if text == nil || json.Unmarshal([]byte(*text), &ours) != nil || ours.Version == nil {
		return m, nil
	}
	if err = config.JSON(t.path, "dataset", []byte(*text), FormatVersion, &m); err == nil && m.Problem != nil {
		if err = m.Problem.Check(); err != nil {
			err = fmt.Errorf("%s: its stored problem is invalid: %w", t.path, err)
		}
	}
	return m, err
}

func openPart(ctx context.Context, path string, states, inputs []string) (p part, err error) {
	t, err := OpenTable(path)
	if err != nil {
		return p, err
	}
	defer t.Close()
	p.path, p.names = path, t.Names()
	if p.meta, err = t.Footer(); err != nil {
		return p, err
	}
	m := &p.meta
	if states == nil {
		if states, inputs = m.States, m.Inputs; states == nil {
			states, inputs = p.withPrefix("x_"), p.withPrefix("u_")
		}
		if problem.CheckSignals(states, inputs) != nil {
			return p, fault.Input("%s does not say which columns are states and inputs; name them in a problem file and pass --problem (`hindgain init --from` drafts one)", path)
		}
	}
	if !slices.Equal(states, m.States) || !slices.Equal(inputs, m.Inputs) {
		m.StateUnits, m.InputUnits = nil, nil
	}
	m.States, m.Inputs, m.Rows = states, inputs, t.Rows()
	if err := p.findColumns(); err != nil {
		return p, err
	}
	m.HasRef, m.HasDither = slices.Max(p.ref) >= 0, slices.Max(p.dither) >= 0
	if p.roundoff = 0x1p-51; t.reader.MetaData().Schema.Column(p.time).PhysicalType() == parquet.Types.Float {
		p.roundoff = 0x1p-22
	}
	// The clock outranks the footer, which survives thinning a table in pandas.
	dt, err := p.measureStep(ctx, t)
	if !(math.Abs(dt/m.Dt-1) < 1e-4) {
		m.Dt = cmp.Or(dt, m.Dt)
	}
	if err == nil && !(m.Dt > 0) && m.Rows < 2 {
		err = fault.Data("%s has %d rows; record some data first", path, m.Rows)
	} else if err == nil && !(m.Dt > 0 && m.Dt <= 3600) {
		err = fault.Input("%s: column %q steps by %g; it must rise within each episode, in seconds", path, p.names[p.time], m.Dt)
	}
	return p, err
}

func (p *part) withPrefix(prefix string) (signals []string) {
	for _, name := range p.names {
		if len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			signals = append(signals, name[len(prefix):])
		}
	}
	return signals
}

func (p *part) findColumns() (err error) {
	find := func(required bool, spellings ...string) int {
		for _, want := range spellings {
			matches := func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), want) }
			if i := slices.IndexFunc(p.names, matches); i >= 0 {
				if slices.ContainsFunc(p.names[i+1:], matches) && err == nil {
					err = fault.Input("%s has more than one column named %q; rename one", p.path, want)
				}
				return i
			}
		}
		if required && err == nil {
			err = fault.Input("%s has no column %q; its columns are %s. Rename it, or map it with `collect log --problem`", p.path, spellings[0], abridge(p.names))
		}
		return -1
	}
	p.episode, p.time = find(false, "episode_id"), find(true, "time")
	for _, s := range p.meta.States {
		p.x, p.ref = append(p.x, find(true, "x_"+s, s)), append(p.ref, find(false, "ref_"+s))
	}
	for _, s := range p.meta.Inputs {
		p.u, p.dither = append(p.u, find(true, "u_"+s, s)), append(p.dither, find(false, "dither_"+s))
	}
	return err
}

func abridge(names []string) string {
	const most = 40
	if len(names) > most {
		return fmt.Sprintf("%q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%q", names)
}

// measureStep returns the usual time step in the first block, or zero.
func (p *part) measureStep(ctx context.Context, t *Table) (float64, error) {
	cursor, err := t.Cursor([]int{p.time})
	if err != nil {
		return 0, err
	}
	times, filled := make([]float64, BlockRows), 0
	for rows := 1; rows > 0 && filled < len(times); filled += rows {
		if rows, err = cursor.Read(ctx, [][]float64{times[filled:]}); err != nil {
			return 0, err
		}
	}
	var steps []float64
	for i := 1; i < filled; i++ {
		if step := times[i] - times[i-1]; step > 0 {
			steps = append(steps, step)
		}
	}
	if steps == nil {
		return 0, nil
	}
	slices.Sort(steps)
	median, sum, count := steps[(len(steps)-1)/2], 0.0, 0.0
	for _, step := range steps {
		if math.Abs(step/median-1) <= 2*jitter {
			sum, count = sum+step, count+1
		}
	}
	// People sample at round intervals; undo the roundoff in their clock.
	mean := sum / count
	if round, _ := strconv.ParseFloat(strconv.FormatFloat(mean, 'g', 4, 64), 64); math.Abs(round/mean-1) < 2e-6 {
		return round, nil
	}
	return mean, nil
}
