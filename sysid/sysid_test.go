package sysid

import (
	"math"
	"math/cmplx"
	"testing"

	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/internal/stream"
)

const hz = 400

var (
	law   = pid.Axis{Firmware: pid.PX4, LoopHz: hz, K: 1, P: 0.1, I: 0.2, D: 0.002, AngleP: 5, IMax: 1, DHz: 30, InputTC: 0.03}
	frame = controllers.AxisModel{Gain: 130, Lag: 0.035, Delay: 0.008, Drag: 0.4}
)

// flight flies one axis with no gyro filter, so that the true rate is the logged one.
type flight struct {
	model       controllers.AxisModel
	stick, gust float64 // rad, rad/s²
	sweep       bool
	seed        uint64
}

// fly returns a minute, with the setpoint as its instrument.
func (f flight) fly() (r Record) {
	rng, sim := stream.New(f.seed, "flight", 0), cascade.NewSim(law, f.model, 1)
	r.Gyro = func(float64) complex128 { return 1 }
	var stick, gust, target float64
	for k := range 60 * hz {
		if t := float64(k) / hz; f.sweep {
			const growth = 15 // s for the frequency to rise e-fold from 0.6 Hz
			stick = f.stick * math.Sin(2*math.Pi*0.6*growth*(math.Exp(t/growth)-1))
		} else if rng.Float64() < 1.2/hz {
			stick = f.stick * (2*rng.Float64() - 1)
		}
		gust += -2*gust/hz + f.gust*math.Sqrt(4.0/hz)*rng.NormFloat64()
		r.Rate = append(r.Rate, sim.Rate()+0.001*rng.NormFloat64())
		next := sim.Fly(stick, gust)
		r.Command, r.Instrument = append(r.Command, sim.Command), append(r.Instrument, next-target)
		target = next
	}
	return r
}

func fit(t testing.TB, records ...Record) *Fit {
	t.Helper()
	s := Transform(records, 1.0/hz, 0.4*hz)
	bins := s.Excitation().Bins
	if len(bins) < LeastBins {
		t.Fatalf("only %d bins are coherent", len(bins))
	}
	return s.Fit(bins, Structure{})
}

// miss returns the largest relative error of a model's response from 1 to 8 Hz.
func miss(got, want controllers.AxisModel) (worst float64) {
	for _, hz := range []float64{1, 2, 4, 8} {
		worst = max(worst, cmplx.Abs(got.Response(2*math.Pi*hz)/want.Response(2*math.Pi*hz)-1))
	}
	return worst
}

func TestRecoversTheModelInGusts(t *testing.T) {
	for name, f := range map[string]flight{
		"sticks": {model: frame, stick: 0.25, gust: 1}, "sweep": {model: frame, stick: 0.1, gust: 2, sweep: true},
		"slow":   {model: controllers.AxisModel{Gain: 50, Lag: 0.09, Delay: 0.015, Drag: 0.2}, stick: 0.25, gust: 0.5},
		"no lag": {model: controllers.AxisModel{Gain: 200, Delay: 0.002, Drag: 0.2}, stick: 0.25, gust: 2},
	} {
		r := f.fly()
		got := fit(t, r)
		score, _, _ := got.HoldOut()
		if m := got.Model; miss(m, f.model) > 0.06 || math.Abs(m.Lag-f.model.Lag) > 0.003+0.1*f.model.Lag || m.ModeHz != 0 || got.Misfit > 1.5 || score < 0.95 {
			t.Errorf("%s: fitted %+v with misfit %.2f and held-out fit %.2f; the truth is %+v", name, m, got.Misfit, score, f.model)
		}
		if gust := got.Gust(2); math.Abs(gust/f.gust-1) > 0.25 {
			t.Errorf("%s: gusts of %g were measured as %.2f", name, f.gust, gust)
		}
	}
}

func TestDrawsCoverTheTruth(t *testing.T) {
	const flights, draws = 30, 40
	covered := 0
	for seed := range uint64(flights) {
		r := flight{model: frame, stick: 0.1, gust: 4, seed: seed}.fly()
		f, wider := fit(t, r), 0
		b := f.Bootstrap()
		for i := range draws {
			if miss(b.Draw(stream.New(seed, "draw", i)), f.Model) > miss(frame, f.Model) {
				wider++
			}
		}
		if wider >= draws/10 {
			covered++
		}
	}
	if t.Logf("the 90%% bound held the truth in %d of %d flights", covered, flights); covered < 24 {
		t.Fail()
	}
}

