package sysid

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hindgain/hindgain/controllers"
)

// The unknowns. A fit frees the first few: up to drag, up to ratio, or all.
const (
	logGain = iota
	lag
	delay
	drag
	ratio // lead over lag
	modeHz
	logDamping
	modeShare
	unknowns
)

type point [unknowns]float64

// A lag-free frame fits only if the lag may reach zero and the delay may be a
// little negative, as skew between logged signals makes it.
var (
	lowest  = point{-3, 0, -0.004, 0, 0, 2, math.Log(0.005), -3}
	highest = point{10, 0.5, 0.15, 30, 30, 2 * highestHz, math.Log(0.3), 3}
	nudge   = point{1e-6, 1e-8, 1e-8, 1e-6, 1e-6, 1e-6, 1e-6, 1e-6} // for derivatives
)

func (p *point) model() controllers.AxisModel {
	m := controllers.AxisModel{Gain: math.Exp(p[logGain]), Lag: p[lag], Delay: p[delay], Drag: p[drag], Lead: p[ratio] * p[lag]}
	if p[modeHz] > 0 {
		m.Lead = 0 // only roll and pitch are given a resonance, and they have no lead
		m.ModeHz, m.ModeDamping, m.ModeShare = p[modeHz], math.Exp(p[logDamping]), p[modeShare]
	}
	return m
}

// modelError is the share of the response that no model this simple can match.
// It floors each bin's standard error.
const modelError = 0.03

// objective is a weighted least-squares problem in the first free unknowns.
type objective struct {
	moments []moment
	free    int
	// centre and spread are a Gaussian prior; a spread of zero is none. In place
	// of the lag they hold lag plus delay, which weak data know far better.
	centre, spread point
}

// coefficients returns what multiplies each term of the residual.
func coefficients(m controllers.AxisModel, w float64) [terms]complex128 {
	b, slope := m.Drive(w)
	return [terms]complex128{accel: 1, rate: complex(m.Drag, 0), command: -b, leak: slope}
}

func dot(c, v *[terms]complex128) complex128 { return c[0]*v[0] + c[1]*v[1] + c[2]*v[2] + c[3]*v[3] }

// power returns the mean square of the residual.
func (m *moment) power(c *[terms]complex128) (sum float64) {
	for i := range terms {
		sum += norm(c[i]) * real(m.gram[i][i])
		for j := i + 1; j < terms; j++ {
			sum += 2 * real(c[i]*cmplx.Conj(c[j])*m.gram[i][j])
		}
	}
	return max(sum, 0)
}

// variance returns that of the residual's cross-spectrum with the instrument.
func (m *moment) variance(c *[terms]complex128) float64 {
	return overlapVariance*m.zz*m.power(c) + modelError*modelError*norm(m.cross[accel]) + math.SmallestNonzeroFloat32
}

func (o *objective) size() int { return 2*len(o.moments) + o.free }

// residuals writes each bin's standardised residual, then the prior's, and
// returns their sum of squares.
func (o *objective) residuals(dst []float64, p *point) float64 {
	model := p.model()
	for i := range o.moments {
		m := &o.moments[i]
		c := coefficients(model, m.w)
		r := scale(dot(&c, &m.cross), 1/math.Sqrt(m.variance(&c)))
		dst[2*i], dst[2*i+1] = real(r), imag(r)
	}
	q, prior := *p, dst[2*len(o.moments):]
	q[lag] += q[delay]
	for j := range o.free {
		if prior[j] = 0; o.spread[j] > 0 {
			prior[j] = (q[j] - o.centre[j]) / o.spread[j]
		}
	}
	return floats.Dot(dst, dst)
}

// solve runs Levenberg-Marquardt from p within the bounds, which gonum's
// optimize does not offer, and returns the least sum of squares found.
func (o *objective) solve(p point) (point, float64) {
	// A step that gains less than enough is far inside one standard error.
	const enough, mostSteps = 0.003, 40
	n := o.size()
	r, trial := make([]float64, n), make([]float64, n)
	jacobian, gradient := mat.NewDense(o.free, n, nil), mat.NewVecDense(o.free, nil)
	var normal, damped mat.SymDense
	var factor mat.Cholesky
	var step mat.VecDense
	damped.ReuseAsSym(o.free)
	cost, damping := o.residuals(r, &p), 1e-4
	for range mostSteps {
		for j := range o.free {
			q, row := p, jacobian.RawRowView(j)
			q[j] += nudge[j]
			o.residuals(row, &q)
			floats.Sub(row, r)
			floats.Scale(1/nudge[j], row)
			slope := floats.Dot(row, r)
			if p[j] <= lowest[j] && slope > 0 || p[j] >= highest[j] && slope < 0 {
				slope = 0
				clear(row) // held at its bound
			}
			gradient.SetVec(j, -slope)
		}
		normal.SymOuterK(1, jacobian)
		gained := 0.0
		for ; gained <= 0 && damping < 1e4; damping *= 10 {
			damped.CopySym(&normal)
			for j := range o.free {
				damped.SetSym(j, j, normal.At(j, j)*(1+damping)+1e-9)
			}
			if !factor.Factorize(&damped) {
				continue
			}
			_ = factor.SolveVecTo(&step, gradient) // a poor step is rejected below
			q := p
			for j := range o.free {
				q[j] = min(max(p[j]+step.AtVec(j), lowest[j]), highest[j])
			}
			if next := o.residuals(trial, &q); next < cost {
				gained, p, cost, r, trial = cost-next, q, next, trial, r
			}
		}
		if damping = max(damping/100, 1e-7); gained < enough {
			break
		}
	}
	return p, cost
}

