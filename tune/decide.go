package tune

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/internal/stream"
)

// worthwhile is the error, over the flown, below which a change is worth a
// test flight.
const worthwhile = 0.9

// reached is the share of a limit at which it is said to have stopped a design.
const reached = 0.96

// outcome is how one set of gains does on the design models.
type outcome struct {
	cascade.Performance
	nominal, worst float64 // peak sensitivity
	crossover      float64 // rad/s
	use            [cascade.Limits]float64
}

func (d *designer) assess(a pid.Axis) (o outcome) {
	_, o.worst = d.worstPlant(a)
	o.nominal, o.Performance = d.loop.Sensitivity(d.plant, 1), d.loop.Perform(d.plant, 1)
	o.use, o.crossover = d.envelope.Usage(a, d.loop, o.Performance), d.loop.Margins(d.plant).Crossover
	if math.IsInf(o.nominal, 1) {
		o.Error = o.nominal
	}
	return o
}

// propose designs the axis, and decides between the design, the flown gains and
// a refusal.
func (s *study) propose() {
	s.models, s.Retry = s.draw(s.bootstrap, stream.Train, designDraws), s.nextFlight()
	// The loop may cross over only where the draws agree on the response.
	for s.VerifiedHz > s.Evidence.Hz[0] && s.uncertainty(2*math.Pi*s.VerifiedHz) > mostUncertainty {
		s.VerifiedHz = round(0.95*s.VerifiedHz, 4)
	}
	d := s.designer()
	law := d.design(s.Conditions.Room)
	before, after := d.assess(s.Flown), d.assess(law)
	ratio := after.Error / before.Error
	keep := !(ratio < worthwhile) && before.worst <= cascade.Ringing && before.use[cascade.Band] <= 1 && !d.envelope.Rings()
	if keep {
		law, after = s.Flown, before
	}
	// Below the lowest bin, the model's slope is known and only its gain is in doubt.
	w := max(after.crossover, 2*math.Pi*s.Evidence.Hz[0])
	uncertainty := s.uncertainty(w)
	if !s.require("uncertainty", uncertainty <= mostUncertainty, uncertainty, mostUncertainty, s.nextFlight(),
		"the response around %.2g Hz is known to within %.0f%% (%.0f%% needed)%s", w/(2*math.Pi), 100*uncertainty, 100*mostUncertainty, s.guidedNote()) {
		return
	}
	// The reason quotes the report's figures, which come from a finer grid.
	fine := cascade.NewGrid(s.Flown, *s.Model, s.Conditions, cascade.Fine)
	plant := fine.Plant(*s.Model)
	was, now := fine.Loop(s.Flown).Sensitivity(plant, 1), fine.Loop(law).Sensitivity(plant, 1)
	if keep {
		s.Verdict = controllers.Keep
		s.Reason = fmt.Sprintf("Keep your gains: their peak sensitivity is %.1f, and no gains within the limits cut the error by %.0f%%.", was, 100*(1-worthwhile))
		return
	}
	if !s.require("design_sensitivity", after.worst <= cascade.MostSensitivity, after.worst, cascade.MostSensitivity, s.nextFlight(),
		"the best gains in the documented ranges have a peak sensitivity of %.3g on the worst design model (%g allowed)", after.worst, cascade.MostSensitivity) {
		return
	}
	tightest := cascade.Limit(slices.Index(after.use[:], slices.Max(after.use[:])))
	if tightest < 0 || !(after.use[tightest] <= 1) {
		tightest = max(tightest, 0)
		s.require("design_limits", false, after.use[tightest], 1, s.nextFlight(), "no gains in the documented ranges keep %s within its limit", tightest.Subject())
		return
	}
	held, next := "", s.nextFlight()
	if after.use[cascade.Resonance] > reached {
		held, next = s.resonanceNote(), "Stiffen the arms and mounts, or set a notch filter at that frequency. "+next
	}
	// Gains that ring are worth calming at some cost in error. Gains that do not
	// are not worth changing merely because this log cannot vouch for them.
	if !d.envelope.Rings() && !s.require("improvement", ratio < 1, ratio, 1, next,
		"the gains that this log can verify, up to %.2g Hz, have %.2g times the flown error", s.VerifiedHz, ratio) {
		s.Reason += held
		return
	}
	s.Verdict = controllers.Tuned
	s.Propose(law)
	switch {
	case math.IsInf(was, 1):
		s.Reason = fmt.Sprintf("Calmer gains: the flown ones are unstable, and these have a peak sensitivity of %.1f.", now)
	case ratio < 1:
		s.Reason = fmt.Sprintf("Predicted attitude error is %.2g of the flown, with peak sensitivity %.1f (flown %.1f).", ratio, now, was)
	default:
		s.Reason = fmt.Sprintf("Calmer gains: peak sensitivity is %.1f (flown %.1f), at %.2f times the flown attitude error.", now, was, ratio)
	}
	s.Reason += held
	s.Next = s.further(after)
}

// further says how a second flight can go further, if the design stopped at a
// limit that comes from this log and not from the vehicle.
func (s *study) further(o outcome) string {
	const doubt = 1.2
	var limits []string
	for l, words := range [...]string{cascade.Noise: "the limit on motor noise", cascade.Band: "the band that this log verified", cascade.Step: "the largest step allowed in one tune"} {
		if o.use[l] > reached {
			limits = append(limits, words)
		}
	}
	if o.worst > reached*cascade.MostSensitivity && o.worst > doubt*o.nominal {
		limits = append(limits, "the model's uncertainty")
	}
	if limits == nil {
		return ""
	}
	s.Reason += " Higher gains are held back by " + strings.Join(limits, " and by ") + "."
	return "A second flight, on the new gains, can go further. " + s.nextFlight()
}
