// Package scantest holds what the tests of every log reader share.
package scantest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog"
)

// Scanner is a reader's entry point.
type Scanner func(context.Context, io.Reader, flightlog.Visitor) (*flightlog.Index, error)

// Read returns the index, and every value by stream, instance and field.
func Read(t testing.TB, scan Scanner, file []byte) (*flightlog.Index, map[string][]float64) {
	t.Helper()
	values := map[string][]float64{}
	index, err := scan(t.Context(), bytes.NewReader(file), func(s *flightlog.Stream) func(flightlog.Row) error {
		return func(r flightlog.Row) error {
			for _, f := range s.Fields {
				key := fmt.Sprintf("%s/%d.%s", s.Name, s.Instance, f.Name)
				values[key] = append(values[key], r.Value(f))
			}
			return nil
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return index, values
}

// Noted says whether some note holds the words.
func Noted(index *flightlog.Index, words string) bool {
	return strings.Contains(strings.Join(index.Notes, "\n"), words)
}

// Fuzz checks that any bytes give an input error, or rows that agree with the
// index and hold all their fields.
func Fuzz(f *testing.F, scan Scanner, seed []byte) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, file []byte) {
		var rows int64
		index, err := scan(t.Context(), bytes.NewReader(file), func(s *flightlog.Stream) func(flightlog.Row) error {
			return func(r flightlog.Row) error {
				for _, f := range s.Fields {
					_, _ = r.Value(f), r.Text(f)
				}
				rows++
				return nil
			}
		})
		if err != nil {
			if !errors.Is(err, fault.ErrInput) {
				t.Fatal(err)
			}
			return
		}
		for _, s := range index.Streams {
			rows -= s.Rows
		}
		if rows != 0 {
			t.Fatalf("the index is %d rows out", rows)
		}
	})
}

// Benchmark times a small log and a large one.
func Benchmark(b *testing.B, scan Scanner, sample func(rows int) []byte) {
	for _, rows := range []int{1000, 1_000_000} {
		file := sample(rows)
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			for b.SetBytes(int64(len(file))); b.Loop(); {
				if _, err := scan(b.Context(), bytes.NewReader(file), nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
