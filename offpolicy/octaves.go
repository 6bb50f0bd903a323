package offpolicy

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// octave is one stage of a filter bank. It low-passes its columns twice and thins
// them for the next stage, and keeps what is fast in the result as its own band.
//
// Linear dynamics survive a common filter exactly, so every band gives true
// Bellman equations. In a narrow band the large, slow signals no longer multiply
// the noise on the small, quick ones. The filters restart with each episode, so
// results do not depend on how episodes are split across files.
type octave struct {
	pole   float64
	leak   float64 // the share of its band that is filtered only once
	stride int     // rows in, per row out
	last   bool    // its band keeps all that is slower too

	memory     [3][]float64
	skip       int // rows until the next that is kept
	kept, slow [][]float64
}

// The first stage keeps one row in firstStride, and each later one half of what is
// left. The poles, per row of a stage, were chosen on the wings' noisy fits.
const (
	octaves, firstStride = 5, 4
	firstPole, bandPole  = 0.87, 0.7
	// firstLeak keeps something of a plant that moves as fast as it is sampled.
	firstLeak = 0.15
)

// newBank returns the stages for columns of the given width, fastest first.
func newBank(width int) []*octave {
	bank := make([]*octave, octaves)
	for i := range bank {
		o := &octave{pole: bandPole, stride: 2, last: i == octaves-1, slow: make([][]float64, width), kept: make([][]float64, width)}
		if i == 0 {
			o.pole, o.stride, o.leak = firstPole, firstStride, firstLeak
		}
		for j := range o.memory {
			o.memory[j] = make([]float64, width)
		}
		bank[i] = o
	}
	return bank
}

// restart begins an episode. The first stage keeps the first row, so that an
// episode of one step counts.
func (o *octave) restart() {
	if o.skip = 1; o.stride == firstStride {
		o.skip = 0
	}
	for _, memory := range o.memory {
		clear(memory)
	}
}

// split writes the stage's band into its first argument, and overwrites columns.
// Its result is valid until the next call.
func (o *octave) split(into, columns [][]float64) (slower [][]float64) {
	lowPass(columns, o.memory[0], o.pole)
	o.thin(into, columns)
	lowPass(columns, o.memory[1], o.pole)
	o.thin(o.kept, columns)
	o.skip = o.thin(o.slow, columns)
	lowPass(o.slow, o.memory[2], bandPole)
	for i, band := range into {
		floats.Scale(o.leak, band)
		floats.AddScaled(band, 1-o.leak, o.kept[i])
		if !o.last {
			floats.Sub(band, o.slow[i])
		}
	}
	return o.kept
}

// thin copies the rows that the stage keeps, and returns the next block's skip.
func (o *octave) thin(into, columns [][]float64) int {
	rows := len(columns[0])
	count := (rows - o.skip + o.stride - 1) / o.stride
	for i, column := range columns {
		thinned, at := slices.Grow(into[i][:0], count)[:count], o.skip
		for k := range thinned {
			thinned[k], at = column[at], at+o.stride
		}
		into[i] = thinned
	}
	return o.skip + count*o.stride - rows
}

// lowPass filters each column in place, from and to its entry of memory.
func lowPass(columns [][]float64, memory []float64, alpha float64) {
	gain, i := 1-alpha, 0
	// Four at once, because each filter must wait for its own last result.
	for ; i+4 <= len(columns); i += 4 {
		a := columns[i]
		b, c, d := columns[i+1][:len(a)], columns[i+2][:len(a)], columns[i+3][:len(a)]
		fa, fb, fc, fd := memory[i], memory[i+1], memory[i+2], memory[i+3]
		for k := range a {
			fa, fb, fc, fd = alpha*fa+gain*a[k], alpha*fb+gain*b[k], alpha*fc+gain*c[k], alpha*fd+gain*d[k]
			a[k], b[k], c[k], d[k] = fa, fb, fc, fd
		}
		memory[i], memory[i+1], memory[i+2], memory[i+3] = fa, fb, fc, fd
	}
	for ; i < len(columns); i++ {
		f := memory[i]
		for k, v := range columns[i] {
			f = alpha*f + gain*v
			columns[i][k] = f
		}
		memory[i] = f
	}
}
