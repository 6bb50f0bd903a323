package estimate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/lsq"
)

// maxHidden bounds the earlier values that a model may hold.
const maxHidden = 192

// structure is the form of a model. The next step of x is linear in x, in the
// last order steps of x, in taps successive values of each delayed input, in
// each delayed input passed through a first-order lag, and in a constant.
type structure struct {
	order, taps  int
	paths        []path // one per input
	constant     bool
	instrumented bool // estimated by instruments and not by least squares
}

// path is how one input reaches the plant.
type path struct {
	delay int
	pole  float64 // of the lag a⁺ = pole·a + (1-pole)·u; 0 for none
}

func plainStructure(m int, constant bool) structure {
	return structure{taps: 1, paths: make([]path, m), constant: constant}
}

// hidden says whether the model has more states than the problem.
func (s structure) hidden() bool {
	return s.order > 0 || s.taps > 1 || slices.ContainsFunc(s.paths, func(p path) bool { return p != path{} })
}

// plain says whether the plain moments are enough for it.
func (s structure) plain() bool { return !s.hidden() && !s.instrumented }

// weights returns the lag's state in terms of the count inputs before the delayed
// one. The last weight takes in all later ones, which keeps the steady gain.
func (p path) weights(count int) []float64 {
	w, left := make([]float64, count), 1.0
	for i := range count - 1 {
		w[i], left = left*(1-p.pole), left*p.pole
	}
	w[count-1] = left
	return w
}

// mix returns the regressors and then the responses, in terms of the layout's columns.
func (s structure) mix(l layout) *mat.Dense {
	width, data := l.next(l.n), []float64(nil)
	row := func() []float64 {
		data = append(data, make([]float64, width)...)
		return data[len(data)-width:]
	}
	for i := range l.n {
		row()[i] = 1
	}
	for i := range s.order * l.n {
		row()[l.step(i, 1)] = 1
	}
	for j, p := range s.paths {
		for t := range s.taps {
			row()[l.input(j, p.delay+t)] = 1
		}
		if p.pole > 0 {
			lag := row()
			for i, w := range p.weights(l.Depth - p.delay) {
				lag[l.input(j, p.delay+1+i)] = w
			}
		}
	}
	if s.constant {
		row()[l.one()] = 1
	}
	for i := range l.n {
		row()[l.next(i)] = 1
	}
	return mat.NewDense(len(data)/width, width, data)
}

// views returns the bands of one fold, or of all if it is negative, and what
// the instruments explain of them.
func (m *moments) views(fold int) (data, explained lsq.Bands) {
	if m.cache == nil {
		all := m.folds[0]
		for _, f := range m.folds[1:] {
			all = all.Plus(f)
		}
		kept := m.next(m.n)
		instruments := append(lsq.Span(kept, m.Signals*len(instrumentLags)), m.one())
		for _, bands := range slices.Concat([]lsq.Bands{all}, m.folds) {
			// A band of few rows could be fitted exactly, and would then look noise-free.
			bands = bands.Pool(float64(16 + 2*(m.n+m.m)))
			var view [2]lsq.Bands
			if view[0] = bands.Select(lsq.Span(0, kept)); m.Signals > 0 {
				view[1] = bands.Explained(instruments).Select(lsq.Span(0, kept))
			}
			if m.cache = append(m.cache, view); len(m.folds) == 1 {
				break
			}
		}
	}
	return m.cache[fold+1][0], m.cache[fold+1][1]
}

// regression poses the structure's fit on one fold, or on all if it is negative.
func (m *moments) regression(s structure, fold int, instrumented bool) lsq.Regression {
	data, explained := m.views(fold)
	mix := s.mix(m.layout)
	r := lsq.Regression{Data: data.Mix(mix), Regressors: mix.RawMatrix().Rows - m.n}
	// When the plant hides fewer modes than there are earlier states, these are
	// dependent. A slight ridge picks the model that leans least on them.
	const ridge = 1e-10
	for _, band := range r.Data {
		for i := m.n; i < m.n*(1+s.order); i++ {
			band.Gram.Set(i, i, (1+ridge)*band.Gram.At(i, i))
		}
	}
	if instrumented {
		// Earlier states give weak instruments far more directions to go astray in.
		if r.Explained, r.Fallback = explained.Mix(mix), 0.1; s.order == 0 {
			r.Fallback = 0.02
		}
	}
	return r
}

// comparison poses the fit by which structures are compared.
func (m *moments) comparison(s structure, fold int) lsq.Regression {
	r := m.regression(s, fold, true)
	// An error under a hundredth of the response does not matter to a controller.
	r.Tolerance, r.Separately = 0.01, true
	return r
}

// Past is a hidden state: an earlier value of a state or an input or, if it has
// Weights, their sum over the values from that one back.
type Past struct {
	Input       bool
	Signal, Lag int
	Weights     []float64
}

// realise returns the system whose step of x has the given coefficients.
func (s structure) realise(n int, coefficients *mat.Dense) System {
	hidden := s.past(n)
	size, m := n+len(hidden), len(s.paths)
	// The next state in terms of [state; u; 1].
	g := mat.NewDense(size, size+m+1, nil)
	at := func(input bool, signal, lag int) int {
		if lag == 0 && input {
			return size + signal
		} else if lag == 0 {
			return signal
		}
		return n + slices.IndexFunc(hidden, func(p Past) bool { return p.Input == input && p.Signal == signal && p.Lag == lag && p.Weights == nil })
	}
	regressor := 0
	add := func(column int, sign float64) {
		for i, v := range coefficients.RawRowView(regressor) {
			g.Set(i, column, g.At(i, column)+sign*v)
		}
	}
	for ; regressor < n; regressor++ {
		g.Set(regressor, regressor, g.At(regressor, regressor)+1)
		add(regressor, 1)
	}
	for ; regressor < n*(1+s.order); regressor++ {
		add(at(false, regressor%n, regressor/n-1), 1)
		add(at(false, regressor%n, regressor/n), -1)
	}
	for j, p := range s.paths {
		for t := range s.taps {
			add(at(true, j, p.delay+t), 1)
			regressor++
		}
		if p.pole > 0 {
			add(n+slices.IndexFunc(hidden, func(h Past) bool { return h.Signal == j && h.Weights != nil }), 1)
			regressor++
		}
	}
	if s.constant {
		add(size+m, 1)
	}
	for i, h := range hidden {
		pole := 0.0
		if h.Weights != nil {
			pole = s.paths[h.Signal].pole
		}
		g.Set(n+i, n+i, pole)
		g.Set(n+i, at(h.Input, h.Signal, h.Lag-1), 1-pole)
	}
	rows := lsq.Span(0, size)
	return System{lsq.Submatrix(g, rows, rows), lsq.Submatrix(g, rows, lsq.Span(size, m)), mat.Col(nil, size+m, g)}
}

// past lists the hidden states.
func (s structure) past(n int) (hidden []Past) {
	for i := range n * s.order {
		hidden = append(hidden, Past{Signal: i % n, Lag: 1 + i/n})
	}
	for j, p := range s.paths {
		for lag := 1; lag < p.delay+s.taps; lag++ {
			hidden = append(hidden, Past{Input: true, Signal: j, Lag: lag})
		}
		if p.pole > 0 {
			// Enough inputs to leave out 0.3% of the lag's memory.
			count := min(inputColumns*2/len(s.paths), 128, 1+int(math.Log(0.003)/math.Log(p.pole)))
			hidden = append(hidden, Past{true, j, p.delay + 1, p.weights(count)})
		}
	}
	return hidden
}
