package tune

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/sysid"
)

const yaw = 2

// instrument returns a signal that moved one axis and holds none of its
// feedback, with its name; nil if the segment has none. The rate setpoint
// will not do while an attitude loop makes it, nor the attitude setpoint while
// a position loop does.
func instrument(s *autopilot.Segment, axis int) (signal []float64, name string) {
	series := s.Axes[axis]
	switch {
	case s.Swept[axis] != "":
		return series.Sweep, "injected sweep"
	case s.Control == autopilot.Rate && s.Flown[axis].Firmware == pid.PX4:
		return series.RateSetpoint, "rate setpoint"
	case axis == yaw:
		return s.YawRateCommand, "commanded yaw rate"
	case s.Control == autopilot.Angle || s.Control == autopilot.Rate:
		return series.AttitudeSetpoint, "attitude setpoint"
	case s.Control == autopilot.Position && s.HasSticks:
		return series.Stick, "stick"
	}
	return nil, ""
}

// flying is what the logs hold for one axis.
type flying struct {
	records     []sysid.Record
	instruments []string
	laws        []pid.Axis // each set of gains that flew
	dt, logHz   float64    // logHz is the slowest log's
	// Seconds in all, with a motor at a limit, and in a mode whose setpoint
	// holds position feedback.
	seconds, saturated, guided float64
	guidedMode                 string
	thrust                     float64 // mean
}

func gather(flights []*autopilot.Flight, axis int) (f flying) {
	f.logHz = math.Inf(1)
	for log, flight := range flights {
		for i := range flight.Segments {
			s := &flight.Segments[i]
			seconds := float64(s.Rows) * s.Dt
			signal, name := instrument(s, axis)
			if axis != yaw && s.Swept[axis] == "" && (s.Control == autopilot.Position || s.Control == autopilot.Auto) {
				f.guided, f.guidedMode = f.guided+seconds, s.Mode
			}
			if signal == nil {
				continue
			}
			if !slices.Contains(f.instruments, name) {
				f.instruments = append(f.instruments, name)
			}
			// Differencing whitens a signal made of steps, so that its slow part
			// does not leak into the fast bins.
			moves := make([]float64, len(signal))
			floats.SubTo(moves[1:], signal[1:], signal[:len(signal)-1])
			f.records = append(f.records, sysid.Record{Rate: s.Axes[axis].Rate, Command: s.Axes[axis].Command, Instrument: moves,
				Spoiled: s.Saturated, Gyro: s.Flown[axis].GyroResponse, Log: log, Kind: slices.Index(f.instruments, name)})
			if !aliased(flight.LogHz, s.Flown[axis]) {
				f.records[len(f.records)-1].Attitude = s.Axes[axis].Attitude
			}
			if n := len(f.laws); n == 0 || !reflect.DeepEqual(f.laws[n-1], s.Flown[axis]) {
				f.laws = append(f.laws, s.Flown[axis])
			}
			f.dt, f.logHz, f.seconds = s.Dt, min(f.logHz, flight.LogHz, 1/s.Dt), f.seconds+seconds
			f.saturated += floats.Sum(s.Saturated) * s.Dt
			f.thrust += floats.Sum(s.Thrust) * s.Dt
		}
	}
	if f.seconds > 0 {
		f.thrust /= f.seconds
	}
	return f
}

// aliased reports whether a log holds only snapshots of a faster loop.
func aliased(logHz float64, a pid.Axis) bool { return logHz < 0.9*a.LoopHz }

func (f flying) instrument() string { return strings.Join(f.instruments, ", ") }

// room returns the command at which a motor saturates from the mean thrust. A
// quadrotor's mixer gives each motor half of the command on ArduPilot, and about
// 0.7 of it on PX4.
func (f flying) room() float64 {
	share := 0.7
	if f.laws[0].Firmware == pid.ArduPilot {
		share = 0.5
	}
	return max(0.1, min(f.thrust, 1-f.thrust)/share)
}

// trace thins one axis of the flights to the extremes of about 150 stretches.
func trace(flights []*autopilot.Flight, axis int) (pieces []controllers.TracePiece) {
	const stretches = 150
	rows := 0
	for _, f := range flights {
		for _, s := range f.Segments {
			rows += s.Rows
		}
	}
	step := rows/stretches + 2
	for _, f := range flights {
		for _, s := range f.Segments {
			p := controllers.TracePiece{Source: f.Source}
			for from := 0; from+step <= s.Rows; from += step {
				rate := s.Axes[axis].Rate[from : from+step]
				low, high := from+floats.MinIdx(rate), from+floats.MaxIdx(rate)
				for _, k := range []int{min(low, high), max(low, high)} {
					p.Time = append(p.Time, math.Round(1e3*(s.Start+float64(k)*s.Dt))/1e3)
					p.Setpoint, p.Rate = append(p.Setpoint, round(s.Axes[axis].RateSetpoint[k], 3)), append(p.Rate, round(s.Axes[axis].Rate[k], 3))
				}
			}
			if p.Time != nil {
				pieces = append(pieces, p)
			}
		}
	}
	return pieces
}

// round keeps the given number of significant digits.
func round(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits-1, 64), 64)
	return v
}

// tidy rounds curves to what a plot can show.
func tidy(curves ...[]float64) {
	for _, curve := range curves {
		for i, v := range curve {
			curve[i] = round(v, 4)
		}
	}
}

// tidyModel rounds a model to far less than its uncertainty.
func tidyModel(m controllers.AxisModel) controllers.AxisModel {
	row := m.Row()
	tidy(row[:])
	return controllers.ModelOfRow(row)
}
