package problem

import (
	"math"

	"github.com/hindgain/hindgain/fault"
)

// Bound is one limit per input, or one for all. An infinite entry of either
// sign means no limit.
type Bound []Float

// UnmarshalJSON reads a number or a list.
func (b *Bound) UnmarshalJSON(text []byte) error { return oneOrMany(text, (*[]Float)(b)) }

// AllowsInfinity lets YAML files write .inf.
func (Bound) AllowsInfinity() {}

// Limits bounds the inputs.
type Limits struct {
	Min  Bound `json:"min,omitempty"` // -Max when absent
	Max  Bound `json:"max,omitempty"`
	Rate Bound `json:"rate,omitempty"` // largest change per second
}

// At returns the limits of input i, infinite where there is none.
func (l Limits) At(i int) (lo, hi, rate float64) {
	none := Float(math.Inf(1))
	hi, rate = float64(broadcast(l.Max, i, none)), float64(broadcast(l.Rate, i, none))
	if lo = float64(broadcast(l.Min, i, Float(-hi))); math.IsInf(lo, 0) {
		lo = math.Inf(-1)
	}
	return lo, hi, rate
}

// Tightest returns the limits on m inputs that satisfy both l and other.
func (l Limits) Tightest(other Limits, m int) (both Limits) {
	for i := range m {
		lo, hi, rate := l.At(i)
		lo2, hi2, rate2 := other.At(i)
		both.Min = append(both.Min, Float(max(lo, lo2)))
		both.Max = append(both.Max, Float(min(hi, hi2)))
		both.Rate = append(both.Rate, Float(min(rate, rate2)))
	}
	return both
}

// Check reports limits that do not suit m inputs.
func (l Limits) Check(m int) error {
	if err := fault.First(checkCount("limits.min", len(l.Min), m), checkCount("limits.max", len(l.Max), m), checkCount("limits.rate", len(l.Rate), m)); err != nil {
		return err
	}
	for i := range m {
		if lo, hi, rate := l.At(i); !(lo < hi && rate > 0) {
			return fault.Key("limits", "input %d has min %g, max %g and rate %g; min must be below max, and rate positive", i+1, lo, hi, rate)
		}
	}
	return nil
}

// Actuator applies [Limits] once per step. The zero value limits nothing.
type Actuator struct {
	lo, hi, step []float64
	// RateLimited says whether Clip reads the previous input.
	RateLimited bool
}

// Actuator prepares the limits of m inputs for steps of dt seconds.
func (l Limits) Actuator(m int, dt float64) (a Actuator) {
	limited := false
	for i := range m {
		lo, hi, rate := l.At(i)
		a.lo, a.hi, a.step = append(a.lo, lo), append(a.hi, hi), append(a.step, rate*dt)
		a.RateLimited = a.RateLimited || finite(rate)
		limited = limited || finite(lo) || finite(hi) || finite(rate)
	}
	if !limited {
		return Actuator{}
	}
	return a
}

// Limited says whether any input has a limit.
func (a *Actuator) Limited() bool { return a.lo != nil }

// Clip limits u in place: first its change from previous, then its size.
func (a *Actuator) Clip(u, previous []float64) {
	for i := range a.lo {
		if a.RateLimited {
			u[i] = min(max(u[i], previous[i]-a.step[i]), previous[i]+a.step[i])
		}
		u[i] = min(max(u[i], a.lo[i]), a.hi[i])
	}
}

// Saturated says whether any entry of u is at a limit.
func (a *Actuator) Saturated(u, previous []float64) bool {
	for i := range a.lo {
		if u[i] <= a.lo[i] || u[i] >= a.hi[i] || a.RateLimited && (u[i] <= previous[i]-a.step[i] || u[i] >= previous[i]+a.step[i]) {
			return true
		}
	}
	return false
}
