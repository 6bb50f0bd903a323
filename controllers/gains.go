// Package controllers reads gain files and runs them. It is all that a program
// needs to fly a learned controller: it links neither Arrow nor the command
// line, and a step allocates nothing.
package controllers

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/problem"
)

// FormatVersion is the version of the gain files that this build writes.
const FormatVersion = 1

// Kinds of gain file.
const (
	KindLinear = "linear" // u = U0 - K f, with f the vector of Terms
	KindBasis  = "basis"  // u = U0 - K ψ(f), with ψ the Monomials
	KindMLP    = "mlp"    // a Network of f
	KindPID    = "pid"    // an Autopilot's parameters
)

// Gains is a gain file: a control law, and the evidence for it.
type Gains struct {
	FormatVersion int      `json:"format_version"`
	Kind          string   `json:"kind"`
	Dt            float64  `json:"dt"` // s between calls
	Law           string   `json:"law"`
	Notes         []string `json:"law_notes,omitempty"` // what a port must know beyond Law
	States        []string `json:"states"`
	Inputs        []string `json:"inputs"`
	StateUnits    []string `json:"state_units,omitempty"`
	InputUnits    []string `json:"input_units,omitempty"`

	// Terms lists what the law acts on. Absent, it is x - ref.
	Terms []Term         `json:"terms,omitempty"`
	K     problem.Matrix `json:"K,omitempty"`     // inputs by terms
	KStd  problem.Matrix `json:"K_std,omitempty"` // standard error of each entry
	U0    []float64      `json:"u0,omitempty"`
	UMin  problem.Bound  `json:"u_min,omitempty"`
	UMax  problem.Bound  `json:"u_max,omitempty"`
	URate problem.Bound  `json:"u_rate,omitempty"` // per second

	// Monomials lists, for each column of K, the zero-based terms to multiply.
	Monomials [][]int    `json:"monomials,omitempty"`
	Network   *Network   `json:"network,omitempty"`
	Autopilot *Autopilot `json:"autopilot,omitempty"`

	Vectors []Vector `json:"test_vectors,omitempty"`

	Method string `json:"method,omitempty"`
	// Continuous says that the cost is an integral, not a sum over steps.
	Continuous bool          `json:"continuous_cost,omitempty"`
	Critic     *Critic       `json:"critic,omitempty"`
	Fit        *Fit          `json:"fit,omitempty"`
	Problem    *problem.Spec `json:"problem,omitempty"`
	// Model is the plant as the data show it. Draws are equally plausible
	// models that took no part in the design, kept for validation.
	Model    *problem.Model  `json:"model,omitempty"`
	Draws    []problem.Model `json:"held_out_models,omitempty"`
	Data     []problem.Input `json:"data,omitempty"`
	Timeline []problem.Span  `json:"timeline,omitempty"`
	Seed     uint64          `json:"seed,omitempty"`
	Version  string          `json:"hindgain_version,omitempty"`
}

// Critic holds the learned value function, in the terms f of the law.
type Critic struct {
	P problem.Matrix `json:"P,omitempty"` // V = fᵀPf
	S problem.Matrix `json:"S,omitempty"` // Q = [f; u]ᵀS[f; u]
	// With a higher basis, V is the sum of Weights times Monomials of f.
	Weights   []float64 `json:"weights,omitempty"`
	Monomials [][]int   `json:"monomials,omitempty"`
}

// Load reads and checks a gain file.
func Load(path string) (*Gains, error) {
	data, err := config.Read(path, config.MaxJSON)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads and checks the text of a gain file; name is used in errors.
func Parse(name string, data []byte) (*Gains, error) {
	g := new(Gains)
	if err := config.JSON(name, "gain file", data, FormatVersion, g); err != nil {
		return nil, err
	}
	if err := g.Check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return g, nil
}

// Write checks the gains and writes them as JSON.
func (g *Gains) Write(w io.Writer) error {
	if err := g.Check(); err != nil {
		return err
	}
	return config.WriteJSON(w, g)
}

// Clone returns a deep copy of gains that have passed Check.
func (g *Gains) Clone() (*Gains, error) {
	text, err := json.Marshal(g)
	if err != nil {
		return nil, err
	}
	clone := new(Gains)
	return clone, json.Unmarshal(text, clone)
}

// Limits returns the limits that the law applies to its output.
func (g *Gains) Limits() problem.Limits {
	return problem.Limits{Min: g.UMin, Max: g.UMax, Rate: g.URate}
}

// Check reports gains that cannot be run.
func (g *Gains) Check() error {
	if !(g.Dt > 0) {
		return fault.Key("dt", "is %g; give the step in seconds", g.Dt)
	}
	if err := problem.CheckSignals(g.States, g.Inputs); err != nil {
		return err
	}
	n, m := len(g.States), len(g.Inputs)
	if err := fault.First(g.Limits().Check(m), g.checkTerms(), g.checkLaw(), g.checkVectors()); err != nil {
		return err
	}
	if g.Model != nil {
		if err := g.Model.Check("model", n, m); err != nil {
			return err
		}
	}
	for i, draw := range g.Draws {
		if err := draw.Check(fmt.Sprintf("held_out_models[%d]", i), n, m); err != nil {
			return err
		}
	}
	if g.Problem != nil {
		return g.Suits(*g.Problem)
	}
	return nil
}

// Suits reports a problem that is invalid or has other signals than the gains.
func (g *Gains) Suits(s problem.Spec) error {
	if err := s.Check(); err != nil {
		return fmt.Errorf("problem.%w", err)
	}
	if fmt.Sprintf("%q", [][]string{s.States, s.Inputs}) != fmt.Sprintf("%q", [][]string{g.States, g.Inputs}) {
		return fault.Input("the problem has states %q and inputs %q, but the gains have %q and %q; list the same signals in the same order", s.States, s.Inputs, g.States, g.Inputs)
	}
	return nil
}

func (g *Gains) checkLaw() error {
	m, columns := len(g.Inputs), len(g.AllTerms())
	if g.U0 != nil {
		if err := (problem.Matrix{g.U0}).Check("u0", 1, m, "one per input"); err != nil {
			return err
		}
	}
	switch g.Kind {
	case KindPID:
		if g.Autopilot == nil {
			return fault.Key("autopilot", "is missing from a gain file of kind pid")
		}
		return g.Autopilot.check(g)
	case KindMLP:
		if g.Network == nil {
			return fault.Key("network", "is missing from a gain file of kind mlp")
		}
		return g.Network.check(g)
	case KindBasis:
		for i, factors := range g.Monomials {
			for _, j := range factors {
				if err := problem.CheckRange(fmt.Sprintf("monomials[%d]", i), j, 0, columns-1); err != nil {
					return err
				}
			}
		}
		return g.K.Check("K", m, len(g.Monomials), "inputs by monomials")
	case KindLinear:
		return g.K.Check("K", m, columns, "inputs by terms")
	}
	return fault.Key("kind", "%q is not one of linear, basis, mlp, pid", g.Kind)
}
