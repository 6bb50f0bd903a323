package mapped

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/dataset"
)

// Shares of a step within which two times are the same: on any clock, and on
// even ones, whose streams are stamped a moment apart.
const roundoff, moment = 1e-3, 0.1

// emitter is the part of a [grid] that turns instants into episodes.
type emitter struct {
	visit     func(*dataset.Episode) error
	block     *dataset.Episode
	scratch   []float64
	continues bool // the last instant ended a step that was emitted
	ledger    ledger
}

// emit samples every signal at the instants, and visits each unbroken run.
func (g *grid) emit() error {
	n := len(g.instants) - 1
	if n < 1 {
		return nil
	}
	g.fill(n)
	for from := 0; from < n; from++ {
		to := from
		for to < n && g.linked[to+1] {
			to++
		}
		if to > from {
			e := g.block.Slice(from, to, 0)
			e.Time, e.Continues = g.instants[from], from == 0 && g.continues
			g.ledger.use(e, g.instants[to])
			if err := g.visit(e); err != nil {
				return err
			}
		}
		from = to
	}
	g.continues = g.linked[n]
	return nil
}

// fill writes n steps of the block, and unlinks those that lack a value.
func (g *grid) fill(n int) {
	slack := roundoff * g.dt
	if g.locked {
		slack = moment * g.pacer.period
	}
	same := make(map[*track]bool, len(g.tracks))
	for _, t := range g.tracks {
		same[t] = t.locate(g.instants, min(slack, moment*t.period))
	}
	lanes := g.lanes
	for _, s := range g.signals {
		own := lanes[:len(s.terms)]
		lanes = lanes[len(own):]
		columns := [...][][]float64{state: g.block.X, ref: g.block.Ref, input: g.block.U, dither: g.block.Dither}[s.role]
		if columns == nil {
			continue // another recording has no dither
		}
		dst := columns[s.index][:n]
		if !s.role.overStep() {
			dst = dst[:n+1]
		}
		for i, l := range own {
			values := g.scratch[:len(dst)]
			if same[l.track] {
				values = l.values[l.track.at[0]:][:len(dst)]
			} else {
				l.sample(values, g.instants, min(slack, moment*l.period))
			}
			if i == 0 {
				floats.ScaleTo(dst, l.weight, values)
			} else {
				floats.AddScaled(dst, l.weight, values)
			}
		}
		if s.offset != 0 {
			floats.AddConst(s.offset, dst)
		}
		if s.role == ref {
			g.follow(dst, s.index)
		}
		g.unlink(dst, !s.role.overStep())
	}
}

// follow moves the reference of a state that wraps by whole turns, to lie
// nearest it.
func (g *grid) follow(reference []float64, index int) {
	for _, l := range g.lanes {
		if turn := l.turn(); turn > 0 && l.signal.index == index {
			for k, x := range g.block.X[index][:len(reference)] {
				reference[k] += turn * math.Round((x-reference[k])/turn)
			}
			return
		}
	}
}

// unlink breaks the steps that start at a missing value, and those that end at
// one too if it is of an instant.
func (g *grid) unlink(values []float64, ofInstants bool) {
	if floats.Dot(values, values) <= largest*largest {
		return
	}
	for k, v := range values {
		if !present(v) && k+1 < len(g.linked) {
			g.linked[k+1] = false
		}
		if !present(v) && ofInstants {
			g.linked[k] = false
		}
	}
}

// notes says what the scan found.
func (g *grid) notes() (notes []string) {
	for _, l := range g.lanes {
		if l.turn() > 0 {
			notes = append(notes, fmt.Sprintf("%s wraps around, and was unwrapped", l.header))
		}
	}
	return append(notes, g.ledger.notes()...)
}
