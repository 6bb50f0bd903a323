package controllers

import (
	"fmt"
	"slices"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// Term is one entry of the vector f that a law acts on.
type Term struct {
	Of     string `json:"of"`
	Signal string `json:"signal"`
	Lag    int    `json:"lag,omitempty"` // calls ago
}

// What a [Term] can be of.
const (
	OfError    = "error"    // x - ref
	OfState    = "state"    // x
	OfRef      = "ref"      // ref
	OfIntegral = "integral" // the sum of (x - ref)·dt over earlier calls; no lag
	OfInput    = "input"    // the limited output of an earlier call, less u0; lag 1 or more
)

// Limits on a law's terms.
const (
	MaxTerms = 512
	MaxLag   = 256
)

// TermsOf returns one term for each signal.
func TermsOf(of string, signals []string, lag int) []Term {
	terms := make([]Term, len(signals))
	for i, s := range signals {
		terms[i] = Term{of, s, lag}
	}
	return terms
}

// String writes the term as it would appear in a formula.
func (t Term) String() string {
	if t.Lag > 0 {
		return fmt.Sprintf("%s(%s)[k-%d]", t.Of, t.Signal, t.Lag)
	}
	return fmt.Sprintf("%s(%s)", t.Of, t.Signal)
}

// AllTerms returns Terms, or x - ref when the file leaves them out.
func (g *Gains) AllTerms() []Term {
	if len(g.Terms) == 0 {
		return TermsOf(OfError, g.States, 0)
	}
	return g.Terms
}

// SignalIndex returns the position of the term's signal among the inputs, for
// a term of an input, or else among the states; -1 if it is not there.
func (g *Gains) SignalIndex(t Term) int {
	if t.Of == OfInput {
		return problem.Index(g.Inputs, t.Signal)
	}
	return problem.Index(g.States, t.Signal)
}

func (g *Gains) checkTerms() error {
	if len(g.Terms) > MaxTerms {
		return fault.Key("terms", "has %d entries, over the limit of %d", len(g.Terms), MaxTerms)
	}
	for i, t := range g.Terms {
		key, least, most := fmt.Sprintf("terms[%d]", i), 0, MaxLag
		switch t.Of {
		case OfInput:
			least = 1
		case OfIntegral:
			most = 0
		case OfError, OfState, OfRef:
		default:
			return fault.Key(key+".of", "%q is not one of error, state, ref, integral, input", t.Of)
		}
		if g.SignalIndex(t) < 0 {
			return fault.Key(key+".signal", "%q is not one of this file's signals", t.Signal)
		}
		if err := problem.CheckRange(key+".lag", t.Lag, least, most); err != nil {
			return err
		}
	}
	return nil
}

// source is a term's Of as a number, for the step's inner loop.
type source uint8

const (
	fromError source = iota
	fromState
	fromRef
	fromInput
	fromIntegral
)

var sources = map[string]source{OfError: fromError, OfState: fromState, OfRef: fromRef, OfInput: fromInput, OfIntegral: fromIntegral}

// tap reads one signal: now if length is zero, otherwise through a delay line
// (or an integrator) of that length which starts at memory[at].
type tap struct {
	from               source
	signal, at, length int
}

func (t tap) now(u, x, ref []float64) float64 {
	switch t.from {
	case fromState:
		return x[t.signal]
	case fromRef:
		return ref[t.signal]
	case fromInput:
		return u[t.signal]
	}
	return x[t.signal] - ref[t.signal]
}

// layTerms gives each term its tap, shares one line between the lags of a
// signal, and returns the memory needed. A term's tap points at its own slot.
func (g *Gains) layTerms() (terms, lines []tap, size int) {
	all := g.AllTerms()
	lineOf := func(t Term) int {
		return slices.IndexFunc(lines, func(l tap) bool { return l.from == sources[t.Of] && l.signal == g.SignalIndex(t) })
	}
	depth := func(t Term) int {
		if t.Of == OfIntegral {
			return 1
		}
		return t.Lag
	}
	for _, t := range all {
		if i := lineOf(t); i >= 0 {
			lines[i].length = max(lines[i].length, depth(t))
		} else if depth(t) > 0 {
			lines = append(lines, tap{from: sources[t.Of], signal: g.SignalIndex(t), length: depth(t)})
		}
	}
	for i := range lines {
		lines[i].at = size
		size += lines[i].length
	}
	for _, t := range all {
		term := tap{from: sources[t.Of], signal: g.SignalIndex(t)}
		if depth(t) > 0 {
			term.at, term.length = lines[lineOf(t)].at+depth(t)-1, 1
		}
		terms = append(terms, term)
	}
	return terms, lines, size
}
