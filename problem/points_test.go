package problem

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/fault"
)

const climbCSV = "time,theta\n0,0\n1,2\n3,1\n"

func TestFileReference(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "climb.csv"), []byte(climbCSV), 0o666); err != nil {
		t.Fatal(err)
	}
	s, err := Parse(filepath.Join(dir, "problem.yaml"), []byte(`
states: [theta, q]
inputs: [elevator]
cost: {Q: [1, 1], R: [1]}
task: {reference: {signals: [{state: theta, shape: file, file: climb.csv, size: 10, at: 0.5, rate: q}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	if s.Task.Reference.Signals[0].File != "" {
		t.Error("the problem still names its file")
	}
	path, ref := s.Path(0.5, nil), make([]float64, 2)
	for k, want := range [][2]float64{{0, 0}, {0, 20}, {10, 20}, {20, -5}, {17.5, -5}, {15, -5}, {12.5, -5}, {10, 0}, {10, 0}} {
		if path(ref); math.Hypot(ref[0]-want[0], ref[1]-want[1]) > 1e-12 {
			t.Errorf("sample %d is %v, want %v", k, ref, want)
		}
	}
}

func TestPointsAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{climbCSV, "0,0\n1,2\n3,1", "\ufeff0, 0\r\n1, 2 \r\n3, 1\r\n\r\n", "0;0\r1;2\r3\t1", "\"t\",\"deg\",\n\"0\",0,\n1,2.0,\n3,1e0,\n,,\n"} {
		if got, err := parsePoints("a.csv", []byte(text)); err != nil || !reflect.DeepEqual(got, Matrix{{0, 0}, {1, 2}, {3, 1}}) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	for text, says := range map[string]string{
		"":                   "no rows",
		"t;v\n0;0,5\n":       "a.csv:2: has 3 entries",
		"0;0,5\n":            "a point for decimals",
		"0,0,0\n":            "give two",
		"0,0\n#N/A,1\n":      "a.csv:2:",
		"0,O\n1,2\n":         "a.csv:1:",
		"0,0\n1,NaN\n":       "a.csv:2:",
		"0,0\n2,1\n1,1\n":    "a.csv:3: time 1",
		"theta,time\n0,0\n":  "put it first",
		"0,0\n\"1,2\n3,1\n,": "save it again",
	} {
		if _, err := parsePoints("a.csv", []byte(text)); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: error %v, want %q", text, err, says)
		}
	}
}

func FuzzPoints(f *testing.F) {
	f.Add([]byte(climbCSV))
	f.Fuzz(func(t *testing.T, text []byte) {
		points, err := parsePoints("a.csv", text)
		if err == nil {
			err = Signal{Shape: "file", Points: points}.checkPoints("signal")
		} else if errors.Is(err, fault.ErrInput) {
			return
		}
		if err != nil {
			t.Error(err)
		}
	})
}
