package pid

import (
	"math"
	"math/cmplx"
)

// Biquad is the filter (B0 + B1/z + B2/z²) / (1 + A1/z + A2/z²).
type Biquad struct{ B0, B1, B2, A1, A2 float64 }

// bypass passes its input unchanged.
var bypass = Biquad{B0: 1}

// Step filters one sample, with two values of memory.
func (f *Biquad) Step(memory []float64, x float64) float64 {
	y := f.B0*x + memory[0]
	memory[0], memory[1] = f.B1*x-f.A1*y+memory[1], f.B2*x-f.A2*y
	return y
}

// Response returns the filter's gain at hz when it runs at loopHz.
func (f Biquad) Response(hz, loopHz float64) complex128 {
	back := cmplx.Rect(1, -2*math.Pi*hz/loopHz)
	return (complex(f.B0, 0) + back*(complex(f.B1, 0)+back*complex(f.B2, 0))) / (1 + back*(complex(f.A1, 0)+back*complex(f.A2, 0)))
}

// firstOrder is the low-pass of [Smoothing].
func firstOrder(hz, loopHz float64) Biquad {
	a := Smoothing(hz, 1/loopHz)
	return Biquad{B0: a, A1: a - 1}
}

// representable says whether a corner is far enough below the Nyquist rate.
// Firmware filters the gyro faster than it runs the loop, so a flown corner may
// not be; such a filter acts in the loop's band as a small delay.
func representable(hz, loopHz float64) bool { return hz > 0 && hz < 0.45*loopHz }

// butterworth is the second-order low-pass, by the prewarped bilinear transform.
func butterworth(hz, loopHz float64) Biquad {
	if !representable(hz, loopHz) {
		return bypass
	}
	w := math.Tan(math.Pi * hz / loopHz)
	scale := 1 / (1 + math.Sqrt2*w + w*w)
	b := w * w * scale
	return Biquad{b, 2 * b, b, 2 * (w*w - 1) * scale, (1 - math.Sqrt2*w + w*w) * scale}
}

// notch is (s² + depth·w·s + ω²) / (s² + w·s + ω²), for centre ω and width w.
// With onGyro it stands for a filter that runs much faster than the loop, and is
// widened to keep that filter's lag at low frequency.
func (a *Axis) notch(n *Notch, onGyro bool) Biquad {
	if n == nil || n.Tracking || n.BandwidthHz <= 0 || !representable(n.Hz, a.LoopHz) {
		return bypass
	}
	width, depth, angle := n.BandwidthHz/n.Hz, 0.0, 2*math.Pi*n.Hz/a.LoopHz
	if a.Firmware == ArduPilot {
		// Its bandwidth places the lower edge; the upper is as many octaves away.
		edge := 1 - width/2
		if edge <= 0 {
			return bypass
		}
		width = 1/edge - edge
	}
	if onGyro {
		width *= math.Tan(angle/2) / (angle / 2)
	}
	if n.DepthDB > 0 {
		depth = math.Pow(10, -n.DepthDB/20)
	}
	alpha := math.Sin(angle) * width / 2
	scale := 1 / (1 + alpha)
	middle := -2 * math.Cos(angle) * scale
	return Biquad{(1 + alpha*depth) * scale, middle, (1 - alpha*depth) * scale, middle, (1 - alpha) * scale}
}

// Filters are all the linear filters of an axis, at its loop rate. One that the
// axis lacks passes its input unchanged.
type Filters struct {
	Gyro                []Biquad // in series: the low-pass and the fixed notches
	TargetNotch, Target Biquad
	ErrorNotch, Error   Biquad
	D, Output           Biquad
}

// Filters designs the axis's filters.
func (a *Axis) Filters() Filters {
	f := Filters{Gyro: []Biquad{butterworth(a.GyroHz, a.LoopHz)},
		TargetNotch: a.notch(a.TargetNotch, false), Target: firstOrder(a.TargetHz, a.LoopHz),
		ErrorNotch: a.notch(a.ErrorNotch, false), Error: firstOrder(a.ErrorHz, a.LoopHz),
		D: firstOrder(a.DHz, a.LoopHz), Output: firstOrder(a.OutputHz, a.LoopHz)}
	if a.DSecondOrder {
		f.D = butterworth(a.DHz, a.LoopHz)
	}
	for i := range a.Notches {
		if n := a.notch(&a.Notches[i], true); n != bypass {
			f.Gyro = append(f.Gyro, n)
		}
	}
	return f
}

// GyroResponse returns the gain from the true rate to the one that the
// controller uses, at hz.
func (a *Axis) GyroResponse(hz float64) complex128 {
	gain := complex(1, 0)
	for _, f := range a.Filters().Gyro {
		gain *= f.Response(hz, a.LoopHz)
	}
	return gain
}

// ArduPilotBandwidth returns the bandwidth of ArduPilot's notch of quality q.
func ArduPilotBandwidth(hz, q float64) float64 {
	return hz * (2 + 1/q - math.Sqrt(4+1/(q*q)))
}
