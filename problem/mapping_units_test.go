package problem

import (
	"math"
	"testing"
)

func TestSpellingsOfARate(t *testing.T) {
	for name, size := range map[string]float64{"degrees per second": degree, "deg s^-1": degree, "° s⁻¹": degree, "deg/second": degree, "radians per second": 1, "rad s-1": 1} {
		if u, ok := UnitNamed(name); !ok || u != (Unit{"rad/s", u.Size, false}) || math.Abs(u.Size-size) > 1e-15 {
			t.Errorf("%q is %+v, %v", name, u, ok)
		}
	}
}
