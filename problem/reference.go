package problem

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/fault"
)

// Reference is what the states should follow: a generator's output plus any
// signals. Without either it is zero.
type Reference struct {
	Generator *Generator `json:"generator,omitempty"`
	Signals   []Signal   `json:"signals,omitempty"`
}

// Generator is the autonomous system ṙ = Ar, one entry per state.
type Generator struct {
	A      Matrix `json:"A"`
	Start  Each   `json:"start"`            // r(0) in the task
	Spread Each   `json:"spread,omitempty"` // deviation of r(0) when collecting; default 1
}

// Signal adds a shape to one state's reference from time At on.
type Signal struct {
	State string  `json:"state"`
	Shape string  `json:"shape"` // step, ramp (Size per second), sine or file (times Size, if given)
	Size  float64 `json:"size,omitempty"`
	At    float64 `json:"at,omitempty"`    // s
	Hz    float64 `json:"hz,omitempty"`    // sine
	Phase float64 `json:"phase,omitempty"` // sine, rad
	// File names a CSV file of time and value, which [Parse] turns into Points.
	File   string `json:"file,omitempty"`
	Points Matrix `json:"points,omitempty"`
	// Rate names a state whose reference is this signal's derivative, bounded
	// by RateMax unless that is zero.
	Rate    string  `json:"rate,omitempty"`
	RateMax float64 `json:"rate_max,omitempty"`
	// Accel names a state whose reference is the second derivative, which only
	// a sine has.
	Accel string `json:"accel,omitempty"`
}

// Stated says whether the reference is anything but zero.
func (r Reference) Stated() bool { return r.Generator != nil || len(r.Signals) > 0 }

// Smooth says whether the reference is a path to start on, not a demand to
// reach from rest: it has a generator, or states an acceleration.
func (r Reference) Smooth() bool {
	return r.Generator != nil || slices.ContainsFunc(r.Signals, func(s Signal) bool { return s.Accel != "" })
}

// at returns the signal and its derivative at step k.
func (s Signal) at(k int, dt float64) (value, slope float64) {
	since := k - int(math.Round(s.At/dt))
	if since < 0 {
		return 0, 0
	}
	t := float64(since) * dt
	switch s.Shape {
	case "step":
		if value = s.Size; since == 0 {
			slope = s.Size / dt
		}
	case "ramp":
		value, slope = s.Size*t, s.Size
	case "sine":
		w := 2 * math.Pi * s.Hz
		sin, cos := math.Sincos(w*t + s.Phase)
		value, slope = s.Size*sin, s.Size*w*cos
	case "file":
		value, slope = interpolate(s.Points, t)
		value, slope = cmp.Or(s.Size, 1)*value, cmp.Or(s.Size, 1)*slope
	}
	if s.RateMax > 0 {
		slope = min(max(slope, -s.RateMax), s.RateMax)
	}
	return value, slope
}

// Path returns a function that writes the next sample of the reference each
// time it is called, or nil if there is no reference. With rng nil it is the
// task's own; otherwise the generator starts at random and each signal is
// scaled by a factor in ±1, for training.
func (s Spec) Path(dt float64, rng *rand.Rand) func(ref []float64) {
	r, n := s.Task.Reference, len(s.States)
	if !r.Stated() {
		return nil
	}
	var step mat.Dense
	now := make([]float64, n)
	if g := r.Generator; g != nil {
		a := g.A.Dense()
		a.Scale(dt, a)
		step.Exp(a)
		for i := range now {
			if now[i] = g.Start.At(i); rng != nil {
				now[i] = broadcast(g.Spread, i, 1) * rng.NormFloat64()
			}
		}
	}
	type bound struct {
		Signal
		state, rate, accel int
		factor             float64
	}
	signals := make([]bound, len(r.Signals))
	for i, signal := range r.Signals {
		signal.Shape = strings.ToLower(signal.Shape)
		signals[i] = bound{signal, Index(s.States, signal.State), Index(s.States, signal.Rate), Index(s.States, signal.Accel), 1}
		if rng != nil {
			signals[i].factor = 2*rng.Float64() - 1
		}
	}
	k, transition := 0, step.RawMatrix()
	return func(ref []float64) {
		copy(ref, now)
		for i := range transition.Rows {
			sum := 0.0
			for j, a := range transition.Data[i*n : (i+1)*n] {
				sum += a * ref[j]
			}
			now[i] = sum
		}
		for i := range signals {
			b := &signals[i]
			value, slope := b.at(k, dt)
			if ref[b.state] += b.factor * value; b.rate >= 0 {
				ref[b.rate] += b.factor * slope
			}
			if w := 2 * math.Pi * b.Hz; b.accel >= 0 && b.Shape == "sine" {
				ref[b.accel] -= b.factor * w * w * value
			}
		}
		k++
	}
}

func (r Reference) check(s Spec) error {
	n := len(s.States)
	if g := r.Generator; g != nil {
		const key = "task.reference.generator"
		if err := fault.First(g.A.Check(key+".A", n, n, "states by states"), g.Start.Check(key+".start", n), g.Spread.CheckSizes(key+".spread", n)); err != nil {
			return err
		}
	}
	for i, signal := range r.Signals {
		key := fmt.Sprintf("task.reference.signals[%d]", i)
		err := fault.First(CheckName(key+".state", signal.State, s.States...), CheckName(key+".shape", signal.Shape, "step", "ramp", "sine", "file"),
			CheckRange(key+".at", signal.At, 0, 1e9), signal.checkPoints(key))
		if err == nil && signal.Rate != "" {
			err = CheckName(key+".rate", signal.Rate, s.States...)
		}
		if err == nil && signal.Accel != "" {
			err = CheckName(key+".accel", signal.Accel, s.States...)
		}
		if err == nil && strings.EqualFold(signal.Shape, "sine") && signal.Hz <= 0 {
			err = fault.Key(key+".hz", "a sine needs a frequency above zero")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
