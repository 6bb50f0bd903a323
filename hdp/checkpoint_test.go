package hdp

import (
	"bytes"
	"errors"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

var errKilled = errors.New("killed")

// keeping returns a checkpoint held in memory, whose run is killed once it has
// been saved the given number of times; never, if that is zero.
func keeping(saved []byte, saves int) *Checkpoint {
	c := &Checkpoint{Name: "run.json", Saved: saved}
	c.Save = func(write func(io.Writer) error) error {
		var text bytes.Buffer
		err := write(&text)
		c.Saved = text.Bytes()
		if saves--; saves == 0 {
			return errKilled
		}
		return err
	}
	return c
}

func TestResumingGivesTheSameGains(t *testing.T) {
	for _, d := range designs {
		r := cart(t)
		r.spec.Neural = problem.Neural{Updates: 200, Hidden: 8, Imitate: 10}
		want, src := r.fit(d.name), r.data()
		var saved []byte
		for _, saves := range []int{1, 12, 0, 0} {
			l := Learner{Design: d.name, Seed: 1, Checkpoint: keeping(saved, saves)}
			got, err := l.Fit(t.Context(), r.spec, src)
			if saved = l.Checkpoint.Saved; saves > 0 && err != errKilled || saves == 0 && !reflect.DeepEqual(got, want) {
				t.Errorf("%s, killed after %d saves: error %v, or other gains", d.name, saves, err)
			}
		}
	}
}

// fitTiny trains on data whose numbers are exact, and so the same on any machine.
func fitTiny(t testing.TB, c *Checkpoint, seed uint64) (*controllers.Gains, error) {
	s, err := problem.Parse("tiny.yaml", []byte(`
states: [x]
inputs: [u]
cost: {Q: [1], R: [1]}
limits: {max: 0.5}
task: {seconds: 5, initial: 4}
model: {A: [[0.5]], B: [[1]], dt: 1}
neural: {hidden: 2, batch: 2, updates: 3}`))
	check(t, err)
	src := &dataset.Memory{Info: dataset.MetaOf(s, 1), Episodes: []*dataset.Episode{{X: [][]float64{{4, 2.5, 0.75}}, U: [][]float64{{0.5, -0.5}}}}}
	return Learner{Design: "gdhp", Seed: seed, Checkpoint: c}.Fit(t.Context(), s, src)
}

const versionOne = "testdata/checkpoint-v1.json"

func TestVersionOneResumes(t *testing.T) {
	saved, err := os.ReadFile(versionOne)
	check(t, err)
	c := keeping(saved, 3) // two of its four rounds are left
	g, err := fitTiny(t, c, 1)
	if check(t, err); len(g.Fit.Curves[0].Y) != 4 {
		t.Errorf("the curve has %d points, want 4", len(g.Fit.Curves[0].Y))
	}
	edit := func(old, new string) []byte { return bytes.Replace(saved, []byte(old), []byte(new), 1) }
	for _, bad := range []struct {
		text []byte
		seed uint64
		says string
	}{
		{saved, 2, "another run"},
		{edit(`"format_version":1`, `"format_version":2`), 1, "upgrade Hindgain"},
		{edit(`"weights":[`, `"weights":[0,`), 1, "damaged"},
		{edit(`"critic":`, `"other":`), 1, "damaged"},
		{saved[:len(saved)/2], 1, "not a valid checkpoint"},
		{[]byte(`{"format_version": 1, "kind": "linear"}`), 1, "not a checkpoint"},
	} {
		if _, err := fitTiny(t, keeping(bad.text, 1), bad.seed); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), bad.says) {
			t.Errorf("error %v, want %q", err, bad.says)
		}
	}
}

func FuzzCheckpoint(f *testing.F) {
	saved, err := os.ReadFile(versionOne)
	check(f, err)
	f.Add(saved)
	f.Fuzz(func(t *testing.T, text []byte) {
		if g, err := fitTiny(t, keeping(text, 0), 1); err == nil {
			check(t, g.Write(io.Discard))
		} else if !errors.Is(err, fault.ErrInput) && !errors.Is(err, fault.ErrData) {
			t.Errorf("unclassed error: %v", err)
		}
	})
}
