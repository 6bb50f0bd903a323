package fleet

import (
	"encoding/csv"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/hindgain/hindgain/fault"
)

// Table is named columns of text or numbers. Empty text, and a number that is
// not finite, are missing values.
type Table struct {
	rows    int
	columns []*column
}

type column struct {
	name    string
	text    []string // nil in a column of numbers
	numbers []float64
}

func (t *Table) column(name string) *column {
	i := slices.IndexFunc(t.columns, func(c *column) bool { return c.name == name })
	if i < 0 {
		i, t.columns = len(t.columns), append(t.columns, &column{name: name})
	}
	return t.columns[i]
}

func (t *Table) setText(name string, row int, text string) {
	c := t.column(name)
	if c.text == nil {
		c.text = make([]string, t.rows)
	}
	c.text[row] = strings.ToValidUTF8(text, "\uFFFD")
}

func (t *Table) setNumber(name string, row int, v float64) {
	c := t.column(name)
	if c.numbers == nil {
		c.numbers = slices.Repeat([]float64{math.NaN()}, t.rows)
	}
	c.numbers[row] = v
}

func (c *column) present(row int) bool {
	if c.text != nil {
		return c.text[row] != ""
	}
	return c.numbers[row]-c.numbers[row] == 0
}

// formula matches where a spreadsheet could start one: at the front of a cell,
// or after what one set to another separator would split it at.
var formula = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[=+\-@])`)

// WriteCSV writes the table with an apostrophe in front of any text that a
// spreadsheet would run.
func (t *Table) WriteCSV(w io.Writer) error {
	out, record := csv.NewWriter(w), make([]string, len(t.columns))
	for row := -1; row < t.rows; row++ {
		for j, c := range t.columns {
			switch {
			case row < 0:
				record[j] = c.name
			case !c.present(row):
				record[j] = ""
			case c.text != nil:
				record[j] = formula.ReplaceAllString(c.text[row], "$1'$2")
			default:
				record[j] = strconv.FormatFloat(c.numbers[row], 'g', -1, 64)
			}
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// WriteParquet writes the table with its text unchanged.
func (t *Table) WriteParquet(w io.Writer) error {
	var fields schema.FieldList
	for _, c := range t.columns {
		node := schema.Node(schema.NewFloat64Node(c.name, parquet.Repetitions.Optional, -1))
		if c.text != nil {
			node = schema.MustPrimitive(schema.NewPrimitiveNodeLogical(c.name, parquet.Repetitions.Optional, schema.StringLogicalType{}, parquet.Types.ByteArray, -1, -1))
		}
		fields = append(fields, node)
	}
	// Hiding all but Write keeps the library from closing w.
	out, err := file.NewParquetWriterWithError(struct{ io.Writer }{w}, schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)),
		file.WithWriterProps(parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))))
	if err != nil {
		return err
	}
	group, err := out.AppendRowGroupChecked()
	for i := 0; err == nil && i < len(t.columns); i++ {
		var chunk file.ColumnChunkWriter
		if chunk, err = group.NextColumn(); err == nil {
			err = t.columns[i].write(chunk, t.rows)
		}
	}
	return fault.First(err, out.Close())
}

func (c *column) write(chunk file.ColumnChunkWriter, rows int) (err error) {
	var text []parquet.ByteArray
	var numbers []float64
	levels := make([]int16, rows)
	for row := range levels {
		if !c.present(row) {
			continue
		}
		levels[row] = 1
		if c.text != nil {
			text = append(text, parquet.ByteArray(c.text[row]))
		} else {
			numbers = append(numbers, c.numbers[row])
		}
	}
	if c.text != nil {
		_, err = chunk.(*file.ByteArrayColumnChunkWriter).WriteBatch(text, levels, nil)
	} else {
		_, err = chunk.(*file.Float64ColumnChunkWriter).WriteBatch(numbers, levels, nil)
	}
	return err
}
