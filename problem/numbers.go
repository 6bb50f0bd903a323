package problem

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/fault"
)

// Float is a number that may be infinite, which JSON writes as null.
type Float float64

// MarshalJSON writes null for anything but a finite number.
func (f Float) MarshalJSON() ([]byte, error) {
	if !finite(float64(f)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// UnmarshalJSON reads null as +Inf.
func (f *Float) UnmarshalJSON(text []byte) error {
	if *f = Float(math.Inf(1)); string(text) == "null" {
		return nil
	}
	v, err := strconv.ParseFloat(string(text), 64)
	if *f = Float(v); err != nil {
		return fmt.Errorf("%.20s is not a finite number", text)
	}
	return nil
}

func finite(x float64) bool { return x-x == 0 }

// Each is one number per signal, or a single number for all of them.
type Each []float64

// UnmarshalJSON reads a number or a list.
func (e *Each) UnmarshalJSON(text []byte) error { return oneOrMany(text, (*[]float64)(e)) }

func oneOrMany[T any](text []byte, into *[]T) error {
	if string(text) != "null" && json.Unmarshal(text, into) == nil {
		return nil
	}
	*into = make([]T, 1)
	if json.Unmarshal(text, &(*into)[0]) != nil {
		return errors.New("expected a number, or a list with one number per signal")
	}
	return nil
}

// At returns the number for signal i, or zero if none was given.
func (e Each) At(i int) float64 { return broadcast(e, i, 0) }

func broadcast[T any](list []T, i int, absent T) T {
	switch len(list) {
	case 0:
		return absent
	case 1:
		return list[0]
	}
	return list[i]
}

// Check reports a length that does not suit n signals.
func (e Each) Check(key string, n int) error { return checkCount(key, len(e), n) }

// CheckSizes is Check for magnitudes, which cannot be negative.
func (e Each) CheckSizes(key string, n int) error {
	if len(e) > 0 && slices.Min(e) < 0 {
		return fault.Key(key, "cannot be negative")
	}
	return e.Check(key, n)
}

func checkCount(key string, got, want int) error {
	if got > 1 && got != want {
		return fault.Key(key, "has %d entries; give %d (one per signal) or a single number", got, want)
	}
	return nil
}

// Matrix is a list of rows.
type Matrix [][]float64

// UnmarshalJSON reads rows. It makes null infinite, which Check then reports, where
// the JSON library would make it a zero.
func (m *Matrix) UnmarshalJSON(text []byte) error {
	var rows [][]Float
	if json.Unmarshal(text, &rows) != nil {
		return errors.New("expected a list of rows, such as [[1, 0], [0, 1]]")
	}
	*m = nil
	for _, row := range rows {
		plain := make([]float64, len(row))
		for j, v := range row {
			plain[j] = float64(v)
		}
		*m = append(*m, plain)
	}
	return nil
}

// MatrixOf copies m.
func MatrixOf(m mat.Matrix) Matrix {
	r, _ := m.Dims()
	rows := make(Matrix, r)
	for i := range rows {
		rows[i] = mat.Row(nil, i, m)
	}
	return rows
}

// Dense copies a matrix that has passed Check.
func (m Matrix) Dense() *mat.Dense { return mat.NewDense(len(m), len(m[0]), slices.Concat(m...)) }

// Check reports a shape other than rows×cols, or an entry that is not finite.
// shape says what those sizes count, as in "states by inputs".
func (m Matrix) Check(key string, rows, cols int, shape string) error {
	if len(m) != rows {
		return fault.Key(key, "has %d rows; it must be %d×%d (%s)", len(m), rows, cols, shape)
	}
	for i, row := range m {
		at := func() string { return fmt.Sprintf("%s[%d]", key, i) }
		if len(row) != cols {
			return fault.Key(at(), "has %d entries; %s must be %d×%d (%s)", len(row), key, rows, cols, shape)
		}
		if slices.ContainsFunc(row, func(x float64) bool { return !finite(x) }) {
			return fault.Key(at(), "holds NaN or infinity; give finite numbers")
		}
	}
	return nil
}

// Weights is a symmetric matrix, written as its diagonal or as a list of rows.
type Weights Matrix

// Diagonal returns the weights with d on the diagonal.
func Diagonal(d ...float64) Weights {
	w := make(Weights, len(d))
	for i := range w {
		w[i] = make([]float64, len(d))
		w[i][i] = d[i]
	}
	return w
}

// UnmarshalJSON reads a diagonal or a list of rows.
func (w *Weights) UnmarshalJSON(text []byte) error {
	var diagonal []float64
	if oneOrMany(text, &diagonal) == nil {
		if len(diagonal) > MaxStates {
			return fmt.Errorf("has %d entries, over the limit of %d states", len(diagonal), MaxStates)
		}
		*w = Diagonal(diagonal...)
	} else if json.Unmarshal(text, (*Matrix)(w)) != nil {
		return errors.New("expected a diagonal such as [5, 0.2] or rows such as [[5, 0], [0, 0.2]]")
	}
	return nil
}

// Dense copies weights that have passed their check.
func (w Weights) Dense() *mat.Dense { return Matrix(w).Dense() }

// Of returns vᵀWv; absent weights give zero.
func (w Weights) Of(v []float64) (sum float64) {
	for i, row := range w {
		dot := 0.0
		for j, x := range v[:len(row)] {
			dot += row[j] * x
		}
		sum += v[i] * dot
	}
	return sum
}

// check demands an n×n symmetric matrix, positive definite or semidefinite.
func (w Weights) check(key string, n int, signals string, definite bool) error {
	if len(w) != n {
		return fault.Key(key, "has %d entries or rows but there are %d %s; give %d diagonal entries or a %d×%d matrix", len(w), n, signals, n, n, n)
	}
	if err := Matrix(w).Check(key, n, n, signals+" by "+signals); err != nil {
		return err
	}
	// Judged on the matrix scaled to a unit diagonal, so that units do not matter.
	const roundoff = 1e-9
	unit := mat.NewSymDense(n, nil)
	for i := range n {
		if w[i][i] < 0 || definite && w[i][i] == 0 {
			return fault.Key(key, "diagonal entry %d is %g; give a positive weight", i+1, w[i][i])
		}
		for j := range i + 1 {
			size := math.Sqrt(w[i][i]) * math.Sqrt(w[j][j])
			if math.Abs(w[i][j]-w[j][i]) > roundoff*size {
				return fault.Key(key, "is not symmetric: entries (%d,%d) and (%d,%d) differ", i+1, j+1, j+1, i+1)
			}
			if w[i][j] != 0 {
				unit.SetSym(i, j, w[i][j]/size)
			}
		}
		if !definite {
			unit.SetSym(i, i, 1+roundoff)
		}
	}
	if !new(mat.Cholesky).Factorize(unit) {
		return fault.Key(key, "is not positive definite, so the cost has no minimum; make the off-diagonal entries smaller")
	}
	return nil
}
