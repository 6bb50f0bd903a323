package hdp

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

// layout places the terms f that the law acts on, and knows how all of them
// move except the measured states:
//
//	f = [x - ref; earlier x; earlier u; ref; integrals]
//
// Only states that have a reference appear under ref. A point is w = [f; u].
type layout struct {
	spec                        problem.Spec
	dt                          float64
	terms                       []controllers.Term
	n, m, d                     int // states, inputs, terms
	inputsAt, refAt, integralAt int
	tracked                     []tracked
	smooth                      bool // the task starts on its reference
	integrated                  []int
	refStep                     *mat.Dense // ref⁺ = refStep·ref, over all states
	trim                        []float64
}

// tracked is a state that has a reference.
type tracked struct {
	state int
	size  float64 // of the errors to train on, or of a slope itself
	slope bool    // it is the derivative of another's
}

func newLayout(s problem.Spec, dt float64, md *model) *layout {
	l := &layout{spec: s, dt: dt, n: len(s.States), m: len(s.Inputs), trim: md.trim, terms: controllers.TermsOf(controllers.OfError, s.States, 0)}
	for lag := 1; lag <= md.stateLags; lag++ {
		l.terms = append(l.terms, controllers.TermsOf(controllers.OfState, s.States, lag)...)
	}
	l.inputsAt = len(l.terms)
	for lag := 1; lag <= md.inputLags; lag++ {
		l.terms = append(l.terms, controllers.TermsOf(controllers.OfInput, s.Inputs, lag)...)
	}
	l.refAt = len(l.terms)
	l.layReference()
	l.integralAt = len(l.terms)
	for i, state := range s.States {
		inBaseline := slices.ContainsFunc(s.Baseline.PID, func(loop problem.Loop) bool { return loop.I != 0 && strings.EqualFold(loop.State, state) })
		if l.integralWeight(i) > 0 || inBaseline && s.Neural.NeedsBaseline() {
			l.integrated, l.terms = append(l.integrated, i), append(l.terms, controllers.Term{Of: controllers.OfIntegral, Signal: state})
		}
	}
	l.d = len(l.terms)
	return l
}

// integralWeight returns the cost that learn.integral puts on a state's integral.
func (l *layout) integralWeight(i int) float64 {
	for state, seconds := range l.spec.Learn.Integral {
		if problem.Index(l.spec.States, state) == i {
			return l.spec.Cost.Q[i][i] / (seconds * seconds)
		}
	}
	return 0
}

// steps returns the length of the task, bounded to keep evaluation quick.
func (l *layout) steps() int { return min(l.spec.TaskSteps(l.dt), 10_000) }

// layReference chooses what training assumes of the reference's future: a
// generator runs on, and a signal holds its value or, if it has a rate, keeps
// moving at that rate while the rate fades.
func (l *layout) layReference() {
	s := l.spec
	sizes, slopes, drift := make([]float64, l.n), make([]bool, l.n), mat.NewDense(l.n, l.n, nil)
	travel := make([]float64, l.n) // mean speed
	const draws = 4                // the task's own path, then random ones
	for draw := 0; draw < draws && s.Task.Reference.Stated(); draw++ {
		path, ref, before := s.Path(l.dt, nil), make([]float64, l.n), make([]float64, l.n)
		if draw > 0 {
			path = s.Path(l.dt, stream.New(0, "neural reference", draw))
		}
		for range l.steps() + 1 {
			path(ref)
			for i, v := range ref {
				sizes[i] = max(sizes[i], math.Abs(v))
				if draw == 0 {
					travel[i] += math.Abs(v-before[i]) / (float64(l.steps()) * l.dt)
				}
			}
			copy(before, ref)
		}
	}
	if g := s.Task.Reference.Generator; g != nil {
		drift = g.A.Dense()
	}
	const fades, brisk = 4, 3 // times in one task; times the mean speed
	link := func(of, slope string) {
		if i, j := problem.Index(s.States, of), problem.Index(s.States, slope); i >= 0 && j >= 0 && i != j {
			drift.Set(i, j, 1)
			drift.Set(j, j, -fades/(float64(l.steps())*l.dt))
			// A step's slope lasts one sample, and says nothing of usual sizes.
			sizes[j], slopes[j] = min(sizes[j], brisk*travel[i]), true
		}
	}
	for _, signal := range s.Task.Reference.Signals {
		link(signal.State, signal.Rate)
		link(signal.Rate, signal.Accel)
	}
	// A path to stay on is missed by about the collecting error, whatever its size.
	l.smooth = s.Task.Reference.Smooth()
	misses := s.CollectInitial()
	l.refStep, _ = lti.Discretise(drift, drift, l.dt)
	for i, size := range sizes {
		if size > 0 {
			if l.smooth {
				size, slopes[i] = cmp.Or(misses[i], size/10), false
			}
			l.tracked, l.terms = append(l.tracked, tracked{i, size, slopes[i]}), append(l.terms, controllers.Term{Of: controllers.OfRef, Signal: s.States[i]})
		}
	}
}

