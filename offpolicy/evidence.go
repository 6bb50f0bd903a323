package offpolicy

import (
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// evidence is what the linear moments of the data say. Every learner takes the
// shape of its law from it, and has its gain judged by it.
type evidence struct {
	spec  problem.Spec
	dt    float64
	terms []controllers.Term // s
	q     *mat.Dense         // the state weight, on s
	// offset says that the dynamics have a constant term.
	offset bool
	a, b   *mat.Dense // s⁺ = As + Bu
	flown  *mat.Dense // the gain that flew, estimated
	fit    controllers.Fit
}

// usualTerms is the s that data with no surprises lead to.
func usualTerms(s problem.Spec, meta dataset.Meta) []controllers.Term {
	terms := controllers.TermsOf(controllers.OfError, s.States, 0)
	if meta.HasRef && s.Cost.Discount > 0 {
		terms = append(terms, controllers.TermsOf(controllers.OfRef, s.States, 0)...)
	}
	return terms
}

// examine makes the one pass over the data, showing each block to also if that
// is not nil.
func examine(ctx context.Context, s problem.Spec, src dataset.Source, also func(*dataset.Episode)) (*evidence, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	meta := src.Meta()
	e := &evidence{spec: s, dt: meta.Dt, terms: usualTerms(s, meta)}
	n, m := len(e.terms), len(s.Inputs)
	rows, gram := newRows(s, e.terms, e.dt, 0.98), mat.NewDense(n+m, 2*n+m+1, nil)
	err := src.Scan(ctx, func(block *dataset.Episode) error {
		if e.fit.Rows += int64(block.Len()); !block.Continues {
			e.fit.Episodes++
		}
		columns := rows.of(block)
		for i := range n + m {
			for j, c := range columns {
				gram.Set(i, j, gram.At(i, j)+floats.Dot(columns[i], c))
			}
		}
		if also != nil {
			also(block)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	zz := lti.Block(gram, 0, 0, n+m, n+m)
	if err := e.checkExcitation(zz); err != nil {
		return nil, err
	}
	g, err := lti.Greedy(zz, lti.Block(gram, 0, n+m+1, n+m, n))
	if err != nil {
		return nil, fault.Data("the signals are too nearly dependent to fit; record with more exploration")
	}
	e.a, e.b = lti.Identity(n), mat.DenseCopyOf(lti.Block(g, n, 0, m, n).T())
	e.a.Add(e.a, lti.Block(g, 0, 0, n, n).T())
	e.flown = mat.DenseCopyOf(lsq.Solve(lti.Block(gram, 0, 0, n, n), lti.Block(gram, 0, n, n, m)).T())
	e.flown.Scale(-1, e.flown)
	e.q = mat.NewDense(n, n, nil)
	e.q.Copy(s.Cost.Q.Dense())
	return e, nil
}

func (e *evidence) checkExcitation(zz *mat.Dense) error {
	size, _ := zz.Dims()
	unit := mat.NewDense(size, size, nil)
	unit.Apply(func(i, j int, v float64) float64 {
		if i == j {
			return 1 + 1e-14
		}
		return v / max(math.Sqrt(zz.At(i, i)*zz.At(j, j)), math.SmallestNonzeroFloat64)
	}, zz)
	var inverse mat.Dense
	_ = inverse.Inverse(unit) // a singular matrix is reported below, by signal
	var lacking []string
	for i, t := range slices.Concat(e.terms, controllers.TermsOf(controllers.OfInput, e.spec.Inputs, 0)) {
		x := controllers.Excitation{Signal: t.Signal, RMS: math.Sqrt(zz.At(i, i) / float64(max(1, e.fit.Rows))), Independent: 1 / math.Sqrt(math.Abs(inverse.At(i, i)))}
		if t.Of == controllers.OfRef {
			x.Signal = "ref_" + t.Signal
		}
		if e.fit.Excitation = append(e.fit.Excitation, x); !(x.Independent > 1e-5 && x.RMS > 0) {
			lacking = append(lacking, x.Signal)
		}
	}
	if lacking != nil {
		return fault.Data("these signals lack excitation: %s. Record again with independent exploration noise on every input", strings.Join(lacking, ", "))
	}
	values := lsq.Spectrum(unit)
	e.fit.Rank, e.fit.Unknowns, e.fit.Condition = size, size, problem.Float(math.Sqrt(values[0]/values[size-1]))
	return nil
}

// stabilises says whether the data call the loop under k stable, undiscounted.
func (e *evidence) stabilises(k *mat.Dense) bool {
	n := len(e.spec.States)
	return lti.Stable(lti.Block(lti.Close(e.a, e.b, k), 0, 0, n, n))
}

// finish judges a learned gain against the evidence, and makes the gain file.
func (e *evidence) finish(method string, k *mat.Dense, critic *controllers.Critic) (*controllers.Gains, error) {
	if !e.stabilises(k) {
		return nil, fault.Data("the data call the learned gain unstable; record with more exploration, or lower cost.discount")
	}
	g := controllers.New(e.spec, controllers.KindLinear, method, e.dt)
	g.Terms, g.K, g.Critic, g.Fit = e.terms, problem.MatrixOf(k), critic, &e.fit
	n, m := len(e.spec.States), len(e.spec.Inputs)
	g.Model = &problem.Model{A: problem.MatrixOf(lti.Block(e.a, 0, 0, n, n)), B: problem.MatrixOf(lti.Block(e.b, 0, 0, n, m)), Dt: e.dt}
	return g, g.Describe()
}
