package export

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/problem"
)

// hostile names would each break, or add to, a header that took them as they are.
var hostile = []string{`*/ int pwned; /*`, `a b`, `a-b`, `θ\`, `??/`, `{{.Dt}} %s hg_"`, "9\u202e", `#include <x>`, `/*/`}

const steps, dt = 600, 0.01

func random(rng *rand.Rand, rows, columns int, size float64) problem.Matrix {
	m := make(problem.Matrix, rows)
	for i := range m {
		for range columns {
			m[i] = append(m[i], size*rng.NormFloat64())
		}
	}
	return m
}

// gainsOf returns gains for six states and three inputs, with every kind of term
// and of limit if full.
func gainsOf(kind string, full bool) *controllers.Gains {
	rng, none := rand.New(rand.NewPCG(1, 2)), problem.Float(math.Inf(1))
	g := &controllers.Gains{FormatVersion: 1, Kind: kind, Dt: dt, States: hostile[:6], Inputs: hostile[6:], InputUnits: []string{"*/", "N\n#error", ""}}
	if x, u := g.States, g.Inputs; full {
		g.U0, g.UMin, g.UMax, g.URate = []float64{0.1, -0.2, 0}, problem.Bound{-0.6, none, -0.5}, problem.Bound{0.5, 0.4, none}, problem.Bound{20, none, 8}
		g.Terms = append(g.AllTerms(), controllers.Term{Of: "integral", Signal: x[3]}, controllers.Term{Of: "integral", Signal: x[4]},
			controllers.Term{Of: "ref", Signal: x[3]}, controllers.Term{Of: "ref", Signal: x[3], Lag: 2}, controllers.Term{Of: "state", Signal: x[0]},
			controllers.Term{Of: "state", Signal: x[1], Lag: 3}, controllers.Term{Of: "error", Signal: x[2], Lag: 1},
			controllers.Term{Of: "input", Signal: u[0], Lag: 1}, controllers.Term{Of: "input", Signal: u[0], Lag: 4}, controllers.Term{Of: "input", Signal: u[1], Lag: 2})
	}
	terms := len(g.AllTerms())
	columns := terms
	switch kind {
	case controllers.KindBasis:
		for j := range terms {
			g.Monomials = append(g.Monomials, []int{j})
		}
		g.Monomials = append(g.Monomials, []int{}, []int{0, 4}, []int{3, 3, 5})
		columns = len(g.Monomials)
	case controllers.KindMLP:
		g.Network = &controllers.Network{Scale: []float64{0.1, 0.2, 0.05}}
		for _, shape := range [][2]int{{9, terms}, {5, 9}, {3, 5}} {
			g.Network.Layers = append(g.Network.Layers, controllers.Layer{W: random(rng, shape[0], shape[1], 0.7), B: random(rng, 1, shape[0], 0.3)[0]})
		}
	}
	g.K = random(rng, 3, columns, 0.02)
	for i, row := range g.K {
		if row[i], row[3+i] = 0.5, 2; full && i < 2 {
			row[6+i] = 1.5
		}
	}
	return g
}

func autopilotOf(firmware pid.Firmware) *controllers.Gains {
	g := gainsOf(controllers.KindPID, false)
	g.K, g.Autopilot = nil, &controllers.Autopilot{Aircraft: controllers.Aircraft{Firmware: firmware}}
	for i := range 3 {
		law := pid.Axis{Firmware: firmware, Yaw: i == 2, LoopHz: 1 / dt, K: 1.1, P: 0.6, I: 0.5, D: 0.004, FF: 0.02, DFF: 0.001, AngleP: 4 + float64(i), IMax: 0.05,
			DHz: 20, TargetHz: 15, ErrorHz: 30, OutputHz: 25, DSecondOrder: i == 1, Unshaped: i == 1, StaleTarget: i == 0, RateMax: 3, YawWeight: 0.4, AccelMax: 10, PDMax: 1.5,
			GyroHz: 40, Notches: []pid.Notch{{Hz: 25, BandwidthHz: 5}}, InputTC: 0.1, SlewMax: 5,
			TargetNotch: &pid.Notch{Hz: 30, BandwidthHz: 8}, ErrorNotch: &pid.Notch{Hz: 35, BandwidthHz: 5, DepthDB: 20}}
		g.Autopilot.Axes[i] = controllers.Axis{Finding: controllers.Finding{Name: hostile[i], Verdict: controllers.Refused}, Flown: law, Proposed: law}
	}
	return g
}

// loop is fly in C.
const loop = `#include "law.h"
#include "law.h"
#include <stdio.h>
int main(void) {
    law_state s;
    law_real x[6] = {0.25, 0, -0.5, 0, 0.125, 7}, ref[6] = {0}, u[3];
    if (law_self_test() != 0) return 1;
    law_reset(&s);
    for (int k = 0; k < 600; k++) {
        for (int i = 0; i < 6; i++) ref[i] = (law_real)((k / 150 % 2 ? -0.25 : 1.25) * (i < 3 ? 0.125 : 1) + (i == 5 ? 6 : 0));
        if (law_step(&s, u, x, k < 10 ? 0 : ref) != 0) return 2;
        for (int i = 0; i < 3; i++) {
            x[3 + i] += (law_real)LAW_DT * x[i];
            x[i] += (law_real)LAW_DT * (20 * u[i] - x[i]);
            printf("%.17g\n", (double)u[i]);
        }
    }
    volatile law_real zero = 0;
    x[0] = zero / zero;
    if (law_step(&s, u, x, ref) != 1 || !law_finite(u[0])) return 3;
    x[0] = 0;
    return law_step(&s, u, x, ref) == 0 && law_finite(u[0]) ? 0 : 4;
}
`

// fly closes the loop on three damped double integrators, with steps of the
// reference that reach the limits, and returns every output.
func fly(c controllers.Controller) (outputs []float64) {
	x, ref, u := []float64{0.25, 0, -0.5, 0, 0.125, 7}, make([]float64, 6), make([]float64, 3)
	for k := range steps {
		level := []float64{1.25, -0.25}[k/150%2]
		if copy(ref, []float64{level / 8, level / 8, level / 8, level, level, level + 6}); k < 10 {
			clear(ref)
		}
		c.Act(u, x, ref)
		for i := range u {
			x[3+i] += dt * x[i]
			x[i] += dt * (20*u[i] - x[i])
		}
		outputs = append(outputs, u...)
	}
	return outputs
}

func build(t *testing.T, header []byte, flags ...string) ([]byte, error) {
	t.Helper()
	if _, err := exec.LookPath("gcc"); err != nil {
		t.Skip("gcc is not installed")
	}
	dir := t.TempDir()
	for name, text := range map[string][]byte{"law.h": header, "main.c": []byte(loop)} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	program := filepath.Join(dir, "fly.exe")
	flags = append([]string{"-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wdouble-promotion", "-o", program, filepath.Join(dir, "main.c")}, flags...)
	if out, err := exec.Command("gcc", flags...).CombinedOutput(); err != nil {
		t.Fatalf("gcc: %v\n%s", err, out)
	}
	return exec.Command(program).Output()
}

func headerOf(t *testing.T, g *controllers.Gains) []byte {
	t.Helper()
	var header bytes.Buffer
	if err := C(&header, g, Header{Name: "law", Evidence: hostile}); err != nil {
		t.Fatal(err)
	}
	return header.Bytes()
}

func TestCMatchesGoInClosedLoop(t *testing.T) {
	for name, g := range map[string]*controllers.Gains{
		"plain": gainsOf(controllers.KindLinear, false), "linear": gainsOf(controllers.KindLinear, true),
		"basis": gainsOf(controllers.KindBasis, true), "mlp": gainsOf(controllers.KindMLP, true),
		"px4": autopilotOf(pid.PX4), "ardupilot": autopilotOf(pid.ArduPilot),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			policy, err := g.Policy()
			if err != nil {
				t.Fatal(err)
			}
			want, header := fly(policy), headerOf(t, g)
			if bytes.Contains(header, []byte("\n#include")) || bytes.ContainsFunc(header, func(r rune) bool { return r > '~' }) {
				t.Error("the header has an include, or is not ASCII")
			}
			// Outputs are about 1, and pass through zero.
			for real, tolerance := range map[string]struct{ relative, floor float64 }{"double": {1e-5, 1e-6}, "float": {1e-3, 1}} {
				out, err := build(t, header, "-O1", "-DLAW_REAL="+real)
				lines := strings.Fields(string(out))
				if err != nil || len(lines) != len(want) {
					t.Fatalf("%s: %d outputs, %v", real, len(lines), err)
				}
				worst := 0.0
				for i, line := range lines {
					got, _ := strconv.ParseFloat(line, 64)
					worst = max(worst, math.Abs(got-want[i])/max(math.Abs(want[i]), tolerance.floor))
				}
				if t.Logf("%s: worst relative error %.2g", real, worst); !(worst <= tolerance.relative) {
					t.Errorf("%s: C is off by %g", real, worst)
				}
			}
		})
	}
}

