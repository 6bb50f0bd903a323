package pid

import (
	"math"
	"math/cmplx"
	"testing"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func started(a Axis) (*Cascade, []float64) {
	c := NewCascade(a)
	return c, make([]float64, c.MemorySize())
}

func TestPX4RateLawByHand(t *testing.T) {
	c, memory := started(Axis{Firmware: PX4, LoopHz: 100, K: 2, P: 0.1, I: 0.5, D: 0.01, FF: 0.3, IMax: 0.3})
	near(t, "a step of the setpoint, which D ignores and K·FF does not scale", c.Rate(memory, 1, 0, 0), 2*0.1+0.3, 1e-15)
	integral := (1 - math.Pow(1/(400*degree), 2)) * 2 * 0.5 * 0.01
	near(t, "the next command", c.Rate(memory, 1, 0.2, 1), 2*0.1*0.8+integral-2*0.01*20+0.3, 1e-15)
	near(t, "the integral, pushing into saturation", memory[slotIntegral], integral, 0)
	for range 1000 {
		c.Rate(memory, 1, 0, -1)
	}
	near(t, "the integral at its limit", memory[slotIntegral], 0.3, 0)
}

func TestArduPilotRateLawByHand(t *testing.T) {
	a := Axis{Firmware: ArduPilot, LoopHz: 100, K: 1, P: 0.1, I: 0.5, D: 0.01, FF: 0.3, DFF: 0.002, IMax: 0.5}
	c, memory := started(a)
	near(t, "the first command, on the setpoint before", c.Rate(memory, 1, 0, 0), 0, 0)
	near(t, "the second, with D on the error", c.Rate(memory, 1, 0, 0), 0.1+0.005+0.01*100+0.3+0.002*100, 1e-15)
	near(t, "the third, saturated", c.Rate(memory, 1, 0, -1), 0.1+0.005+0.3, 1e-15)
	a.StaleTarget = true
	c, memory = started(a)
	c.Rate(memory, 1, 0, 0)
	near(t, "4.5's second command, whose error is a step late", c.Rate(memory, 1, 0, 0), 0.3+0.002*100, 1e-15)
}

func TestAttitudeLaws(t *testing.T) {
	copter := NewCascade(Axis{Firmware: ArduPilot, LoopHz: 400, AngleP: 5, AccelMax: 10})
	near(t, "ArduPilot near the target", copter.Attitude(0.1, 0.25), 0.75, 1e-15)
	near(t, "ArduPilot far from it", copter.Attitude(-0.6, 0), -math.Sqrt(2*5*(0.6-0.1)), 1e-15)
	px4 := NewCascade(Axis{Firmware: PX4, Yaw: true, LoopHz: 400, AngleP: 2.8, YawWeight: 0.4, RateMax: 3})
	near(t, "PX4's weighted yaw", px4.Attitude(0.5, 0.1), 2.8/0.4*2*math.Sin(0.1)+0.1, 1e-15)
	near(t, "PX4's limit", px4.Attitude(-2, 0), -3, 0)
}

func TestShapedTargetArrivesWithinItsAcceleration(t *testing.T) {
	c, memory := started(Axis{Firmware: ArduPilot, LoopHz: 400, AccelMax: 8, InputTC: 0.15})
	var target, rate, before float64
	for range 800 {
		if target, rate = c.Shape(memory, 0.5); math.Abs(rate-before)*400 > 8+1e-9 || target > 0.5 {
			t.Fatalf("the target is at %v, and its rate went from %v to %v", target, before, rate)
		}
		before = rate
	}
	near(t, "the target", target, 0.5, 1e-4)
}

func TestGyroFilters(t *testing.T) {
	near(t, "the low-pass at its corner", cmplx.Abs((&Axis{LoopHz: 400, GyroHz: 40}).GyroResponse(40)), math.Sqrt(0.5), 1e-12)
	notched := Axis{Firmware: ArduPilot, LoopHz: 400, Notches: []Notch{{Hz: 120, BandwidthHz: 40, DepthDB: 20}, {Hz: 30, BandwidthHz: 20, Tracking: true}, {Hz: 240, BandwidthHz: 80}}}
	near(t, "the notch's floor", cmplx.Abs(notched.GyroResponse(120)), 0.1, 1e-12)
	// The continuous notch lags by (1 - depth)·f/(Q·centre), with 1/Q = 120/100 - 100/120.
	near(t, "its lag", cmplx.Phase(notched.GyroResponse(1)), -0.9*(1.2-1/1.2)/120, 1e-6)
	near(t, "the bandwidth for that Q", ArduPilotBandwidth(120, 1/(1.2-1/1.2)), 40, 1e-12)

	notched.GyroHz = 40
	c, memory := started(notched)
	for k := range 400 {
		phase := 2 * math.Pi * 25 * float64(k) / 400
		if got := c.Measure(memory, math.Cos(phase)); k > 200 {
			near(t, "a filtered tone", got, real(notched.GyroResponse(25)*cmplx.Rect(1, phase)), 1e-9)
		}
	}
}

func TestCascadeDoesNotAllocate(t *testing.T) {
	for _, firmware := range []Firmware{PX4, ArduPilot} {
		c, memory := started(Axis{Firmware: firmware, LoopHz: 400, K: 1, P: 0.1, AngleP: 5, GyroHz: 40})
		if n := testing.AllocsPerRun(10, func() { c.Rate(memory, c.Attitude(c.Shape(memory, 0.1)), c.Measure(memory, 0.2), 0) }); n > 0 {
			t.Errorf("%s allocates %v times a step", firmware, n)
		}
	}
}
