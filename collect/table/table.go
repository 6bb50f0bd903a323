// Package table reads a recording as columns of numbers, whatever its format:
// delimited text as people save it, any flat Parquet file, or the fields of a
// flight log. It knows nothing of states and inputs.
package table

import (
	"context"
	"io"
	"strings"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog/logfile"
	"github.com/hindgain/hindgain/internal/config"
)

// Column describes one column.
type Column struct {
	Header  string // as written
	Name    string // the header without its unit
	Unit    string
	Numeric bool // it holds numbers or times
}

// Table is an open recording. It holds no file between scans.
type Table struct {
	Path    string
	Format  string // csv, parquet, or a flight log's
	Columns []Column
	Notes   []string // damage that was skipped, once a scan has met it

	scan func(ctx context.Context, picks []int, label int, visit func([][]float64) error) error
}

// IsFlight says whether the table is a flight log's fields, which are named
// as in RATE.R and IMU[1].GyrX, after a first column of time.
func (t *Table) IsFlight() bool { return t.Format != "csv" && t.Format != "parquet" }

// Scan streams the picked columns in blocks, which visit may change but not
// keep. An empty cell is NaN and a date is seconds since 1970. Text is an error,
// except in the column label (-1 for none), where equal text reads as equal
// numbers.
func (t *Table) Scan(ctx context.Context, picks []int, label int, visit func(block [][]float64) error) error {
	return t.scan(ctx, picks, label, visit)
}

// Open tells a recording's format by its content, and reads its column names.
func Open(ctx context.Context, path string) (*Table, error) {
	f, err := config.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && !info.Mode().IsRegular() {
		return nil, fault.Input("%s is a pipe or a device, and a recording is read more than once; save it to a file first", path)
	}
	magic, err := io.ReadAll(io.LimitReader(f, 4))
	switch {
	case err != nil:
		return nil, err
	case string(magic) == "PAR1":
		return openParquet(path)
	}
	if format, err := logfile.Sniff(path); err != nil || format != "" {
		return openFlight(ctx, path)
	}
	return openText(path)
}

// columnOf splits a header such as "pitch (deg)". The 0 of "gyro[0]" is no unit.
func columnOf(header string) Column {
	header = strings.Join(strings.Fields(header), " ") // a spreadsheet may break it over lines
	c := Column{Header: header, Name: header}
	for _, brackets := range []string{"()", "[]"} {
		open := strings.LastIndex(header, brackets[:1])
		if open <= 0 || !strings.HasSuffix(header, brackets[1:]) {
			continue
		}
		if unit := strings.TrimSpace(header[open+1 : len(header)-1]); strings.Trim(unit, "0123456789") != "" {
			c.Name, c.Unit = strings.TrimRight(header[:open], " _"), unit
		}
	}
	return c
}

func newBlock(columns, rows int) [][]float64 {
	block := make([][]float64, columns)
	for i := range block {
		block[i] = make([]float64, rows)
	}
	return block
}

// head sets view to the first rows of block, and returns it.
func head(view, block [][]float64, rows int) [][]float64 {
	view = view[:0]
	for _, column := range block {
		view = append(view, column[:rows])
	}
	return view
}
