package autopilot

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog"
)

type ardupilot struct{}

// Until the ATC_RAT names came in 3.4, rates were in centidegrees per second,
// full command was 4500 and full thrust 1000.
const (
	oldRate    = degree / 100
	oldCommand = 1.0 / 4500
)

func oldUnits(p *settings) bool { return p.has("RATE_RLL_P") && !p.has("ATC_RAT_RLL_P") }

// usesPID says whether the rate and command come from the PID records, which
// hold the very values that the loop used. RATE's gyro can be a sample off, and
// in 4.0 and 4.1 its command lacks the feed-forward; but only RATE's command
// includes a sweep that is added at the mixer.
func usesPID(s *survey) bool {
	fewest := min(s.samples("PIDR"), s.samples("PIDP"), s.samples("PIDY"))
	sweeps := s.states[stateSweep]
	atMixer := sweeps == nil && s.samples("SIDD") > 0 || slices.ContainsFunc(sweeps, func(e event) bool { return e.value >= 10 && e.value <= 12 })
	return fewest > 0 && float64(fewest) > 0.8*float64(s.samples("RATE")) && !atMixer
}

func (ardupilot) sources(s *survey) (all []source) {
	p := &settings{values: s.Params}
	for i, name := range []string{"PIDR", "PIDP", "PIDY"} {
		all = append(all, source{stream: name, fields: "Act P I D FF DFF? Flags|Limit?", gives: []column{colRate + column(i), colCommand + column(i), colSaturated},
			unfit: !usesPID(s), implausible: within(reasonImplausible, maxRate, maxCommand, maxCommand, maxCommand, maxCommand, maxCommand),
			convert: func(out, raw []float64) {
				const limited = 1
				out[0], out[1], out[2] = raw[0], raw[1]+raw[2]+raw[3]+raw[4]+orZero(raw[5]), float64(int(orZero(raw[6]))&limited)
			}})
	}
	w, u, thrust := degree, 1.0, 1.0
	if oldUnits(p) {
		w, u, thrust = oldRate, oldCommand, 1000
	}
	angles := func(stream string, unfit bool) source {
		return source{stream: stream, fields: "Roll Pitch Yaw DesRoll DesPitch DesYaw", gives: axes(colAttitude, colAttitudeSetpoint), unfit: unfit,
			convert: scaled(slices.Repeat([]float64{degree}, 6)...), implausible: within(reasonTilted, maxTilt/degree, maxTilt/degree, 361, 181, 181, 361)}
	}
	return append(all,
		source{stream: "RATE", fields: "R|Rll P|Pit Y|Yaw RDes|RllDes PDes|PitDes YDes|YawDes ROut|RllOut POut|PitOut YOut|YawOut",
			gives: axes(colRate, colRateSetpoint, colCommand), convert: scaled(w, w, w, w, w, w, u, u, u),
			implausible: within(reasonImplausible, maxRate/w, maxRate/w, maxRate/w, 2*maxRate/w, 2*maxRate/w, 2*maxRate/w, maxCommand/u, maxCommand/u, maxCommand/u)},
		source{stream: "RATE", fields: "AOut", gives: []column{colThrust}, convert: scaled(1 / thrust), thrust: 1, fullThrust: thrust},
		source{stream: "CTUN", fields: "ThO|ThrOut", gives: []column{colThrust}, convert: scaled(1 / thrust), thrust: 1, fullThrust: thrust},
		angles("ANG", s.samples("ANG") < s.samples("ATT")),
		angles("ATT", false),
		source{stream: "RCIN", fields: numbered("C#|Chan#|Ch#?", 1, 8), gives: axes(colStick), convert: ardupilotSticks(p)},
		source{stream: "RCOU", fields: numbered("C#|Chan#|Ch#?", 1, 14), gives: []column{colSaturated}, convert: ardupilotMotors(p)},
		source{stream: "SIDD", fields: "Targ", gives: []column{colSweep}},
		source{stream: "GYR", fields: "GyrX GyrY GyrZ", stamp: "SampleUS", gyro: true},
		source{stream: "GYR1", fields: "GyrX GyrY GyrZ", stamp: "SampleUS", gyro: true})
}

