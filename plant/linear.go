package plant

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// linear is x⁺ = Ax + Bu + offset.
type linear struct {
	a, b   *mat.Dense
	offset []float64

	// packed holds [offset A B] by columns, four rows at a time. It is made at
	// the first step, because exact validation draws plants that never take one.
	packed [][4]float64
	once   sync.Once
}

// newLinear takes a and b over, discretising them first if step is not zero.
func newLinear(a, b *mat.Dense, offset []float64, step float64) *linear {
	n, _ := b.Dims()
	l := &linear{a: a, b: b, offset: make([]float64, n)}
	if copy(l.offset, offset); step != 0 {
		l.a, l.b = lti.Discretise(a, b, step)
		if offset != nil {
			_, held := lti.Discretise(a, mat.NewDense(n, 1, offset), step)
			mat.Col(l.offset, 0, held)
		}
	}
	return l
}

func (l *linear) size() int { return len(l.offset) }

func (l *linear) pack() {
	n, m := l.b.Dims()
	width := 1 + n + m
	l.packed = make([][4]float64, (n+3)/4*width)
	for i := range n {
		for j, v := range slices.Concat(l.offset[i:i+1], l.a.RawRowView(i), l.b.RawRowView(i)) {
			l.packed[i/4*width+j][i%4] = v
		}
	}
}

// advance sums four rows at once, since each sum must wait for its own last term.
func (l *linear) advance(next, x, u []float64) {
	l.once.Do(l.pack)
	for i, block := 0, l.packed; i < len(x); i += 4 {
		a, b := block[1:][:len(x)], block[1+len(x):][:len(u)]
		s0, s1, s2, s3 := block[0][0], block[0][1], block[0][2], block[0][3]
		for j, v := range x {
			c := &a[j]
			s0, s1, s2, s3 = s0+c[0]*v, s1+c[1]*v, s2+c[2]*v, s3+c[3]*v
		}
		for j, v := range u {
			c := &b[j]
			s0, s1, s2, s3 = s0+c[0]*v, s1+c[1]*v, s2+c[2]*v, s3+c[3]*v
		}
		if out := next[i:len(x)]; len(out) >= 4 {
			out[0], out[1], out[2], out[3] = s0, s1, s2, s3
		} else {
			copy(out, []float64{s0, s1, s2})
		}
		block = block[1+len(x)+len(u):]
	}
}

func linearBody(f *File, s problem.Spec) (body, error) {
	continuous := strings.EqualFold(f.Time, "continuous")
	if !continuous && !strings.EqualFold(f.Time, "discrete") {
		return nil, fault.Key("time", "say what A and B mean: time: continuous for dx/dt = Ax + Bu, or time: discrete for x[k+1] = Ax + Bu")
	}
	if f.Parameters != nil {
		return nil, fault.Key("parameters", "belong to a nonlinear kind; set kind, or remove them")
	}
	n, m := max(len(s.States), len(f.A)), len(s.Inputs)
	if f.States != nil {
		n = len(f.States)
	}
	if n > problem.MaxStates {
		return nil, fault.Key("A", "has %d states, over the limit of %d", n, problem.MaxStates)
	}
	rows, err1 := order("states", f.States, s.States, n)
	columns, err2 := order("inputs", f.Inputs, s.Inputs, m)
	if err := fault.First(err1, err2, f.A.Check("A", n, n, "states by states"), f.B.Check("B", n, m, "states by inputs")); err != nil {
		return nil, err
	}
	identity, step := 1.0, 0.0
	if continuous {
		identity, step = 0, f.Dt
	}
	return func(rng *rand.Rand) dynamics {
		a, b := mat.NewDense(n, n, nil), mat.NewDense(n, m, nil)
		for i, row := range rows {
			for j, column := range rows {
				v := f.A[row][column]
				change := v
				if i == j {
					change -= identity
				}
				a.Set(i, j, v+change*(f.Uncertainty.factor(f.Uncertainty.Dynamics, rng)-1))
			}
			for j, column := range columns {
				b.Set(i, j, f.B[row][column]*f.Uncertainty.factor(f.Uncertainty.Input, rng))
			}
		}
		return newLinear(a, b, nil, step)
	}, nil
}

// order returns the file's positions of the problem's signals, then those of
// the other size-len(wanted) signals.
func order(key string, named, wanted []string, size int) (positions []int, err error) {
	if named != nil && len(named) != size {
		return nil, fault.Key(key, "has %d names but the problem has %d", len(named), size)
	}
	for i, name := range wanted {
		if named != nil {
			if i = problem.Index(named, name); i < 0 {
				return nil, fault.Key(key, "lacks the problem's %q; use the same names in both files", name)
			}
		}
		positions = append(positions, i)
	}
	for i := range size {
		if !slices.Contains(positions, i) {
			positions = append(positions, i)
		}
	}
	return positions, nil
}

// FromModels returns a simulator whose nominal plant is model and whose
// uncertainty is the draws, all identified from data and all checked.
func FromModels(s problem.Spec, dt float64, model problem.Model, draws []problem.Model) (*Simulator, error) {
	sim := &Simulator{Dt: dt, Identified: true, Uncertainty: fmt.Sprintf("%d held-out draws of the identified model", len(draws))}
	file := &File{Dt: dt, Uncertainty: new(Uncertainty)}
	for _, d := range slices.Concat([]problem.Model{model}, draws) {
		step := 0.0
		if d.Dt == 0 {
			step = dt
		} else if !SameStep(d.Dt, dt) {
			return nil, fault.Input("the model has a step of %g s but the gains run at %g s; use data with the same step", d.Dt, dt)
		}
		l := newLinear(d.A.Dense(), d.B.Dense(), d.Offset, step)
		sim.Listed = append(sim.Listed, FamilyFunc(func(rng *rand.Rand) Plant { return newRig(file, s, l, rng) }))
	}
	sim.Nominal, sim.Listed = sim.Listed[0], sim.Listed[1:]
	return sim, nil
}

// SameStep says whether two time steps differ by no more than a clock's error.
func SameStep(a, b float64) bool { return a < b*1.001 && b < a*1.001 }
