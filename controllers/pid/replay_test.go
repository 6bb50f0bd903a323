package pid_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/flightlog"
	"github.com/hindgain/hindgain/flightlog/logfile"
	"github.com/hindgain/hindgain/internal/testlogs"
)

// longest returns the longest segment of a public log.
func longest(t *testing.T, name string) (best autopilot.Segment) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	log, err := logfile.Open(testlogs.Path(t, "logs/"+name))
	check(err)
	survey, err := autopilot.Survey(t.Context(), name, log)
	check(err)
	src, err := autopilot.Pool(survey)
	check(err)
	flights, err := autopilot.Load(t.Context(), src)
	check(err)
	for _, s := range flights[0].Segments {
		if s.Rows > best.Rows {
			best = s
		}
	}
	return best
}

// A reader returns a column's value at the present step.
type reader func([]float64) float64

// replay runs step at the loop's rate, giving it a way to read a column between
// rows, and returns how far its output is from logged, as a share of that
// signal's deviation. An integral's start is unknown and drifts between rows, so
// both are taken as changes over a second.
func replay(s autopilot.Segment, logged []float64, step func(at reader) float64) float64 {
	var outputs, misses, changes []float64
	second := int(1 / s.Dt)
	perRow := math.Round(s.Flown[0].LoopHz * s.Dt)
	for k := range s.Rows - 1 {
		for sub := 1.0; sub <= perRow; sub++ {
			out := step(func(c []float64) float64 { return c[k] + (c[k+1]-c[k])*sub/perRow })
			outputs = append(outputs[:k], out)
		}
		if k > 2*second {
			change := logged[k+1] - logged[k+1-second]
			misses, changes = append(misses, outputs[k]-outputs[k-second]-change), append(changes, change)
		}
	}
	return stat.StdDev(misses, nil) / stat.StdDev(changes, nil)
}

// A loop-rate log holds the law's very inputs, so the command must follow but
// for interpolation across the simulator's clock steps.
func TestArduPilotRateLawReplaysLoggedCommand(t *testing.T) {
	for _, name := range []string{"quad-pilot", "quadlag-pilot", "largelag-pilot", "quadlag-autotuned", "quadlag-sysid-roll"} {
		s := longest(t, "ardupilot-sim/"+name+".bin")
		for i, a := range s.Axes {
			law := pid.NewCascade(s.Flown[i])
			memory := make([]float64, law.MemorySize())
			within(t, name, i, 0.01, replay(s, a.Command, func(at reader) float64 {
				command := law.Rate(memory, at(a.RateSetpoint), at(a.Rate), 0)
				if s.Swept[i] == autopilot.IntoCommand {
					command += at(a.Sweep)
				}
				return command
			}))
		}
	}
}

// A 50 Hz log holds one step in eight or sixteen, and none of the vibration that
// D amplifies, so D acts here on the acceleration that PX4 logs. A few rows in a
// hundred pair the command with another step's vibration, which leaves a miss in
// roll and pitch.
func TestPX4RateLawReplaysLoggedCommand(t *testing.T) {
	for _, name := range []string{"px4/mc_v1.15_position.ulg", "px4/mc_v1.16_stabilized.ulg"} {
		s := longest(t, name)
		for i, a := range s.Axes {
			flown := s.Flown[i]
			d, acceleration := flown.K*flown.D, loggedAcceleration(t, name, i, s)
			flown.D = 0
			law := pid.NewCascade(flown)
			memory := make([]float64, law.MemorySize())
			within(t, name, i, [3]float64{0.25, 0.25, 0.04}[i], replay(s, a.Command, func(at reader) float64 {
				return law.Rate(memory, at(a.RateSetpoint), at(a.Rate), 0) - d*at(acceleration)
			}))
		}
	}
}

