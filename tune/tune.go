// Package tune designs a multicopter autopilot's gains from its flight logs.
//
// Each axis is identified in closed loop (package sysid), checked, and given
// the gains that minimise attitude error within the safety limits (package
// cascade) on models drawn for design. Other draws, which the design never
// sees, go into the gain file for validation. An axis that fails a check is
// refused, with the measured cause and the flight to make next.
package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/parallel"
	"github.com/hindgain/hindgain/internal/version"
	"github.com/hindgain/hindgain/problem"
)

// Learner identifies each axis and designs its cascade.
type Learner struct{ Seed uint64 }

// Fit tunes the flights of a dataset. It needs no problem, and fails with
// [fault.ErrData] if it refuses every axis.
func (l Learner) Fit(ctx context.Context, _ problem.Spec, src dataset.Source) (*controllers.Gains, error) {
	flights, err := autopilot.Load(ctx, src)
	if err != nil {
		return nil, err
	}
	a, err := l.Tune(ctx, flights)
	if err != nil {
		return nil, err
	}
	return GainFile(a)
}

// Tune decides on each axis of one vehicle. A refusal is a result, not an error.
func (l Learner) Tune(ctx context.Context, flights []*autopilot.Flight) (*controllers.Autopilot, error) {
	return l.study(ctx, flights, heldOutDraws, (*study).propose)
}

// Identify returns each axis's model with the given number of held-out draws,
// and designs nothing. An axis that passes every check of the data is kept.
func (l Learner) Identify(ctx context.Context, flights []*autopilot.Flight, draws int) (*controllers.Autopilot, error) {
	return l.study(ctx, flights, draws, func(s *study) { s.Verdict = controllers.Keep })
}

func (l Learner) study(ctx context.Context, flights []*autopilot.Flight, draws int, decide func(*study)) (*controllers.Autopilot, error) {
	if len(flights) == 0 {
		return nil, fault.Input("there is no flight to tune; name a log")
	}
	current := latest(flights)
	a := &controllers.Autopilot{Aircraft: controllers.Aircraft{Firmware: current.Firmware, FirmwareVersion: current.Version,
		Vehicle: string(current.Vehicle), VehicleID: current.VehicleID, Started: current.Started, SystemID: current.SystemID}}
	for _, f := range flights {
		if !a.Flew(f.Firmware, f.VehicleID) {
			return nil, fault.Input("%s and %s are from different vehicles; tune each by itself, or use `hindgain batch`", f.Source, current.Source)
		}
		for _, note := range f.Notes {
			a.Notes = append(a.Notes, f.Source+": "+note)
		}
		if f.Refusal != nil && len(flights) > 1 {
			a.Notes = append(a.Notes, f.Source+" was left out: "+f.Refusal.Cause)
		}
	}
	if len(flights) > 1 {
		a.Notes = append(a.Notes, "The flown parameters, which the restore file brings back, are those at the end of "+current.Source+".")
	}
	var studies [3]*study
	for i := range studies {
		studies[i] = newStudy(&a.Axes[i], i, flights, current, l.Seed)
	}
	// The same motors turn every axis, so roll and pitch each inform the others.
	var witnesses [len(studies)][]controllers.AxisModel
	err := parallel.For(ctx, "identifying", len(studies), func(i int) error {
		s := studies[i]
		if s.listen(); s.Verdict != controllers.Refused && i != yaw {
			witnesses[i] = s.witness()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return a, parallel.For(ctx, "designing", len(studies), func(i int) error {
		var motors [][]controllers.AxisModel
		for other, models := range witnesses {
			if other != i && models != nil {
				motors = append(motors, models)
			}
		}
		s := studies[i]
		if s.Verdict != controllers.Refused {
			s.identify(motors)
		}
		if s.Verdict != controllers.Refused {
			decide(s)
			s.holdOut(draws)
		}
		return nil
	})
}

// latest returns the flight whose parameters the vehicle has now: the newest if
// every log has a date, and otherwise the last named.
func latest(flights []*autopilot.Flight) *autopilot.Flight {
	known := slices.DeleteFunc(slices.Clone(flights), func(f *autopilot.Flight) bool { return len(f.Knobs[0]) == 0 })
	if len(known) == 0 {
		return flights[len(flights)-1]
	}
	if !slices.ContainsFunc(known, func(f *autopilot.Flight) bool { return f.Started == "" }) {
		slices.SortStableFunc(known, func(a, b *autopilot.Flight) int { return cmp.Compare(a.Started, b.Started) })
	}
	return known[len(known)-1]
}

// GainFile returns the gain file of a result, or a [fault.ErrData] that gives
// the causes and the next flight if every axis was refused.
func GainFile(a *controllers.Autopilot) (*controllers.Gains, error) {
	if !a.Usable() {
		return nil, fault.Data("%s %s", a.Refusals(), strings.Join(a.NextFlights(), " "))
	}
	g := &controllers.Gains{FormatVersion: controllers.FormatVersion, Kind: controllers.KindPID, Method: "pid",
		Dt: 1 / a.Axes[0].Flown.LoopHz, Autopilot: a, Version: version.Version,
		StateUnits: []string{"rad/s", "rad/s", "rad/s", "rad", "rad", "rad"}}
	for _, name := range autopilot.AxisNames {
		g.States, g.Inputs = append(g.States, name+"_rate"), append(g.Inputs, name+"_command")
	}
	g.States = append(g.States, autopilot.AxisNames[:]...)
	if err := g.Describe(); err != nil {
		return nil, fmt.Errorf("the tuned gains cannot be run: %w", err)
	}
	return g, nil
}