// The cascade is written in Go and again in C, so a new setting must reach both.
func TestEverySettingOfTheCascadeIsCompared(t *testing.T) {
	axes := autopilotOf(pid.ArduPilot).Autopilot.Axes
	for field := range reflect.TypeFor[pid.Axis]().Fields() {
		if !slices.ContainsFunc(axes[:], func(a controllers.Axis) bool { return !reflect.ValueOf(a.Proposed).FieldByIndex(field.Index).IsZero() }) {
			t.Errorf("set %s in autopilotOf, and in cascade.tmpl if the law reads it", field.Name)
		}
	}
}

func TestSelfTestCatchesAChangedWeight(t *testing.T) {
	g := gainsOf(controllers.KindLinear, false)
	header := bytes.Replace(headerOf(t, g), []byte("{0.5, "), []byte("{0.5001, "), 1)
	if _, err := build(t, header); err == nil || err.Error() != "exit status 1" {
		t.Errorf("the self-test gave %v", err)
	}
}

func TestStaleVectorsAreRecomputed(t *testing.T) {
	g := gainsOf(controllers.KindLinear, true)
	if err := g.Describe(); err != nil {
		t.Fatal(err)
	}
	g.K[0][0] = 0.6
	if _, err := build(t, headerOf(t, g)); err != nil {
		t.Error(err)
	}
}

