package schema_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/data"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/schema"
)

// check validates YAML, and so also JSON, against a schema.
func check(t *testing.T, name string, text []byte) error {
	t.Helper()
	s, err := schema.For(name)
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	var document any
	if json.Unmarshal(text, &document) != nil {
		if err := yaml.Unmarshal(text, &document); err != nil {
			t.Fatal(err)
		}
	}
	return resolved.Validate(document)
}

func TestExamplesAreValid(t *testing.T) {
	for _, name := range []string{"problem", "plant"} {
		paths, _ := fs.Glob(data.Examples, "*/"+name+"*.yaml")
		if len(paths) < 3 {
			t.Fatalf("found only %q", paths)
		}
		for _, path := range paths {
			text, _ := data.Examples.ReadFile(path)
			if err := check(t, name, text); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestGainFilesAreValid(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	if _, err := pipeline.CollectSim(t.Context(), pipeline.SimJob{Problem: "../data/wing-longitudinal/problem.yaml", Plant: "../data/wing-longitudinal/plant.yaml", Out: in("run.parquet")}); err != nil {
		t.Fatal(err)
	}
	if _, err := pipeline.Fit(t.Context(), pipeline.FitJob{Data: []string{in("run.parquet")}, Out: in("gains.json")}); err != nil {
		t.Fatal(err)
	}
	fitted, err := os.ReadFile(in("gains.json"))
	if err != nil {
		t.Fatal(err)
	}
	// The other kinds' keys, as their structs write them.
	others, err := json.Marshal(controllers.Gains{FormatVersion: 1, Kind: controllers.KindPID, Network: &controllers.Network{},
		Autopilot: &controllers.Autopilot{Axes: [3]controllers.Axis{{Finding: controllers.Finding{Params: make([]controllers.Param, 1)}, Draws: make(controllers.AxisModels, 1)}}}})
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range [][]byte{fitted, others} {
		if err := check(t, "gains", text); err != nil {
			t.Error(err)
		}
	}
	if check(t, "gains", []byte(strings.Replace(string(fitted), `"linear"`, `"cubic"`, 1))) == nil {
		t.Error("an unknown kind is valid")
	}
}

func TestProblems(t *testing.T) {
	const start = "states: [a]\ninputs: [b]\n"
	for text, valid := range map[string]bool{
		"cost: {Q: 1, R: [[1]]}\nlimits: {max: .inf}\nlog: {time: t, signals: {a: A, b: {sum: {l: 1, r: -1}}}}": true,
		"":                             false,
		"cost: {Q: [one], R: 1}":       false,
		"cost: {Q: 1, R: 1}\nlimit: 1": false,
		"cost: {Q: 1, R: 1}\nmodel:":   false,
		"cost: {Q: 1, R: 1}\nlog: {signals: {a: {colum: A}}}": false,
	} {
		if err := check(t, "problem", []byte(start+text)); (err == nil) != valid {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestCommittedCopiesAreCurrent(t *testing.T) {
	for _, name := range schema.Names() {
		s, err := schema.For(name)
		var want strings.Builder
		if err == nil {
			err = config.WriteJSON(&want, s)
		}
		if err != nil {
			t.Fatal(err)
		}
		got, err := os.ReadFile(name + ".schema.json")
		if err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != want.String() {
			t.Errorf("%s.schema.json is missing or out of date; run `make schemas`", name)
		}
	}
}
