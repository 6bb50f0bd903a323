package plant

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// The quadrotor's signals. A problem's inputs say which loop it closes.
var (
	attitudeStates = []string{"phi", "theta", "psi", "phi_rate", "theta_rate", "psi_rate"}
	attitudeInputs = []string{"u_phi", "u_theta", "u_psi"}
	positionStates = slices.Concat(attitudeStates, []string{"px", "py", "pz", "vx", "vy", "vz", "ax", "ay", "az", "phi_aim", "theta_aim"})
	positionInputs = []string{"fx", "fy", "fz"}
)

const (
	quadrotorStates = 17
	maxSubsteps     = 1000
	// leastLift is the share of its weight that the vehicle always asks to carry,
	// so that no command aims it upside down.
	leastLift = 0.1
)

// airframe holds a quadrotor's parameters.
type airframe struct {
	mass, gravity, arm, yawArm float64
	inertia                    vec
	// The attitude loop inside the position loop: its step, its PD's natural
	// frequency and damping, and the time constant with which it is aimed.
	innerDt, frequency, damping, aimLag float64
	accelerometerLag                    float64
}

// torque returns the torque per unit of each attitude input.
func (a *airframe) torque() vec { return vec{a.arm, a.arm, a.yawArm} }

// readAirframe starts from the quadrotor thesis's vehicle.
func readAirframe(f *File) (*airframe, error) {
	a := &airframe{mass: 2, gravity: 9.8, arm: 0.2, yawArm: 1, inertia: vec{5.1e-3, 5.1e-3, 10.2e-3},
		innerDt: min(0.001, f.Dt), frequency: 20, damping: 0.8, aimLag: 0.02, accelerometerLag: 0.1}
	variables := map[string]*float64{"mass": &a.mass, "gravity": &a.gravity, "arm": &a.arm, "yaw_arm": &a.yawArm,
		"jx": &a.inertia.x, "jy": &a.inertia.y, "jz": &a.inertia.z, "attitude_dt": &a.innerDt, "attitude_frequency": &a.frequency,
		"attitude_damping": &a.damping, "aim_lag": &a.aimLag, "accelerometer_lag": &a.accelerometerLag}
	err := f.constants(variables)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		err = fault.First(err, problem.CheckRange("parameters."+name, *variables[name], 1e-9, 1e9))
	}
	return a, err
}

// attitudeLaw has a row for each attitude input. It is held in vectors, not run
// as a gain file, because it acts at every step of the integration.
type attitudeLaw [3]attitudeRow

type attitudeRow struct {
	u0            float64
	angles, rates vec
}

// of returns the input for the errors ref - x.
func (r *attitudeRow) of(angles, rates vec) float64 {
	return r.u0 + r.angles.dot(angles) + r.rates.dot(rates)
}

// pd returns the attitude law that gives each axis of the
// nominal vehicle the stated frequency and damping.
func (a *airframe) pd() attitudeLaw {
	per := newRigid(a.mass, a.gravity, a.inertia, a.torque(), vec{}).perUnit
	p, d := a.frequency*a.frequency, 2*a.damping*a.frequency
	return attitudeLaw{{0, vec{x: p / per.x}, vec{x: d / per.x}}, {0, vec{y: p / per.y}, vec{y: d / per.y}}, {0, vec{z: p / per.z}, vec{z: d / per.z}}}
}

// quadrotor is the six-degree-of-freedom vehicle, as one of its loops sees it.
type quadrotor struct {
	rigid
	slots, inputs []int // of each state and input, in the lists above
	dt            float64
	substeps      int

	// The rest belongs to the position loop.
	cascade    bool
	k          attitudeLaw
	weight     float64 // of the nominal vehicle, which is all that a controller knows
	aim, sense float64 // the share of its gap that the aim closes in a substep, and the accelerometer in a step
}

func quadrotorBody(f *File, s problem.Spec) (body, error) {
	q := quadrotor{dt: f.Dt, cascade: problem.Index(attitudeInputs, s.Inputs[0]) < 0}
	states, inputs := attitudeStates, attitudeInputs
	if q.cascade {
		states, inputs = positionStates, positionInputs
	}
	var err1, err2 error
	q.slots, err1 = order("states", states, s.States, len(states))
	q.inputs, err2 = order("inputs", inputs, s.Inputs, len(s.Inputs))
	if err1 != nil || err2 != nil {
		return nil, fault.Key("kind", "a quadrotor's problem has inputs %s and states among %s, or inputs %s and states among %s; rename the problem's signals",
			strings.Join(positionInputs, ", "), strings.Join(positionStates[6:15], ", "), strings.Join(attitudeInputs, ", "), strings.Join(attitudeStates, ", "))
	}
	if f.A != nil || f.B != nil || f.States != nil || f.Inputs != nil || f.Time != "" {
		return nil, fault.Key("kind", "a quadrotor takes no A, B, time, states or inputs; describe it under parameters")
	}
	a, err := readAirframe(f)
	if err != nil {
		return nil, err
	}
	if q.k = a.pd(); f.inner != nil {
		if !q.cascade {
			return nil, fault.Input("--inner is for the position loop, and these gains are for the attitude loop itself")
		}
		if q.k, err = attitudeLawOf(f.inner); err != nil {
			return nil, err
		}
		a.innerDt = f.inner.Dt
	}
	q.substeps = int(min(max(1, math.Round(f.Dt/a.innerDt)), maxSubsteps))
	if !SameStep(float64(q.substeps)*a.innerDt, f.Dt) {
		return nil, fault.Key("dt", "must be 1 to %d times the attitude loop's step, which is %g s", maxSubsteps, a.innerDt)
	}
	q.weight, q.aim, q.sense = a.mass*a.gravity, -math.Expm1(-a.innerDt/a.aimLag), -math.Expm1(-f.Dt/a.accelerometerLag)
	return func(rng *rand.Rand) dynamics {
		u, drawn := f.Uncertainty, q
		each := func(bound float64) vec { return vec{u.factor(bound, rng), u.factor(bound, rng), u.factor(bound, rng)} }
		mass, inertia := a.mass*u.factor(max(u.Mass, u.Dynamics), rng), a.inertia.times(each(max(u.Inertia, u.Dynamics)))
		drawn.rigid = newRigid(mass, a.gravity, inertia, a.torque().times(each(u.Input)), each(1).plus(vec{-1, -1, -1}).scaled(u.Wind))
		return &drawn
	}, nil
}

