package hdp

import (
	"math"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// gains writes the actor as a gain file, in the problem's own units. The scales
// go into the first layer, and each layer's -tanh(b) into the next one's bias.
func (t *trainer) gains() *controllers.Gains {
	g, a := controllers.New(t.spec, controllers.KindMLP, t.name, t.dt), t.actor
	k := double(a.linear)
	k.Apply(func(j, i int, v float64) float64 { return 0 - v*t.scale[t.d+i]/t.scale[j] }, k)
	g.Terms, g.K, g.U0, g.Network = t.terms, problem.MatrixOf(k.T()), t.trim, new(controllers.Network)
	for i, bound := range a.bound {
		g.Network.Scale = append(g.Network.Scale, float64(bound)*t.scale[t.d+i])
	}
	rest := make([]float64, t.d) // the layer's input when f is zero
	for l := range len(a.net.Sizes) - 1 {
		w, b := a.net.Layer(l)
		weights := double(w)
		if l == 0 {
			weights = lti.Product(double(a.net.Lens), weights)
		}
		layer, nextRest := controllers.Layer{W: problem.MatrixOf(weights.T()), B: make([]float64, w.Cols)}, make([]float64, w.Cols)
		for i, row := range layer.W {
			if b != nil {
				layer.B[i], nextRest[i] = float64(b[i]), math.Tanh(float64(b[i]))
			}
			for j := range row {
				layer.B[i] -= row[j] * rest[j]
				if l == 0 {
					row[j] /= t.scale[j]
				}
			}
		}
		g.Network.Layers, rest = append(g.Network.Layers, layer), nextRest
	}
	return g
}
