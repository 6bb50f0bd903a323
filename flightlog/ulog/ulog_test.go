package ulog

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog"
	"github.com/hindgain/hindgain/flightlog/internal/scantest"
)

// sample writes rows of a topic at 100 Hz, and calls between before each.
func sample(rows int, between func(w *Writer, row int)) []byte {
	var file bytes.Buffer
	w := NewWriter(&file)
	w.Info("sys_name", "PX4")
	w.Release(1, 15, 2)
	w.Param("GAIN", 0.25)
	w.Format("gyro", "uint64_t timestamp;float[3] xyz;uint8_t[4] _padding0;")
	gyro := w.Subscribe("gyro", 0)
	for i := range rows {
		if between != nil {
			between(w, i)
		}
		gyro(float64(1e6+1e4*i), float64(i), 2, 3)
	}
	w.Flush()
	return file.Bytes()
}

const rowSize = recordHeader + 2 + 8 + 12

func TestReadsAcrossChunks(t *testing.T) {
	const rows = 100_000
	index, values := scantest.Read(t, Scan, sample(rows, nil))
	for i, v := range values["gyro/0.xyz[0]"] {
		if v != float64(i) {
			t.Fatalf("row %d holds %v", i, v)
		}
	}
	if s := index.Streams[0]; s.Rows != rows || s.First != 1 || s.Last != 1000.99 || index.Notes != nil || index.From != 1 || index.To != s.Last {
		t.Errorf("read %+v of %+v", s, index)
	}
	if index.Params["GAIN"] != 0.25 || index.Info["sys_name"] != "PX4" || index.Info["ver_sw_release"] != fmt.Sprint(0x010F02FF) {
		t.Errorf("params %v, info %v", index.Params, index.Info)
	}
}

// Reported against PX4/flight-review-rs: a log cut inside a record gave no output.
func TestCutLogKeepsEveryWholeRecord(t *testing.T) {
	file := sample(50, nil)
	for lost := 1; lost < rowSize; lost++ {
		if index, _ := scantest.Read(t, Scan, file[:len(file)-lost]); index.Streams[0].Rows != 49 || !scantest.Noted(index, "truncated") {
			t.Errorf("without %d bytes: %d rows, notes %q", lost, index.Streams[0].Rows, index.Notes)
		}
	}
}

// Reported against PX4/pyulog: one damaged metadata record stopped the reader.
func TestDamagedMetadataIsSkippedAndCounted(t *testing.T) {
	clean := sample(5000, nil)
	at := bytes.Index(clean, []byte("char[3] sys_name")) - 1
	for name, damage := range map[string]func([]byte){
		"key length":    func(b []byte) { b[at] = 250 },
		"key":           func(b []byte) { b[at+3] = 0xFE },
		"record length": func(b []byte) { b[at-2] = 0x40 },
	} {
		file := slices.Clone(clean)
		damage(file)
		if index, _ := scantest.Read(t, Scan, file); len(index.Streams) != 1 || index.Streams[0].Rows != 5000 || index.Params["GAIN"] != 0.25 || !scantest.Noted(index, "skipped 23 bytes in 1 place") {
			t.Errorf("%s: streams %v, params %v, notes %q", name, index.Streams, index.Params, index.Notes)
		}
	}
}

// Reported against PlotJuggler: the timestamp need not come first.
func TestNestedFieldsAndLateTimestamp(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file)
	w.Format("escs", "int16_t count;esc[2] esc;uint64_t timestamp;char[3] label;")
	w.Format("esc", "int32_t rpm;uint8_t[3] _padding0;")
	first, second := w.Subscribe("escs", 0), w.Subscribe("escs", 1)
	first(-2, 100, -200, 5e6)
	second(1, 7, 8, 6e6)
	w.Flush()
	index, values := scantest.Read(t, Scan, file.Bytes())
	if index.Streams[0].First != 5 || index.Streams[1].First != 6 || values["escs/0.count"][0] != -2 || values["escs/0.esc[1].rpm"][0] != -200 || values["escs/1.esc[0].rpm"][0] != 7 {
		t.Errorf("read %v", values)
	}
}