// addReference adds sign times f's reference to the states at the front of x.
func (l *layout) addReference(x, f []float64, sign float64) {
	for j, t := range l.tracked {
		x[t.state] += sign * f[l.refAt+j]
	}
}

// advance writes the terms that follow the point w, if the plant moves to x.
func (l *layout) advance(next, w, x []float64) {
	copy(next[l.n:l.inputsAt], w)
	if l.inputsAt > l.n {
		l.addReference(next[l.n:], w, 1)
	}
	if inputs := next[l.inputsAt:l.refAt]; len(inputs) > 0 {
		copy(inputs[l.m:], w[l.inputsAt:])
		copy(inputs, w[l.d:])
	}
	for j, to := range l.tracked {
		step, sum := l.refStep.RawRowView(to.state), 0.0
		for k, from := range l.tracked {
			sum += step[from.state] * w[l.refAt+k]
		}
		next[l.refAt+j] = sum
	}
	for j, i := range l.integrated {
		next[l.integralAt+j] = w[l.integralAt+j] + l.dt*w[i]
	}
	copy(next, x[:l.n])
	l.addReference(next, next, -1)
}

// transition returns the M of f⁺ = Mw under a model.
func (l *layout) transition(md *model) *mat.Dense {
	return lti.Jacobian(l.d, make([]float64, l.d+l.m), func(next, w []float64) {
		seen := slices.Concat(w[:l.refAt], w[l.d:])
		l.addReference(seen, w, 1)
		l.advance(next, w, lti.Product(md.theta, mat.NewVecDense(len(seen), seen)).RawMatrix().Data)
	})
}

// change returns the v for which v·w is the change of input i in one step.
func (l *layout) change(i int) *mat.VecDense {
	v := mat.NewVecDense(l.d+l.m, nil)
	v.SetVec(l.d+i, 1)
	v.SetVec(l.inputsAt+i, -1)
	return v
}

// stage returns the H of the stage cost wᵀHw.
func (l *layout) stage() *mat.Dense {
	cost, h := l.spec.Cost, mat.NewDense(l.d+l.m, l.d+l.m, nil)
	h.Copy(cost.Q.Dense())
	lti.Block(h, l.d, l.d, l.m, l.m).Copy(cost.R.Dense())
	for j, i := range l.integrated {
		h.Set(l.integralAt+j, l.integralAt+j, l.integralWeight(i))
	}
	if cost.Rate != nil {
		change := mat.NewDense(l.m, l.d+l.m, nil)
		for i := range l.m {
			change.SetRow(i, l.change(i).RawVector().Data)
		}
		h.Add(h, lti.Product(change.T(), cost.Rate.Dense(), change))
	}
	return h
}

// baseline returns the K for which u = -Kf is the problem's baseline.
func (l *layout) baseline() (*mat.Dense, error) {
	s, k := l.spec, mat.NewDense(l.m, l.d, nil)
	if s.Baseline.K != nil {
		k.Copy(s.Baseline.K.Dense())
	}
	for i, loop := range s.Baseline.PID {
		row, state, rate := k.RawRowView(problem.Index(s.Inputs, loop.Input)), problem.Index(s.States, loop.State), problem.Index(s.States, loop.Rate)
		if loop.D != 0 && (rate < 0 || loop.FilterHz != 0) || loop.IMax != 0 {
			return nil, fault.Key(fmt.Sprintf("baseline.pid[%d]", i), "a network can add to or imitate only a plain loop; name its rate state, and leave out filter_hz and i_max")
		}
		row[state] += loop.P
		if loop.I != 0 {
			row[l.integralAt+slices.Index(l.integrated, state)] += loop.I
		}
		if rate >= 0 {
			row[rate] += loop.D
		}
		if j := slices.IndexFunc(l.tracked, func(t tracked) bool { return t.state == rate }); j >= 0 && loop.DOnMeasurement {
			row[l.refAt+j] += loop.D
		}
	}
	return k, nil
}
