package mapped

import (
	"math"
	"path/filepath"
	"slices"

	"github.com/hindgain/hindgain/dataset"
)

// grid is the [receiver] that resamples: it lays instants dt apart over each
// take, and emits the episodes that have every signal at them.
//
// Where the pacer's clock is even the instants are its own samples, so nothing
// is interpolated. Otherwise they run free from the start of the episode.
type grid struct {
	*recording
	dt     float64
	tracks []*track
	lanes  []*lane
	pacer  *lane
	// reach is how far rows must extend past an instant to settle it.
	reach, newest float64
	waiting       int  // rows added since instants were last laid
	aligned       bool // the steps must fall where the pacer's value changes

	// The current run of instants. sample is the pacer's last one at or before
	// instant, or else the one that will start the next run.
	running, free         bool
	sample                int
	instant, start, drift float64
	steps                 int

	instants []float64
	linked   []bool // whether each instant is one step after the one before
	emitter
}

func newGrid(r *recording, meta dataset.Meta, visit func(*dataset.Episode) error) *grid {
	g := &grid{recording: r, dt: meta.Dt}
	g.emitter = emitter{visit: visit, block: dataset.NewEpisode(meta, dataset.BlockRows), scratch: make([]float64, dataset.BlockRows+1),
		ledger: ledger{source: filepath.Base(r.table.Path), dt: meta.Dt}}
	var shared *track
	for slot, t := range r.terms {
		l := &lane{term: t, slot: slot, track: shared, dials: slices.Clone(t.dials)}
		if !t.dense || shared == nil {
			l.track = &track{pace: t.pace}
			g.tracks = append(g.tracks, l.track)
		}
		if t.dense {
			shared = l.track
		}
		for i := range t.dials {
			l.homes = append(l.homes, t.dials[i].home())
		}
		l.track.lanes, g.lanes = append(l.track.lanes, l), append(g.lanes, l)
		if t == r.pacer {
			g.pacer = l
		}
		if !t.standing {
			g.reach = max(g.reach, t.gap+2*g.dt)
		}
	}
	p := r.pacer
	whole := p.hold > g.dt/2 && math.Abs(p.hold/g.dt-math.Round(p.hold/g.dt)) < steady
	g.aligned = r.locked && g.dt > 1.5*p.period && whole && (p.signal.role == input || p.punctual)
	return g
}

func (g *grid) add(time []float64, values [][]float64) error {
	for _, t := range g.tracks {
		t.add(time, values)
	}
	g.ledger.saw(time[0], time[len(time)-1])
	g.newest, g.waiting = time[len(time)-1], g.waiting+len(time)
	if g.waiting < max(dataset.BlockRows, len(g.pacer.track.time)/2) {
		return nil
	}
	horizon := g.newest - g.reach
	if err := g.lay(horizon); err != nil {
		return err
	}
	if g.running {
		horizon = g.instant
	}
	for _, t := range g.tracks {
		old := max(0, t.before(horizon-g.dt))
		if t == g.pacer.track {
			old = min(old, g.sample)
			g.sample -= old
		}
		t.drop(old)
	}
	return nil
}

func (g *grid) end() error {
	if !g.ledger.open {
		return nil
	}
	err := g.lay(math.Inf(1))
	for _, t := range g.tracks {
		t.drop(len(t.time))
	}
	g.sample, g.running, g.continues = 0, false, false
	g.ledger.end()
	return err
}

func (g *grid) skip(from, to float64) { g.ledger.skip(from, to) }

// lay lays and emits the instants up to horizon, a block at a time.
func (g *grid) lay(horizon float64) error {
	g.waiting = 0
	for more := true; more; {
		g.instants, g.linked = g.instants[:0], g.linked[:0]
		if g.running {
			g.instants, g.linked = append(g.instants, g.instant), append(g.linked, false)
		} else {
			g.continues = false
		}
		for more && len(g.instants) <= dataset.BlockRows {
			more = g.next(horizon)
		}
		if err := g.emit(); err != nil {
			return err
		}
	}
	return nil
}

// next lays one more instant, unless that would be past horizon.
func (g *grid) next(horizon float64) bool {
	time := g.pacer.track.time
	if g.running && g.instant > horizon {
		return false
	}
	linked := g.running && (g.free && g.runFree() || !g.free && g.runLocked())
	g.running = linked
	if !linked {
		if g.sample >= len(time) || time[g.sample] > horizon {
			return false
		}
		g.instant, g.running, g.drift = time[g.sample], true, 0
		g.free, g.start, g.steps = !g.locked, g.instant, 0
	}
	g.instants, g.linked = append(g.instants, g.instant), append(g.linked, linked)
	return true
}

// runLocked moves to the pacer's sample one step on, if there is one.
func (g *grid) runLocked() bool {
	t, want, i := g.pacer.track, g.instant+g.dt, g.sample
	for i+1 < len(t.time) && t.time[i+1]-want <= math.Abs(t.time[i]-want) {
		i++
		if g.aligned && t.time[i] < want-t.period/2 && g.pacer.values[i] != g.pacer.values[i-1] {
			g.sample = i
			return false
		}
	}
	// A late sample is still the next one; a lost one is not.
	const late, memory, adrift = 0.45, 0.98, 0.75
	miss := t.time[i] - want
	if math.Abs(miss) > late*t.period+t.quantum || i == g.sample {
		if g.sample+1 < len(t.time) && t.time[g.sample+1]-g.instant > g.dt+t.period/2 && t.time[g.sample+1]-g.instant <= t.gap {
			return g.bridge()
		}
		g.sample++
		return false
	}
	// Misses that keep one sign mean that the rate has changed.
	g.drift = memory*g.drift + miss
	if math.Abs(g.drift) > adrift*g.dt+t.quantum {
		return g.bridge()
	}
	g.sample, g.instant = i, t.time[i]
	return true
}

// bridge leaves the pacer's samples for the rest of the run.
func (g *grid) bridge() bool {
	g.free, g.start, g.steps = true, g.instant, 0
	return g.runFree()
}

// runFree moves one step on, unless that is into a gap.
func (g *grid) runFree() bool {
	t, want := g.pacer.track, g.start+float64(g.steps+1)*g.dt
	i := g.sample
	for i+1 < len(t.time) && t.time[i+1] <= want+roundoff*g.dt {
		i++
	}
	if want-t.time[i] <= roundoff*g.dt && i > g.sample {
		want = t.time[i]
	} else if i+1 == len(t.time) || t.time[i+1]-t.time[i] > t.gap || want == g.instant {
		g.sample = i + 1
		return false
	}
	g.sample, g.instant, g.steps = i, want, g.steps+1
	return true
}
