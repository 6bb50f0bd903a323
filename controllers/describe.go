package controllers

import (
	"fmt"
	"math"
	"slices"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/internal/version"
	"github.com/hindgain/hindgain/problem"
)

// Vector is one call of the controller and its result. A port checks itself by
// resetting, then making a file's calls in order.
type Vector struct {
	X   []float64 `json:"x"`
	Ref []float64 `json:"ref"`
	U   []float64 `json:"u"`
}

// New returns gains of the given kind for a problem, with no law yet. Set the
// weights, then call [Gains.Describe].
func New(s problem.Spec, kind, method string, dt float64) *Gains {
	m := len(s.Inputs)
	limits := s.Limits.Tightest(problem.Limits{}, m)
	g := &Gains{FormatVersion: FormatVersion, Kind: kind, Dt: dt, Method: method, Problem: &s,
		States: s.States, Inputs: s.Inputs, StateUnits: s.StateUnits, InputUnits: s.InputUnits,
		U0: make([]float64, m), UMin: limits.Min, UMax: limits.Max, Version: version.Version}
	if len(s.Limits.Rate) > 0 {
		g.URate = limits.Rate
	}
	return g
}

// Describe writes the law in words and computes the test vectors, so that the
// file can be applied with no other document. Call it once the weights are set.
func (g *Gains) Describe() error {
	g.Vectors = nil
	policy, err := g.Policy()
	if err != nil {
		return err
	}
	g.Law, g.Notes = g.words()
	sizes := slices.Repeat([]float64{0.1}, len(g.States))
	if g.Problem != nil {
		sizes = g.Problem.CollectInitial()
	}
	calls := 8
	for _, t := range g.Terms {
		calls = max(calls, t.Lag+8)
	}
	rng := stream.New(0, "test vectors", 0)
	for call := range calls {
		v := Vector{make([]float64, len(sizes)), make([]float64, len(sizes)), make([]float64, len(g.Inputs))}
		// Sizes rise through the calls, to test the law first and its limits last.
		scale := math.Pow(10, 3*float64(call)/float64(calls-1)-2)
		for i, size := range sizes {
			if size == 0 {
				size = 0.1
			}
			v.X[i], v.Ref[i] = float64(float32(scale*size*rng.NormFloat64())), float64(float32(scale*size*rng.NormFloat64()))
		}
		policy.Act(v.U, v.X, v.Ref)
		g.Vectors = append(g.Vectors, v)
	}
	return g.checkVectors()
}

func (g *Gains) checkVectors() error {
	for i, v := range g.Vectors {
		key := fmt.Sprintf("test_vectors[%d]", i)
		if err := fault.First(problem.Matrix{v.X, v.Ref}.Check(key, 2, len(g.States), "x and ref, one entry per state"),
			problem.Matrix{v.U}.Check(key+".u", 1, len(g.Inputs), "one entry per input")); err != nil {
			return err
		}
	}
	return nil
}

var termNotes = []struct{ of, note string }{
	{OfError, "A term of 'error' is x - ref for its signal."},
	{OfState, "A term of 'state' is x for its signal."},
	{OfRef, "A term of 'ref' is ref for its signal."},
	{OfIntegral, "A term of 'integral' starts at 0 and gains (x - ref)*dt after each call, unless that would push a limited output further past its limit."},
	{OfInput, "A term of 'input' is the limited u of 'lag' calls ago, minus u0; before the first call it is 0."},
}

func (g *Gains) words() (law string, notes []string) {
	const vectorNote = "To check a port, reset it and make the calls of test_vectors in order."
	notes = []string{"Call every dt seconds and hold u until the next call. x and ref follow 'states', u follows 'inputs'; ref is 0 when there is no reference."}
	if g.Kind == KindPID {
		law, more := g.Autopilot.words()
		return law, slices.Concat(notes, more, []string{vectorNote})
	}
	terms, errs, f := g.AllTerms(), TermsOf(OfError, g.States, 0), "f"
	switch {
	case slices.Equal(terms, errs):
		f = "(x - ref)"
	case slices.Equal(terms, slices.Concat(errs, TermsOf(OfRef, g.States, 0))):
		f = "[x - ref; ref]"
	default:
		notes = append(notes, "f has one entry for each of 'terms', in order.")
		for _, t := range termNotes {
			if slices.ContainsFunc(terms, func(term Term) bool { return term.Of == t.of }) {
				notes = append(notes, t.note)
			}
		}
		if slices.ContainsFunc(terms, func(t Term) bool { return t.Lag > 0 && t.Of != OfInput }) {
			notes = append(notes, "An error, state or ref term with a 'lag' is its value that many calls ago; before the first call it is its first value.")
		}
	}
	switch g.Kind {
	case KindLinear:
		law, notes = "u = u0 - K "+f, append(notes, "K has one row per input.")
	case KindBasis:
		law = "u = u0 - K psi(f)"
		if f != "f" {
			law += ", f = " + f
		}
		notes = append(notes, "K has one row per input. Entry i of psi is the product of the entries of f that monomials[i] lists, counted from 0.")
	case KindMLP:
		var more []string
		law, more = g.Network.words(f)
		notes = append(notes, more...)
	}
	if g.URate != nil {
		notes = append(notes, "Next keep u within u_rate*dt of the previous call's u (u0 before the first call).")
	}
	return law, append(notes, "Last, clip u to [u_min, u_max]; null means no limit.", vectorNote)
}
