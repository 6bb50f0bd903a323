// Package pid implements PID control: a general loop with a derivative filter,
// anti-windup and limits, and the exact laws of the autopilot firmwares.
package pid

import "math"

// Gains are the settings of a general PID loop.
type Gains struct {
	P, I, D  float64
	FilterHz float64 // corner of the first-order derivative filter; 0 is none
	IMax     float64 // bound on the integral term; 0 is none
}

// Smoothing returns the a of the first-order low-pass y += a(x - y) with its
// corner at hz, for steps of dt. A corner of zero bypasses the filter.
func Smoothing(hz, dt float64) float64 {
	if hz <= 0 {
		return 1
	}
	return dt / (dt + 1/(2*math.Pi*hz))
}

// Loop is one PID loop. Its memory is the caller's, so that many loops can
// keep theirs in one slice.
type Loop struct {
	Gains
	dt, smoothing float64
}

// Slots of a loop's memory, which starts at zero.
const (
	integral = iota // the integral term
	slope           // the filtered derivative
	// MemorySize is the length of a loop's memory.
	MemorySize
)

// New prepares a loop for steps of dt seconds.
func New(g Gains, dt float64) Loop { return Loop{g, dt, Smoothing(g.FilterHz, dt)} }

// Output returns P·e + I·∫e + D·(filtered rate) for the error e and its rate.
func (l *Loop) Output(memory []float64, e, rate float64) float64 {
	memory[slope] += l.smoothing * (rate - memory[slope])
	if l.I == 0 {
		memory[integral] = 0 // or linearisation would find an integrator that is not there
	}
	return l.P*e + memory[integral] + l.D*memory[slope]
}

// Integrate advances the integral by one step. excess is the command asked for
// minus the command left after limiting; the integral never adds to it.
func (l *Loop) Integrate(memory []float64, e, excess float64) {
	if change := l.I * e * l.dt; change*excess <= 0 {
		memory[integral] += change
	}
	if l.IMax > 0 {
		memory[integral] = min(max(memory[integral], -l.IMax), l.IMax)
	}
}
