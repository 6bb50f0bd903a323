package controllers

import (
	"fmt"
	"math"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/problem"
)

// Limits on a network's size.
const (
	MaxLayers = 8
	MaxUnits  = 1024 // in one layer
)

// Network is the law of a gain file of kind mlp: u = U0 - K f + Scale∘h, where
// h is f passed through each layer in turn. Every layer ends in tanh, so the
// network moves no input further than its Scale from the linear part.
type Network struct {
	Layers []Layer   `json:"layers"`
	Scale  []float64 `json:"scale"` // one per input
}

// Layer maps h to tanh(Wh + b).
type Layer struct {
	W problem.Matrix `json:"W"` // outputs by inputs
	B []float64      `json:"b"`
}

func (n *Network) check(g *Gains) error {
	m, width := len(g.Inputs), len(g.AllTerms())
	if len(n.Layers) == 0 || len(n.Layers) > MaxLayers {
		return fault.Key("network.layers", "has %d layers; give from 1 to %d", len(n.Layers), MaxLayers)
	}
	if err := fault.First(g.K.Check("K", m, width, "inputs by terms"), problem.Matrix{n.Scale}.Check("network.scale", 1, m, "one per input")); err != nil {
		return err
	}
	for i, l := range n.Layers {
		key, units := fmt.Sprintf("network.layers[%d]", i), len(l.W)
		if i == len(n.Layers)-1 {
			units = m
		}
		if units == 0 || units > MaxUnits {
			return fault.Key(key+".W", "has %d rows; give from 1 to %d", units, MaxUnits)
		}
		if err := fault.First(l.W.Check(key+".W", units, width, "the layer's outputs by its inputs"),
			problem.Matrix{l.B}.Check(key+".b", 1, units, "one per row of W")); err != nil {
			return err
		}
		width = units
	}
	return nil
}

// law returns the map from terms to the input before limits. It must not allocate.
func (n *Network) law(g *Gains) func(u, f []float64) {
	u0, outputs := make([]float64, len(g.Inputs)), make([][]float64, len(n.Layers))
	copy(u0, g.U0)
	for i, l := range n.Layers {
		outputs[i] = make([]float64, len(l.B))
	}
	return func(u, f []float64) {
		h := f
		for i, l := range n.Layers {
			for j, row := range l.W {
				outputs[i][j] = math.Tanh(l.B[j] + kernel.Dot(row, h))
			}
			h = outputs[i]
		}
		feedback(u, u0, g.K, f)
		for i, scale := range n.Scale {
			u[i] += scale * h[i]
		}
	}
}

// words returns the law and its notes; f is how the vector of terms is written.
func (*Network) words(f string) (law string, notes []string) {
	if law = "u = u0 - K f + scale .* net(f)"; f != "f" {
		law += ", f = " + f
	}
	return law, []string{"K has one row per input. For net(f), start with h = f and set h = tanh(W h + b) for each of network.layers in order, the last included; multiply the result entry by entry with network.scale."}
}
