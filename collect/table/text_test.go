package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hindgain/hindgain/fault"
)

func save(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "r.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// read returns the columns with the given names; with none, all that are numeric.
func read(ctx context.Context, path string, names ...string) (*Table, [][]float64, error) {
	t, err := Open(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	var picks []int
	for _, name := range names {
		i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
		if picks = append(picks, i); i < 0 {
			return nil, nil, fmt.Errorf("no column %q in %v", name, t.Columns)
		}
	}
	for i, c := range t.Columns {
		if names == nil && c.Numeric {
			picks = append(picks, i)
		}
	}
	columns := make([][]float64, len(picks))
	if picks == nil {
		return t, nil, nil
	}
	return t, columns, t.Scan(ctx, picks, -1, func(block [][]float64) error {
		for i, column := range block {
			columns[i] = append(columns[i], column...)
		}
		return nil
	})
}

const clean = "t,a,b\n0,1.5,2\n0.01,-0.25,3\n0.02,1234.5,-4\n"

func spellings() map[string]string {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t", "\n", "\r\n"))
	return map[string]string{
		"clean":               clean,
		"no last line end":    strings.TrimSpace(clean),
		"CRLF":                swap("\n", "\r\n"),
		"CR":                  swap("\n", "\r"),
		"BOM":                 "\ufeff" + clean,
		"UTF-16":              utf16,
		"decimal commas":      swap(",", ";", ".", ","),
		"semicolons":          "sep=;\n" + swap(",", ";"),
		"tabs and commas":     swap(",", "\t", ".", ","),
		"bars":                swap(",", " | "),
		"aligned":             "#   t     a   b\n  0     1.5   2 \n  0.01 -0.25  3\n  0.02 1234.5 -4\n",
		"quoted commas":       "t,a,b\n0,\"1,5\",2\n\"0,01\",\"-0,25\",3\n\"0,02\",\"1234,5\",-4\n",
		"spaces":              swap(",", " , "),
		"titles":              "Bench run 7, 3 March\n\nRate,100,\nBy,me,\n,,\n" + clean,
		"groups and units":    ",Sensor,Drive\n" + swap("b\n", "b\ns,furlong,[N]\n"),
		"units in names":      swap("t,a,b", "t (s),a [deg],b_(N)"),
		"blank rows":          swap("2\n", "2\n\n  \n,,\n") + ",,\n\n",
		"comments":            "```\n# t,a,b\n" + swap("t,a,b\n", "", "3\n", "3\n# paused, \"then\n") + "```\n",
		"joined files":        swap("3\n", "3\nt,a,b\n"),
		"trailing separators": swap("\n", ",\n"),
		"exponents and signs": "t,a,b\n0e0,+1.5,2.\n1E-2,−.25,3\n2e-02,1.2345e+3,-4\n",
		"text columns":        "note,t,a,mode,b\n\"one, \"\"two\"\"\nthree\",0,1.5,up,2\n5\" prop,0.01,-0.25,up,3\n,0.02,1234.5,,-4\n",
		"cut short":           clean + "0.03,7",
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := fmt.Sprint([][]float64{{0, 0.01, 0.02}, {1.5, -0.25, 1234.5}, {2, 3, -4}})
	for name, text := range spellings() {
		if _, got, err := read(t.Context(), save(t, text), "t", "a", "b"); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestCells(t *testing.T) {
	const noon, anyDay = 1772452800, 978307200 // 2026-03-02 12:00 UTC, and 2001-01-01
	for cell, want := range map[string]float64{"": math.NaN(), "NaN": math.NaN(), "#DIV/0!": math.NaN(), "n/a": math.NaN(), "-inf": math.NaN(), "TRUE": 1,
		"2026-03-02T12:00:00.25Z": noon + 0.25, "2026-03-02 12:00:00.5": noon + 0.5, "2026-03-02T13:00:01+01:00": noon + 1,
		"2026-03-02 12:00:02+00": noon + 2, "9:00:01.5": anyDay + 9*3600 + 1.5, "02/03/2026 00:00:07": anyDay + 7} {
		_, got, err := read(t.Context(), save(t, clean+"0.03,"+cell+",5\n"), "a")
		if err != nil || fmt.Sprint(got[0][3]) != fmt.Sprint(want) {
			t.Errorf("%q: %v, %v", cell, got, err)
		}
	}
}

func TestBadTextNamesItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"":                                        "is empty",
		"t,a,b\n":                                 "no rows of numbers",
		"PK\x03\x04\x00\x00":                      "is not CSV",
		"Title\r\n" + clean + "1,about 2,3\n":     `:6: column 2 ("a"): "about 2" is not a number`,
		"t,a,b\nca. 0,1,2\n1,2,3\n2,3,4\n":        `:2: column 1 ("t")`,
		clean + "1,\"1,234\",3\n":                 `:5: column 2 ("a"): "1,234" is not a number; this file's decimal mark is '.'`,
		"t;a;b\n0,5;1,5;2\n0,75;1.234;3\n":        `:3: column 2 ("a"): "1.234" is not a number; this file's decimal mark is ','`,
		clean + "1,2,5,3\n":                       ":5: the row has 4 cells but the header names 3",
		clean + "1,2\n" + "2,3,4\n":               ":5: the row has 2 cells",
		clean + "1,2,\"3\n2,3,4\n":                ":5: a quote is never closed",
		clean + "2 Jan 10:00:00,1,2\n":            "ISO 8601",
		clean + strings.Repeat("1", chunkBytes+9): ":5: the line is over the limit",
	} {
		_, _, err := read(t.Context(), save(t, text), "t", "a", "b")
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: %v, want %s", text, err, want)
		}
	}
}

func TestRowsAndLinesCarryAcrossChunks(t *testing.T) {
	const rows = 120_000
	for _, row := range []struct {
		format string
		lines  int
	}{{"%d,x,%[1]d.5\r\n", 1}, {"%d,\"x\r\n,y\",%[1]d.5\r\n", 2}} {
		text := []byte("t,note,a\r\n")
		for k := range rows {
			text = fmt.Appendf(text, row.format, k)
		}
		_, got, err := read(t.Context(), save(t, string(text)), "a", "t", "a")
		if err != nil || len(got[0]) != rows {
			t.Fatal(len(got[0]), err)
		}
		for k, v := range got[0] {
			if v != float64(k)+0.5 || got[1][k] != float64(k) || got[2][k] != v {
				t.Fatalf("row %d is %v", k, v)
			}
		}
		_, _, err = read(t.Context(), save(t, string(text)+"1,x,y\r\n"), "a")
		if want := fmt.Sprintf(":%d: ", rows*row.lines+2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want line %s", err, want)
		}
	}
}

// agree checks that whatever decimal reads, it reads as strconv does.
func agree(t *testing.T, text string) (end int) {
	got, end := decimal(append([]byte(text), make([]byte, pad)...), 0, '.')
	want, err := strconv.ParseFloat(text[:end], 64)
	if end > 0 && (errors.Is(err, strconv.ErrSyntax) || math.Float64bits(got) != math.Float64bits(want)) {
		t.Fatalf("%q reads as %v, want %v (%v)", text[:end], got, want, err)
	}
	return end
}

func TestNumbersAreCorrectlyRounded(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	texts := []string{"9007199254740993", "9007199254740993.001", "4503599627370496.5", "4503599627370497.5", "9999999999999999999", "18446744073709551617",
		"-0", "0e-25", "1e999", "1e-99999999999999999999", "0.000000000000000000000000001", "00000000000000000000000001.5", "0.00000000000000000000000"}
	for range 100_000 {
		v := rng.NormFloat64() * math.Pow(10, 8*rng.NormFloat64())
		texts = append(texts, strconv.FormatFloat(v, "efg"[rng.IntN(3)], rng.IntN(23)-1, 64))
	}
	for _, text := range texts {
		if end := agree(t, text); end != len(text) {
			t.Fatalf("%q ends at %d", text, end)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, text := range spellings() {
		f.Add(text)
	}
	f.Add("id,t,a\nup,2026-03-02 10:00:00.25Z,1\nup,2026-03-02 10:00:00.5Z,2\nx,3/2/2026 10:00:01,3\n")
	f.Add("-0.12345678901234567e-3")
	path := save(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		agree(t, text)
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, _, err := read(t.Context(), path); err != nil && !errors.Is(err, fault.ErrInput) {
			t.Fatal(err)
		}
	})
}
