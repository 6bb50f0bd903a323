package cascade

import (
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/internal/stream"
)

var (
	px4 = pid.Axis{Firmware: pid.PX4, LoopHz: 800, K: 1.2, P: 0.1, I: 0.3, D: 0.002, FF: 0.02, AngleP: 6, IMax: 10, GyroHz: 40, DHz: 30,
		Notches: []pid.Notch{{Hz: 70, BandwidthHz: 20}}}
	arduPilot = pid.Axis{Firmware: pid.ArduPilot, LoopHz: 400, K: 1, P: 0.12, I: 0.3, D: 0.003, FF: 0.01, DFF: 0.004, AngleP: 6, IMax: 10,
		GyroHz: 20, DHz: 20, TargetHz: 20, ErrorHz: 40, AccelMax: 19, InputTC: 0.15, ErrorNotch: &pid.Notch{Hz: 50, BandwidthHz: 10}}
	frame = controllers.AxisModel{Gain: 130, Lag: 0.03, Delay: 0.006, Drag: 0.5}
	calm  = controllers.Conditions{Room: 0.7}
)

func TestFrequencyResponseMatchesTheFirmwareLawInTime(t *testing.T) {
	yaw := px4
	yaw.Yaw, yaw.OutputHz, yaw.D, yaw.AngleP = true, 2, 0, 2
	stale := arduPilot
	stale.StaleTarget = true
	flexible := frame
	flexible.ModeHz, flexible.ModeDamping, flexible.ModeShare = 18, 0.05, 0.1
	for name, c := range map[string]struct {
		law   pid.Axis
		model controllers.AxisModel
	}{
		"px4": {px4, frame}, "ardupilot": {arduPilot, frame}, "ardupilot 4.5": {stale, frame}, "resonance": {px4, flexible},
		"px4 yaw":  {yaw, controllers.AxisModel{Gain: 20, Lag: 0.03, Lead: 0.1, Delay: 0.006, Drag: 0.5}},
		"lag-free": {arduPilot, controllers.AxisModel{Gain: 200, Delay: 0.0005, Drag: 0.1}},
	} {
		g := NewGrid(c.law, c.model, calm, Coarse)
		for _, hz := range []float64{0.7, 3, 9, 17} {
			const size = 1e-3 // small enough for every law to be linear
			i := g.cell(hz)
			w, dt, sim := g.W[i], 1/c.law.LoopHz, NewSim(c.law, c.model, 1)
			var got, weight complex128
			for k, n := 0, int(20*c.law.LoopHz); k < n; k++ {
				at := float64(k) * dt
				taper := complex(math.Pow(math.Sin(2*math.Pi*max(0, float64(k)/float64(n)-0.5)), 2), 0)
				got, weight = got+taper*cmplx.Rect(2*sim.Angle/size, -w*at), weight+taper
				forward := 0.0
				if c.law.Firmware == pid.ArduPilot {
					forward = size * (math.Cos(w*(at+dt)) - math.Cos(w*at)) / dt
				} else if c.law.Yaw {
					forward = -size * w * math.Sin(w*at)
				}
				sim.Follow(size*math.Cos(w*at), forward, 0, 0)
			}
			// The simulation's straight-line steps cost up to 3% at 17 Hz.
			if want := g.Loop(c.law).follow(g.Plant(c.model), i); cmplx.Abs(got/weight/want-1) > 0.002+0.002*hz {
				t.Errorf("%s at %g Hz: attitude over target is %.4f in time and %.4f in frequency", name, hz, got/weight, want)
			}
		}
	}
}

// follow returns attitude over target in one cell.
func (l *Loop) follow(p Plant, cell int) complex128 {
	g := p.response[cell]
	return integrate(g, l.W[cell]) * (l.angle[cell] + l.feed[cell]) / (1 + g*l.whole[cell])
}

func TestStabilityAgreesWithSimulation(t *testing.T) {
	counts := map[bool]int{}
	for i := range 300 {
		rng, law := stream.New(1, "gains", i), []pid.Axis{px4, arduPilot}[i%2]
		for _, gain := range []*float64{&law.P, &law.I, &law.D, &law.AngleP} {
			*gain *= math.Exp(1.2 * rng.NormFloat64())
		}
		g := NewGrid(law, frame, calm, Coarse)
		loop, plant := g.Loop(law), g.Plant(frame)
		closed := func(gain float64) bool { return clearance(plant.response, loop.whole, gain) > 0 }
		if closed(0.85) != closed(1.15) {
			continue // too near the edge for a short flight to tell
		}
		_, angle, _ := Manoeuvre{Gust: 1e-9, Seconds: 20}.Fly(law, frame, 1)
		n := len(angle)
		if grew := floats.Norm(angle[3*n/4:], math.Inf(1)) > floats.Norm(angle[:n/20], math.Inf(1)); grew == closed(1) {
			t.Errorf("gains %d: stable is %v, yet growth in time is %v", i, closed(1), grew)
		}
		counts[closed(1)]++
	}
	if min(counts[true], counts[false]) < 30 {
		t.Errorf("the gains were stable or not %v times; both kinds must be tried", counts)
	}
}

func TestCoarseGridFindsThePeak(t *testing.T) {
	for _, law := range []pid.Axis{px4, arduPilot} {
		peak := func(perDecade int) float64 {
			g := NewGrid(law, frame, calm, perDecade)
			return g.Loop(law).Sensitivity(g.Plant(frame), 1.3)
		}
		if coarse, exact := peak(Coarse), peak(1000); exact < 1.5 || math.Abs(coarse/exact-1) > 0.01 {
			t.Errorf("%s: peak sensitivity %.3f on the coarse grid, %.3f in truth", law.Firmware, coarse, exact)
		}
	}
}

func TestGainMarginIsWhereStabilityEnds(t *testing.T) {
	g := NewGrid(px4, frame, calm, Fine)
	loop, plant := g.Loop(px4), g.Plant(frame)
	up := loop.Margins(plant).GainUp
	if below, above := loop.Sensitivity(plant, 0.98*up), loop.Sensitivity(plant, 1.02*up); math.IsInf(below, 1) || !math.IsInf(above, 1) {
		t.Errorf("around a gain margin of %.2f the peak sensitivity is %g and %g", up, below, above)
	}
}

func TestNoiseMayMoreThanDoubleOnlyWhileTheCommandStaysQuiet(t *testing.T) {
	flown := px4
	flown.K = 0.1
	for _, c := range []struct {
		growth, gyroRMS float64
		allowed         bool
	}{{1.7, 1, true}, {3, 1, false}, {3, 0.001, true}, {10, 0, false}} {
		air := controllers.Conditions{Room: 0.7, NoiseHz: []float64{60}, NoisePower: []float64{c.gyroRMS * c.gyroRMS}}
		g, law := NewGrid(flown, frame, air, Coarse), flown
		law.K *= c.growth
		loop, plant := g.Loop(law), g.Plant(frame)
		if use := g.Envelope(plant, 20).Usage(law, loop, loop.Perform(plant, 1))[Noise]; (use <= 1) != c.allowed {
			t.Errorf("%+v uses %.2f of the noise limit", c, use)
		}
	}
}
