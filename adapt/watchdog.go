package adapt

import "math"

// A loop has degraded when the state's cost peaks this many times higher than
// usual, or averages this many times higher over a trial. Flights of one gain
// differ by less; a false alarm only pauses the actor.
const (
	peakAlarm = 25
	meanAlarm = 10
)

// watchdog judges the loop by the state's cost alone, so that it needs no model.
type watchdog struct {
	length int // steps in a trial

	steps     int
	peak, sum float64 // in this trial
	opening   float64 // the largest cost that a flight of this trial began with
	started   bool    // the flight has had its first step

	usualPeak, usualMean float64 // zero until a trial has ended
}

func (w *watchdog) restart() { w.started = false }

// observe takes one step's cost. It says whether the loop has degraded, and
// whether the trial is over.
func (w *watchdog) observe(cost float64) (degraded, ended bool) {
	if math.IsNaN(cost) {
		cost = 0 // a lost reading says nothing of the loop
	}
	if !w.started {
		w.started, w.opening = true, max(w.opening, cost)
	}
	w.steps, w.peak, w.sum = w.steps+1, max(w.peak, cost), w.sum+cost
	return cost > peakAlarm*max(w.usualPeak, w.opening) || w.sum > meanAlarm*w.usualMean*float64(w.length), w.steps >= w.length
}

// endTrial updates what is usual. A trial that the actor flew may only lower
// it, or a slow decline would never be noticed; one flown by a proven gain
// shows what the conditions now allow.
func (w *watchdog) endTrial(actorFlew bool) {
	blend := func(usual *float64, now float64) {
		if *usual == 0 || !actorFlew || now < *usual {
			const weight = 0.25
			if *usual == 0 {
				*usual = now
			}
			*usual = math.Pow(*usual, 1-weight) * math.Pow(now, weight)
		}
	}
	blend(&w.usualPeak, w.peak)
	blend(&w.usualMean, w.sum/float64(w.steps))
	w.steps, w.peak, w.sum, w.opening = 0, 0, 0, 0
}
