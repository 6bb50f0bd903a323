package tune

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/sysid"
)

// What an axis's data must show.
const (
	leastSeconds    = 20.0
	mostSaturated   = 0.05
	mostMisfit      = 3.0
	leastHeldOutFit = 0.8
	mostUncertainty = 0.25
	// usableShare of the logging rate is clear of aliases of the sticks' effect.
	usableShare = 0.4

	witnessDraws, designDraws, heldOutDraws = 20, 40, 200
)

// study is the work on one axis. It fills in its Axis as it goes.
type study struct {
	*controllers.Axis
	flying
	index   int
	flights []*autopilot.Flight
	current *autopilot.Flight
	seed    uint64

	spectra   *sysid.Spectra
	bins      []int // the excited ones
	bootstrap *sysid.Bootstrap
	models    []controllers.AxisModel // drawn for design
	grid      *cascade.Grid
	plant     cascade.Plant
}

func newStudy(a *controllers.Axis, index int, flights []*autopilot.Flight, current *autopilot.Flight, seed uint64) *study {
	a.Name, a.Flown = autopilot.AxisNames[index], current.Flown[index]
	for _, k := range current.Knobs[index] {
		if flown := a.Flown.Setting(k.Term); flown != nil {
			a.Params = append(a.Params, controllers.Param{Name: k.Name, Term: k.Term, Flown: *flown, Min: k.Min, Max: k.Max})
		}
	}
	a.Propose(a.Flown)
	return &study{Axis: a, flying: gather(flights, index), index: index, flights: flights, current: current, seed: seed}
}

// require records a check, and refuses the axis if it failed. The detail reads
// as a fact either way.
func (s *study) require(name string, passed bool, value, limit float64, next, detail string, args ...any) bool {
	detail = fmt.Sprintf(detail, args...)
	s.Checks = append(s.Checks, controllers.Check{Name: name, Passed: passed, Value: problem.Float(value), Limit: limit, Detail: detail})
	if !passed {
		s.Refuse(controllers.Sentence(detail), next)
	}
	return passed
}

// listen transforms the flight and finds its excited bins, or refuses the axis.
func (s *study) listen() {
	s.Instrument, s.Evidence.Trace = s.instrument(), trace(s.flights, s.index)
	if s.spectra = s.transform(); s.spectra == nil {
		return
	}
	excitation := s.spectra.Excitation()
	s.Evidence.Hz, s.Evidence.Coherence, s.Evidence.Threshold = slices.Clone(s.spectra.Hz), excitation.Coherence, round(excitation.Threshold, 4)
	tidy(s.Evidence.Hz, s.Evidence.Coherence)
	s.bins = excitation.Bins
	excited, cause := len(s.bins) >= sysid.LeastBins, ""
	if !excited {
		cause = "the stick moved too little or too smoothly: "
	}
	s.require("excitation", excited, float64(len(s.bins)), sysid.LeastBins, s.nextFlight(),
		"%sthe %s excited %d frequencies (%d needed)%s", cause, s.Instrument, len(s.bins), sysid.LeastBins, s.guidedNote())
}

// witness returns what this axis alone says of the motors, as drawn models, or
// nil if its fit is not to be trusted.
func (s *study) witness() []controllers.AxisModel {
	fit := s.spectra.Fit(s.bins, sysid.Structure{})
	if score, _, _ := fit.HoldOut(); fit.Misfit > mostMisfit || score < leastHeldOutFit {
		return nil
	}
	return s.draw(fit.Bootstrap(), "motors", witnessDraws)
}

