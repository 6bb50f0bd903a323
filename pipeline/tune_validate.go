package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/plant/multicopter"
	"github.com/hindgain/hindgain/tune"
	"github.com/hindgain/hindgain/validate"
)

// loadFlights reads flight logs, or the datasets that were made of some.
func loadFlights(ctx context.Context, paths []string) (meta dataset.Meta, flights []*autopilot.Flight, err error) {
	var src dataset.Source
	if len(paths) > 0 && strings.EqualFold(filepath.Ext(paths[0]), ".parquet") {
		src, err = dataset.Open(ctx, paths, nil, nil)
	} else {
		src, err = openFlights(ctx, paths)
	}
	if err != nil {
		return meta, nil, err
	}
	flights, err = autopilot.Load(ctx, src)
	return src.Meta(), flights, err
}

// validateAutopilot judges a gain file of kind pid.
func validateAutopilot(ctx context.Context, g *controllers.Gains, j ValidateJob) (*validate.Report, error) {
	if j.Problem != "" {
		return nil, fault.Input("an autopilot's gains are judged against the flown ones; leave --problem out")
	}
	count, err := j.SampleCount()
	if err != nil {
		return nil, err
	}
	on := validate.HeldOut(g.Autopilot)
	if j.Holdout != nil {
		on, err = otherFlight(ctx, g, j, count)
	} else if j.Plant != "" {
		on, err = simulatedAirframes(g.Autopilot, j, count)
	}
	if err != nil {
		return nil, err
	}
	r, err := validate.RunAutopilot(ctx, g.Autopilot, on, j.Options)
	if err != nil {
		return nil, err
	}
	r.Autopilot.Timeline = g.Timeline
	return r, nil
}

// otherFlight identifies the vehicle afresh from flights that the fit never saw.
func otherFlight(ctx context.Context, g *controllers.Gains, j ValidateJob, count int) (on validate.Airframes, err error) {
	meta, flights, err := loadFlights(ctx, j.Holdout)
	if err != nil {
		return on, err
	}
	for _, source := range meta.Sources {
		for _, used := range g.Data {
			if used.Hash() == source.Hash() {
				return on, fault.Input("the gains were fitted to %s, so it is not held out; give another flight, or leave --holdout out", source.Name)
			}
		}
	}
	ours := g.Autopilot
	if i := slices.IndexFunc(flights, func(f *autopilot.Flight) bool { return !ours.Flew(f.Firmware, f.VehicleID) }); i >= 0 {
		return on, fault.Input("%s is from another vehicle than the gains; give a flight of the same one", flights[i].Source)
	}
	other, err := tune.Learner{Seed: j.Seed}.Identify(ctx, flights, count)
	if err != nil {
		return on, err
	}
	for i, axis := range other.Axes {
		if axis.Verdict == controllers.Refused && ours.Axes[i].Verdict != controllers.Refused {
			return on, fault.Data("the held-out flight cannot judge %s. %s %s", axis.Name, axis.Reason, axis.Next)
		}
	}
	on = validate.HeldOut(other)
	on.Uncertainty = "bootstrap draws of a model identified from another flight"
	return on, nil
}

// simulatedAirframes draws on the true dynamics in a plant file.
func simulatedAirframes(a *controllers.Autopilot, j ValidateJob, count int) (on validate.Airframes, err error) {
	v, err := multicopter.Load(j.Plant)
	if _, missing := os.Stat(j.Plant); missing == nil && !multicopter.Is(j.Plant) {
		return on, fault.Input("%s is not a plant of kind multicopter, which an autopilot's gains need; give one, or another flight with --holdout", j.Plant)
	} else if err != nil {
		return on, err
	}
	if v.Autopilot.Firmware != a.Firmware {
		return on, fault.Input("%s flies %s but the gains are for %s; give the plant that was flown", j.Plant, v.Autopilot.Firmware, a.Firmware)
	}
	on = validate.Airframes{Evidence: validate.Simulated, Uncertainty: fmt.Sprintf("vehicles within ±%g%% of the plant file's gain, lag and delay", 100*v.Spread())}
	for i, m := range v.Models() {
		on.Models[i] = &m
	}
	for sample := range count {
		for i, m := range v.Draw(stream.New(j.Seed, stream.Validate, sample)) {
			on.Draws[i] = append(on.Draws[i], m)
		}
	}
	return on, nil
}
