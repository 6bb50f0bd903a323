package pipeline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/validate"
)

// The files in testdata/v1 are those of format version 1. Never rewrite them:
// every later release must open them as they are.
func version1(name string) string { return filepath.Join("testdata", "v1", name) }

// lost returns the place of a value in old that is not in now, or nothing.
func lost(old, now any, place string) string {
	switch old := old.(type) {
	case map[string]any:
		kept, _ := now.(map[string]any)
		for key, v := range old {
			if at := lost(v, kept[key], place+"."+key); at != "" {
				return at
			}
		}
	case []any:
		kept, _ := now.([]any)
		for i, v := range old {
			if i >= len(kept) {
				return place
			}
			if at := lost(v, kept[i], fmt.Sprintf("%s[%d]", place, i)); at != "" {
				return at
			}
		}
	default:
		if old != now {
			return place
		}
	}
	return ""
}

// checkWhole fails unless writing what was read keeps all that the file holds.
func checkWhole(t *testing.T, name string, write func(io.Writer) error) {
	t.Helper()
	var again bytes.Buffer
	var old, now any
	text, err := os.ReadFile(version1(name))
	if err := fault.First(err, write(&again), json.Unmarshal(text, &old), json.Unmarshal(again.Bytes(), &now)); err != nil {
		t.Fatal(err)
	}
	if at := lost(old, now, name); at != "" {
		t.Errorf("%s was lost", at)
	}
}

func TestVersion1GainFilesOpenWholeAndRun(t *testing.T) {
	for _, kind := range []string{controllers.KindLinear, controllers.KindBasis, controllers.KindMLP, controllers.KindPID} {
		g, err := controllers.Load(version1(kind + ".json"))
		if err != nil || g.Kind != kind || len(g.Vectors) == 0 {
			t.Fatalf("%s: %v", kind, err)
		}
		checkWhole(t, kind+".json", g.Write)
		policy, u := g.Run(g.Limits()), make([]float64, len(g.Inputs))
		for i, v := range g.Vectors {
			if policy.Act(u, v.X, v.Ref); !floats.EqualApprox(u, v.U, 1e-10) {
				t.Errorf("%s: call %d gives %v, not %v", kind, i, u, v.U)
			}
		}
	}
}

func TestAVersion1ReportOpensWhole(t *testing.T) {
	r, err := validate.LoadReport(version1("report.json"))
	if err != nil {
		t.Fatal(err)
	}
	checkWhole(t, "report.json", r.Write)
}

func TestVersion1DataGiveTheirGains(t *testing.T) {
	want, err := controllers.Load(version1("linear.json"))
	if err != nil {
		t.Fatal(err)
	}
	out := filepath.Join(t.TempDir(), "gains.json")
	for name, method := range map[string]string{"run.parquet": "addhp", "qlearn.stats": "qlearn"} {
		g, err := Fit(t.Context(), FitJob{Data: []string{version1(name)}, Method: method, Out: out})
		if err != nil {
			t.Fatal(err)
		}
		if !floats.EqualApprox(g.K[0], want.K[0], 1e-6) || g.Problem.Name != "spring" || g.Fit.Rows != want.Fit.Rows {
			t.Errorf("%s gives %v from %d rows, not %v", name, g.K, g.Fit.Rows, want.K)
		}
	}
	g, err := Fit(t.Context(), FitJob{Data: []string{version1("flight.parquet")}, Out: out})
	if err != nil {
		t.Fatal(err)
	}
	flown, err := controllers.Load(version1("pid.json"))
	if err != nil {
		t.Fatal(err)
	}
	for i, axis := range g.Autopilot.Axes {
		if old := flown.Autopilot.Axes[i]; fmt.Sprint(axis.Flown) != fmt.Sprint(old.Flown) || !floats.EqualApprox([]float64{axis.Model.Gain}, []float64{old.Model.Gain}, 0.1) {
			t.Errorf("%s: flown %+v and model %+v", axis.Name, axis.Flown, axis.Model)
		}
	}
}
