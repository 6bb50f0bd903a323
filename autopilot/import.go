package autopilot

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog"
	"github.com/hindgain/hindgain/flightlog/logfile"
)

// Survey reads a log once and describes its flight, without the columns. name
// becomes the flight's Source.
func Survey(ctx context.Context, name string, log Log) (*Surveyed, error) {
	var fw firmware = ardupilot{}
	if log.Format() == logfile.ULog {
		fw = px4{}
	}
	s, err := newSurvey(ctx, log, fw)
	if err != nil {
		return nil, err
	}
	p := newPlan(name, log, fw, s)
	p.layOut(p.step())
	return &Surveyed{p.Flight, &s.Index, p}, nil
}

// Surveyed is a log that has been read once.
type Surveyed struct {
	Flight *Flight
	Index  *flightlog.Index
	plan   *plan
}

// step returns the step at which the log alone would be resampled.
func (p *plan) step() float64 {
	if len(p.spans) == 0 {
		return math.Inf(1)
	}
	return max(p.lead.step, finestStep)
}

// Pool returns the flights of one vehicle as a dataset, with the step of the
// fastest log. Each scan of it reads the logs again, in bounded memory. A log
// with nothing usable adds only its description.
func Pool(logs ...*Surveyed) (dataset.Source, error) {
	if len(logs) == 0 {
		return nil, fault.Input("no log was given")
	}
	p := &pool{meta: dataset.Meta{Dt: math.Inf(1), States: stateNames, HasRef: true,
		StateUnits: []string{"rad/s", "rad/s", "rad/s", "rad", "rad", "rad"}}}
	var flights []*Flight
	for _, log := range logs {
		p.meta.Dt, flights = min(p.meta.Dt, log.plan.step()), append(flights, log.Flight)
	}
	if err := oneVehicle(flights); err != nil {
		return nil, err
	}
	for i, log := range logs {
		// The layout is this pool's own, so that a log can join several.
		own, f := *log.plan, *log.Flight
		own.Flight, f.Segments, flights[i] = &f, slices.Clone(f.Segments), &f
		own.layOut(p.meta.Dt)
		p.plans, p.meta.Timeline = append(p.plans, &own), append(p.meta.Timeline, f.Timeline...)
		for _, s := range f.Segments {
			p.meta.Rows += int64(s.Rows) + 1
			p.sticks, p.sweeps = p.sticks || s.HasSticks, p.sweeps || s.Swept != [3]Injection{}
		}
		for _, note := range f.Notes {
			p.meta.Notes = append(p.meta.Notes, f.Source+": "+note)
		}
	}
	if p.meta.Rows == 0 {
		p.meta.Dt = 1.0 / minLogHz
	}
	if p.meta.Inputs = inputNames; p.sticks {
		p.meta.Inputs = slices.Concat(p.meta.Inputs, stickNames)
	}
	if p.sweeps {
		p.meta.Inputs = slices.Concat(p.meta.Inputs, sweepNames)
	}
	p.meta.InputUnits = make([]string, len(p.meta.Inputs))
	p.meta.InputUnits[colYawRateCommand-colCommand] = "rad/s"
	var err error
	p.meta.Flight, err = json.Marshal(stored{flights})
	return p, err
}

// oneVehicle refuses flights that are plainly of different vehicles.
func oneVehicle(flights []*Flight) error {
	known := flights[0]
	for _, f := range flights {
		const remedy = "give the logs of one vehicle at a time, or use `hindgain batch`"
		if f.Firmware != known.Firmware {
			return fault.Input("%s is from %s but %s is from %s; "+remedy, known.Source, FirmwareName(known.Firmware), f.Source, FirmwareName(f.Firmware))
		} else if known.VehicleID == "" {
			known = f
		} else if f.VehicleID != "" && f.VehicleID != known.VehicleID {
			return fault.Input("%s and %s are from different flight controllers; "+remedy, known.Source, f.Source)
		}
	}
	return nil
}

// FirmwareName returns a firmware's name as its makers write it.
func FirmwareName(f pid.Firmware) string {
	if f == pid.PX4 {
		return "PX4"
	}
	return "ArduPilot"
}

type pool struct {
	meta           dataset.Meta
	plans          []*plan
	sticks, sweeps bool
}

func (p *pool) Meta() dataset.Meta { return p.meta }

// Scan resamples on another goroutine, far enough ahead to go on while the
// visitor writes a row group.
func (p *pool) Scan(ctx context.Context, visit func(*dataset.Episode) error) error {
	const ahead = 24
	group, inner := errgroup.WithContext(ctx)
	belt := conveyor{inner, make(chan *block, ahead), make(chan *block, ahead)}
	for range min(ahead, 2+p.meta.Rows/(8*dataset.BlockRows)) {
		belt.free <- nil
	}
	group.Go(func() error {
		defer close(belt.full)
		for _, plan := range p.plans {
			if err := plan.resample(belt); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		zeros := make([]float64, dataset.BlockRows)
		for b := range belt.full {
			if err := visit(p.episode(b, zeros)); err != nil {
				return err
			}
			belt.free <- b
		}
		return nil
	})
	return group.Wait()
}

// episode returns a view of a block with the dataset's columns.
func (p *pool) episode(b *block, zeros []float64) *dataset.Episode {
	c := b.columns[:]
	e := &dataset.Episode{X: c[:colRateSetpoint], Ref: c[colRateSetpoint:colCommand], U: slices.Clone(c[colCommand:colStick]), Time: b.time, Continues: b.continues}
	if p.sticks {
		e.U = append(e.U, c[colStick:colSweep]...)
	}
	for i := 0; p.sweeps && i < len(b.segment.Swept); i++ {
		if e.U = append(e.U, zeros); b.segment.Swept[i] != "" {
			e.U[len(e.U)-1] = c[colSweep]
		}
	}
	for i := range e.U {
		e.U[i] = e.U[i][:e.Len()]
	}
	return e
}
