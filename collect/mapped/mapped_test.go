package mapped

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

const header = "states: [a]\ninputs: [b]\ncost: {Q: [1], R: [1]}\n"

func save(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "r.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// csv writes names, then row(k) for each of n rows. NaN is an empty cell.
func csv(names string, n int, row func(k int) []any) string {
	text := []byte(names + "\n")
	for k := range n {
		for _, cell := range row(k) {
			text = fmt.Append(text, cell, ",")
		}
		text[len(text)-1] = '\n'
	}
	return strings.ReplaceAll(string(text), "NaN", "")
}

// tryFiles imports files for a problem of the state a and the input b.
func tryFiles(t testing.TB, more string, paths ...string) (*dataset.Memory, error) {
	s, err := problem.Parse("p.yaml", []byte(header+more))
	if err != nil {
		return nil, err
	}
	src, err := Open(t.Context(), paths, &s)
	if err != nil {
		return nil, err
	}
	m, err := dataset.Load(t.Context(), src)
	m.Info = src.Meta()
	return m, err
}

func load(t *testing.T, more string, texts ...string) *dataset.Memory {
	t.Helper()
	var paths []string
	for _, text := range texts {
		paths = append(paths, save(t, text))
	}
	m, err := tryFiles(t, more, paths...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func wantLengths(t *testing.T, m *dataset.Memory, dt float64, want ...int) {
	t.Helper()
	var got []int
	for _, e := range m.Episodes {
		got = append(got, e.Len())
	}
	if !slices.Equal(got, want) || m.Info.Dt != dt {
		t.Fatalf("episodes of %v steps of %v s, want %v of %v; %q", got, m.Info.Dt, want, dt, m.Info.Notes)
	}
}

func noise(n int) []float64 {
	rng, values := rand.New(rand.NewPCG(uint64(n), 1)), make([]float64, n)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

func TestEvenSamplesPassUnchanged(t *testing.T) {
	const n = 2*dataset.BlockRows + 7
	a, b, start := noise(n), noise(n+1), time.Date(2026, 3, 2, 23, 59, 50, 0, time.UTC)
	for name, c := range map[string]struct {
		column, more string
		at           func(k int) any
	}{
		"seconds":    {"time", "", func(k int) any { return float64(k) * 0.0025 }},
		"float32":    {"T", "", func(k int) any { return float32(k) * 0.0025 }},
		"epoch":      {"timestamp", "", func(k int) any { return fmt.Sprintf("%.6f", 1772428213.158+float64(k)*0.0025) }},
		"epoch ns":   {"time", "", func(k int) any { return 1772428213158000000 + int64(k)*2500000 }},
		"ISO":        {"Date Time", "", func(k int) any { return start.Add(time.Duration(k) * 2500 * time.Microsecond).Format(time.RFC3339Nano) }},
		"µs":         {"TimeUS", "", func(k int) any { return 2500 * k }},
		"rounded ms": {"time [ms]", "", func(k int) any { return k * 5 / 2 }},
		"stated":     {"tick", "log: {time: {column: tick, unit: ms}}", func(k int) any { return 2.5 * float64(k) }},
		"no clock":   {"other", "log: {time: none, dt: 0.0025}", func(int) any { return "x" }},
		"a late row": {"time", "", func(k int) any { return (float64(k) + float64(min(k%500, 2)%2)/3) * 0.0025 }},
	} {
		t.Run(name, func(t *testing.T) {
			m := load(t, c.more, csv(c.column+",X_A,b", n, func(k int) []any { return []any{c.at(k), a[k], b[k]} }))
			wantLengths(t, m, 0.0025, n-1)
			if e := m.Episodes[0]; !slices.Equal(e.X[0], a) || !slices.Equal(e.U[0], b[:n-1]) || m.Info.Notes != nil || m.Info.Rows != n {
				t.Errorf("the samples changed; %q", m.Info.Notes)
			}
		})
	}
}

func TestEpisodesAndGaps(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		change func(k int, row []any)
		want   []int
	}{
		"a new id":       {func(k int, row []any) { row[0] = []string{"first", "second"}[k/50] }, []int{49, 49}},
		"a restart":      {func(k int, row []any) { row[1] = float64(k%60) / 100 }, []int{59, 39}},
		"a lost row":     {func(k int, row []any) { row[1] = float64(k+k/70) / 100 }, []int{69, 29}},
		"an empty state": {func(k int, row []any) { row[2] = []float64{nan, 1}[min(1, (k-30)*(k-30))] }, []int{29, 68}},
		"an empty input": {func(k int, row []any) { row[3] = []float64{nan, 1}[min(1, (k-30)*(k-30))] }, []int{30, 68}},
		"an empty time":  {func(k int, row []any) { row[1] = []any{nan, row[1]}[min(1, (k-30)*(k-30))] }, []int{29, 68}},
		"no last input":  {func(k int, row []any) { row[0], row[3] = k/50, []float64{1, nan}[k%50/49] }, []int{49, 49}},
	} {
		t.Run(name, func(t *testing.T) {
			wantLengths(t, load(t, "", csv("episode_id,time,a,b", 100, func(k int) []any {
				row := []any{0, float64(k) / 100, k, k}
				c.change(k, row)
				return row
			})), 0.01, c.want...)
		})
	}
}

func TestAnEmptyCellPastTheSurveyIsAGap(t *testing.T) {
	const n, hole = surveyRows + 9000, surveyRows + 8000
	m := load(t, "", csv("time,a,b", n, func(k int) []any {
		return []any{float64(k) / 100, []float64{math.NaN(), 1}[min(1, (k-hole)*(k-hole))], k}
	}))
	wantLengths(t, m, 0.01, hole-1, n-hole-2)
	if got := m.Info.Timeline; len(got) != 3 || got[1] != (problem.Span{Source: "r.csv", From: (hole - 1) / 100.0, To: (hole + 1) / 100.0, Dropped: inGap}) {
		t.Errorf("timeline %v", got)
	}
}

func TestRanges(t *testing.T) {
	for _, origin := range []float64{0, 1772428213.158} {
		m := load(t, "log: {ranges: [{to: 1}, {from: 2, to: 2.5}, {from: 3, file: other.csv}]}", csv("time,a,b", 400, func(k int) []any { return []any{origin + float64(k)/100, k, k} }))
		wantLengths(t, m, 0.01, 100, 50)
		if spans := m.Info.Timeline; m.Episodes[1].X[0][0] != 200 || len(spans) != 4 || spans[1].Dropped != excluded {
			t.Errorf("timeline %v", spans)
		}
	}
}

func TestMapping(t *testing.T) {
	const deg = math.Pi / 180
	for _, c := range []struct {
		names, more string
		a, b        float64
	}{
		{"A (deg),b [kN],c", "", 2 * deg, 3000},
		{"a_deg,b [us],c", "", 2 * deg, 3},
		{"gyro_deg_s,b,c", "log: {signals: {a: gyro_deg_s}}", 2 * deg, 3},
		{"PitchDeg,u_mm_per_s,c", "log: {signals: {a: PitchDeg, b: u_mm_per_s}}", 2 * deg, 0.003},
		{"pitch_degrees,x_bar,c", "log: {signals: {a: pitch_degrees, b: x_bar}}", 2 * deg, 3},
		{"A_DEG/S,b_kN,c", "", 2 * deg, 3000},
		{"a [rad],b,c", "state_units: [deg]", 2 / deg, 3},
		{"a (°/s),b,c", "state_units: [deg/s]", 2, 3},
		{"Pitch Angle,b,c[0]", `log: {signals: {a: {column: pitch_angle, unit: cdeg, offset: 1}, b: "c[0]"}}`, 1 + 0.02*deg, 5},
		{"a [deg],m1,m2", "log: {signals: {a: {unit: none, scale: 4}, b: {sum: {m1: 1, m2: -2}, scale: 0.5}}}", 8, -3.5},
	} {
		e := load(t, c.more, csv("time,"+c.names, 3, func(k int) []any { return []any{float64(k) / 10, 2, 3, 5} })).Episodes[0]
		if !floats.EqualApprox([]float64{e.X[0][0], e.U[0][0]}, []float64{c.a, c.b}, 1e-14) {
			t.Errorf("%s with %s: a = %v, b = %v", c.names, c.more, e.X[0][0], e.U[0][0])
		}
	}
}

func TestAngles(t *testing.T) {
	const n = 600
	spin := func(k int) float64 { return 1 + 0.05*float64(k) }
	square := func(k int) float64 { return 3 * float64(1-k/50%2*2) }
	wrapped := func(turn, low float64) func(float64) float64 {
		return func(v float64) float64 { return math.Mod(v*turn/(2*math.Pi)-low, turn) + low }
	}
	same := func(v float64) float64 { return v }
	for name, c := range map[string]struct {
		unit, more string
		truth      func(k int) float64
		logged     func(float64) float64
	}{
		"radians, unlabelled": {"", "", spin, wrapped(2*math.Pi, -math.Pi)},
		"a heading":           {" (deg)", "", spin, wrapped(360, 0)},
		"an encoder":          {"", "log: {signals: {a: {wrap: 4096, scale: 0.0015339807878856412}, ref_a: {scale: 0.0015339807878856412}}}", spin, wrapped(4096, 0)},
		"many turns":          {" (rad)", "", spin, same},
		"a square wave":       {"", "", square, same},
		"metres":              {" (m)", "", func(k int) float64 { return wrapped(2*math.Pi, 0)(spin(k)) }, same},
		"told not to":         {"", "log: {signals: {a: {wrap: 0}}}", func(k int) float64 { return wrapped(2*math.Pi, 0)(spin(k)) }, same},
	} {
		e := load(t, c.more, csv("time,b,a"+c.unit+",ref_a"+c.unit, n, func(k int) []any {
			return []any{float64(k) / 100, 0, c.logged(c.truth(k)), c.logged(c.truth(k + 9))}
		})).Episodes[0]
		for k := range n {
			if math.Abs(e.X[0][k]-c.truth(k)) > 1e-9 || math.Abs(e.Ref[0][k]-c.truth(k+9)) > 1e-9 {
				t.Errorf("%s: row %d is %v after %v, want %v after %v", name, k, e.X[0][k], e.Ref[0][k], c.truth(k), c.truth(k+9))
				break
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	rows := func(names string, at func(k int) float64) string {
		return csv(names, 20, func(k int) []any { return []any{at(k), k, 1, math.NaN()} })
	}
	even := func(k int) float64 { return float64(k) / 100 }
	for _, c := range []struct{ text, more, want string }{
		{rows("time,a,c,d", even), "", `no column "b"; it has ["time" "a" "c" "d"]`},
		{rows("time,a,c,b", even), "", `column "b" has no two values`},
		{rows("time,a,b [N],B [V]", even), "", `columns 3 ("b [N]") and 4 ("B [V]") could both be "b"`},
		{rows("when,a,b,d", even), "", "Name the clock"},
		{rows("time,a,b,d", func(k int) float64 { return float64(10 * k) }), "", "steps by 10, and does not seem to count seconds"},
		{rows("time,a,b,d", func(k int) float64 { return 45000 + float64(k)/86400 }), "", "does not seem to count seconds"},
		{rows("time [hrs],a,b,d", even), "", "does not seem to count seconds"},
		{rows("time_mins,a,b,d", even), "", "does not seem to count seconds"},
		{rows("time,a [Grad],b,d", even), "state_units: [rad]", "not a known unit"},
		{rows("time,a,b,d", func(k int) float64 { return -even(k) }), "", "goes back"},
		{rows("time,a,b,d", func(k int) float64 { return even(k / 3) }), "", "repeats a time"},
		{rows("time,a,b,d", even), "log: {ranges: [{from: 5}]}", "runs from 0 to 0.19 s"},
		{rows("time,a,b,d", even), "log: {dt: 0.001}", "would invent data"},
		{rows("time,a,b,d", even), "log: {gap: 100}", "over the limit"},
		{rows("time,a [deg],b,d", even), "log: {signals: {a: {scale: 0.01745}}}", "has its own factor"},
		{rows("time,a [deg],b,d", even), "state_units: [m]", "is in deg but a is in m"},
		{rows("time,a [\xb0],b,d", even), "", "not UTF-8"},
		{rows("time,a,b,d", even), "log: {signals: {ref_a: goal}}", `no column "goal"`},
		{rows("time,a,b,d", even), "log: {ranges: [{from: 0, file: typo.csv}]}", "is for another file"},
		{rows("time,a,ref_a,b", even), "log: {signals: {a: {unit: deg}}}", "nothing says how to read ref_a"},
		{rows("time,a,ref_a [deg],b", even), "", "nothing says how to read a"},
		{rows("time,a,dither_b,b [kN]", even), "", "nothing says how to read dither_b"},
		{"", "log: {signals: {c: a}}", "p.yaml:4: log.signals.c"},
		{"", "log: {signals: {a: {unit: furlong}}}", "convert it with scale"},
		{"", "log: {ranges: [{from: 2, to: 1}]}", "from before to"},
	} {
		if _, err := tryFiles(t, c.more, save(t, c.text)); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v, want %s", err, c.want)
		}
	}
}

func TestFilesMustAgreeOnUnits(t *testing.T) {
	const rows = "\n0,1,2\n0.1,2,3\n"
	for column, want := range map[string]string{"a": `"a" has no unit`, "a [Grad]": "the files agree", "a [m]": "the files agree"} {
		if _, err := tryFiles(t, "", save(t, "time,a [deg],b"+rows), save(t, "time,"+column+",b"+rows)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", column, err)
		}
	}
}

func TestDraftReadsUnitsAndLeavesOutCounters(t *testing.T) {
	path := save(t, csv("time,theta_deg,q_deg_s,elev,dither,counter", 50, func(k int) []any { return []any{float64(k) / 10, k % 7, k % 5, k % 3, k % 2, k} }))
	text, err := Draft(t.Context(), path)
	if err != nil || !strings.Contains(text, "states: [theta, q]\ninputs: [elev]") || !strings.Contains(text, "q: 0.074 # rad/s") {
		t.Errorf("%v\n%s", err, text)
	}
}

func TestDraftKeepsNamesAsText(t *testing.T) {
	path := save(t, csv(`Time_ms,"pitch: [x] #1 (deg)",null,"a`+"\n"+`b: c",u,u_copy_ref,Lat`, 50, func(k int) []any { return []any{10 * k, k % 7, k % 5, k % 3, k % 2, k, 47.123 + float64(k)} }))
	text, err := Draft(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	s, err := problem.Parse("p.yaml", []byte(text))
	if err != nil || !slices.Equal(s.States, []string{"pitch: [x] #1", "null", "a b: c"}) || !slices.Equal(s.Inputs, []string{"u"}) {
		t.Fatalf("%q, %v\n%s", s.States, err, text)
	}
	if src, err := Open(t.Context(), []string{path}, &s); err != nil || src.Meta().Dt != 0.01 {
		t.Error(err)
	}
}

// FuzzMapping checks that any file and mapping give finite episodes or a
// refusal, and that any file's draft is one YAML document.
func FuzzMapping(f *testing.F) {
	rows := "0,0,170,1,\n0,0.01,179,2,5\n0,0.02,-172,2,\n0,0.031,-160,,6\n0,0.04,-150,3,\n1,0,1,1,1\n1,0.01,2,2,\n"
	f.Add("episode_id,time,a (deg),b,ref_a\n"+rows, "log: {dt: 0.02, gap: 0.1}")
	f.Add("run,t,p,m1,m2\n"+rows, "log: {episode: run, time: {unit: ms}, ranges: [{from: 0, to: 1}], signals: {a: {column: p, wrap: 360}, b: {sum: {m1: 1, m2: -1}, scale: 2, offset: 1}}}")
	f.Add("n,time,x_a,u_b,dither_b\n"+rows, "log: {time: none, dt: 1}")
	f.Add("n,time,x_a,u_b,ref_a\n"+rows, "")
	path := save(f, "")
	f.Fuzz(func(t *testing.T, text, more string) {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if draft, err := Draft(t.Context(), path); err == nil {
			if _, err := problem.Parse("p.yaml", []byte(draft)); err != nil && strings.Contains(err.Error(), "YAML") {
				t.Fatalf("%v\n%s", err, draft)
			}
		}
		m, err := tryFiles(t, more, path)
		if err != nil && !errors.Is(err, fault.ErrInput) && !errors.Is(err, fault.ErrData) {
			t.Fatal(err)
		}
		for i := 0; err == nil && i < len(m.Episodes); i++ {
			e := m.Episodes[i]
			if values := slices.Concat(slices.Concat(e.X, e.U, e.Ref, e.Dither)...); slices.ContainsFunc(values, func(v float64) bool { return !present(v) }) || !(m.Info.Dt > 0) {
				t.Fatalf("episode %d is %v, every %v s", i, values, m.Info.Dt)
			}
		}
	})
}

func BenchmarkImport(b *testing.B) {
	for _, n := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			v := noise(n + 2)
			text := csv("time,x_a,x_c,u_b", n, func(k int) []any { return []any{float64(k) / 100, v[k], v[k+1], v[k+2]} })
			path := save(b, text)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				src, err := Open(b.Context(), []string{path}, nil)
				if err == nil {
					err = src.Scan(b.Context(), func(*dataset.Episode) error { return nil })
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
