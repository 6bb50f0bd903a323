package plant

// vec is a vector in three dimensions. As a struct it lives in registers, which
// an array would not.
type vec struct{ x, y, z float64 }

func (a vec) plus(b vec) vec       { return vec{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec) scaled(s float64) vec { return vec{s * a.x, s * a.y, s * a.z} }
func (a vec) times(b vec) vec      { return vec{a.x * b.x, a.y * b.y, a.z * b.z} }
func (a vec) dot(b vec) float64    { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vec) cross(b vec) vec      { return vec{a.y*b.z - a.z*b.y, a.z*b.x - a.x*b.z, a.x*b.y - a.y*b.x} }

// along returns a + sb.
func (a vec) along(s float64, b vec) vec { return vec{a.x + s*b.x, a.y + s*b.y, a.z + s*b.z} }

// pose is a rigid body's state, with z up. The attitude a is the axis of
// rotation times 2·tan(angle/2): near level it is roll, pitch and yaw, it covers
// everything short of a half turn, and its equations need no trigonometry.
type pose struct {
	p, v vec // position and velocity, in the world
	a, w vec // attitude, and rates about the body's axes
}

// thrustAxis returns the body's z axis in the world.
func thrustAxis(a vec) vec {
	s := 1 / (4 + a.dot(a))
	return vec{s * (2*a.x*a.z + 4*a.y), s * (2*a.y*a.z - 4*a.x), 1 - 2*s*(a.x*a.x+a.y*a.y)}
}

// rigid is a body with thrust T along its z axis and principal inertias J:
//
//	m p̈ = T·thrustAxis(a) - mg e₃ + wind
//	  ȧ = w + a×w/2 + a(a·w)/4
//	J ẇ = τ - w×Jw
type rigid struct {
	perMass float64
	fall    vec // the acceleration from gravity and wind
	perUnit vec // angular acceleration per unit of each attitude input
	gyro    vec // (Jy - Jz)/Jx, and so on in turn
}

func newRigid(mass, gravity float64, inertia, torque, wind vec) rigid {
	j, perInertia := inertia, vec{1 / inertia.x, 1 / inertia.y, 1 / inertia.z}
	return rigid{1 / mass, vec{z: -gravity}.along(1/mass, wind), torque.times(perInertia), vec{j.y - j.z, j.z - j.x, j.x - j.y}.times(perInertia)}
}

// turn returns ȧ and ẇ under the angular acceleration spin.
func (b *rigid) turn(a, w, spin vec) (da, dw vec) {
	return w.along(0.5, a.cross(w)).along(0.25*a.dot(w), a), spin.plus(b.gyro.times(vec{w.y * w.z, w.z * w.x, w.x * w.y}))
}

// step takes one Runge-Kutta step of h seconds with the attitude inputs u held.
// The thrust, held too, is the part of want along the body's axis at the start,
// and never negative. It returns the mean force that the thrust exerts.
func (b *rigid) step(s *pose, want, u vec, h float64) (force vec) {
	spin, a, w := u.times(b.perUnit), s.a, s.w
	da1, dw1 := b.turn(a, w, spin)
	a2 := a.along(h/2, da1)
	da2, dw2 := b.turn(a2, w.along(h/2, dw1), spin)
	a3 := a.along(h/2, da2)
	da3, dw3 := b.turn(a3, w.along(h/2, dw2), spin)
	a4 := a.along(h, da3)
	da4, dw4 := b.turn(a4, w.along(h, dw3), spin)
	s.a, s.w = a.along(h/6, da1.plus(da4).along(2, da2.plus(da3))), w.along(h/6, dw1.plus(dw4).along(2, dw2.plus(dw3)))

	// Translation does not act back on rotation, so its four stages are sums of axes.
	first, middle := thrustAxis(a), thrustAxis(a2).plus(thrustAxis(a3))
	sixth := max(0, want.dot(first)) / 6
	force = first.plus(thrustAxis(a4)).along(2, middle).scaled(sixth)
	s.p = s.p.along(h, s.v.along(h/2, b.fall).along(h*sixth*b.perMass, first.plus(middle)))
	s.v = s.v.along(h, b.fall.along(b.perMass, force))
	return force
}