func loggedAcceleration(t *testing.T, name string, axis int, s autopilot.Segment) []float64 {
	var times, values []float64
	log, _ := logfile.Open(testlogs.Path(t, "logs/"+name))
	_, err := log.Scan(t.Context(), func(stream *flightlog.Stream) func(flightlog.Row) error {
		stamp, _ := stream.Field("timestamp_sample")
		field, ok := stream.Field(fmt.Sprintf("xyz_derivative[%d]", axis))
		if !ok {
			return nil
		}
		return func(r flightlog.Row) error {
			times, values = append(times, r.Value(stamp)/1e6), append(values, r.Value(field))
			return nil
		}
	})
	var line interp.PiecewiseLinear
	if err != nil || line.Fit(times, values) != nil {
		t.Fatal(err)
	}
	column := make([]float64, s.Rows)
	for k := range column {
		column[k] = line.Predict(s.Start + float64(k)*s.Dt)
	}
	return column
}

// inBody turns the rates of the Euler angles into rates about the body's axes.
func inBody(rate, angles [3]float64) r3.Vec {
	sr, cr := math.Sincos(angles[0])
	sp, cp := math.Sincos(angles[1])
	return r3.Vec{X: rate[0] - sp*rate[2], Y: cr*rate[1] + sr*cp*rate[2], Z: cr*cp*rate[2] - sr*rate[1]}
}

func orientation(angles [3]float64) quat.Number {
	return quat.Mul(quat.Mul(quat.Exp(quat.Number{Kmag: angles[2] / 2}), quat.Exp(quat.Number{Jmag: angles[1] / 2})), quat.Exp(quat.Number{Imag: angles[0] / 2}))
}

// ArduPilot rounds its angles to 0.01°, and PX4 logs them at 20 Hz.
func TestAttitudeLawReplaysLoggedSetpoint(t *testing.T) {
	for name, limit := range map[string]float64{"ardupilot-sim/quadlag-pilot.bin": 0.03, "ardupilot-sim/largelag-pilot.bin": 0.03, "px4/mc_v1.16_stabilized.ulg": 0.15} {
		s := longest(t, name)
		forward := [3][]float64{make([]float64, s.Rows), make([]float64, s.Rows), s.YawRateCommand}
		for i := 0; s.Flown[0].Firmware == pid.ArduPilot && i < 3; i++ {
			const reach = 4 // rows, to average out the rounding
			forward[i] = make([]float64, s.Rows)
			for k, target := reach, s.Axes[i].AttitudeSetpoint; k < s.Rows-reach; k++ {
				forward[i][k] = (target[k+reach] - target[k-reach]) / (2 * reach * s.Dt)
			}
		}
		for i, a := range s.Axes {
			law := pid.NewCascade(s.Flown[i])
			within(t, name, i, limit, replay(s, a.RateSetpoint, func(at reader) float64 {
				var angles, targets, rates [3]float64
				for j, b := range s.Axes {
					angles[j], targets[j], rates[j] = at(b.Attitude), at(b.AttitudeSetpoint), at(forward[j])
				}
				// The error and the target's rate, as the body sees them.
				between := quat.Mul(quat.Conj(orientation(angles)), orientation(targets))
				down, rate := r3.Rotation(between).Rotate(r3.Vec{Z: 1}), r3.Rotation(between).Rotate(inBody(rates, targets))
				miss := [3]float64{-math.Asin(down.Y), math.Asin(down.X), 2 * math.Atan(between.Kmag/between.Real)}
				return law.Attitude(miss[i], [3]float64{rate.X, rate.Y, rate.Z}[i])
			}))
		}
	}
}

// The sticks are logged at 10 Hz, so the time of each move is known only to 0.1 s.
func TestShapingReplaysLoggedTarget(t *testing.T) {
	s := longest(t, "ardupilot-sim/quadlag-pilot.bin")
	for i, a := range s.Axes[:2] {
		law := pid.NewCascade(s.Flown[i])
		memory := make([]float64, law.MemorySize())
		within(t, "target", i, 0.05, replay(s, a.AttitudeSetpoint, func(at reader) float64 {
			const angleMax = 30 * math.Pi / 180
			target, _ := law.Shape(memory, angleMax*at(a.Stick))
			return target
		}))
	}
}

func within(t *testing.T, name string, axis int, limit, miss float64) {
	t.Helper()
	if t.Logf("%s %s: %.2g", name, autopilot.AxisNames[axis], miss); !(miss < limit) {
		t.Errorf("the miss is over %v", limit)
	}
}
