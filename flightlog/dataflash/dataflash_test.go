package dataflash

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hindgain/hindgain/flightlog"
	"github.com/hindgain/hindgain/flightlog/internal/scantest"
)

// sample writes rows of a message at 100 Hz, and calls between before each.
func sample(rows int, between func(w *Writer, row int)) []byte {
	var file bytes.Buffer
	w := NewWriter(&file)
	w.Define("MSG", "Z", "Message").Text("ArduCopter V4.5.1").Row()
	w.Define("PARM", "Nf", "Name,Value").Text("SIXTEEN_LETTERS_").Row(0.25)
	att := w.Define("ATT", "Qfc", "TimeUS,N,Roll")
	for i := range rows {
		if between != nil {
			between(w, i)
		}
		att.Row(float64(1e6+1e4*i), float64(i), -1.25)
	}
	w.Flush()
	return file.Bytes()
}

const rowSize = headerSize + 14

func TestReadsAcrossChunks(t *testing.T) {
	const rows = 150_000
	file := sample(rows, nil)
	index, values := scantest.Read(t, Scan, file)
	got := values["ATT/0.N"]
	if !IsBinary(file[:200]) || len(got) != rows || !slices.IsSorted(got) || values["ATT/0.Roll"][rows-1] != -1.25 || index.Notes != nil ||
		index.Params["SIXTEEN_LETTERS_"] != 0.25 || index.Messages[0] != "ArduCopter V4.5.1" {
		t.Errorf("%d rows of %+v", len(got), index)
	}
}

func TestEveryLetter(t *testing.T) {
	want := []float64{-1, 255, -300, 65535, -70000, 4e9, -5e12, 6e12, 0.5, 0.1, -1.23, 600.01, -7e6, 4e7, -35.1234567}
	file := sample(1, func(w *Writer, _ int) {
		w.Define("ALL", "bBhHiIqQfdcCeEL", "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o").Row(want...)
		w.Define("MORE", "nMag", "Tag,Mode,X,Half").Text("abcd").Row(5, -7, 8)
	})
	copy(file[len(file)-rowSize-2:], "\x00\xC5") // -5 in 16 bits
	_, values := scantest.Read(t, Scan, file)
	for i, v := range want {
		if got := values[fmt.Sprintf("ALL/0.%c", 'a'+i)][0]; got != v {
			t.Errorf("field %d is %v, want %v", i, got, v)
		}
	}
	if values["MORE/0.Mode"][0] != 5 || values["MORE/0.X[1]"][0] != 8 || values["MORE/0.Half"][0] != -5 || !math.IsNaN(values["MORE/0.Tag"][0]) {
		t.Errorf("read %v", values)
	}
}

// Reported against ArduPilot: Copter 4.3.2 defined some messages twice.
func TestRepeatedAndLateDefinitions(t *testing.T) {
	var imu *Message
	file := sample(100, func(w *Writer, row int) {
		switch row {
		case 10:
			w.Define("ATT", "Qfc", "TimeUS,N,Roll")
		case 20:
			imu = w.Define("IMU", "QBfc", "TimeUS,I,GyrX,T")
			imu.Row(1.2e6, 0, 1)
			imu.Row(1.2e6, 1, 2)
		case 90:
			w.Define("UNIT", "bZ", "Id,Label").Text("rad/s").Row('E')
			w.Define("MULT", "bd", "Id,Mult").Row('B', 0.01)
			w.Define("FMTU", "BNN", "FmtType,UnitIds,MultIds").Text("s#EE", "F-BB").Row(float64(imu.ID))
		}
	})
	// Move IMU's definition to after its rows.
	at := bytes.Index(file, []byte("IMU\x00")) - 5
	file = slices.Concat(file[:at], file[at+formatSize:], file[at:at+formatSize])
	index, values := scantest.Read(t, Scan, file)
	if len(values["ATT/0.N"]) != 100 || !slices.Equal(values["IMU/1.GyrX"], []float64{2}) || index.Notes != nil || index.Streams[1].Name != "FMT" {
		t.Errorf("read %v with notes %q", values, index.Notes)
	}
	if f := index.Streams[3].Fields; f[2].Unit != "0.01 rad/s" || f[3].Unit != "rad/s" {
		t.Errorf("a multiplier must not add to a letter's scaling: %+v", f)
	}
}

