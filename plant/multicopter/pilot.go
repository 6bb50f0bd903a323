package multicopter

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// Manoeuvre is what the pilot does.
type Manoeuvre string

// The manoeuvres.
const (
	Sticks Manoeuvre = "sticks" // irregular steps on every axis
	// Sweep is a chirp on each axis in turn: on the stick, or with ArduPilot in
	// System ID mode, at the mixer.
	Sweep Manoeuvre = "sweep"
	Hover Manoeuvre = "hover"
)

// Sortie is one flight, from the ground and back.
type Sortie struct {
	Manoeuvre Manoeuvre // default Sticks
	Seconds   float64   // of the manoeuvre; default 60
	Size      float64   // the share of full stick that it uses; default 0.5
	Seed      uint64
	Index     int // of the flight, among those of one seed
	// Serial tells one flight controller's logs from another's.
	Serial uint32
	// Ballast is how many rows of other streams to log with each row of the
	// loops, as real logs are mostly estimators and sensors.
	Ballast int
}

// maxSeconds bounds the flights of one problem, whose logs are held in memory.
const maxSeconds = 1200

// SortiesOf returns the flights that a problem's collect section asks for.
func SortiesOf(c problem.Collect, seed uint64) ([]Sortie, error) {
	manoeuvre, ok := map[string]Manoeuvre{"": Sticks, "coloured": Sticks, "colored": Sticks, "chirp": Sweep, "none": Hover}[strings.ToLower(c.Explore.Kind)]
	if !ok {
		return nil, fault.Key("collect.explore.kind", "a multicopter's pilot flies coloured (the sticks), chirp or none")
	}
	count, seconds := cmp.Or(c.Episodes, 1), cmp.Or(c.Seconds, 60)
	if count < 0 || float64(count)*(seconds+2*(ground+calm)) > maxSeconds {
		return nil, fault.Key("collect", "asks for %d flights of %g s; a multicopter flies 1 or more, for at most %d s in all", count, seconds, maxSeconds)
	}
	if size := c.Explore.Size; len(size) > 1 || size.At(0) > 1 {
		return nil, fault.Key("collect.explore.size", "is one number for a multicopter: the share of full stick, up to 1")
	}
	sorties := make([]Sortie, count)
	for i := range sorties {
		sorties[i] = Sortie{Manoeuvre: manoeuvre, Seconds: seconds, Size: c.Explore.Size.At(0), Seed: seed, Index: i}
	}
	return sorties, nil
}

// What full stick asks for: rad in roll and pitch, rad/s in yaw.
var fullStick = [3]float64{0.5, 0.5, 1.5}

// A hand moves one stick.
type hand struct {
	rng          *rand.Rand
	goal, a, out float64
}

// step jumps to a new goal about every 0.8 s, and follows it as a wrist would.
func (h *hand) step(size, dt float64) float64 {
	const hold, wristHz = 0.8, 4
	if h.rng.Float64() < dt/hold {
		h.goal = 2*h.rng.Float64() - 1
	}
	follow := min(1, 2*math.Pi*wristHz*dt)
	h.a += follow * (size*h.goal - h.a)
	h.out += follow * (h.a - h.out)
	return h.out
}

// chirp returns a sweep from 0.5 to 20 Hz that lasts span, at time t, faded in and out.
func chirp(t, span float64) float64 {
	const low, high = 0.5, 20.0
	growth := math.Log(high/low) / span
	return min(max(min(t, span-t), 0), 1) * math.Sin(2*math.Pi*low*math.Expm1(growth*t)/growth)
}

// A positionHold turns a stick into a velocity, and the error in that into a
// tilt, so the attitude setpoint holds feedback. Its gains are PX4's defaults.
type positionHold struct{ velocity, integral, acceleration float64 }

func (p *positionHold) tilt(stick, angle, wind, dt float64) float64 {
	const gravity, fullSpeed, drag, kp, ki, kd, mostTilt = 9.81, 3.0, 0.3, 1.8, 0.4, 0.2, 0.6
	acceleration := gravity*angle + wind - drag*p.velocity
	p.velocity += acceleration * dt
	p.acceleration += min(1, 2*math.Pi*5*dt) * (acceleration - p.acceleration)
	miss := fullSpeed*stick - p.velocity
	p.integral += ki * miss * dt
	return min(max((kp*miss+p.integral-kd*p.acceleration)/gravity, -mostTilt), mostTilt)
}
