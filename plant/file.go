package plant

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/problem"
)

// File is a plant file.
type File struct {
	Kind string  `json:"kind,omitempty"` // default linear
	Dt   float64 `json:"dt"`             // s between samples

	// A linear plant: x⁺ = Ax + Bu in discrete time, ẋ = Ax + Bu in continuous.
	Time string         `json:"time,omitempty"`
	A    problem.Matrix `json:"A,omitempty"`
	B    problem.Matrix `json:"B,omitempty"`
	// States and Inputs name the rows of A and columns of B; without them the
	// order is the problem's. States that the problem lacks are hidden.
	States []string `json:"states,omitempty"`
	Inputs []string `json:"inputs,omitempty"`

	// Parameters are the constants of a nonlinear kind.
	Parameters map[string]float64 `json:"parameters,omitempty"`

	// The lists below follow the problem's states and inputs.
	Limits      problem.Limits `json:"limits,omitzero"`
	Trim        problem.Each   `json:"trim,omitempty"`  // the input that holds the plant at rest
	Lag         float64        `json:"lag,omitempty"`   // actuator time constant, s
	Delay       int            `json:"delay,omitempty"` // whole steps
	Noise       Noise          `json:"noise,omitzero"`
	Uncertainty *Uncertainty   `json:"uncertainty,omitempty"` // default ±5% on dynamics and input gain

	path  string
	inner *controllers.Gains // a quadrotor's attitude loop; nil is its PD
}

// Noise gives standard deviations, per state.
type Noise struct {
	Sensor     problem.Each `json:"sensor,omitempty"`
	SensorPole float64      `json:"sensor_pole,omitempty"` // colours Sensor; 0 is white
	Bias       problem.Each `json:"bias,omitempty"`        // constant sensor offset
	// Relative multiplies each reading by 1+ε, with ε normal, redrawn each
	// step and clipped at ±Relative, which is three deviations.
	Relative float64      `json:"relative,omitempty"`
	Process  problem.Each `json:"process,omitempty"` // added to the state each step
}

const maxDelay = 256

// Load reads a plant file and binds it to a problem's signals.
func Load(path string, s problem.Spec) (*Simulator, error) {
	data, err := config.Read(path, config.MaxYAML)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, s)
}

// Parse is [Load] for the text of the plant file at path.
func Parse(path string, data []byte, s problem.Spec) (*Simulator, error) {
	f := File{path: path}
	places, err := config.YAML(path, data, &f)
	if err != nil {
		return nil, err
	}
	sim, err := f.Simulator(s)
	return sim, places.Locate(err)
}

// Simulator checks the file and binds it to a problem's signals.
func (f File) Simulator(s problem.Spec) (*Simulator, error) {
	if f.Uncertainty == nil {
		f.Uncertainty = &Uncertainty{Dynamics: defaultSpread, Input: defaultSpread}
	}
	if err := f.check(len(s.States), len(s.Inputs)); err != nil {
		return nil, err
	}
	body, err := bodyOf(strings.ToLower(cmp.Or(f.Kind, "linear")), &f, s)
	if err != nil {
		return nil, err
	}
	if u := f.Uncertainty; !f.isQuadrotor() && (u.Mass != 0 || u.Inertia != 0 || u.Wind != 0) {
		return nil, fault.Key("uncertainty", "mass, inertia and wind belong to kind: quadrotor; use dynamics and input")
	}
	nominal, varied := body(nil), f
	if f.Uncertainty.Sensor != nil {
		varied.Noise.Sensor = make(problem.Each, len(s.States))
		for i := range s.States {
			varied.Noise.Sensor[i] = math.Hypot(f.Noise.Sensor.At(i), f.Uncertainty.Sensor.At(i))
		}
	}
	return &Simulator{Dt: f.Dt, Limits: f.Limits, Uncertainty: f.Uncertainty.String(), file: f, spec: s,
		Nominal: FamilyFunc(func(rng *rand.Rand) Plant { return newRig(&f, s, nominal, rng) }),
		Varied:  FamilyFunc(func(rng *rand.Rand) Plant { return newRig(&varied, s, body(rng), rng) })}, nil
}

// WithInner returns the simulator of a quadrotor's position loop with the given
// gains, which have passed their check, flying the attitude loop.
func (s *Simulator) WithInner(attitude *controllers.Gains) (*Simulator, error) {
	f := s.file
	if f.inner = attitude; !f.isQuadrotor() {
		return nil, fault.Input("--inner needs a plant file of kind quadrotor; this plant has no inner loop")
	}
	return f.Simulator(s.spec)
}

func (f *File) isQuadrotor() bool { return strings.EqualFold(f.Kind, "quadrotor") }

func (f *File) check(n, m int) error {
	if !(f.Dt >= 1e-9) {
		return fault.Key("dt", "is missing or too small; give the seconds between samples, as in dt: 0.01")
	}
	return fault.First(f.Limits.Check(m), f.Trim.Check("trim", m),
		problem.CheckRange("lag", f.Lag, 0, 1e6), problem.CheckRange("delay", f.Delay, 0, maxDelay),
		f.Noise.Sensor.CheckSizes("noise.sensor", n), f.Noise.Bias.Check("noise.bias", n), f.Noise.Process.CheckSizes("noise.process", n),
		problem.CheckRange("noise.sensor_pole", f.Noise.SensorPole, 0, 0.9999), problem.CheckRange("noise.relative", f.Noise.Relative, 0, 1),
		f.Uncertainty.check(n, f.isQuadrotor()))
}
