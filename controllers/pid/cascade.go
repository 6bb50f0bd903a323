package pid

import "math"

// Cascade runs one axis as its firmware does, in steps of 1/LoopHz. Each step
// calls Measure, Shape, Attitude and Rate once, in that order; none allocates.
// As with [Loop], the memory is the caller's and starts at zero.
//
// It is the law for a turn about one axis. ArduPilot's SlewMax, which only ever
// lowers the gains, is left out.
type Cascade struct {
	axis    Axis
	filters Filters
	dt      float64
	braking float64 // ArduPilot: the deceleration that the attitude law plans on
}

// Slots of a cascade's memory. A filter takes two.
const (
	slotIntegral    = iota
	slotLast        // what D differences: PX4's rate, ArduPilot's error
	slotSetpoint    // ArduPilot: the rate setpoint that waits for the next step
	slotLastTarget  // ArduPilot: the filtered setpoint
	slotAngle       // the shaped target
	slotAngleRate   // and its rate
	slotTargetNotch = 2*iota - 6
	slotTarget
	slotErrorNotch
	slotError
	slotD
	slotOutput
	slotGyro
)

const degree = math.Pi / 180

// NewCascade prepares an axis that passes [Axis.Check].
func NewCascade(a Axis) *Cascade {
	c := &Cascade{axis: a, filters: a.Filters(), dt: 1 / a.LoopHz}
	if c.braking = min(max(a.AccelMax/2, 40*degree), 720*degree); a.Yaw {
		c.braking = min(max(a.AccelMax/2, 10*degree), 120*degree)
	}
	return c
}

// MemorySize returns the length of the cascade's memory.
func (c *Cascade) MemorySize() int { return slotGyro + 2*len(c.filters.Gyro) }

// Measure filters the gyro into the rate that the controller uses.
func (c *Cascade) Measure(memory []float64, gyro float64) float64 {
	for i := range c.filters.Gyro {
		gyro = c.filters.Gyro[i].Step(memory[slotGyro+2*i:], gyro)
	}
	return gyro
}

// Shape turns the pilot's demand, an angle or on yaw a rate, into the attitude
// setpoint and the rate that is fed forward.
func (c *Cascade) Shape(memory []float64, demand float64) (target, rate float64) {
	a := &c.axis
	target, rate = memory[slotAngle], memory[slotAngleRate]
	lag := c.dt / (c.dt + a.InputTC)
	switch plain := a.Firmware == PX4 || a.Unshaped; {
	case a.Unshaped && a.Yaw:
		memory[slotAngle] += demand * c.dt
		return memory[slotAngle], 0
	case a.Unshaped:
		return demand, 0
	case plain && a.Yaw:
		rate += lag * (demand - rate)
	case plain:
		memory[slotAngle] += lag * (demand - target)
		return memory[slotAngle], 0
	default:
		if !a.Yaw {
			demand = approach(demand-target, 1/max(a.InputTC, 0.01), a.AccelMax, c.dt)
		} else if a.InputTC > 0 {
			demand = rate + c.dt*approach(demand-rate, 1/max(a.InputTC, 0.01), 0, c.dt)
		}
		rate = bound(rate+bound(demand-rate, a.AccelMax*c.dt), a.RateMax)
	}
	memory[slotAngle], memory[slotAngleRate] = target+rate*c.dt, rate
	return target, rate
}

// Attitude returns the rate setpoint for an error, the attitude setpoint minus
// the attitude, and the rate that is fed forward.
func (c *Cascade) Attitude(miss, forward float64) float64 {
	a := &c.axis
	switch {
	case a.Firmware == PX4:
		// Twice the vector part of the error's quaternion. The yaw weight shrinks
		// the error and raises the gain alike, so it matters only to large ones.
		weight := 1.0
		if a.Yaw && a.YawWeight > 1e-4 {
			weight = min(a.YawWeight, 1)
		}
		return bound(a.AngleP/weight*2*math.Sin(weight*miss/2)+forward, a.RateMax)
	case a.Unshaped:
		return bound(a.AngleP*miss, a.RateMax)
	}
	return bound(approach(miss, a.AngleP, c.braking, c.dt), a.RateMax) + forward
}

// Rate returns the command for a rate setpoint and the measured rate. saturated
// is +1 or -1 if the mixer could not give all of the last command in that
// direction, and otherwise 0.
//
// ArduPilot runs its rate loop before its attitude loop, so it acts here on the
// setpoint of the step before.
func (c *Cascade) Rate(memory []float64, setpoint, rate, saturated float64) float64 {
	a, f := &c.axis, &c.filters
	if a.Firmware == PX4 {
		miss := setpoint - rate
		acceleration := f.D.Step(memory[slotD:], (rate-memory[slotLast])*a.LoopHz)
		command := a.K*(a.P*miss-a.D*acceleration) + memory[slotIntegral] + a.FF*setpoint
		if memory[slotLast] = rate; miss*saturated <= 0 {
			large := miss / (400 * degree)
			c.integrate(memory, max(0, 1-large*large)*miss)
		}
		return f.Output.Step(memory[slotOutput:], command)
	}
	setpoint, memory[slotSetpoint] = memory[slotSetpoint], setpoint
	target := f.Target.Step(memory[slotTarget:], f.TargetNotch.Step(memory[slotTargetNotch:], setpoint))
	miss := target - rate
	if a.StaleTarget {
		miss = memory[slotLastTarget] - rate
	}
	miss = f.Error.Step(memory[slotError:], f.ErrorNotch.Step(memory[slotErrorNotch:], miss))
	slope := f.D.Step(memory[slotD:], (miss-memory[slotLast])*a.LoopHz)
	forward := a.FF*target + a.DFF*(target-memory[slotLastTarget])*a.LoopHz
	memory[slotLast], memory[slotLastTarget] = miss, target
	if saturated == 0 || miss*memory[slotIntegral] < 0 {
		c.integrate(memory, miss)
	}
	return bound(a.K*(a.P*miss+a.D*slope), a.PDMax) + memory[slotIntegral] + forward
}

func (c *Cascade) integrate(memory []float64, miss float64) {
	a := &c.axis
	if memory[slotIntegral] = min(max(memory[slotIntegral]+a.K*a.I*miss*c.dt, -a.IMax), a.IMax); a.I == 0 {
		memory[slotIntegral] = 0
	}
}

// approach is ArduPilot's square-root law: the speed gain·miss near the goal,
// and further out the speed from which it can just brake. It never overshoots
// within one step.
func approach(miss, gain, braking, dt float64) float64 {
	distance := math.Abs(miss)
	speed := gain * distance
	if linear := braking / (gain * gain); braking > 0 && gain == 0 {
		speed = math.Sqrt(2 * braking * distance)
	} else if braking > 0 && distance > linear {
		speed = math.Sqrt(2 * braking * (distance - linear/2))
	}
	return math.Copysign(min(speed, distance/dt), miss)
}

// bound keeps v within ±limit; a limit of zero is none.
func bound(v, limit float64) float64 {
	if limit > 0 && math.Abs(v) > limit {
		return math.Copysign(limit, v)
	}
	return v
}
