package controllers

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

func oneAxis(terms []Term, k ...float64) *Gains {
	g := New(problem.Spec{States: []string{"x"}, Inputs: []string{"u"}, Cost: problem.Cost{Q: problem.Diagonal(1), R: problem.Diagonal(1)}}, KindLinear, "test", 0.5)
	g.Terms, g.K = terms, problem.Matrix{k}
	return g
}

func outputs(t *testing.T, p Controller, ref float64, xs ...float64) (us []float64) {
	t.Helper()
	u := make([]float64, 1)
	for _, x := range xs {
		p.Act(u, []float64{x}, []float64{ref})
		us = append(us, u[0])
	}
	return us
}

func TestEachKindOfTerm(t *testing.T) {
	for _, c := range []struct {
		term Term
		want []float64
	}{
		{Term{OfError, "x", 0}, []float64{1, 2, 4, 8}},
		{Term{OfState, "x", 2}, []float64{2, 2, 2, 3}},
		{Term{OfRef, "x", 0}, []float64{1, 1, 1, 1}},
		{Term{OfIntegral, "x", 0}, []float64{0, 0.5, 1.5, 3.5}},
	} {
		p, err := oneAxis([]Term{c.term}, -1).Policy()
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			if got := outputs(t, p, 1, 2, 3, 5, 9); !floats.Equal(got, c.want) {
				t.Errorf("%v gives %v, want %v", c.term, got, c.want)
			}
			p.Reset()
		}
	}
}

func TestLimitsFeedTheInputHistory(t *testing.T) {
	g := oneAxis([]Term{{OfError, "x", 0}, {OfInput, "u", 1}}, -1, -0.5)
	g.UMax, g.URate = problem.Bound{3}, problem.Bound{4}
	if got, want := outputs(t, g.Run(g.Limits()), 0, 10, 10, 0, -10), []float64{2, 3, 1.5, -0.5}; !floats.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestIntegratorDoesNotWindUp(t *testing.T) {
	g := oneAxis([]Term{{OfError, "x", 0}, {OfIntegral, "x", 0}}, 1, 1)
	g.UMin, g.UMax = problem.Bound{-1}, problem.Bound{1}
	if got, want := outputs(t, g.Run(g.Limits()), 0, 9, 9, 9, 0.5, 0), []float64{-1, -1, -1, -0.5, -0.25}; !floats.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBaselineDifferencesWithoutAKick(t *testing.T) {
	s := *oneAxis(nil, 0).Problem
	s.Baseline.PID = []problem.Loop{{Input: "u", State: "x", P: 2, I: 1, D: 1, FilterHz: 1e300}}
	if got, want := outputs(t, Baseline(s, 0.5, s.Limits), 0, 1, 2), []float64{-2, -4 - 0.5 - 2}; !floats.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	g := oneAxis([]Term{{OfError, "x", 3}, {OfIntegral, "x", 0}}, 1, 1, 1)
	g.Kind, g.Monomials, g.UMax = KindBasis, [][]int{{0}, {1}, {0, 0, 1}}, problem.Bound{0.1}
	p, u, x := g.Run(g.Limits()), []float64{0}, []float64{1}
	if n := testing.AllocsPerRun(10, func() { p.Act(u, x, nil) }); n != 0 {
		t.Errorf("%v allocations per step", n)
	}
}

func describedText(t testing.TB) (*Gains, []byte) {
	g := oneAxis([]Term{{OfError, "x", 1}, {OfIntegral, "x", 0}}, math.Pi, 1e-9)
	var text bytes.Buffer
	if err := fault.First(g.Describe(), g.Write(&text)); err != nil {
		t.Fatal(err)
	}
	return g, text.Bytes()
}

func TestGainFileRoundTripsAndChecksItself(t *testing.T) {
	g, text := describedText(t)
	back, err := Parse("gains.json", append([]byte("\xef\xbb\xbf"), text...))
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(back.K, g.K) || !bytes.Contains(text, []byte(`"u_min": [null]`)) {
		t.Fatalf("wrote\n%s", text)
	}
	p, u := back.Run(back.Limits()), []float64{0}
	for i, v := range back.Vectors {
		if p.Act(u, v.X, v.Ref); u[0] != v.U[0] {
			t.Errorf("vector %d gives %g, not %g", i, u[0], v.U[0])
		}
	}
}

func TestBadGainFilesNameTheirFault(t *testing.T) {
	_, text := describedText(t)
	for want, edit := range map[string][2]string{
		"K[0]: has 1 entries": {"3.141592653589793, ", ""},
		"terms[0].lag":        {`"lag": 1`, `"lag": 100000`},
		"gains.json:4":        {`"dt": 0.5`, `"dt": NaN`},
		"K[0]: holds":         {"3.141592653589793", "null"},
		`kind: "fuzzy"`:       {`"linear"`, `"fuzzy"`},
	} {
		_, err := Parse("gains.json", bytes.Replace(text, []byte(edit[0]), []byte(edit[1]), 1))
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzGainFile(f *testing.F) {
	_, text := describedText(f)
	f.Add(text)
	f.Add([]byte(`{"format_version":1,"kind":"basis","dt":1,"states":["a"],"inputs":["b"],"monomials":[[0,0]],"K":[[1]],"u_rate":2}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		g, err := Parse("gains.json", text)
		if err != nil {
			if !errors.Is(err, fault.ErrInput) {
				t.Fatalf("unclassed error: %v", err)
			}
			return
		}
		g.Run(g.Limits()).Act(make([]float64, len(g.Inputs)), make([]float64, len(g.States)), nil)
	})
}

func TestABadReadingLeavesNoTrace(t *testing.T) {
	g := oneAxis([]Term{{OfError, "x", 1}, {OfIntegral, "x", 0}}, 1, 1)
	if got, want := outputs(t, g.Run(g.Limits()), 0, math.NaN(), 2, math.Inf(1), 4), []float64{0, -2, -2, -3}; !floats.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
