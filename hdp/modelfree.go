package hdp

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
)

// backup turns the P of a value fᵀPf into the critic that foresees it.
type backup func(p *mat.Dense) *mat.Dense

// iterate is [quadraticProblem.solve] by value iteration, which needs no model.
func (q *quadraticProblem) iterate(ctx context.Context, stage, fixed *mat.Dense) (quadratic, error) {
	d := stage.RawMatrix().Rows - q.inputs
	p := mat.DenseCopyOf(lti.Block(stage, 0, 0, d, d))
	const sweeps, settled = 200_000, 1e-6
	for range sweeps {
		s := lti.Product(q.ahead.T(), q.foresee(p), q.ahead)
		s.Scale(q.gamma, s)
		s.Add(s, stage)
		k, err := fixed, error(nil)
		if k == nil {
			k, err = greedy(s, q.inputs)
		}
		if err != nil || ctx.Err() != nil {
			break
		}
		point := pointOf(k)
		next := mat.DenseCopyOf(lti.Symmetric(lti.Product(point.T(), s, point)))
		p.Sub(p, next)
		change := mat.Norm(p, 2)
		p = next
		if !lti.Finite(p) {
			break
		} else if change <= settled*mat.Norm(p, 2) {
			return quadratic{k, p, q.foresee(p)}, nil
		}
	}
	return quadratic{}, fault.First(ctx.Err(), fault.Data("adhdp found no gain of finite cost to start from: the data are too noisy for it, or a mode cannot be stabilised. Record with more exploration, or use --method gdhp"))
}

// maxModelFree bounds the inputs of a model-free critic, whose first estimate
// has an unknown for every pair of them.
const maxModelFree = 40

// regressBackup learns the backup from recorded transitions, with no model: it
// regresses each product of two next terms on the products of the critic's inputs.
func (t *trainer) regressBackup(hidden bool) (backup, error) {
	size, d := len(t.kept), t.d
	if size > maxModelFree {
		return nil, fault.Input("adhdp takes up to %d terms and inputs, and this problem has %d; use --method gdhp", maxModelFree, size)
	}
	unknowns, responses := size*(size+1)/2, d*(d+1)/2
	const block = 512
	triangle, columns := lsq.NewTriangle(unknowns, responses), make([][]float64, unknowns+responses)
	for i := range columns {
		columns[i] = make([]float64, block)
	}
	rng, c := stream.New(0, "neural start", 0), make([]float64, size)
	for range 16 {
		for row := range block {
			w, next := t.transition(rng)
			square := 0.0
			for j, i := range t.kept {
				c[j] = w[i]
				square += w[i] * w[i]
			}
			// Small and large motions count alike.
			weight, at := 1/(0.1+square), 0
			for _, v := range [][]float64{c, next} {
				eachPair(len(v), func(_, i, j int) { columns[at][row] = weight * v[i] * v[j]; at++ })
			}
		}
		triangle.Add(columns)
	}
	r := triangle.Dense()
	left := lti.Block(r, 0, 0, unknowns, unknowns)
	const clearOfRoundoff = 1e-10
	// History may repeat what the present says, which does no harm.
	if spectrum := lsq.Spectrum(left); !hidden && !(spectrum[unknowns-1] > clearOfRoundoff*spectrum[0]) {
		return nil, fault.Data("adhdp needs products of the signals to vary independently, and in these data they do not; record more episodes with more exploration, or use --method gdhp")
	}
	operator := shortestSolution(left, lti.Block(r, 0, unknowns, unknowns, responses))
	return func(p *mat.Dense) *mat.Dense {
		var pairs mat.VecDense
		weights, s := mat.NewVecDense(responses, nil), mat.NewDense(size, size, nil)
		eachPair(d, func(at, i, j int) { weights.SetVec(at, p.At(i, j)*copies(i, j)) })
		pairs.MulVec(operator, weights)
		eachPair(size, func(at, i, j int) {
			s.Set(i, j, pairs.AtVec(at)/copies(i, j))
			s.Set(j, i, s.At(i, j))
		})
		return s
	}, nil
}

// eachPair visits the upper triangle of an n×n matrix.
func eachPair(n int, visit func(at, i, j int)) {
	at := 0
	for i := range n {
		for j := i; j < n; j++ {
			visit(at, i, j)
			at++
		}
	}
}

// copies counts the entries of a symmetric matrix that equal entry (i, j).
func copies(i, j int) float64 {
	if i == j {
		return 1
	}
	return 2
}

// keep chooses the entries of a point that a model-free critic reads, and
// returns the matrix that picks them. Earlier inputs matter to the future only
// if the plant has hidden states.
func (t *trainer) keep(hidden bool) *mat.Dense {
	for i := range t.d + t.m {
		if hidden || i < t.inputsAt || i >= t.refAt {
			t.kept = append(t.kept, i)
		}
	}
	pick := mat.NewDense(len(t.kept), t.d+t.m, nil)
	for j, i := range t.kept {
		pick.Set(j, i, 1)
	}
	return pick
}
