package problem

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/hindgain/hindgain/fault"
)

const threeKeys = "states: [theta, q]\ninputs: [elevator]\ncost: {Q: [4, 0.25], R: [0.01]}\n"

func TestSpellingsOfOneProblem(t *testing.T) {
	want, err := Parse("p.yaml", []byte(threeKeys))
	if err != nil {
		t.Fatal(err)
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(threeKeys)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"windows":  "\xef\xbb\xbf" + strings.ReplaceAll(threeKeys, "\n", "\r\n"),
		"utf-16":   string(wide),
		"case":     "States: [theta, q]\nINPUTS: [elevator]\nCost: {q: [4, 0.25], r: 1e-2}\n",
		"rows":     "states: [theta, q]\ninputs: [elevator]\ncost: {Q: [[4, 0], [0, .25]], R: [[0.01]]}\n---\n",
		"largest":  "states: [theta, q]\ninputs: [elevator]\ncost: {largest: {theta: 0.5, Q: 2, elevator: 10}}\n",
		"quoted":   "states: [theta, q]\ninputs: [elevator]\ncost: {Q: ['4', 0.25], R: [0.01]}\n",
		"the json": `{"states": ["theta", "q"], "inputs": ["elevator"], "cost": {"Q": [4, 0.25], "R": [0.01]}}`,
	} {
		if got, err := Parse("p.yaml", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got.Cost, err)
		}
	}
}

func TestMistakesNameTheirPlace(t *testing.T) {
	signals := "states: [a, b]\ninputs: [u]\n"
	for text, want := range map[string]string{
		"":                                                         "p.yaml is empty",
		threeKeys + "cost: {}":                                     "p.yaml:4: cost: given twice",
		threeKeys + "---\n" + threeKeys:                            "more than one YAML document",
		threeKeys + "limits: {min: 2, max: 1}":                     "p.yaml:4: limits: input 1 has min 2",
		threeKeys + "gates: {stable: 95}":                          "gates.stable: is 95",
		threeKeys + "collect: {episodes: 2.5}":                     "whole number",
		threeKeys + "baseline:\n  K: [[1]]":                        "p.yaml:5: baseline.K[0]: has 1 entries",
		signals + "cost: {Q: [1, ~], R: 1}":                        "cost.Q[1]: the value is empty",
		signals + "cost: {Q: [1, .inf], R: 1}":                     "cost.Q[1]: .inf is NaN or infinite",
		signals + "cost: {Q: [1, 1], R: 0}":                        "cost.R: diagonal entry 1 is 0",
		signals + "cost: {Q: [1, 1 m], R: 1}":                      `"1 m" is not a number`,
		"states: [a, A]\ninputs: [u]":                              `p.yaml:1: states[1]: "A" is used twice`,
		"cost:\n\tQ: 1":                                            `near "\tQ: 1"`,
		"states: &s [*s]":                                          "states[0]",
		signals + "cost: {Q: [[1, 2], [0, 1]], R: 1}":              "not symmetric",
		signals + "cost: {Q: [[1, 2], [2, 1]], R: 1}":              "not positive definite",
		threeKeys + "baseline: {pid: [{input: rudder, state: q}]}": `baseline.pid[0].input: "rudder" is not one of elevator`,
	} {
		if _, err := Parse("p.yaml", []byte(text)); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestOneSidedLimitsSurviveJSON(t *testing.T) {
	s, err := Parse("p.yaml", []byte(threeKeys+"limits: {min: -.inf, max: 2, rate: 10}"))
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(s)
	var back Spec
	if err := errors.Join(err, json.Unmarshal(text, &back)); err != nil {
		t.Fatal(err)
	}
	if lo, hi, rate := back.Limits.At(0); !math.IsInf(lo, -1) || hi != 2 || rate != 10 {
		t.Errorf("limits came back as %v, %v, %v", lo, hi, rate)
	}
}

func FuzzProblemFile(f *testing.F) {
	examples, _ := filepath.Glob("../data/*/problem.yaml")
	for _, path := range examples {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		s, err := Parse(filepath.Join("testdata", "absent", "p.yaml"), text)
		if err != nil {
			return
		}
		// Datasets and gain files carry the problem as JSON.
		stored, err := json.Marshal(s)
		var back Spec
		if err := fault.First(err, json.Unmarshal(stored, &back)); err != nil || back.Check() != nil {
			t.Fatalf("the problem does not survive storage: %v, %v", err, back.Check())
		}
	})
}