// best solves from the few most promising starts.
func (o *objective) best(starts []point) (p point, cost float64) {
	const tries = 3
	r, costs, order := make([]float64, o.size()), make([]float64, len(starts)), make([]int, len(starts))
	for i := range starts {
		costs[i] = o.residuals(r, &starts[i])
	}
	floats.ArgsortStable(costs, order)
	for i, start := range order[:min(tries, len(order))] {
		if q, c := o.solve(starts[start]); i == 0 || c < cost {
			p, cost = q, c
		}
	}
	return p, cost
}

// rigidStarts returns a grid of lags and delays, each with the gain that best
// matches the size of the measured response.
func (o *objective) rigidStarts() (starts []point) {
	ratios := []float64{0}
	if o.free > ratio {
		ratios = []float64{0, 1, 3, 8}
	}
	for _, l := range []float64{0.003, 0.015, 0.03, 0.06, 0.12} {
		for _, d := range []float64{0.002, 0.01, 0.025} {
			for _, lead := range ratios {
				p := point{lag: l, delay: d, drag: o.centre[drag], ratio: lead}
				var sum, total float64
				for _, m := range o.moments {
					b, _ := p.model().Drive(m.w)
					if size := norm(m.cross[accel]) / norm(b*m.cross[command]); size > 0 && !math.IsInf(size, 0) {
						coherence := norm(m.cross[command]) / (m.zz * real(m.gram[command][command]))
						sum, total = sum+coherence*math.Log(size)/2, total+coherence
					}
				}
				if total > 0 {
					p[logGain] = min(max(sum/total, lowest[logGain]), highest[logGain])
				}
				starts = append(starts, p)
			}
		}
	}
	return starts
}

// Structure says which model to fit.
type Structure struct {
	// Yaw adds a lead, since a rotor's reaction torque precedes its drag.
	Yaw bool
	// Motors holds the drawn models of each other axis. The same motors turn this
	// one, so their lag and delay serve as a prior.
	Motors [][]controllers.AxisModel
}

// prior returns the centre and spread of a time that the motors have in common,
// trusting each axis as far as its draws agree. Besides their doubt, it allows
// for a true difference of 1 ms and 10%.
func (s Structure) prior(seconds func(controllers.AxisModel) float64) (centre, spread float64) {
	const finest = 0.0005 // s; draws that sit on a bound agree by chance
	var information float64
	for _, draws := range s.Motors {
		values := make([]float64, len(draws))
		for i, m := range draws {
			values[i] = seconds(m)
		}
		mean, variance := stat.MeanVariance(values, nil)
		weight := 1 / (variance + finest*finest)
		centre, information = centre+weight*mean, information+weight
	}
	centre /= information
	// A spread is √2 standard deviations, and the draws understate theirs.
	return centre, math.Hypot(0.001+0.1*max(centre, 0), 2/math.Sqrt(information))
}

// A Fit is a model with the evidence for it.
type Fit struct {
	Model controllers.AxisModel
	// Misfit is the squared standardised residual per bin: about 1 or less if
	// the model explains all that the instrument caused.
	Misfit float64
	// SuspectHz is where the data hint at a resonance that they cannot measure;
	// zero for nowhere.
	SuspectHz float64

	spectra   *Spectra
	bins      []int
	objective objective
	at        point
}

// Fit identifies a model from the given bins, of which there must be some.
func (s *Spectra) Fit(bins []int, form Structure) *Fit {
	s = s.subset(func(int, window) bool { return true }) // the weights are this fit's own
	o := objective{moments: s.moments(bins), free: drag + 1, centre: point{delay: 0.008, drag: 0.5, ratio: 2}, spread: point{delay: 0.02, drag: 1, ratio: 6}}
	if form.Yaw {
		o.free = ratio + 1
	}
	if form.Motors != nil {
		o.centre[lag], o.spread[lag] = form.prior(func(m controllers.AxisModel) float64 { return m.Lag + m.Delay })
		o.centre[delay], o.spread[delay] = form.prior(func(m controllers.AxisModel) float64 { return m.Delay })
	}
	p, _ := o.best(o.rigidStarts())
	s.discountUpsets(o.moments, p.model())
	o.moments = s.moments(bins)
	p, _ = o.solve(p)
	suspect := 0.0
	if !form.Yaw {
		o, p, suspect = s.resonance(o, p)
	}
	r := make([]float64, o.size())
	o.residuals(r, &p)
	r = r[:2*len(bins)]
	return &Fit{p.model(), floats.Dot(r, r) / float64(len(bins)), suspect, s, bins, o, p}
}

// discountUpsets scales down each window with over twice the median residual
// power, so that a bump or a touch of saturation does not steer the fit.
func (s *Spectra) discountUpsets(moments []moment, model controllers.AxisModel) {
	powers := make([]float64, len(s.windows))
	for _, m := range moments {
		c := coefficients(model, m.w)
		mean := m.power(&c) + math.SmallestNonzeroFloat32
		for i, w := range s.windows {
			powers[i] += norm(dot(&c, &w.cells[m.bin].v)) / mean
		}
	}
	limit := 2 * stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(powers)), nil)
	for i, power := range powers {
		if power > limit && limit > 0 {
			s.windows[i].weight = limit / power
		}
	}
}
