package autopilot

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
)

// A flight's dataset has one episode per segment. The rates and angles are its
// states and their setpoints its references. Whatever else drives the loop is
// an input; the sticks and sweeps are stored only if some segment has them.
var (
	stateNames = []string{"roll_rate", "pitch_rate", "yaw_rate", "roll", "pitch", "yaw"}
	inputNames = []string{"roll_command", "pitch_command", "yaw_command", "thrust", "yaw_rate_command", "saturated"}
	stickNames = []string{"roll_stick", "pitch_stick", "yaw_stick"}
	sweepNames = []string{"roll_sweep", "pitch_sweep", "yaw_sweep"}
)

// stored is the form of [dataset.Meta.Flight].
type stored struct {
	Flights []*Flight `json:"flights"`
}

// Describe returns the flights of a dataset without their columns.
func Describe(m dataset.Meta) ([]*Flight, error) {
	var s stored
	if m.Flight == nil {
		return nil, fault.Input("the data are not an autopilot's flight; import a PX4 or ArduPilot log with `collect log`, without --problem")
	}
	if err := json.Unmarshal(m.Flight, &s); err != nil || len(s.Flights) == 0 || slices.Contains(s.Flights, nil) {
		return nil, fault.Input("the dataset's description of its flights is damaged; import the logs again with `collect log`")
	}
	return s.Flights, nil
}

// MaxRows bounds what [Load] holds: an hour and a half at 400 Hz.
const MaxRows = 2_200_000

// Load reads the flights of a dataset, or of each of its files, into memory.
func Load(ctx context.Context, src dataset.Source) ([]*Flight, error) {
	parts := []dataset.Source{src}
	if files, ok := src.(interface{ Parts() []dataset.Source }); ok {
		parts = files.Parts()
	}
	var all []*Flight
	var rows int64
	for _, part := range parts {
		flights, err := Describe(part.Meta())
		if err != nil {
			return nil, err
		}
		if rows += part.Meta().Rows; rows > MaxRows {
			return nil, fault.Input("the flights have over %d samples, more than are tuned at once; a few minutes of stick inputs are enough, so give fewer or shorter logs", MaxRows)
		}
		data, err := dataset.Load(ctx, part)
		if err != nil {
			return nil, err
		}
		episodes, matches := data.Episodes, true
		for _, f := range flights {
			for i := range f.Segments {
				if matches = matches && len(episodes) > 0 && f.Segments[i].fill(data.Info, episodes[0]); matches {
					episodes = episodes[1:]
				}
			}
		}
		if !matches || len(episodes) > 0 {
			return nil, fault.Input("the dataset of %s no longer has the rows and columns that were imported; import the log again with `collect log`, and fit it without naming states or inputs", flights[0].Source)
		}
		all = append(all, flights...)
	}
	return all, oneVehicle(all)
}

// fill points the segment's columns at an episode, and says whether that is the
// episode that the segment describes.
func (s *Segment) fill(m dataset.Meta, e *dataset.Episode) bool {
	ok := e.Len() == s.Rows && e.Ref != nil && slices.Equal(m.States, stateNames) && math.Abs(s.Dt/m.Dt-1) < 1e-4
	if !ok {
		return false
	}
	input := func(want bool, name string) []float64 {
		if i := slices.Index(m.Inputs, name); want && i >= 0 {
			return e.U[i]
		}
		ok = ok && !want
		return nil
	}
	for i := range s.Axes {
		s.Axes[i] = Series{Rate: e.X[i][:s.Rows], RateSetpoint: e.Ref[i][:s.Rows], Command: input(true, inputNames[i]),
			Attitude: e.X[3+i][:s.Rows], AttitudeSetpoint: e.Ref[3+i][:s.Rows],
			Stick: input(s.HasSticks, stickNames[i]), Sweep: input(s.Swept[i] != "", sweepNames[i])}
	}
	s.Thrust, s.YawRateCommand, s.Saturated = input(true, inputNames[3]), input(true, inputNames[4]), input(true, inputNames[5])
	return ok
}