func TestFindsAResonance(t *testing.T) {
	flexible := frame
	flexible.ModeHz, flexible.ModeDamping, flexible.ModeShare = 17, 0.04, 0.15
	for _, sweep := range []bool{false, true} {
		r := flight{model: flexible, stick: 0.15, gust: 1, sweep: sweep}.fly()
		if m := fit(t, r).Model; math.Abs(m.ModeHz-17) > 0.3 || math.Abs(m.ModeShare/m.ModeDamping/3.75-1) > 0.25 || miss(m, flexible) > 0.06 {
			t.Errorf("sweep %v: fitted %+v", sweep, m)
		}
	}
}

func TestHoverExcitesNothing(t *testing.T) {
	r := flight{model: frame, gust: 3}.fly()
	r.Instrument = flight{model: frame, stick: 1, seed: 9}.fly().Instrument // moves, but reaches nothing
	if e := Transform([]Record{r}, 1.0/hz, 100).Excitation(); len(e.Bins) >= LeastBins {
		t.Errorf("bins %v are coherent", e.Bins)
	}
}

func TestPoolsInstrumentsOfOppositeSign(t *testing.T) {
	a := flight{model: frame, stick: 0.2, gust: 2, seed: 1}.fly()
	b := flight{model: frame, stick: 0.2, gust: 2, seed: 2}.fly()
	hover := flight{model: frame, gust: 2, seed: 3}.fly()
	for i := range b.Instrument {
		b.Instrument[i] *= -1
	}
	b.Log, hover.Log = 1, 2
	if f := fit(t, a, b, hover); miss(f.Model, frame) > 0.03 || len(f.spectra.windows) < 130 || len(f.spectra.windows) > 140 {
		t.Errorf("fitted %+v to %d windows; want the two flights with sticks", f.Model, len(f.spectra.windows))
	}
}

func TestSkipsSaturatedWindows(t *testing.T) {
	r := flight{model: frame, stick: 0.25, gust: 1}.fly()
	r.Spoiled = make([]float64, len(r.Rate))
	for k := 20 * hz; k < 35*hz; k++ {
		r.Spoiled[k], r.Command[k] = 1, 3*r.Command[k]
	}
	if f := fit(t, r); miss(f.Model, frame) > 0.03 || f.spectra.Seconds > 46 {
		t.Errorf("fitted %+v to %.0f s", f.Model, f.spectra.Seconds)
	}
}

func TestDriveSlopeIsItsDerivative(t *testing.T) {
	m := controllers.AxisModel{Gain: 30, Lag: 0.04, Delay: 0.01, Lead: 0.1, ModeHz: 12, ModeDamping: 0.05, ModeShare: 0.3}
	for _, w := range []float64{3, 40, 75, 200} {
		const h = 1e-5
		above, _ := m.Drive(w + h)
		below, _ := m.Drive(w - h)
		if _, slope := m.Drive(w); cmplx.Abs(slope*complex(0, 2*h)/(above-below)-1) > 1e-6 {
			t.Errorf("slope at %g rad/s is %g", w, slope)
		}
		if got := cmplx.Rect(cmplx.Abs(m.Response(w)), m.Phase(w)); cmplx.Abs(got/m.Response(w)-1) > 1e-12 {
			t.Errorf("phase at %g rad/s is %g", w, m.Phase(w))
		}
	}
}

func BenchmarkFit(b *testing.B) {
	r := flight{model: frame, stick: 0.25, gust: 2}.fly()
	for b.Loop() {
		fit(b, r)
	}
}

func TestPriorTrustsEachAxisAsFarAsItsDrawsAgree(t *testing.T) {
	lag := func(m controllers.AxisModel) float64 { return m.Lag }
	sure, vague := []controllers.AxisModel{{Lag: 0.029}, {Lag: 0.031}}, []controllers.AxisModel{{Lag: 0.04}, {Lag: 0.08}}
	if centre, spread := (Structure{Motors: [][]controllers.AxisModel{sure, vague}}).prior(lag); math.Abs(centre-0.03) > 0.001 || spread > 0.006 {
		t.Errorf("with one sure axis at 30 ms, the prior is %g ± %g s", centre, spread)
	}
	if centre, spread := (Structure{Motors: [][]controllers.AxisModel{vague}}).prior(lag); centre-spread > 0.03 {
		t.Errorf("a vague axis alone gives %g ± %g s, which rules out 30 ms", centre, spread)
	}
}