// identify fits and checks the model, or refuses the axis.
func (s *study) identify(motors [][]controllers.AxisModel) {
	spectra, form := s.spectra, sysid.Structure{Yaw: s.index == yaw, Motors: motors}
	fit := spectra.Fit(s.bins, form)
	model := tidyModel(fit.Model)
	s.Model, s.VerifiedHz = &model, round(fit.VerifiedHz(), 4)
	score, trained, tested := fit.HoldOut()
	trained, measured := tidyModel(trained), fit.Measured()
	s.Evidence.Measured, s.Evidence.HeldOut, s.Evidence.Trained = measured, tested, &trained
	s.Conditions = controllers.Conditions{Gust: round(fit.Gust(cascade.GustCorner), 4), Room: round(s.room(), 4), Aliased: aliased(s.logHz, s.Flown)}
	s.Conditions.NoiseHz, s.Conditions.NoisePower, s.Conditions.JitterPower = fit.Noise()
	tidy(s.Conditions.NoiseHz, s.Conditions.NoisePower, s.Conditions.JitterPower)
	for _, m := range []controllers.Measurement{measured, tested} {
		tidy(m.Hz, m.Gain, m.PhaseDeg, m.Error)
	}
	peaks := s.peaks(spectra)
	s.Conditions.PeakHz, s.Conditions.WatchedHz = s.suspects(peaks, fit.SuspectHz)
	s.grid = cascade.NewGrid(s.Flown, model, s.Conditions, cascade.Coarse)
	s.plant, s.bootstrap = s.grid.Plant(model), fit.Bootstrap()

	_ = s.logsAgree(spectra, form) &&
		s.require("misfit", fit.Misfit <= mostMisfit, fit.Misfit, mostMisfit, "Check for a loose frame, payload or flight controller. "+s.nextFlight(),
			"the model's misfit to the measured response is %.2g (%g allowed)", fit.Misfit, mostMisfit) &&
		s.require("held_out_fit", score >= leastHeldOutFit, score, leastHeldOutFit, s.nextFlight(),
			"fitted to half of the flight, the model predicts %.0f%% of the other half (%.0f%% needed)%s", 100*max(score, 0), 100*leastHeldOutFit, s.guidedNote()) &&
		s.explainsFlight(peaks)
}

// transform checks that there is enough clean flight, and returns its spectra.
func (s *study) transform() *sysid.Spectra {
	if !slices.ContainsFunc(s.flights, func(f *autopilot.Flight) bool { return f.Refusal == nil }) {
		s.Refuse(controllers.Sentence(s.current.Refusal.Cause), controllers.Sentence(s.current.Refusal.Advice))
		return nil
	}
	if err := s.Flown.Check(); err != nil || s.Params == nil {
		s.Refuse("The log does not list this axis's gains.", "Record a whole log, with its parameters. "+s.nextFlight())
		return nil
	}
	if s.Flown.K*s.Flown.P == 0 {
		s.Refuse("This axis flew with no rate P, so no step from it is known to be safe.", "Set its rate P to the firmware's default. "+s.nextFlight())
		return nil
	}
	enough := func(name string, seconds float64, what string) bool {
		return s.require(name, seconds >= leastSeconds, seconds, leastSeconds, s.nextFlight(),
			"the log holds %.0f s of %s (%g s needed)%s", math.Floor(seconds), what, leastSeconds, s.guidedNote())
	}
	share := s.saturated / s.seconds
	if !enough("flight", s.seconds, "usable flight") {
		return nil
	}
	next, cause := s.unsaturate(), ""
	if share > mostSaturated {
		whole := slices.Clone(s.records)
		for i := range whole {
			whole[i].Spoiled = nil
		}
		if hz := oscillation(s.peaks(sysid.Transform(whole, s.dt, 0))); hz > 0 {
			next, cause = s.calmDown(), fmt.Sprintf(", and this axis oscillates at %.0f Hz", hz)
		}
	}
	if !s.require("saturation", share <= mostSaturated, share, mostSaturated, next,
		"a motor is at its limit for %g%% of the flight (%g%% allowed), at a mean thrust of %.0f%%%s", round(100*share, 2), 100*mostSaturated, 100*s.thrust, cause) {
		return nil
	}
	spectra := sysid.Transform(s.records, s.dt, usableShare*s.logHz)
	if s.Seconds = round(spectra.Seconds, 4); s.Seconds < leastSeconds {
		enough("unsaturated_flight", s.Seconds, "flight clear of saturation")
		return nil
	}
	return spectra
}

