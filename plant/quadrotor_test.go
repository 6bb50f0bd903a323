package plant

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// inWorld turns a vector from the body's axes, by gonum's quaternions.
func inWorld(a, v vec) vec {
	size := math.Sqrt(a.dot(a))
	turned := r3.NewRotation(2*math.Atan(size/2), r3.Vec{X: a.x, Y: a.y, Z: a.z}).Rotate(r3.Vec{X: v.x, Y: v.y, Z: v.z})
	return vec{turned.X, turned.Y, turned.Z}
}

func nearVec(t *testing.T, what string, got, want vec, tolerance float64) {
	t.Helper()
	if miss := got.along(-1, want); !(math.Sqrt(miss.dot(miss)) <= tolerance) {
		t.Errorf("%s = %v, want %v within %g", what, got, want, tolerance)
	}
}

func TestThrustAxisIsTheTurnedVertical(t *testing.T) {
	for _, a := range []vec{{0.1, 0, 0}, {0.3, -1, 2}, {-5, 4, 1}} {
		nearVec(t, "the axis", thrustAxis(a), inWorld(a, vec{z: 1}), 1e-14)
	}
}

// Only the right kinematics and gyroscopic terms together conserve this.
func TestTumblingConservesAngularMomentum(t *testing.T) {
	inertia := vec{1, 2, 2.5}
	b, s := newRigid(2, 9.8, inertia, vec{1, 1, 1}, vec{x: 4}), pose{a: vec{0.2, -0.1, 0.3}, w: vec{1, 1.5, -0.7}, v: vec{y: 1}}
	before := inWorld(s.a, s.w.times(inertia))
	for range 1000 {
		b.step(&s, vec{}, vec{}, 0.001)
	}
	nearVec(t, "the momentum", inWorld(s.a, s.w.times(inertia)), before, 1e-10)
	nearVec(t, "the place after a second's fall", s.p, vec{1, 1, -4.9}, 1e-11)
}

// Rolling at 1 rad/s, a unit thrust on a unit mass accelerates it by (0, -sin t, cos t).
func TestOneStepIsOfFourthOrder(t *testing.T) {
	const h = 0.05
	b, s := newRigid(1, 0, vec{1, 1, 1}, vec{1, 1, 1}, vec{}), pose{w: vec{x: 1}}
	force := b.step(&s, vec{z: 1}, vec{}, h)
	sin, cos := math.Sincos(h)
	nearVec(t, "the velocity", s.v, vec{0, cos - 1, sin}, 0.02*math.Pow(h, 5))
	nearVec(t, "the position", s.p, vec{0, sin - h, 1 - cos}, 0.02*math.Pow(h, 5))
	nearVec(t, "the impulse", force.scaled(h), s.v, 1e-16)
}

func TestAttitudeLoopHasTheThesisInputGains(t *testing.T) {
	_, sim := example("quadrotor-attitude")
	_, b := sim.Nominal.Draw(seeded(1)).(Linearisable).Linearise()
	for axis, want := range []float64{0.2 / 5.1e-3, 0.2 / 5.1e-3, 1 / 10.2e-3} {
		near(t, "an input's gain", b.At(2*axis+1, axis)/sim.Dt, want, 1e-6)
	}
}

const shuffledPosition = "states: [vz, vx, vy, theta]\ninputs: [fz, fy, fx]\ncost: {Q: [1, 1, 1, 1], R: [1, 1, 1]}"

func TestPositionLoopRecordsTheForceExerted(t *testing.T) {
	p := simulator(shuffledPosition, "kind: quadrotor\ndt: 0.01").Nominal.Draw(seeded(1))
	x, before := make([]float64, 4), make([]float64, 4)
	p.Start(x)
	var u []float64
	for k := range 200 {
		u = []float64{1, 0, 5}
		copy(before, x)
		p.Step(u)
		p.Measure(x)
		near(t, "m·dvx/dt", 2*(x[1]-before[1])/0.01, u[2], 1e-10)
		near(t, "m·dvz/dt", 2*(x[0]-before[0])/0.01, u[0], 1e-10)
		if k == 0 && u[2] > 0.5 {
			t.Errorf("the vehicle pushes with %g N before it has tilted", u[2])
		}
	}
	if !floats.EqualApprox(u, []float64{1, 0, 5}, 1e-9) {
		t.Errorf("the force settles at %v, not at the command", u)
	}
	near(t, "the pitch", 2*math.Atan(x[3]/2), math.Atan2(5, 20.6), 1e-9)
}

func TestMassAndWindDisturbHover(t *testing.T) {
	sim, rng := simulator(shuffledPosition, "kind: quadrotor\ndt: 0.01\nuncertainty: {mass: 0.1, wind: 1}"), seeded(1)
	drift := func(f Family) []float64 {
		p, x := f.Draw(rng), make([]float64, 4)
		p.Start(x)
		p.Step(make([]float64, 3))
		p.Measure(x)
		return floats.ScaleTo(x, 100, x)
	}
	near(t, "nominal drift", floats.Norm(drift(sim.Nominal), 2), 0, 1e-14)
	var up, along float64
	for range 5000 {
		a := drift(sim.Varied)
		up, along = max(up, a[0]), max(along, a[1])
	}
	near(t, "the most upward acceleration", up, (19.6+1)/1.8-9.8-0.05, 0.05)
	near(t, "the most along x", along, 1/1.8-0.01, 0.01)
}

func TestInnerGainsReplaceThePD(t *testing.T) {
	attitude, attitudeSim := example("quadrotor-attitude")
	g := controllers.New(attitude, controllers.KindLinear, "", 0.001)
	// The example's PD, but with no authority in pitch.
	g.K = problem.Matrix{{10.2, 0.816, 0, 0, 0, 0}, make([]float64, 6), {0, 0, 0, 0, 4.08, 0.3264}}
	sim := simulator(shuffledPosition, "kind: quadrotor\ndt: 0.01")
	push := func(sim *Simulator, u ...float64) []float64 {
		p := sim.Nominal.Draw(seeded(1))
		p.Start(make([]float64, 4))
		p.Step(u)
		return u
	}
	inner := must(sim.WithInner(g))
	near(t, "the force along y", push(inner, 0, 1, 0)[1], push(sim, 0, 1, 0)[1], 1e-12)
	near(t, "the force along x", push(inner, 0, 0, 1)[2], 0, 0)

	_, wing := example("wing-lateral")
	slow, limited := *g, *g
	slow.Dt, limited.UMax = 0.003, problem.Bound{1}
	for name, c := range map[string]struct {
		sim *Simulator
		g   *controllers.Gains
	}{"a linear plant": {wing, g}, "the attitude loop": {attitudeSim, g}, "a step that does not divide": {sim, &slow}, "limits": {sim, &limited}} {
		if _, err := c.sim.WithInner(c.g); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%s: got %v, want an input error", name, err)
		}
	}
}

func TestQuadrotorStepAllocatesNothing(t *testing.T) {
	_, sim := example("quadrotor-position")
	p, u := sim.Varied.Draw(seeded(1)), make([]float64, 3)
	if n := testing.AllocsPerRun(10, func() { p.Step(u) }); n != 0 {
		t.Errorf("%g allocations a step", n)
	}
}
