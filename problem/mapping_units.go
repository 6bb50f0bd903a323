package problem

import (
	"math"
	"strconv"
	"strings"
)

// Unit is a unit of measure: one of it is Size of the unit SI.
type Unit struct {
	SI   string
	Size float64
	// Loose marks a unit that a header alone is no reason to convert: g may be
	// grams, and a pulse width in µs or a throttle in % is wanted as it is.
	Loose bool
}

const (
	degree  = math.Pi / 180
	foot    = 0.3048
	gravity = 9.80665
	pound   = 0.45359237 * gravity
)

// units lists the spellings of each unit, as [UnitNamed] folds them.
var units = []struct {
	names string
	Unit
}{
	{"s sec secs second seconds", Unit{"s", 1, false}},
	{"ms msec millis milliseconds", Unit{"s", 1e-3, true}},
	{"us usec micros microseconds", Unit{"s", 1e-6, true}},
	{"ns nsec nanoseconds", Unit{"s", 1e-9, true}},
	{"min minutes", Unit{"s", 60, true}},
	{"h hours", Unit{"s", 3600, true}},
	{"rad radian radians", Unit{"rad", 1, false}},
	{"mrad", Unit{"rad", 1e-3, false}},
	{"deg degree degrees degheading", Unit{"rad", degree, false}},
	{"cdeg centidegrees", Unit{"rad", degree / 100, false}},
	{"rev turns", Unit{"rad", 2 * math.Pi, false}},
	{"rad/s radps radians/s", Unit{"rad/s", 1, false}},
	{"mrad/s", Unit{"rad/s", 1e-3, false}},
	{"deg/s dps degps degrees/s", Unit{"rad/s", degree, false}},
	{"cdeg/s", Unit{"rad/s", degree / 100, false}},
	{"rev/s", Unit{"rad/s", 2 * math.Pi, false}},
	{"rpm rev/min", Unit{"rad/s", math.Pi / 30, false}},
	{"rad/s2", Unit{"rad/s^2", 1, false}},
	{"deg/s2", Unit{"rad/s^2", degree, false}},
	{"m metres meters", Unit{"m", 1, false}},
	{"km", Unit{"m", 1e3, false}},
	{"cm", Unit{"m", 1e-2, false}},
	{"mm", Unit{"m", 1e-3, false}},
	{"um", Unit{"m", 1e-6, false}},
	{"ft feet", Unit{"m", foot, false}},
	{"inch inches", Unit{"m", foot / 12, false}},
	{"in", Unit{"m", foot / 12, true}},
	{"m/s mps", Unit{"m/s", 1, false}},
	{"cm/s", Unit{"m/s", 1e-2, false}},
	{"mm/s", Unit{"m/s", 1e-3, false}},
	{"km/h kph", Unit{"m/s", 1 / 3.6, false}},
	{"ft/s", Unit{"m/s", foot, false}},
	{"ft/min fpm", Unit{"m/s", foot / 60, false}},
	{"kt kts kn knots", Unit{"m/s", 1852.0 / 3600, false}},
	{"mph", Unit{"m/s", 0.44704, false}},
	{"m/s2", Unit{"m/s^2", 1, false}},
	{"cm/s2", Unit{"m/s^2", 1e-2, false}},
	{"ft/s2", Unit{"m/s^2", foot, false}},
	{"g", Unit{"m/s^2", gravity, true}},
	{"N", Unit{"N", 1, false}},
	{"kN", Unit{"N", 1e3, false}},
	{"mN", Unit{"N", 1e-3, false}},
	{"lbf", Unit{"N", pound, false}},
	{"Nm", Unit{"Nm", 1, false}},
	{"mNm Nmm", Unit{"Nm", 1e-3, false}},
	{"Pa", Unit{"Pa", 1, false}},
	{"hPa mbar", Unit{"Pa", 100, false}},
	{"kPa", Unit{"Pa", 1e3, false}},
	{"bar", Unit{"Pa", 1e5, false}},
	{"psi", Unit{"Pa", pound * 144 / (foot * foot), false}},
	{"V volts", Unit{"V", 1, false}},
	{"mV", Unit{"V", 1e-3, false}},
	{"A amps", Unit{"A", 1, false}},
	{"mA", Unit{"A", 1e-3, false}},
	{"% percent", Unit{"1", 1e-2, true}},
	{"none 1 -", Unit{"1", 1, false}},
}

// unitSpelling prefers the earlier of two spellings that start at one place.
var unitSpelling = strings.NewReplacer(
	" per second", "/s", "/second", "/s", "/sec", "/s", "/s/s", "/s2",
	" s^-1", "/s", " s-1", "/s", " s⁻¹", "/s", " s^-2", "/s2", " s-2", "/s2", " s⁻²", "/s2",
	"°", "deg", "º", "deg", "µ", "u", "μ", "u", "²", "2", "^", "", " ", "", "·", "", "*", "")

// UnitNamed looks a unit up. Letter case matters only where it tells two units
// apart, as in kn and kN. A factor may come first, as in "0.01 deg".
func UnitNamed(name string) (found Unit, ok bool) {
	if first, rest, spaced := strings.Cut(name, " "); spaced && !strings.Contains(rest, " ") {
		if factor, err := strconv.ParseFloat(first, 64); err == nil && factor > 0 && finite(factor) {
			found, ok = UnitNamed(rest)
			found.Size *= factor
			return found, ok
		}
	}
	name = unitSpelling.Replace(name)
	for _, u := range units {
		for spelling := range strings.FieldsSeq(u.names) {
			if spelling == name {
				return u.Unit, true
			}
			// nm is not Nm, nor MN mN.
			if !ok && strings.EqualFold(spelling, name) && (spelling == strings.ToLower(spelling) || len(name) == 1 || name == strings.ToLower(name) && name != "nm") {
				found, ok = u.Unit, true
			}
		}
	}
	return found, ok
}

func unitNames() string {
	names := make([]string, len(units))
	for i, u := range units {
		names[i], _, _ = strings.Cut(u.names, " ")
	}
	return strings.Join(names, ", ")
}
