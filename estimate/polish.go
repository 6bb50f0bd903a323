package estimate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/numeric/kernel"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/numeric/lti"
)

// polish wins back the digits that sums of squares lose on noise-free data whose
// signals are nearly dependent. It regresses a plain model's residuals, worked
// out row by row, and adds the result to the coefficients.
func (st *Statistics) polish(ctx context.Context, coefficients *mat.Dense) error {
	p, n := coefficients.Dims()
	l, sums := layout{n: n, m: st.plain.m}, square(p+n)
	r, residuals := newReader(l.taps(nil), 0, predictor{}), make([][]float64, n)
	err := st.clean.Scan(ctx, func(block *dataset.Episode) error {
		columns := r.of(block)
		for i := range residuals {
			residuals[i] = append(residuals[i][:0], columns[l.next(i)]...)
			for j, column := range columns[:p] {
				kernel.Axpy(residuals[i], -coefficients.At(j, i), column)
			}
		}
		kernel.Gram(sums, slices.Concat(columns[:p], residuals))
		return nil
	})
	gram, correction := lsq.Mirror(sums), mat.NewDense(p, n, nil)
	for i := range n {
		// Above this share of a state there is noise, which the filtered fit handles better.
		const roundoff = 1e-12
		change, left := lsq.Explain(gram, p+i, lsq.Span(0, p))
		if left*math.Sqrt(gram.At(p+i, p+i)/gram.At(i, i)) > roundoff {
			return err
		}
		correction.SetCol(i, change)
	}
	if lsq.Factorise(lti.Block(gram, 0, 0, p, p)).Rank == p {
		coefficients.Add(coefficients, correction)
	}
	return err
}
