// Package collect is the first stage: it turns a simulated plant, a flight log
// or a table of recordings into a dataset.
package collect

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/progress"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

const defaultEpisodes = 10

// Sim returns the episodes that the problem's baseline flies on a simulator,
// with exploration. They are flown when scanned, and depend only on the seed.
func Sim(s problem.Spec, sim *plant.Simulator, seed uint64) (dataset.Source, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	r := &simulation{spec: s, sim: sim, meta: dataset.MetaOf(s, sim.Dt), episodes: cmp.Or(s.Collect.Episodes, defaultEpisodes), steps: s.Collect.Steps(sim.Dt)}
	r.meta.Seed, r.meta.Rows = seed, int64(r.episodes)*int64(r.steps+1)
	r.meta.HasRef, r.meta.HasDither = s.Training().Task.Reference.Stated(), true
	if int64(r.episodes)*int64(r.steps) > problem.MaxSteps {
		return nil, fault.Input("%d episodes of %d steps are over the limit of %d steps; lower collect.episodes or collect.seconds", r.episodes, r.steps, problem.MaxSteps)
	}
	return r, nil
}

type simulation struct {
	spec            problem.Spec
	sim             *plant.Simulator
	meta            dataset.Meta
	episodes, steps int
}

func (r *simulation) Meta() dataset.Meta { return r.meta }

// lane carries one worker's blocks to the reader and back.
type lane struct{ free, full chan *dataset.Episode }

// Scan flies episode i on worker i mod workers, and reads the workers in turn.
func (r *simulation) Scan(ctx context.Context, visit func(*dataset.Episode) error) error {
	// Enough blocks to keep flying while the reader writes a row group.
	const rowsAhead = 1 << 16
	blockSteps := min(r.steps, dataset.BlockRows)
	lanes := make([]lane, min(r.episodes, runtime.GOMAXPROCS(0)))
	ahead := int(min(64, int64(max(2, rowsAhead/blockSteps/len(lanes))), r.meta.Rows/int64(blockSteps)+1))
	group, inner := errgroup.WithContext(ctx)
	for w := range lanes {
		l := lane{make(chan *dataset.Episode, ahead), make(chan *dataset.Episode, ahead)}
		lanes[w] = l
		group.Go(func() error {
			for range ahead {
				l.free <- dataset.NewEpisode(r.meta, blockSteps)
			}
			for i := w; i < r.episodes; i += len(lanes) {
				if err := r.fly(inner, i, l); err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		for i := range r.episodes {
			l := lanes[i%len(lanes)]
			for from := 0; from < r.steps; from += blockSteps {
				select {
				case <-inner.Done():
					return inner.Err()
				case e := <-l.full:
					if err := visit(e.Slice(0, min(blockSteps, r.steps-from), 0)); err != nil {
						return err
					}
					l.free <- e
				}
			}
			progress.Report(ctx, "flying", int64(i+1), int64(r.episodes))
		}
		return nil
	})
	return group.Wait()
}

func (r *simulation) fly(ctx context.Context, episode int, l lane) error {
	rng, dt := stream.New(r.meta.Seed, stream.Train, episode), r.meta.Dt
	var p plant.Plant
	if r.spec.Collect.Vary {
		p = r.sim.Sample(episode, rng)
	} else {
		p = r.sim.Nominal.Draw(rng)
	}
	baseline := controllers.Baseline(r.spec, dt, r.spec.Limits.Tightest(r.sim.Limits, len(r.spec.Inputs)))
	var block *dataset.Episode
	row, reached := 0, 0
	finished := plant.TrainingFlight(r.spec, dt, baseline, rng).Fly(p, func(s *plant.Sample) bool {
		reached = s.K
		if block != nil && (row == block.Len() || s.U == nil) {
			store(block.X, row, s.X)
			store(block.Ref, row, s.Ref)
			l.full <- block
			block = nil
		}
		if s.U == nil {
			return true
		}
		if block == nil {
			select {
			case block = <-l.free:
				block.Time, block.Continues, row = float64(s.K)*dt, s.K > 0, 0
			case <-ctx.Done():
				return false
			}
		}
		store(block.X, row, s.X)
		store(block.Ref, row, s.Ref)
		store(block.U, row, s.U)
		store(block.Dither, row, s.Dither)
		row++
		return true
	})
	if finished || ctx.Err() != nil {
		return ctx.Err()
	}
	return fault.Input("the plant ran away %.3g s into an episode; give a baseline that stabilises it (check the signs), or shorten collect.seconds", float64(reached)*dt)
}

func store(columns [][]float64, row int, values []float64) {
	for i, column := range columns {
		column[row] = values[i]
	}
}