// logsAgree checks that a model of the other logs predicts each log.
func (s *study) logsAgree(spectra *sysid.Spectra, form sysid.Structure) bool {
	// Explained is 1 minus the squared relative error, so this allows about 25%.
	const least, few = 0.93, 8
	worst, name := math.Inf(1), ""
	for log, f := range s.flights {
		own, others := spectra.OfLog(log)
		ours, model := own.Excitation().Bins, *s.Model
		if len(ours) < sysid.LeastBins {
			continue
		}
		// Among many logs, the pooled model is as good as one of the others.
		if len(s.flights) <= few {
			theirs := others.Excitation().Bins
			if len(theirs) < sysid.LeastBins {
				continue
			}
			model = others.Fit(theirs, form).Model
		}
		// What its own model cannot explain is noise, and no disagreement.
		alone := own.Explained(ours, own.Fit(ours, form).Model)
		if score := min(1, own.Explained(ours, model)+1-alone); score < worst {
			worst, name = score, f.Source
		}
	}
	return name == "" || s.require("other_logs", worst >= least, worst, least,
		"If the payload, battery or propellers changed between flights, tune from the logs of the present set-up alone.",
		"a model of the other logs predicts %.0f%% of %s (%.0f%% needed)", 100*max(worst, 0), name, 100*least)
}

// explainsFlight checks the model against how the flown gains behaved: they
// oscillated if, and only if, it gives them next to no margin.
func (s *study) explainsFlight(peaks []sysid.Peak) bool {
	const calm, hidden = 2.5, 0.5 // a peak sensitivity, and a share of the room
	worst, swing := 0.0, 0.0
	for _, law := range s.laws {
		g := cascade.NewGrid(law, *s.Model, s.Conditions, cascade.Coarse)
		peak := g.Loop(law).Sensitivity(g.Plant(*s.Model), 1)
		if worst = max(worst, peak); math.IsInf(peak, 1) {
			// A slow wallow that the square-root law bounds hides among the
			// pilot's movements. One that reaches the motors' limits cannot.
			_, _, command := cascade.Manoeuvre{Step: 0.2, Seconds: leastSeconds}.Fly(law, *s.Model, s.Conditions.Room)
			swing = max(swing, floats.Norm(command[len(command)*3/4:], math.Inf(1))/s.Conditions.Room)
		}
	}
	if hz := oscillation(peaks); hz > 0 {
		return s.require("explains_flight", worst > calm, worst, calm, s.calmDown(),
			"the flight oscillated at %.1f Hz, where the model gives the flown gains a peak sensitivity of %.2g", hz, worst)
	}
	verdict := "stable"
	if swing > hidden {
		verdict = "unstable"
	} else if math.IsInf(worst, 1) {
		verdict = "marginal"
	}
	return s.require("explains_flight", swing <= hidden, swing, hidden, s.nextFlight(), "the flight was calm, and the model calls the flown gains %s", verdict)
}

func (s *study) draw(from *sysid.Bootstrap, purpose string, count int) []controllers.AxisModel {
	models := make([]controllers.AxisModel, count)
	for i := range models {
		models[i] = tidyModel(from.Draw(stream.New(s.seed, purpose+" "+s.Name, i)))
	}
	return models
}

// holdOut draws the models for validation, once the design is over.
func (s *study) holdOut(count int) { s.Draws = s.draw(s.bootstrap, stream.Validate, count) }

// uncertainty returns the 90th percentile, over the design draws, of the
// response's largest relative error at a half, once and twice w rad/s.
func (s *study) uncertainty(w float64) float64 {
	errs := make([]float64, len(s.models))
	for i, m := range s.models {
		for _, at := range []float64{w / 2, w, 2 * w} {
			errs[i] = max(errs[i], cmplx.Abs(m.Response(at)/s.Model.Response(at)-1))
		}
	}
	slices.Sort(errs)
	return stat.Quantile(0.9, stat.Empirical, errs, nil)
}
