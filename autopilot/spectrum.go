package autopilot

import (
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/dsp/window"
	"gonum.org/v1/gonum/floats"
)

const (
	windowLength = 512
	maxWindows   = 256 // kept from a log, evenly spread: enough to know each bin within 10%
)

// gyroWindow is a run of samples from a gyro.
type gyroWindow struct {
	interval
	longest float64 // step
	values  [3][windowLength]float32
}

// windows keeps an even sample of a gyro's windows, since which of them are in
// flight is known only when the log ends.
type windows struct {
	kept      []*gyroWindow
	seen      int // samples
	thinnings int // one window in 2^thinnings is kept
}

func (w *windows) add(time float64, gyro []float64) {
	number, i := w.seen/windowLength, w.seen%windowLength
	if w.seen++; number&(1<<w.thinnings-1) != 0 {
		return
	}
	if i == 0 {
		if len(w.kept) == maxWindows {
			for j := range maxWindows / 2 {
				w.kept[j] = w.kept[2*j]
			}
			w.kept, w.thinnings = w.kept[:maxWindows/2], w.thinnings+1
		}
		w.kept = append(w.kept, &gyroWindow{interval: interval{time, time}})
	}
	open := w.kept[len(w.kept)-1]
	open.to, open.longest = time, max(open.longest, time-open.to)
	for axis, v := range gyro {
		open.values[axis][i] = float32(v)
	}
}

// spectrum returns Welch's estimate from the fastest gyro that is faster than
// the loops' own signals, or nil.
func (p *plan) spectrum() (best *Spectrum) {
	const fewest = 8
	for i := range p.tracks {
		t := &p.tracks[i]
		kept := t.windows.kept
		if t.windows.seen%windowLength != 0 && len(kept) > 0 {
			kept = kept[:len(kept)-1] // it may be unfinished
		}
		kept = slices.DeleteFunc(slices.Clone(kept), func(w *gyroWindow) bool {
			return w.longest > 3*(w.to-w.from)/windowLength || w.to-w.from > windowLength*p.lead.step/1.5 ||
				!slices.ContainsFunc(p.spans, func(s interval) bool { return s.from <= w.from && w.to <= s.to })
		})
		if len(kept) < fewest {
			continue
		}
		if s := welch(kept); best == nil || s.StepHz > best.StepHz {
			best, s.From = s, t.stream
		}
	}
	return best
}

func welch(windows []*gyroWindow) *Spectrum {
	var seconds float64
	for _, w := range windows {
		seconds += w.to - w.from
	}
	hz := float64(len(windows)) * (windowLength - 1) / seconds
	taper := window.Hann(slices.Repeat([]float64{1}, windowLength))
	scale := 2 / (hz * floats.Dot(taper, taper) * float64(len(windows)))
	s, fft, x := &Spectrum{StepHz: round(hz/windowLength, 6), Windows: len(windows)}, fourier.NewFFT(windowLength), make([]float64, windowLength)
	var bins []complex128
	for axis := range s.Power {
		power := make([]float64, windowLength/2+1)
		for _, w := range windows {
			for i, v := range w.values[axis] {
				x[i] = min(max(float64(v), -maxRate), maxRate)
			}
			floats.AddConst(-floats.Sum(x)/windowLength, x)
			floats.Mul(x, taper)
			bins = fft.Coefficients(bins, x)
			for i, c := range bins {
				power[i] += scale * (real(c)*real(c) + imag(c)*imag(c))
			}
		}
		for i, v := range power {
			power[i] = round(v, 4)
		}
		s.Power[axis] = power
	}
	return s
}