func TestDamageLosesOnlyWhatItTouches(t *testing.T) {
	clean := sample(5000, nil)
	at := len(clean) - 4000*rowSize
	for _, junk := range []string{"\x00", "\xFF", "D", "\x10\x20Z", "\x16\x00D", "\x90\x01L3"} {
		file := slices.Clone(clean)
		copy(file[at:at+10*rowSize], bytes.Repeat([]byte(junk), 10*rowSize))
		index, values := scantest.Read(t, Scan, file)
		got := values["gyro/0.xyz[0]"]
		if len(got) != 4990 || got[1000] != 1010 || len(index.Gaps) != 1 || !index.Gaps[0].Damage || index.Gaps[0].From != 10.99 {
			t.Errorf("junk %q: %d rows, gaps %v, notes %q", junk, len(got), index.Gaps, index.Notes)
		}
	}
}

func TestRecordsBetweenRows(t *testing.T) {
	index, _ := scantest.Read(t, Scan, sample(300, func(w *Writer, row int) {
		switch row {
		case 50:
			w.Record('Z', []byte("from a later format"))
			w.Record('Y', nil)
			w.Record('S', []byte(syncMagic))
			w.Record('Q', append([]byte("\x01\x0Afloat GAIN"), 0, 0, 0, 0)) // a default, not the value
		case 101:
			w.Param("GAIN", 0.5)
			w.Param("GAIN", 0.5)
		case 201:
			w.Record('O', []byte{250, 0})
			w.Record('D', []byte{9, 0, 1, 2, 3}) // never subscribed
		}
	}))
	if index.Streams[0].Rows != 300 || index.Params["GAIN"] != 0.25 || !slices.Equal(index.Changes, []flightlog.Change{{Time: 2, Name: "GAIN", Value: 0.5}}) ||
		!slices.Equal(index.Gaps, []flightlog.Gap{{From: 3, To: 3.25}}) || !scantest.Noted(index, "skipped 1 record") || scantest.Noted(index, "damaged") {
		t.Errorf("read %+v", index)
	}
}

func TestAppendedDataStartsAFreshRecord(t *testing.T) {
	file := sample(20, nil)
	tail := slices.Clone(file[len(file)-3*rowSize:])
	file = file[:len(file)-5]
	file[fileHeader+recordHeader+8] = 1
	le.PutUint64(file[fileHeader+recordHeader+16:], uint64(len(file)))
	if index, _ := scantest.Read(t, Scan, append(file, tail...)); index.Streams[0].Rows != 22 || index.Notes != nil {
		t.Errorf("%d rows, notes %q", index.Streams[0].Rows, index.Notes)
	}
}

func TestUnusableFormatsCostOnlyTheirTopic(t *testing.T) {
	for _, fields := range []string{"bad inner;", "missing inner;", "double[60000] huge;", "float[-1] x;"} {
		index, _ := scantest.Read(t, Scan, sample(10, func(w *Writer, row int) {
			if row == 0 {
				w.Format("bad", fields)
				w.Record('A', []byte("\x00\x07\x00bad"))
			}
			w.Record('D', []byte{7, 0, 1, 2, 3, 4})
		}))
		if len(index.Streams) != 1 || index.Streams[0].Rows != 10 || index.Gaps != nil || !scantest.Noted(index, "topic bad") {
			t.Errorf("%s: %+v", fields, index)
		}
	}
}

func TestRefusals(t *testing.T) {
	newer := sample(1, nil)
	newer[fileHeader+recordHeader+8] = 2
	for want, file := range map[string][]byte{
		"ULog header":      []byte(Magic),
		"upgrade Hindgain": newer,
		"fields": sample(1, func(w *Writer, _ int) {
			w.Format("none", "uint8_t[0] x;")
			w.Format("many", "none[60000] x;")
			w.Format("bomb", "many[60000] x;")
			w.Record('A', []byte("\x00\x07\x00bomb"))
		}),
		"parameters": sample(flightlog.MaxParams+1, func(w *Writer, row int) { w.Param(fmt.Sprint("P", row), 1) }),
	} {
		if _, err := Scan(t.Context(), bytes.NewReader(file), nil); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an input error about %q", err, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	scantest.Fuzz(f, Scan, sample(5, func(w *Writer, row int) {
		w.Record("SOZLR"[row], [][]byte{[]byte(syncMagic), {1, 0}, nil, []byte("6timetimehello"), {3, 0}}[row])
		w.Format("outer", "gyro[2] inner;char[4] name;bool ok;")
		w.Subscribe("outer", row)(1, 2)
	}))
}

func BenchmarkScan(b *testing.B) {
	scantest.Benchmark(b, Scan, func(rows int) []byte { return sample(rows, nil) })
}
