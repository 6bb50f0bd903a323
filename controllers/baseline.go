package controllers

import (
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/problem"
)

// Baseline returns the baseline controller of a problem that has passed its
// check, for steps of dt under the given limits. With none stated it holds u0.
func Baseline(s problem.Spec, dt float64, limits problem.Limits) Policy {
	n, m := len(s.States), len(s.Inputs)
	b := &baseline{k: s.Baseline.K, dt: dt, actuator: limits.Actuator(m, dt), u0: make([]float64, m),
		e: make([]float64, n), zero: make([]float64, n), asked: make([]float64, m), previous: make([]float64, m)}
	for i := range b.u0 {
		b.u0[i] = s.Baseline.U0.At(i)
	}
	for _, l := range s.Baseline.PID {
		gains := pid.Gains{P: l.P, I: l.I, D: l.D, FilterHz: l.FilterHz, IMax: l.IMax}
		if l.FilterHz == 0 && l.Rate == "" {
			gains.FilterHz = 0.1 / dt
		}
		b.loops = append(b.loops, wiredLoop{pid.New(gains, dt), problem.Index(s.Inputs, l.Input),
			problem.Index(s.States, l.State), problem.Index(s.States, l.Rate), l.DOnMeasurement})
	}
	b.memory = make([]float64, len(b.loops)*loopMemory)
	b.Reset()
	return b
}

// loopMemory is a loop's own memory, then the signal that it last differenced.
const loopMemory = pid.MemorySize + 1

type wiredLoop struct {
	pid.Loop
	input, state, rate int
	onMeasurement      bool
}

type baseline struct {
	loops    []wiredLoop
	k        problem.Matrix
	actuator problem.Actuator
	dt       float64
	started  bool

	u0, zero, memory, previous []float64
	e, asked                   []float64 // scratch
}

func (b *baseline) Memory() []float64 { return b.memory }

func (b *baseline) Reset() {
	b.started = false
	clear(b.memory)
	copy(b.previous, b.u0)
}

func (b *baseline) Act(u, x, ref []float64) {
	if ref == nil {
		ref = b.zero
	}
	for i := range b.e {
		b.e[i] = x[i] - ref[i]
	}
	copy(u, b.u0)
	feedback(u, b.u0, b.k, b.e)
	for i := range b.loops {
		l, memory, signal := &b.loops[i], b.memory[i*loopMemory:], b.e
		if l.onMeasurement {
			signal = x
		}
		var rate float64
		if l.rate >= 0 {
			rate = -signal[l.rate]
		} else if b.started {
			rate = (memory[pid.MemorySize] - signal[l.state]) / b.dt
		}
		memory[pid.MemorySize] = signal[l.state]
		u[l.input] += l.Output(memory, -b.e[l.state], rate)
	}
	b.started = true
	asked := u
	if b.actuator.Limited() {
		asked = append(b.asked[:0], u...)
		b.actuator.Clip(u, b.previous)
		copy(b.previous, u)
	}
	for i := range b.loops {
		if l := &b.loops[i]; l.I != 0 {
			l.Integrate(b.memory[i*loopMemory:], -b.e[l.state], asked[l.input]-u[l.input])
		}
	}
}