// Reported against ArduPilot/pymavlink: parsing stopped at the first bad header.
func TestResynchronises(t *testing.T) {
	clean := sample(500, nil)
	at := len(clean) - 400*rowSize
	for _, junk := range []string{"\x00", "\xA3", magic} {
		file := slices.Clone(clean)
		copy(file[at:at+10*rowSize], bytes.Repeat([]byte(junk), 10*rowSize))
		index, values := scantest.Read(t, Scan, file)
		got := values["ATT/0.N"]
		if len(got) != 490 || got[100] != 110 || !slices.Equal(index.Gaps, []flightlog.Gap{{From: 1.99, To: 1.99, Damage: true}}) || !scantest.Noted(index, "skipped 170 bytes in 1 place") {
			t.Errorf("junk %q: %d rows, gaps %v, notes %q", junk, len(got), index.Gaps, index.Notes)
		}
	}
	for lost := 1; lost < rowSize; lost++ {
		if index, values := scantest.Read(t, Scan, clean[:len(clean)-lost]); len(values["ATT/0.N"]) != 499 || !scantest.Noted(index, "truncated") {
			t.Errorf("without %d bytes: notes %q", lost, index.Notes)
		}
	}
}

func TestLostDefinitionCostsOnlyItsMessage(t *testing.T) {
	var other *Message
	file := sample(100, func(w *Writer, row int) {
		if row == 0 {
			other = w.Define("XKF", "ff", "A,B")
		}
		other.Row(1, 2)
	})
	at := bytes.Index(file, []byte("XKF")) - 5
	index, values := scantest.Read(t, Scan, slices.Delete(file, at, at+formatSize))
	if len(values["ATT/0.N"]) != 100 || len(index.Gaps) != 1 || !scantest.Noted(index, "skipped 99 records") {
		t.Errorf("%d rows, gaps %v, notes %q", len(values["ATT/0.N"]), index.Gaps, index.Notes)
	}
}

const text = `ArduCopter V3.3

FMT, 128, 89, FMT, BBnNZ, Type,Length,Name,Format
FMT, 129, 23, PARM, Nf, Name,Value
FMT, 1, 19, ATT, Icc, TimeMS,DesRoll,Roll
FMT, 2, 67, MSG, Z, Message
FMT, 3, 6, MODE, Mh, Mode,ThrCrs
FMT, 4, 71, ISBD, Ha, N,x
FMT, 10, 3, STRT, ,
PARM, GAIN, 0.15
MSG, Frame: quad, plus
STRT
MODE, ALT_HOLD, 424
ATT, 1000, 0.00, -0.25
ISBD, 1, [1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32]
ATT, 1100, 1.5, 3.1E-05
`

func TestTextAsPeopleSaveIt(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, file := range map[string]string{"plain": text, "UTF-16": wide, "BOM": "\uFEFF" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"),
		"CR": strings.ReplaceAll(text, "\n", "\r"), "no last newline": strings.TrimSpace(text), "spaces": strings.ReplaceAll(text, "\n", "  \n")} {
		index, values := scantest.Read(t, ScanText, []byte(file))
		if !IsText([]byte(file)) || !slices.Equal(values["ATT/0.Roll"], []float64{-0.25, 3.1e-5}) || values["ISBD/0.x[31]"][0] != 32 || index.Streams[0].Last != 1.1 ||
			index.Params["GAIN"] != 0.15 || !slices.Equal(index.Messages, []string{"ArduCopter V3.3", "Frame: quad, plus"}) || index.Notes != nil {
			t.Errorf("%s: read %v of %+v", name, values, index)
		}
	}
}

func TestTextSkipsLinesThatDoNotFit(t *testing.T) {
	index, values := scantest.Read(t, ScanText, []byte(text+"PARM, OTHER, 0,5\nATT, 1200, 1\n\x00\x01junk\nATT, 1300, 1, 2\nATT, 14"))
	if _, misread := index.Params["OTHER"]; misread || len(values["ATT/0.Roll"]) != 3 || !scantest.Noted(index, "truncated") || !scantest.Noted(index, "2 records") || !scantest.Noted(index, "6 bytes") {
		t.Errorf("read %v of %+v", values, index)
	}
}

func FuzzScan(f *testing.F) {
	scantest.Fuzz(f, Scan, sample(2, func(w *Writer, row int) {
		imu := w.Define("IMU", "QBg", "TimeUS,I,GyrX")
		w.Define("FMTU", "BNN", "FmtType,UnitIds,MultIds").Text("s#E", "F-0").Row(float64(imu.ID))
		imu.Row(1e6, float64(row))
	}))
}

func FuzzScanText(f *testing.F) {
	scantest.Fuzz(f, ScanText, []byte(text+"FMT, 5, 36, FMTU, BNN, FmtType,UnitIds,MultIds\nFMTU, 1, s#d, C-B\nATT, 1200, 1, 2\n"))
}

func BenchmarkScan(b *testing.B) {
	scantest.Benchmark(b, Scan, func(rows int) []byte { return sample(rows, nil) })
}