// ardupilotSticks scales the radio's pulses as the firmware does, to ±1 outside
// the dead zone.
func ardupilotSticks(p *settings) func(out, raw []float64) {
	type channel struct {
		index                       int
		low, trim, high, dead, sign float64
	}
	var sticks [3]channel
	for i, name := range []string{"ROLL", "PITCH", "YAW"} {
		n := int(p.or("RCMAP_"+name, [...]float64{1, 2, 4}[i]))
		rc := fmt.Sprint("RC", n)
		sticks[i] = channel{n - 1, p.or(rc+"_MIN", 1000), p.or(rc+"_TRIM", 1500), p.or(rc+"_MAX", 2000), p.or(rc+"_DZ", 0), 1}
		if p.or(rc+"_REVERSED", 0) != 0 || p.or(rc+"_REV", 1) < 0 {
			sticks[i].sign = -1
		}
	}
	return func(out, raw []float64) {
		for i, c := range sticks {
			if out[i] = 0; c.index < 0 || c.index >= len(raw) || !(raw[c.index] > 0) {
				continue
			}
			off, reach := raw[c.index]-c.trim, c.high-c.trim
			if off < 0 {
				reach = c.trim - c.low
			}
			out[i] = c.sign * math.Copysign(min(max(math.Abs(off)-c.dead, 0)/max(reach-c.dead, 1), 1), off)
		}
	}
}

// ardupilotMotors says whether a motor's pulse is at the end of its range in flight.
func ardupilotMotors(p *settings) func(out, raw []float64) {
	low, high := p.or("MOT_PWM_MIN", 0), p.or("MOT_PWM_MAX", 0)
	const firstDShot, lastDShot = 4, 7
	if kind := p.or("MOT_PWM_TYPE", 0); kind >= firstDShot && kind <= lastDShot {
		low, high = 1000, 2000
	} else if low <= 0 || high <= low {
		low, high = p.or("RC3_MIN", 1000), p.or("RC3_MAX", 2000)
	}
	low, high = low+(high-low)*p.or("MOT_SPIN_MIN", p.or("THR_MIN", 130)/1000), low+(high-low)*p.or("MOT_SPIN_MAX|MOT_THST_MAX", 0.95)
	var motors []int
	for i := range 14 {
		// Without SERVOn_FUNCTION, the motors are on the first outputs.
		if use := p.or(fmt.Sprintf("SERVO%d_FUNCTION", i+1), 0); use >= 33 && use <= 40 || use >= 82 && use <= 85 || !p.has("SERVO1_FUNCTION") && i < 4 {
			motors = append(motors, i)
		}
	}
	return func(out, raw []float64) {
		out[0] = flag(slices.ContainsFunc(motors, func(i int) bool { return raw[i] > 0 && raw[i] <= low+1 || raw[i] >= high-1 }))
	}
}

// setSweep records where System ID mode adds its sweep, by SID_AXIS.
func (s *Segment) setSweep(sid int) {
	if sid < 1 || sid > 12 {
		return
	}
	const recovery = 1 // the second three: a stick sweep, with feed-forward off
	s.Swept[(sid-1)%3] = [...]Injection{IntoStick, IntoStick, IntoRate, IntoCommand}[(sid-1)/3]
	for i := range s.Flown {
		s.Flown[i].Unshaped = s.Flown[i].Unshaped || (sid-1)/3 == recovery
	}
}

