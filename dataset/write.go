package dataset

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/version"
)

// groupValues is about how many numbers a row group holds, and so the writer's memory.
const groupValues = 1 << 20

// Writer streams episodes into a Parquet file.
type Writer struct {
	// Meta is stored by Close, so notes and the timeline may grow until then.
	Meta Meta

	sink    *bufio.Writer
	parquet *file.Writer
	ids     []int64
	time    []float64
	states  [][]float64 // x, then ref
	inputs  [][]float64 // u, then dither; an episode's last row has none
	present []int16     // 1 for each row that has inputs

	id, step int64     // the open episode, and its transitions so far
	start    float64   // its first time
	last     []float64 // its newest row of states, not yet buffered
}

// NewWriter starts a dataset with the columns that meta describes.
func NewWriter(w io.Writer, meta Meta) (*Writer, error) {
	fields := schema.FieldList{schema.NewInt64Node("episode_id", parquet.Repetitions.Required, -1), schema.NewFloat64Node("time", parquet.Repetitions.Required, -1)}
	add := func(want bool, prefix string, names []string, repetition parquet.Repetition) (columns [][]float64) {
		for i := 0; want && i < len(names); i++ {
			fields, columns = append(fields, schema.NewFloat64Node(prefix+names[i], repetition, -1)), append(columns, nil)
		}
		return columns
	}
	x, u := add(true, "x_", meta.States, parquet.Repetitions.Required), add(true, "u_", meta.Inputs, parquet.Repetitions.Optional)
	ref, dither := add(meta.HasRef, "ref_", meta.States, parquet.Repetitions.Required), add(meta.HasDither, "dither_", meta.Inputs, parquet.Repetitions.Optional)
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return nil, err
	}
	// The buffer also keeps the Parquet library from closing w.
	out := &Writer{Meta: meta, sink: bufio.NewWriterSize(w, 256<<10), states: slices.Concat(x, ref), inputs: slices.Concat(u, dither), id: -1}
	// The library copies a page several times, so pages are small enough to stay in cache.
	out.parquet, err = file.NewParquetWriterWithError(out.sink, root, file.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryDefault(false), parquet.WithStats(false),
		parquet.WithDataPageSize(32<<10), parquet.WithBatchSize(BlockRows))))
	return out, err
}

// Add appends a block. It keeps no reference to it.
func (w *Writer) Add(e *Episode) error {
	n := e.Len()
	if !e.Continues || w.last == nil {
		w.endEpisode()
		w.id, w.step, w.start, w.last = w.id+1, 0, e.Time, make([]float64, len(w.states))
	}
	states, inputs := slices.Concat(e.X, e.Ref), slices.Concat(e.U, e.Dither)
	if len(states) != len(w.states) || len(inputs) != len(w.inputs) {
		return fault.Input("an episode has %d state and %d input columns, but the dataset has %d and %d", len(states), len(inputs), len(w.states), len(w.inputs))
	}
	for i, column := range states {
		w.states[i], w.last[i] = append(w.states[i], column[:n]...), column[n]
	}
	for i, column := range inputs {
		w.inputs[i] = append(w.inputs[i], column...)
	}
	for range n {
		w.addRow(1)
	}
	if len(w.ids)*(len(states)+len(inputs)) < groupValues {
		return nil
	}
	return w.flush()
}

func (w *Writer) addRow(present int16) {
	w.ids, w.time, w.present = append(w.ids, w.id), append(w.time, w.start+float64(w.step)*w.Meta.Dt), append(w.present, present)
	w.step++
}

func (w *Writer) endEpisode() {
	if w.last != nil {
		for i, v := range w.last {
			w.states[i] = append(w.states[i], v)
		}
		w.addRow(0)
	}
}

func (w *Writer) flush() error {
	if len(w.ids) == 0 {
		return nil
	}
	group, err := w.parquet.AppendRowGroupChecked()
	write := func(levels []int16, columns ...[]float64) {
		for i := 0; err == nil && i < len(columns); i++ {
			var column file.ColumnChunkWriter
			if column, err = group.NextColumn(); err == nil {
				_, err = column.(*file.Float64ColumnChunkWriter).WriteBatch(columns[i], levels, nil)
			}
			columns[i] = columns[i][:0]
		}
	}
	var ids file.ColumnChunkWriter
	if err == nil {
		ids, err = group.NextColumn()
	}
	if err == nil {
		_, err = ids.(*file.Int64ColumnChunkWriter).WriteBatch(w.ids, nil, nil)
	}
	n, m := len(w.Meta.States), len(w.Meta.Inputs)
	write(nil, w.time)
	write(nil, w.states[:n]...)
	write(w.present, w.inputs[:m]...)
	write(nil, w.states[n:]...)
	write(w.present, w.inputs[m:]...)
	w.ids, w.time, w.present = w.ids[:0], w.time[:0], w.present[:0]
	if err != nil {
		return err
	}
	return group.Close()
}

// Close writes the footer. It does not close the underlying writer.
func (w *Writer) Close() error {
	w.endEpisode()
	w.Meta.FormatVersion, w.Meta.Version = FormatVersion, version.Version
	footer, err := json.Marshal(w.Meta)
	if err != nil {
		return err
	}
	return fault.First(w.flush(), w.parquet.AppendKeyValueMetadata(footerKey, string(footer)), w.parquet.Close(), w.sink.Flush())
}

// Write stores a whole source as Parquet.
func Write(ctx context.Context, out io.Writer, src Source) error {
	w, err := NewWriter(out, src.Meta())
	if err == nil {
		err = src.Scan(ctx, w.Add)
	}
	if err != nil {
		return err
	}
	return w.Close()
}
