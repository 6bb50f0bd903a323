package controllers

import "github.com/hindgain/hindgain/problem"

// Fit records how well the data supported a fit, and how learning went.
type Fit struct {
	Rows       int64        `json:"rows"` // transitions used
	Episodes   int          `json:"episodes"`
	Excitation []Excitation `json:"excitation,omitempty"`
	// Rank of the regression, out of Unknowns, and its condition number with
	// columns scaled to equal size.
	Rank       int           `json:"rank"`
	Unknowns   int           `json:"unknowns"`
	Condition  problem.Float `json:"condition"`
	Iterations int           `json:"iterations"`
	Converged  bool          `json:"converged"`
	Stop       string        `json:"stop"`            // why iteration ended
	Notes      []string      `json:"notes,omitempty"` // choices made from the data, one sentence each
	History    []Iterate     `json:"history,omitempty"`
	Curves     []Curve       `json:"curves,omitempty"`
}

// Excitation says how much one signal moved.
type Excitation struct {
	Signal string  `json:"signal"`
	RMS    float64 `json:"rms"`
	// Independent is the share of the RMS, from 0 to 1, that the other
	// signals do not explain. A fit learns only from that part.
	Independent float64 `json:"independent"`
}

// Iterate is a snapshot of the weights during learning.
type Iterate struct {
	Step   int          `json:"step"`             // iteration, sweep or time step
	Change float64      `json:"change"`           // relative change of the actor
	Actor  []float64    `json:"actor,omitempty"`  // K, row by row
	Critic []float64    `json:"critic,omitempty"` // upper triangle, row by row
	Poles  [][2]float64 `json:"poles,omitempty"`  // of the closed loop: real, imaginary
}

// Curve is one quantity against the progress of training.
type Curve struct {
	Name string          `json:"name"`
	Per  string          `json:"per"` // what X counts, such as "update" or "episode"
	X    []float64       `json:"x"`
	Y    []problem.Float `json:"y"`
}

// Pairs writes poles as JSON can hold them: real and imaginary parts.
func Pairs(poles []complex128) [][2]float64 {
	pairs := make([][2]float64, len(poles))
	for i, p := range poles {
		pairs[i] = [2]float64{real(p), imag(p)}
	}
	return pairs
}
