package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog/logfile"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/plant/multicopter"
	"github.com/hindgain/hindgain/problem"
)

// SimJob is the work of `collect sim`.
type SimJob struct {
	Problem, Plant, Out string
	Episodes            int // 0 leaves the problem file's
	Seed                uint64
}

// CollectSim flies a plant and writes the dataset.
func CollectSim(ctx context.Context, j SimJob) (*collect.Contents, error) {
	if err := guard([]string{j.Out}, j.Problem, j.Plant); err != nil {
		return nil, err
	}
	s, err := problem.Load(j.Problem)
	if err != nil {
		return nil, err
	}
	if j.Episodes != 0 {
		s.Collect.Episodes = j.Episodes
	}
	if multicopter.Is(j.Plant) {
		return flyMulticopter(ctx, j, s)
	}
	sim, err := plant.Load(j.Plant, s)
	if err != nil {
		return nil, err
	}
	if namedAsLog(j.Out) {
		return nil, fault.Input("only a plant of kind multicopter writes a flight log; name the output as a .parquet file")
	}
	src, err := collect.Sim(s, sim, j.Seed)
	if err != nil {
		return nil, err
	}
	return store(ctx, j.Out, src)
}

// flyMulticopter flies a vehicle under its autopilot. It writes the autopilot's
// own log if the output is named as one, and otherwise imports the logs.
func flyMulticopter(ctx context.Context, j SimJob, s problem.Spec) (*collect.Contents, error) {
	vehicle, err := multicopter.Load(j.Plant)
	if err != nil {
		return nil, err
	}
	sorties, err := multicopter.SortiesOf(s.Collect, j.Seed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", j.Problem, err)
	}
	extension := strings.ToLower(filepath.Ext(j.Out))
	asLog := namedAsLog(j.Out) || extension == ".log"
	if asLog && (extension != vehicle.LogExtension() || len(sorties) > 1) {
		return nil, fault.Input("this vehicle logs one episode to a %s file; name the output so, or as .parquet, or change autopilot.firmware in %s", vehicle.LogExtension(), j.Plant)
	}
	var surveys []*autopilot.Surveyed
	for i, sortie := range sorties {
		var data bytes.Buffer
		if err := vehicle.Fly(ctx, &data, sortie); err != nil {
			return nil, err
		}
		name := fmt.Sprint("simulated-", i+1, vehicle.LogExtension())
		if asLog {
			name = filepath.Base(j.Out)
		}
		log, err := logfile.FromBytes(name, data.Bytes())
		if err != nil {
			return nil, err
		}
		survey, err := autopilot.Survey(ctx, name, log)
		if err != nil {
			return nil, err
		}
		if surveys = append(surveys, survey); asLog {
			return collect.ContentsOfLog(log.Format(), survey), replace(ctx, output{j.Out, func(w io.Writer) error { _, err := data.WriteTo(w); return err }})
		}
	}
	src, err := autopilot.Pool(surveys...)
	if err != nil {
		return nil, err
	}
	return storeFlights(ctx, j.Out, src)
}

// store writes a dataset and describes it.
func store(ctx context.Context, path string, src dataset.Source) (*collect.Contents, error) {
	contents := collect.ContentsOf(src.Meta())
	return contents, replace(ctx, output{path, func(out io.Writer) error {
		w, err := dataset.NewWriter(out, src.Meta())
		if err == nil {
			err = src.Scan(ctx, func(e *dataset.Episode) error { contents.Add(e); return w.Add(e) })
		}
		if err != nil {
			return err
		}
		// An importer may have learned more while it read.
		w.Meta = src.Meta()
		contents.Notes = w.Meta.Notes
		return w.Close()
	}})
}
