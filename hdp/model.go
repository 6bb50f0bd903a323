package hdp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// maxLags bounds the history that stands in for a model's hidden states.
const maxLags = 80

// model predicts the measured states from their own history:
// x⁺ = theta·[x; earlier x; earlier u; u], with inputs measured from trim.
type model struct {
	theta                *mat.Dense
	stateLags, inputLags int
	trim                 []float64
	hidden               bool // the history stands in for hidden states
}

// newModel rewrites a state-space model with n measured states for steps of
// dt, keeping at least the given number of earlier inputs. An input whose effect
// has faded to the given share may be forgotten.
func newModel(d problem.Model, n int, dt float64, inputLags int, faded float64) (*model, error) {
	a, b := d.A.Dense(), d.B.Dense()
	size, m := b.Dims()
	offset := mat.NewDense(size, 1, slices.Clone(d.Offset))
	if d.Dt == 0 {
		_, offset = lti.Discretise(a, offset, dt)
		a, b = lti.Discretise(a, b, dt)
	} else if math.Abs(d.Dt/dt-1) > 1e-3 {
		return nil, fault.Key("model.dt", "is %g s but the data have a step of %g s; restate the model, or give it in continuous time with dt: 0", d.Dt, dt)
	}
	if !lti.Finite(a) || !lti.Finite(b) || !lti.Finite(offset) {
		return nil, fault.Key("model", "overflows within one step; check its units")
	}
	// At rest x is zero, and the hidden states and the input balance the offset.
	balance := mat.NewDense(size, size-n+m, nil)
	for i := range size {
		row := balance.RawRowView(i)
		copy(row, slices.Concat(a.RawRowView(i)[n:], b.RawRowView(i)))
		if i >= n {
			row[i-n]--
		}
	}
	offset.Scale(-1, offset)
	trim := mat.Col(nil, 0, shortestSolution(balance, offset))[size-n:]
	// Earlier states bring their noise with them, magnified, so earlier inputs
	// are tried first.
	if theta, lags := fromInputs(a, b, n, inputLags, faded); theta != nil {
		return &model{theta, 0, lags, trim, size > n}, nil
	}
	for stateLags := 0; stateLags <= min(size-n, problem.MaxOrder); stateLags++ {
		for lags := max(inputLags, stateLags); lags <= min(max(inputLags, size-n), maxLags); lags++ {
			if theta := fromHistory(a, b, n, stateLags, lags); theta != nil {
				return &model{theta, stateLags, lags, trim, true}, nil
			}
		}
	}
	return nil, fault.Data("the model's hidden states cannot be recovered from recent samples; add them to the problem's states, or state a smaller model")
}

// fromInputs returns theta and its input lags for a model whose hidden states,
// if any, are moved by the inputs alone, as a delay's or an actuator's are. It
// keeps lags until their effect has faded to the given share, and returns nil
// if it never does.
func fromInputs(a, b *mat.Dense, n, least int, faded float64) (theta *mat.Dense, lags int) {
	size, m := b.Dims()
	var effects []*mat.Dense // on x⁺, of each earlier input
	if h := size - n; h > 0 {
		reach, own, driven := mat.DenseCopyOf(lti.Block(a, 0, n, n, h)), lti.Block(a, n, n, h, h), lti.Block(b, n, 0, h, m)
		if mat.Norm(lti.Block(a, n, 0, h, n), 1) != 0 || !lti.Stable(own) {
			return nil, 0
		}
		for limit := faded * mat.Norm(reach, 2); len(effects) == 0 || mat.Norm(reach, 2) > limit; reach = lti.Product(reach, own) {
			effects = append(effects, lti.Product(reach, driven))
			if len(effects) > maxLags {
				return nil, 0
			}
		}
		// The oldest takes the rest as well, which keeps the steady gain exact.
		last := effects[len(effects)-1]
		last.Add(last, lti.Product(reach, shortestSolution(lti.Close(lti.Identity(h), lti.Identity(h), own), driven)))
	}
	lags = max(least, len(effects))
	theta = mat.NewDense(n, n+(lags+1)*m, nil)
	theta.Copy(lti.Block(a, 0, 0, n, n))
	for i, effect := range effects {
		lti.Block(theta, 0, n+i*m, n, m).Copy(effect)
	}
	lti.Block(theta, 0, n+lags*m, n, m).Copy(b)
	return theta, lags
}

// fromHistory returns theta for the given lags, or nil if they do not determine x⁺.
func fromHistory(a, b *mat.Dense, n, stateLags, inputLags int) *mat.Dense {
	size, m := b.Dims()
	// Everything is written as a function of the state inputLags steps ago
	// and the inputs since.
	causes, inputsAt := size+(inputLags+1)*m, (stateLags+1)*n
	state, seen := mat.NewDense(size, causes, nil), mat.NewDense(inputsAt+(inputLags+1)*m, causes, nil)
	state.Copy(lti.Identity(size))
	for lag := inputLags; lag >= 0; lag-- {
		if lag <= stateLags {
			lti.Block(seen, lag*n, 0, n, causes).Copy(state)
		}
		slot := (lag + inputLags) % (inputLags + 1) // the present input comes last
		lti.Block(seen, inputsAt+slot*m, size+lag*m, m, m).Copy(lti.Identity(m))
		state = lti.Product(a, state)
		lti.Block(state, 0, size+lag*m, size, m).Copy(b)
	}
	next := lti.Block(state, 0, 0, n, causes)
	// Where history repeats itself, many thetas fit. The one that leans least on
	// earlier states adds the fewest modes that the plant does not have.
	lean := slices.Repeat([]float64{1}, seen.RawMatrix().Rows)
	for i := n; i < inputsAt; i++ {
		lean[i] = 1e-3
	}
	weights := mat.NewDiagDense(len(lean), lean)
	theta := lti.Product(shortestSolution(lti.Product(weights, seen).T(), next.T()).T(), weights)
	miss := lti.Product(theta, seen)
	const roundoff = 1e-9
	miss.Sub(miss, next)
	if mat.Norm(miss, 2) > roundoff*mat.Norm(next, 2) {
		return nil
	}
	return theta
}

// shortestSolution returns the least-squares solution of ax = b of least norm.
func shortestSolution(a, b mat.Matrix) *mat.Dense {
	const negligible = 1e-12 // of the largest singular value
	_, rows := a.Dims()
	_, cols := b.Dims()
	x := mat.NewDense(rows, cols, nil)
	var svd mat.SVD
	if lti.Finite(a) && svd.Factorize(a, mat.SVDThin) && svd.Rank(negligible) > 0 {
		svd.SolveTo(x, b, svd.Rank(negligible))
	}
	return x
}
