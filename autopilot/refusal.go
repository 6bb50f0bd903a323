package autopilot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers/pid"
)

// unusable says why nothing in a log can be learned from, if that is plain
// before looking for faults in it.
func (p *plan) unusable(last *settings, airborne bool) *Refusal {
	if !p.rotorcraft() {
		kind := map[Vehicle]string{FixedWing: "a fixed-wing aircraft", Helicopter: "a helicopter", Other: "a vehicle that is not a multicopter"}[p.Vehicle]
		return &Refusal{"this is the log of " + kind + ", and only a multicopter's loops are tuned",
			"Use the firmware's own autotune, or name the signals in a problem file and learn a controller with `collect log --problem`."}
	}
	var causes []string
	if !airborne {
		causes = append(causes, "the log holds no hovering flight: "+p.losses())
	}
	for _, c := range []column{colRate, colCommand, colRateSetpoint, colAttitude} {
		if p.by[c] == nil {
			causes = append(causes, fmt.Sprintf("the %s is not logged", c.signal()))
			break
		}
	}
	// A logger's clock runs a little fast or slow.
	if p.lead != nil && p.LogHz < 0.95*minLogHz {
		causes = append(causes, fmt.Sprintf("%s is logged at %.3g Hz, and at least %d Hz is needed", p.lead.stream, p.LogHz, minLogHz))
	}
	if causes != nil {
		return &Refusal{strings.Join(causes, ", and "), p.NextFlight()}
	}
	if last.missing != nil {
		return &Refusal{"the log does not record the gains that flew (" + strings.Join(last.missing[:min(4, len(last.missing))], ", ") + " missing)",
			"Use the whole log from the vehicle's card, since the parameters are at its start."}
	}
	if p.lead.restarted() && len(p.tunings) > 1 {
		return &Refusal{"the file holds several logs joined together, with different gains", "Give each log as a file of its own."}
	}
	for _, t := range p.tunings {
		for i, a := range t.axes {
			if err := a.Check(); err != nil {
				return &Refusal{fmt.Sprintf("a logged %s parameter cannot be flown (%v)", AxisNames[i], err), "Check the vehicle's gains and filters. " + p.NextFlight()}
			}
		}
	}
	return p.fw.unsupported(p.survey, last, p.Flight)
}

// losses lists how long each of the main reasons for dropping data held.
func (p *plan) losses() string {
	seconds := map[string]float64{}
	for _, s := range p.timeline {
		seconds[s.Dropped] += s.To - s.From
	}
	reasons := slices.SortedFunc(maps.Keys(seconds), func(a, b string) int { return cmp.Or(cmp.Compare(seconds[b], seconds[a]), cmp.Compare(a, b)) })
	if len(reasons) == 0 {
		return "it has no timed records"
	}
	reasons = reasons[:min(3, len(reasons))]
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%s for %.1f s", reason, seconds[reason])
	}
	return strings.Join(reasons, "; ")
}

// NextFlight prescribes the logging, and a flight that can be learned from.
func (f *Flight) NextFlight() string {
	mode := "AltHold or Stabilize"
	if f.Firmware == pid.PX4 {
		mode = "Stabilized or Altitude"
	}
	return strings.TrimSpace(f.Logging + " Fly 60 s in " + mode + " mode in calm air, flicking the roll, pitch and yaw sticks sharply to about half travel and back, each about once a second.")
}
