package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
)

// BlockRows is the most transitions in one block: small enough to stay in cache.
const BlockRows = 4096

// Table reads the numeric columns of any flat Parquet file.
type Table struct {
	path   string
	reader *file.Reader
}

// damaged turns the Parquet library's errors, and the panics that it uses for
// some bad files, into one message. Defer it.
func (t *Table) damaged(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%v", r)
	}
	if *err != nil && !errors.Is(*err, fault.ErrInput) {
		*err = fault.Input("%s is damaged or is not Parquet (%v); for a CSV or a flight log use `collect log`, otherwise write the file again", t.path, *err)
	}
}

// OpenTable opens a Parquet file. Close it after use.
func OpenTable(path string) (t *Table, err error) {
	f, err := config.Open(path)
	if err != nil {
		return nil, err
	}
	t = &Table{path: path}
	defer func() {
		if err != nil {
			f.Close()
		}
	}()
	defer t.damaged(&err)
	props := parquet.NewReaderProperties(memory.DefaultAllocator)
	props.BufferedStreamEnabled = true
	t.reader, err = file.NewParquetReader(f, file.WithReadProps(props))
	return t, err
}

// Close closes the file.
func (t *Table) Close() error { return t.reader.Close() }

// Rows returns the number of rows.
func (t *Table) Rows() int64 { return t.reader.NumRows() }

// Names returns the names of the columns.
func (t *Table) Names() []string {
	s := t.reader.MetaData().Schema
	names := make([]string, s.NumColumns())
	for i := range names {
		names[i] = s.Column(i).Path()
	}
	return names
}

// Cursor reads chosen columns of a [Table] in step with each other.
type Cursor struct {
	table   *Table
	columns []columnReader
	group   int   // the next row group to open
	left    int64 // rows left in the open one
	levels  []int16
}

type columnReader struct {
	index int
	// read fills the front of dst with the values present in the next len(dst) rows.
	read func(dst []float64, levels []int16) (rows int64, present int, err error)
}

// Cursor starts reading the columns at the given positions. A null reads as
// NaN and a timestamp as seconds. Text reads as a code that is equal for equal
// text if the column is listed in labels, and is an error otherwise.
func (t *Table) Cursor(columns []int, labels ...int) (*Cursor, error) {
	c := &Cursor{table: t}
	for _, i := range columns {
		col := t.reader.MetaData().Schema.Column(i)
		_, decimal := col.LogicalType().(schema.DecimalLogicalType)
		usable := false
		switch col.PhysicalType() {
		case parquet.Types.Double, parquet.Types.Float, parquet.Types.Int32, parquet.Types.Int64, parquet.Types.Boolean:
			usable = true
		case parquet.Types.ByteArray:
			for _, label := range labels {
				usable = usable || label == i
			}
		}
		if !usable || decimal || col.MaxRepetitionLevel() > 0 {
			return nil, fault.Input("%s: column %q holds text, decimals or lists; store it as a plain float or integer", t.path, col.Path())
		}
		c.columns = append(c.columns, columnReader{index: i})
	}
	return c, nil
}

// Read fills each dst[i] with the next rows of column i, and returns how many
// there were: zero at the end, and possibly fewer than asked before it.
func (c *Cursor) Read(ctx context.Context, dst [][]float64) (rows int, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	defer c.table.damaged(&err)
	for c.left <= 0 {
		if c.group == c.table.reader.NumRowGroups() {
			return 0, nil
		}
		group := c.table.reader.RowGroup(c.group)
		c.group, c.left = c.group+1, group.NumRows()
		for i := range c.columns {
			chunk, err := group.Column(c.columns[i].index)
			if err != nil {
				return 0, err
			}
			c.columns[i].read = asFloats(chunk)
		}
	}
	rows = int(min(int64(len(dst[0])), c.left))
	c.left -= int64(rows)
	if len(c.levels) < rows {
		c.levels = make([]int16, rows)
	}
	for i, column := range c.columns {
		values := dst[i][:rows]
		got, present, err := column.read(values, c.levels[:rows])
		if err != nil {
			return 0, err
		}
		if got != int64(rows) {
			return 0, errors.New("a column ends early")
		}
		// Move the values present out to their own rows.
		defined := c.table.reader.MetaData().Schema.Column(column.index).MaxDefinitionLevel()
		for row := rows - 1; row >= present; row-- {
			if c.levels[row] == defined {
				present--
				values[row] = values[present]
			} else {
				values[row] = math.NaN()
			}
		}
	}
	return rows, nil
}

func asFloats(chunk file.ColumnChunkReader) func([]float64, []int16) (int64, int, error) {
	logical := chunk.Descriptor().LogicalType()
	integer, _ := logical.(schema.IntLogicalType)
	unsigned := integer != schema.IntLogicalType{} && !integer.IsSigned()
	switch r := chunk.(type) {
	case *file.Float64ColumnChunkReader:
		return func(dst []float64, levels []int16) (int64, int, error) {
			rows, present, err := r.ReadBatch(int64(len(dst)), dst, levels, nil)
			return rows, present, errors.Join(err, r.Err())
		}
	case *file.Float32ColumnChunkReader:
		return converted(r, func(v float32) float64 { return float64(v) })
	case *file.Int32ColumnChunkReader:
		if unsigned {
			return converted(r, func(v int32) float64 { return float64(uint32(v)) })
		}
		return converted(r, func(v int32) float64 { return float64(v) })
	case *file.Int64ColumnChunkReader:
		perSecond := 1.0
		if stamp, ok := logical.(schema.TimestampLogicalType); ok {
			perSecond = map[schema.TimeUnitType]float64{schema.TimeUnitMillis: 1e3, schema.TimeUnitMicros: 1e6, schema.TimeUnitNanos: 1e9}[stamp.TimeUnit()]
		}
		return converted(r, func(v int64) float64 { return float64(v) / perSecond })
	case *file.BooleanColumnChunkReader:
		return converted(r, func(v bool) float64 {
			if v {
				return 1
			}
			return 0
		})
	}
	return converted(chunk.(*file.ByteArrayColumnChunkReader), func(v parquet.ByteArray) float64 {
		code := uint64(14695981039346656037) // FNV-1a, cut to the bits that a float holds
		for _, b := range v {
			code = (code ^ uint64(b)) * 1099511628211
		}
		return float64(code & (1<<52 - 1))
	})
}

type batchReader[T any] interface {
	ReadBatch(n int64, values []T, definition, repetition []int16) (int64, int, error)
	Err() error
}

func converted[T any](r batchReader[T], toFloat func(T) float64) func([]float64, []int16) (int64, int, error) {
	var raw []T
	return func(dst []float64, levels []int16) (int64, int, error) {
		if len(raw) < len(dst) {
			raw = make([]T, len(dst))
		}
		rows, present, err := r.ReadBatch(int64(len(dst)), raw, levels, nil)
		for i, v := range raw[:present] {
			dst[i] = toFloat(v)
		}
		return rows, present, errors.Join(err, r.Err())
	}
}