func (ardupilot) watch(s *survey, stream *flightlog.Stream) func(flightlog.Row) error {
	field := func(names string) flightlog.Field {
		f, _ := findField(stream, names)
		return f
	}
	reset := func(time float64) error {
		return s.turn(stateResets, time, float64(max(1, len(s.states[stateResets]))))
	}
	switch stream.Name {
	case "EV":
		id := field("Id")
		return func(r flightlog.Row) error {
			switch id := r.Value(id); id {
			case 10, 11: // armed, disarmed
				return fault.First(s.turn(stateArmed, r.Time, flag(id == 10)), s.set(stateTrial, r.Time, 0))
			case 18, 28: // landed, airborne
				return s.turn(stateLanded, r.Time, flag(id == 18))
			case 36: // the pilot is trying AutoTune's gains
				return s.turn(stateTrial, r.Time, 1)
			case 31, 37: // AutoTune is off, or has saved its gains
				return s.set(stateTrial, r.Time, 0)
			case 62: // the heading was reset
				return reset(r.Time)
			}
			return nil
		}
	case "ERR":
		system := field("Subsys")
		return func(r flightlog.Row) error {
			const changeOfEstimator = 24
			if r.Value(system) == changeOfEstimator {
				return reset(r.Time)
			}
			return nil
		}
	case "ARM":
		armed := field("ArmState")
		return func(r flightlog.Row) error { return s.turn(stateArmed, r.Time, flag(r.Value(armed) != 0)) }
	case "MODE":
		mode := field("ModeNum|Mode")
		return func(r flightlog.Row) error {
			if mode.Kind == flightlog.Text {
				return s.set(stateMode, r.Time, modeNumber(r.Text(mode)))
			}
			return s.set(stateMode, r.Time, r.Value(mode))
		}
	case "SIDS":
		axis := field("Ax")
		return func(r flightlog.Row) error { return s.set(stateSweep, r.Time, r.Value(axis)) }
	case "GPS":
		week, ms := field("GWk|Week"), field("GMS|TimeMS")
		boot, old := stream.Field("T") // when TimeMS was the time of the week
		return func(r flightlog.Row) error {
			const epoch, leapSeconds = 315964800, 18
			if old {
				r.Time = r.Value(boot) / 1e3
			}
			s.setDate(r.Time, epoch-leapSeconds+r.Value(week)*7*86400+r.Value(ms)/1e3)
			return nil
		}
	}
	return nil
}

const systemID = "SystemID"

// copterModes are those of Copter's modes that are not [Auto] or are well known.
var copterModes = map[int]struct {
	name    string
	control Control
}{
	0: {"Stabilize", Angle}, 1: {"Acro", Rate}, 2: {"AltHold", Angle}, 3: {"Auto", Auto}, 4: {"Guided", Auto}, 5: {"Loiter", Position},
	6: {"RTL", Auto}, 7: {"Circle", Auto}, 9: {"Land", Auto}, 11: {"Drift", Position}, 13: {"Sport", Rate}, 14: {"Flip", ""},
	15: {"AutoTune", ""}, // it flies gains that it does not log as parameters
	16: {"PosHold", Position}, 17: {"Brake", Auto}, 18: {"Throw", ""}, 22: {"FlowHold", Position}, 24: {"ZigZag", Position},
	25: {systemID, Angle}, 28: {"Turtle", ""},
}

func (ardupilot) mode(number int) (string, Control) {
	if m, ok := copterModes[number]; ok {
		return m.name, m.control
	}
	return fmt.Sprint("mode ", number), Auto
}

// modeNumber reads a text log's mode, which may be spelled out; -1 is unknown.
func modeNumber(text string) float64 {
	if n, err := strconv.Atoi(text); err == nil {
		return float64(n)
	}
	for number, m := range copterModes {
		if strings.EqualFold(m.name, strings.NewReplacer("_", "", " ", "").Replace(text)) {
			return float64(number)
		}
	}
	return -1
}

var (
	banner  = regexp.MustCompile(`^(?:Ardu|APM:)?(Copter|Plane|Rover|Sub|Blimp|AntennaTracker) V(\d+\.\d+[\w.-]{0,20})`)
	boardID = regexp.MustCompile(`^\S+\s+([0-9A-F]{8} [0-9A-F]{8} [0-9A-F]{8})`)
)

func (ardupilot) identify(s *survey, f *Flight) {
	p := &settings{values: s.Params}
	f.Firmware, f.SystemID = pid.ArduPilot, int(p.or("MAV_SYSID|SYSID_THISMAV", 1))
	var program string
	for _, line := range s.Messages {
		if m := banner.FindStringSubmatch(line); m != nil && len(m[2]) > len(f.Version) {
			program, f.Version = m[1], m[2]
		} else if m := boardID.FindStringSubmatch(line); m != nil && f.VehicleID == "" {
			f.VehicleID = hashID(m[1])
		}
	}
	switch class := p.or("FRAME_CLASS", 1); {
	case program == "Plane" || p.has("RLL2SRV_TCONST"):
		f.Vehicle = FixedWing
	case program != "Copter" && program != "" || p.has("JS_GAIN_DEFAULT|CRUISE_SPEED"):
		f.Vehicle = Other
	case class == 6 || class == 11 || class == 13 || p.has("H_RSC_MODE|H_COL_MAX"):
		f.Vehicle = Helicopter
	default:
		f.Vehicle = Multicopter
	}
}
