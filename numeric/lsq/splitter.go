package lsq

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/numeric/kernel"
)

const (
	// Octaves is the number of Haar levels. One more band holds all that is slower.
	Octaves = 7

	span  = 1 << Octaves // rows that the slowest band combines
	chunk = 4 * span     // rows transformed at once
)

// Splitter sorts the rows of a time series into [Bands]. Every column meets the
// same linear operations, so a linear relation between columns holds exactly in
// each band. The result does not depend on how a series is cut into blocks.
type Splitter struct {
	pole   float64
	memory []float64
	stage  [][]float64 // filtered rows that await the transform
	staged int
	folds  [][Octaves + 1]pile
	fold   int
}

// pile is one band's sums, and the rows not yet in them.
type pile struct {
	columns [][]float64
	// Each flush multiplies into batch, and adds that to high + low.
	batch, high, low [][]float64
	held, rows       int
}

// NewSplitter returns a splitter for rows r of the given width, which it passes
// through f ← pole·f + r and then a Haar transform. With several folds,
// successive stretches of a series go to each in turn.
func NewSplitter(width, folds int, pole float64) *Splitter {
	s := &Splitter{pole: pole, memory: make([]float64, width), folds: make([][Octaves + 1]pile, folds)}
	length := chunk
	if folds > 1 {
		length = span
	}
	s.stage = grid(width, length)
	products := grid(width, width)
	for f := range s.folds {
		for b := range s.folds[f] {
			s.folds[f][b] = pile{columns: grid(width, length/2+span/2), high: grid(width, width), low: grid(width, width), batch: products}
		}
	}
	return s
}

func grid(count, length int) [][]float64 {
	// The padding keeps columns from sharing cache sets.
	all, rows := make([]float64, count*(length+8)), make([][]float64, count)
	for i := range rows {
		rows[i] = all[i*(length+8):][:length]
	}
	return rows
}

// Add takes in the next rows of the series, given as columns.
func (s *Splitter) Add(columns [][]float64) {
	for from, rows := 0, len(columns[0]); from < rows; {
		count := min(rows-from, len(s.stage[0])-s.staged)
		s.filter(columns, from, count)
		if from, s.staged = from+count, s.staged+count; s.staged == len(s.stage[0]) {
			s.transform()
		}
	}
}

// Break ends a series; the next row starts another.
func (s *Splitter) Break() {
	if s.staged > 0 {
		s.transform()
	}
	clear(s.memory)
	// No batch spans two series, so each adds the same whatever came before it.
	for f := range s.folds {
		for b := range s.folds[f] {
			s.folds[f][b].flush()
		}
	}
}

// filter works on four columns at once, because each filter must wait for its
// own last result. A last group of fewer repeats a column.
func (s *Splitter) filter(columns [][]float64, from, count int) {
	last, m, pole := len(columns)-1, s.memory, s.pole
	for i := 0; i <= last; i += 4 {
		j, k, l := min(i+1, last), min(i+2, last), min(i+3, last)
		a, b, c, d := columns[i][from:][:count], columns[j][from:][:count], columns[k][from:][:count], columns[l][from:][:count]
		oa, ob, oc, od := s.stage[i][s.staged:][:count], s.stage[j][s.staged:][:count], s.stage[k][s.staged:][:count], s.stage[l][s.staged:][:count]
		fa, fb, fc, fd := m[i], m[j], m[k], m[l]
		for t := range a {
			fa, fb, fc, fd = pole*fa+a[t], pole*fb+b[t], pole*fc+c[t], pole*fd+d[t]
			oa[t], ob[t], oc[t], od[t] = fa, fb, fc, fd
		}
		m[i], m[j], m[k], m[l] = fa, fb, fc, fd
	}
}

// transform empties the stage into the piles. It leaves out Haar's factors of
// 1/√2, which Bands restores.
func (s *Splitter) transform() {
	piles, count := &s.folds[s.fold], s.staged
	slowest := &piles[Octaves]
	keep := func(at, level int) {
		scale := math.Sqrt(float64(int(span) >> level))
		for i, c := range s.stage {
			slowest.columns[i][slowest.held] = scale * c[at]
		}
		slowest.held++
	}
	for level := 0; level < Octaves && count > 0; level++ {
		if count%2 == 1 {
			keep(count-1, level)
		}
		count /= 2
		p := &piles[level]
		for i, c := range s.stage {
			haar(p.columns[i][p.held:][:count], c)
		}
		p.held += count
	}
	for at := range count {
		keep(at, Octaves)
	}
	for b := range piles {
		if piles[b].held >= span/2 {
			piles[b].flush()
		}
	}
	s.staged, s.fold = 0, (s.fold+1)%len(s.folds)
}

// haar writes the differences of c's pairs to detail, and their sums to the front of c.
func haar(detail, c []float64) {
	sums := c[:len(detail)]
	for t := range detail {
		pair := c[2*t : 2*t+2 : 2*t+2]
		detail[t], sums[t] = pair[0]-pair[1], pair[0]+pair[1]
	}
}

func (p *pile) flush() {
	if p.held == 0 {
		return
	}
	length := len(p.columns[0])
	for i, c := range p.columns {
		p.columns[i] = c[:p.held]
	}
	kernel.Gram(p.batch, p.columns)
	for i, c := range p.columns {
		p.columns[i] = c[:length]
		accumulate(p.high[i][i:], p.low[i][i:], p.batch[i][i:])
		clear(p.batch[i])
	}
	p.rows, p.held = p.rows+p.held, 0
}

// Bands returns each fold's sums, fastest band first, and starts afresh.
func (s *Splitter) Bands() []Bands {
	s.Break()
	folds := make([]Bands, len(s.folds))
	for f := range s.folds {
		for b := range s.folds[f] {
			p := &s.folds[f][b]
			take := func(sums [][]float64) *mat.Dense {
				m := Mirror(sums)
				m.Scale(1/float64(min(2<<b, span)), m)
				for _, row := range sums {
					clear(row)
				}
				return m
			}
			folds[f], p.rows = append(folds[f], Band{float64(p.rows), take(p.high), take(p.low)}), 0
		}
	}
	return folds
}

// Mirror returns the symmetric matrix that has the upper triangle of rows.
func Mirror(rows [][]float64) *mat.Dense {
	m := mat.NewDense(len(rows), len(rows), nil)
	for i, row := range rows {
		for j := i; j < len(rows); j++ {
			m.Set(i, j, row[j])
			m.Set(j, i, row[j])
		}
	}
	return m
}

// WhiteGain returns the mean square, in a band, of white noise of unit variance.
func WhiteGain(band int, pole float64) float64 {
	length := min(2<<band, span)
	// Run the filter backwards over the band's own weights, then to infinity.
	var f, sum float64
	for t := range length {
		if f = pole*f + 1; band < Octaves && t >= length/2 {
			f -= 2
		}
		sum += f * f
	}
	return (sum + f*f*pole*pole/(1-pole*pole)) / float64(length)
}
