package dataset

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/hindgain/hindgain/fault"
)

func randomData(lengths ...int) *Memory {
	rng := rand.New(rand.NewPCG(1, 2))
	m := &Memory{Info: Meta{Dt: 0.004, States: []string{"a", "b"}, Inputs: []string{"u"}, HasRef: true, HasDither: true}}
	for _, steps := range lengths {
		e := NewEpisode(m.Info, steps)
		e.Time = float64(rng.IntN(100))
		for _, column := range slices.Concat(e.X, e.Ref, e.U, e.Dither) {
			for k := range column {
				column[k] = rng.NormFloat64()
			}
		}
		m.Episodes = append(m.Episodes, e)
	}
	return m
}

func encoded(t testing.TB, src Source) []byte {
	var out bytes.Buffer
	if err := Write(context.Background(), &out, src); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// readBack loads Parquet bytes through a file.
func readBack(t testing.TB, data []byte, states, inputs []string) (*Memory, error) {
	path := filepath.Join(t.TempDir(), "run.parquet")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	src, err := Open(context.Background(), []string{path}, states, inputs)
	if err != nil {
		return nil, err
	}
	return Load(context.Background(), src)
}

func TestRoundTripAcrossBlocksAndRowGroups(t *testing.T) {
	want := randomData(1, BlockRows-3, 2, BlockRows, 200_000, 5)
	got, err := readBack(t, encoded(t, want), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got.Info.Dt != 0.004 || !reflect.DeepEqual(got.Episodes, want.Episodes) {
		t.Errorf("read %d episodes at %v s, which differ from those written", len(got.Episodes), got.Info.Dt)
	}
}

// foreign writes float32 columns with dictionary pages, Zstd, nulls for NaN and
// no footer entry, as another program might.
func foreign(t testing.TB, names []string, columns ...[]float64) []byte {
	var fields schema.FieldList
	for _, name := range names {
		fields = append(fields, schema.NewFloat32Node(name, parquet.Repetitions.Optional, -1))
	}
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, schema.MustGroup(schema.NewGroupNode("t", parquet.Repetitions.Required, fields, -1)),
		file.WithWriterProps(parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Zstd))))
	group, err := w.AppendRowGroupChecked()
	if err != nil {
		t.Fatal(err)
	}
	for _, column := range columns {
		var values []float32
		levels := make([]int16, len(column))
		for i, v := range column {
			if !math.IsNaN(v) {
				values, levels[i] = append(values, float32(v)), 1
			}
		}
		chunk, err := group.NextColumn()
		if err == nil {
			_, err = chunk.(*file.Float32ColumnChunkWriter).WriteBatch(values, levels, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(group.Close(), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestFilesFromOtherWriters(t *testing.T) {
	nan := math.NaN()
	names, x := []string{"Time", "A", "u_U"}, []float64{1, 2, 3, 4, 5, 6, 7}
	got, err := readBack(t, foreign(t, names, []float64{0, .1, .2, .3, 0, .1, .2}, x, []float64{9, 8, 7, nan, 6, 5, nan}), []string{"a"}, []string{"u"})
	if err != nil {
		t.Fatal(err)
	}
	want := []*Episode{{X: [][]float64{{1, 2, 3, 4}}, U: [][]float64{{9, 8, 7}}}, {X: [][]float64{{5, 6, 7}}, U: [][]float64{{6, 5}}}}
	if got.Info.Dt != 0.1 || !reflect.DeepEqual(got.Episodes, want) {
		t.Errorf("got %+v and %+v at %v s", got.Episodes[0], got.Episodes[1:], got.Info.Dt)
	}
	even := []float64{0, 1, 2, 3, 4, 5, 6}
	for message, data := range map[string][]byte{
		`row 5: the clock is uneven`: foreign(t, names, []float64{0, 1, 2, 3, 4.5, 5.5, 6.5}, x, x),
		`row 4: the clock is uneven`: foreign(t, names, []float64{0, 1, 2, 2, 3, 4, 5}, x, x),
		`row 3: column "A" is null`:  foreign(t, names, even, []float64{1, 2, nan, 4, 5, 6, 7}, x),
		`row 2: column "u_U" is`:     foreign(t, names, even, x, []float64{1, math.Inf(1), 3, 4, 5, 6, 7}),
		`has no column "u_u"`:        foreign(t, names[:2], even, x),
		`more than one column`:       foreign(t, append(names, "a"), even, x, x, x),
		`damaged or is not Parquet`:  []byte("time,a,u\n0,1,2\n"),
	} {
		if _, err := readBack(t, data, []string{"a"}, []string{"u"}); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func FuzzDamagedParquet(f *testing.F) {
	f.Add(encoded(f, randomData(5, 3)))
	f.Add(foreign(f, []string{"time", "x_a", "u_u"}, []float64{0, 1, 2}, []float64{1, 1, 2}, []float64{3, 4, math.NaN()}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := readBack(t, data, nil, nil); err != nil && !errors.Is(err, fault.ErrInput) && !errors.Is(err, fault.ErrData) {
			t.Fatalf("unclassed error: %v", err)
		}
	})
}