func TestPythonExampleMatches(t *testing.T) {
	if exec.Command("python3", "-c", "import numpy").Run() != nil {
		t.Skip("python3 with NumPy is not installed")
	}
	for _, kind := range []string{controllers.KindLinear, controllers.KindBasis, controllers.KindMLP} {
		g, path := gainsOf(kind, true), filepath.Join(t.TempDir(), "gains.json")
		// A whole flight tests anti-windup better than the usual few calls.
		fly(recorder{g, g.Run(g.Limits())})
		var text bytes.Buffer
		if err := errors.Join(g.Write(&text), os.WriteFile(path, text.Bytes(), 0o666)); err != nil {
			t.Fatal(err)
		}
		if out, err := exec.Command("python3", "../examples/gains.py", path).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", kind, err, out)
		}
	}
}

// recorder keeps each call as a test vector.
type recorder struct {
	gains  *controllers.Gains
	policy controllers.Policy
}

func (r recorder) Act(u, x, ref []float64) {
	r.policy.Act(u, x, ref)
	r.gains.Vectors = append(r.gains.Vectors, controllers.Vector{X: slices.Clone(x), Ref: slices.Clone(ref), U: slices.Clone(u)})
}

func TestPrefix(t *testing.T) {
	for name, want := range map[string]string{"Roll Loop": "roll_loop", "": "controller", "2nd": "controller_2nd", "__θ": "controller", "a*/b": "a_b"} {
		if got := (Header{Name: name}).Prefix(); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}

func BenchmarkC(b *testing.B) {
	for _, kind := range []string{controllers.KindLinear, controllers.KindMLP} {
		b.Run(kind, func(b *testing.B) {
			g := gainsOf(kind, true)
			for b.Loop() {
				if err := C(io.Discard, g, Header{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