// attitudeLawOf reads the attitude loop from a gain file.
func attitudeLawOf(g *controllers.Gains) (law attitudeLaw, err error) {
	limits := g.Limits().Actuator(len(g.Inputs), g.Dt)
	slots, err1 := order("states", attitudeStates, g.States, len(attitudeStates))
	inputs, err2 := order("inputs", attitudeInputs, g.Inputs, len(attitudeInputs))
	if err1 != nil || err2 != nil || g.Kind != controllers.KindLinear || !slices.Equal(g.AllTerms(), controllers.TermsOf(controllers.OfError, g.States, 0)) || limits.Limited() {
		return law, fault.Input("--inner takes the law u = u0 - K (x - ref), without limits, on %s; learn one from the example quadrotor-attitude", strings.Join(attitudeStates, ", "))
	}
	for i, row := range g.K {
		var r [6]float64
		for j, v := range row {
			r[slots[j]] = v
		}
		law[inputs[i]] = attitudeRow{problem.Each(g.U0).At(i), vec{r[0], r[1], r[2]}, vec{r[3], r[4], r[5]}}
	}
	return law, nil
}

func (q *quadrotor) size() int { return len(q.slots) }

func (q *quadrotor) advance(next, x, u []float64) {
	var all [quadrotorStates]float64
	var in [3]float64
	for i, slot := range q.slots {
		all[slot] = x[i]
	}
	for i, slot := range q.inputs {
		in[slot] = u[i]
	}
	at := func(i int) vec { return vec{all[i], all[i+1], all[i+2]} }
	s, command := pose{a: at(0), w: at(3), p: at(6), v: at(9)}, vec{in[0], in[1], in[2]}
	sensed, aimed := at(12), vec{x: all[15], y: all[16]}
	if before := s.v; q.cascade {
		force := q.chase(&s, &aimed, command)
		sensed = sensed.scaled(1-q.sense).along(q.sense/q.dt, s.v.along(-1, before))
		// The force exerted takes the place of the force commanded. It obeys
		// Newton's law whatever the attitude loop does, and so can be learned from.
		in = [3]float64{force.x, force.y, force.z - q.weight}
		for i, slot := range q.inputs {
			u[i] = in[slot]
		}
	} else {
		for range q.substeps {
			q.step(&s, vec{}, command, q.dt/float64(q.substeps))
		}
	}
	all = [...]float64{s.a.x, s.a.y, s.a.z, s.w.x, s.w.y, s.w.z, s.p.x, s.p.y, s.p.z, s.v.x, s.v.y, s.v.z, sensed.x, sensed.y, sensed.z, aimed.x, aimed.y}
	for i, slot := range q.slots {
		next[i] = all[slot]
	}
}

// chase runs the attitude loop for one step of the position loop, to exert the
// commanded force beyond hover, and returns the mean force exerted. The loop is
// given the aim's rate as well as the aim: without it, the optimal attitude
// gain would take a second to follow.
func (q *quadrotor) chase(s *pose, aimed *vec, command vec) (mean vec) {
	want := vec{command.x, command.y, max(command.z+q.weight, leastLift*q.weight)}
	// The shortest rotation from level to the wanted force.
	target := vec{x: -want.y, y: want.x}.scaled(2 / (math.Sqrt(want.dot(want)) + want.z))
	h, k := q.dt/float64(q.substeps), &q.k
	perGap := q.aim / h
	for range q.substeps {
		rate := target.along(-1, *aimed).scaled(perGap)
		angles, rates := aimed.along(-1, s.a), rate.along(-1, s.w)
		u := vec{k[0].of(angles, rates), k[1].of(angles, rates), k[2].of(angles, rates)}
		mean, *aimed = mean.plus(q.step(s, want, u, h)), aimed.along(h, rate)
	}
	return mean.scaled(1 / float64(q.substeps))
}
