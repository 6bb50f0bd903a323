package hdp

import (
	"math"

	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/nn"
)

// A critic estimates the cost to go, for a batch of its inputs c. Each is the
// quadratic solution |c·root|² corrected by a network.
type critic interface {
	// ahead returns the value and its gradient, valid until the next call, with
	// each row's correction multiplied by its trust; nil trusts it in full.
	ahead(c nn.Matrix, trust []float32) (value []float32, gradient nn.Matrix)
	// prepare readies the step towards the targets that it has a use for, and
	// returns the pass to descend and the weighted loss.
	prepare(c nn.Matrix, value []float32, gradient nn.Matrix, weights []float32) (*nn.Pass, float32)
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// squares writes the squared length of each row of m.
func squares(dst []float32, m nn.Matrix) {
	for r := range m.Rows {
		var sum float32
		for _, v := range m.Row(r) {
			sum += v * v
		}
		dst[r] = sum
	}
}

// scaleRows multiplies each row of m by its factor, in place.
func scaleRows(m nn.Matrix, factors []float32) nn.Matrix {
	for r, factor := range factors {
		row := m.Row(r)
		for j := range row {
			row[j] *= factor
		}
	}
	return m
}

// valueCritic is V = |y|² with y = c·root + net(c). A plain scalar network can
// go negative, and the actor then steers for the hole.
type valueCritic struct {
	root        nn.Matrix
	pass        *nn.Pass
	y, gradient nn.Matrix
	value       []float32
}

func newValueCritic(net *nn.Net, root nn.Matrix, rows int) critic {
	return &valueCritic{root, net.NewPass(rows), nn.NewMatrix(rows, root.Cols), nn.NewMatrix(rows, root.Cols), make([]float32, rows)}
}

func (v *valueCritic) forward(c nn.Matrix, trust []float32) {
	kernel.MulAdd(v.y, scaleRows(v.pass.Forward(c), trust), c, v.root)
	squares(v.value, v.y)
}

func (v *valueCritic) ahead(c nn.Matrix, trust []float32) ([]float32, nn.Matrix) {
	v.forward(c, trust)
	for i := range v.y.Data {
		v.y.Data[i] *= 2
	}
	kernel.MulAdd(v.gradient, scaleRows(v.pass.Backward(v.y), trust), v.y, v.root)
	return v.value, v.gradient
}

// backward takes the gradient in the weights of Σ factor·V, for the factors
// left in value.
func (v *valueCritic) backward() *nn.Pass {
	for r := range v.value {
		v.value[r] *= 2
	}
	v.pass.Backward(scaleRows(v.y, v.value))
	return v.pass
}

// rootMiss returns (√v - √target)² and its derivative in v. Taken between
// roots, the miss has the same scale as a gradient's.
func rootMiss(v, target float32) (loss, slope float32) {
	const tiny = 1e-12 // keeps the slope finite at rest
	root := sqrt(v + tiny)
	miss := root - sqrt(max(target, 0)+tiny)
	return miss * miss, miss / root
}

func (v *valueCritic) prepare(c nn.Matrix, target []float32, _ nn.Matrix, weights []float32) (_ *nn.Pass, loss float32) {
	v.forward(c, nil)
	for r, weight := range weights {
		miss, slope := rootMiss(v.value[r], target[r])
		v.value[r], loss = weight*slope, loss+weight*miss
	}
	return v.backward(), loss
}

// gradientCritic is λ = c·slope + net(c), with no value behind it.
type gradientCritic struct {
	slope    nn.Matrix // 2·root²
	pass     *nn.Pass
	gradient nn.Matrix
	value    []float32 // always zero
}

func newGradientCritic(net *nn.Net, root nn.Matrix, rows int) critic {
	g := &gradientCritic{nn.NewMatrix(root.Rows, root.Cols), net.NewPass(rows), nn.NewMatrix(rows, root.Cols), make([]float32, rows)}
	kernel.Mul(g.slope, root, root)
	kernel.MulAdd(g.slope, g.slope, root, root)
	return g
}

func (g *gradientCritic) ahead(c nn.Matrix, trust []float32) ([]float32, nn.Matrix) {
	kernel.MulAdd(g.gradient, scaleRows(g.pass.Forward(c), trust), c, g.slope)
	return g.value, g.gradient
}

// subtractTargets replaces each row of gradient by its weighted miss, and
// returns half the weighted sum of squared misses.
func subtractTargets(gradient, target nn.Matrix, weights []float32) (loss float32) {
	for r, weight := range weights {
		row := gradient.Row(r)
		for j, want := range target.Row(r) {
			miss := row[j] - want
			row[j], loss = weight*miss, loss+weight*miss*miss/2
		}
	}
	return loss
}

func (g *gradientCritic) prepare(c nn.Matrix, _ []float32, target nn.Matrix, weights []float32) (*nn.Pass, float32) {
	g.ahead(c, nil)
	loss := subtractTargets(g.gradient, target, weights)
	g.pass.Backward(g.gradient)
	return g.pass, loss
}

// globalCritic is a valueCritic that fits its own gradient as well.
type globalCritic struct {
	*valueCritic
	pairs  *valueCritic // two rows for each sample
	nudged nn.Matrix
	length []float32
}

func newGlobalCritic(net *nn.Net, root nn.Matrix, rows int) critic {
	return &globalCritic{newValueCritic(net, root, rows).(*valueCritic), newValueCritic(net, root, 2*rows).(*valueCritic), nn.NewMatrix(2*rows, root.Cols), make([]float32, rows)}
}

// prepare needs the derivative in the weights of miss·∇V, a second derivative
// of the network. That is V's slope along miss, so it is taken as a central
// difference of two ordinary passes, whose mean also serves for V itself.
func (g *globalCritic) prepare(c nn.Matrix, value []float32, gradient nn.Matrix, weights []float32) (*nn.Pass, float32) {
	const nudge = 1.0 / 128 // about the cube root of single precision
	_, miss := g.ahead(c, nil)
	loss := subtractTargets(miss, gradient, weights)
	squares(g.length, miss)
	for r, square := range g.length {
		g.length[r] = sqrt(square) + 1e-20
		at, up, down, step := c.Row(r), g.nudged.Row(2*r), g.nudged.Row(2*r+1), nudge/g.length[r]
		for j, v := range miss.Row(r) {
			up[j], down[j] = at[j]+step*v, at[j]-step*v
		}
	}
	g.pairs.forward(g.nudged, nil)
	for r, weight := range weights {
		valueLoss, slope := rootMiss(g.value[r], value[r])
		mean, along := weight*slope/2, g.length[r]/(2*nudge)
		g.pairs.value[2*r], g.pairs.value[2*r+1], loss = mean+along, mean-along, loss+weight*valueLoss
	}
	return g.pairs.backward(), loss
}
