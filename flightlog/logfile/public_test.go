package logfile

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/flightlog"
	"github.com/hindgain/hindgain/internal/testlogs"
)

type totals struct{ Finite, Sum, Min, Max float64 }

// expected is what pyulog or pymavlink read from a public log.
type expected struct {
	Format  string
	Params  map[string]float64
	Changes []any `json:"param_changes"`
	Streams []struct {
		Name     string
		Instance int
		Rows     int64
		First    *float64 `json:"t_first_us"`
		Last     *float64 `json:"t_last_us"`
		Fields   map[string]totals
	}
}

func TestPublicLogsMatchReferenceReaders(t *testing.T) {
	px4, _ := filepath.Glob(testlogs.Path(t, "logs/px4/*.expected.json"))
	ardupilot, _ := filepath.Glob(testlogs.Path(t, "logs/ardupilot*/*.expected.json"))
	if len(px4) == 0 || len(ardupilot) == 0 {
		t.Fatal("no reference values found")
	}
	for _, path := range append(px4, ardupilot...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var want expected
			text, err := os.ReadFile(path)
			if err != nil || json.Unmarshal(text, &want) != nil {
				t.Fatal("unreadable reference values: ", err)
			}
			log, err := Open(strings.TrimSuffix(path, ".expected.json"))
			if err != nil {
				t.Fatal(err)
			}
			index, sums := total(t, log)
			if log.Format() != want.Format || len(index.Streams) != len(want.Streams) {
				t.Fatalf("%s with %d streams, want %s with %d", log.Format(), len(index.Streams), want.Format, len(want.Streams))
			}
			for name, value := range want.Params {
				if got, ok := index.Params[name]; !ok || got != value {
					t.Errorf("%s = %v, want %v", name, got, value)
				}
			}
			for i, w := range want.Streams {
				s := index.Streams[i]
				if s.Name != w.Name || s.Instance != w.Instance || s.Rows != w.Rows {
					t.Errorf("%s/%d has %d rows, want %s/%d with %d", s.Name, s.Instance, s.Rows, w.Name, w.Instance, w.Rows)
				}
				if s.Timed != (w.First != nil) || s.Timed && (s.First != *w.First/1e6 || s.Last != *w.Last/1e6) {
					t.Errorf("%s runs from %v to %v, unlike the reference", s.Name, s.First, s.Last)
				}
				for name, w := range w.Fields {
					got, size := sums[fmt.Sprint(s.Name, s.Instance, name)], max(math.Abs(w.Min), math.Abs(w.Max))
					if got == nil || got.Finite != w.Finite || math.Abs(got.Sum-w.Sum) > 1e-9*w.Finite*size ||
						w.Finite > 0 && math.Abs(got.Min-w.Min)+math.Abs(got.Max-w.Max) > 1e-12*size {
						t.Errorf("%s.%s totals %+v, want %+v", s.Name, name, got, w)
					}
				}
			}
		})
	}
}

func total(t *testing.T, log *Log) (*flightlog.Index, map[string]*totals) {
	sums := map[string]*totals{}
	index, err := log.Scan(t.Context(), func(s *flightlog.Stream) func(flightlog.Row) error {
		own := make([]totals, len(s.Fields))
		for i, f := range s.Fields {
			own[i] = totals{Min: math.Inf(1), Max: math.Inf(-1)}
			sums[fmt.Sprint(s.Name, s.Instance, f.Name)] = &own[i]
		}
		return func(row flightlog.Row) error {
			for i, f := range s.Fields {
				if v, o := row.Value(f), own[i]; v-v == 0 {
					own[i] = totals{o.Finite + 1, o.Sum + v, min(o.Min, v), max(o.Max, v)}
				}
			}
			return nil
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return index, sums
}
