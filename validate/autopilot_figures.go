package validate

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/cascade"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/problem"
)

// describe copies what the fit found, and summarises its draws.
func (r *Axis) describe(a *controllers.Axis, traces bool) {
	r.Finding, r.Evidence = a.Finding, a.Evidence
	for _, c := range a.Checks {
		r.Checks = append(r.Checks, Gate(c))
	}
	if len(a.Draws) > 0 {
		var low, high [8]float64
		for i := range low {
			low[i], high[i] = spread(a.Draws, func(m controllers.AxisModel) float64 { return m.Row()[i] })
		}
		lowest, highest := controllers.ModelOfRow(low), controllers.ModelOfRow(high)
		r.ModelLow, r.ModelHigh = &lowest, &highest
	}
	if traces && a.Model != nil {
		if r.Fitted = band(*a.Model, a.Draws, a.VerifiedHz); a.Evidence.Trained != nil {
			r.Predicted = band(*a.Evidence.Trained, nil, a.VerifiedHz)
		}
	}
}

// spread returns the 5th and 95th percentiles of a figure over the draws.
func spread(draws []controllers.AxisModel, figure func(controllers.AxisModel) float64) (low, high float64) {
	values := make([]float64, len(draws))
	for i, m := range draws {
		values[i] = figure(m)
	}
	return float64(quantile(0.05, values)), float64(quantile(0.95, values))
}

func band(m controllers.AxisModel, draws []controllers.AxisModel, topHz float64) *Band {
	points := 50
	if m.ModeHz > 0 {
		points = 250
	}
	b := &Band{Hz: floats.LogSpan(make([]float64, points), 0.5, 2*max(topHz, 1))}
	for _, hz := range b.Hz {
		gain := func(m controllers.AxisModel) float64 { return cmplx.Abs(m.Response(2 * math.Pi * hz)) }
		phase := func(m controllers.AxisModel) float64 { return m.Phase(2*math.Pi*hz) * 180 / math.Pi }
		if b.Gain, b.PhaseDeg = append(b.Gain, gain(m)), append(b.PhaseDeg, phase(m)); len(draws) > 0 {
			low, high := spread(draws, gain)
			b.GainLow, b.GainHigh = append(b.GainLow, low), append(b.GainHigh, high)
			low, high = spread(draws, phase)
			b.PhaseLow, b.PhaseHigh = append(b.PhaseLow, low), append(b.PhaseHigh, high)
		}
	}
	return b
}

// figures measures gains on one model.
func figures(axis *controllers.Axis, law pid.Axis, model controllers.AxisModel, traces bool) *Figures {
	const step, settled, seconds = 10 * math.Pi / 180, 0.05, 5
	grid := cascade.NewGrid(axis.Flown, model, axis.Conditions, cascade.Fine)
	loop, plant := grid.Loop(law), grid.Plant(model)
	p, m, inf := loop.Perform(plant, 1), loop.Margins(plant), problem.Float(math.Inf(1))
	f := &Figures{Error: inf, StickError: inf, GustError: inf, Overshoot: inf, Settling: inf, NoiseGain: p.NoiseGain, CommandNoise: p.CommandNoise,
		Margin: Margin{Input: axis.Name, CrossoverHz: m.Crossover / (2 * math.Pi), Sensitivity: problem.Float(loop.Sensitivity(plant, 1))}}
	if traces {
		f.Curves = new(Curves)
		for i := 0; i < len(grid.W); i += 2 {
			if c, hz := f.Curves, grid.W[i]/(2*math.Pi); hz >= 0.1 {
				closed, open, noise := loop.Sensitivities(plant, i)
				c.Hz, c.Sensitivity, c.RateSensitivity, c.Noise = append(c.Hz, hz), append(c.Sensitivity, closed), append(c.RateSensitivity, open), append(c.Noise, noise)
			}
		}
	}
	if f.Stable = f.Sensitivity < inf; !f.Stable {
		return f
	}
	f.Error, f.StickError, f.GustError = problem.Float(p.Error), problem.Float(p.StickError), problem.Float(p.GustError)
	f.GainUpDB, f.GainDownDB = problem.Float(20*math.Log10(m.GainUp)), problem.Float(20*math.Log10(m.GainDown))
	f.PhaseDeg, f.DelayS = problem.Float(m.Phase), problem.Float(m.Delay)
	f.BandwidthHz, f.Slew, f.PeakCommand = loop.Bandwidth(plant)/(2*math.Pi), p.Slew, p.PeakCommand

	target, angle, _ := cascade.Manoeuvre{Step: step, Seconds: seconds}.Fly(law, model, axis.Conditions.Room)
	final, outside := target[len(target)-1], 0
	for k, v := range angle {
		if math.Abs(v/final-1) > settled {
			outside = k + 1
		}
	}
	if f.Overshoot = problem.Float(max(0, floats.Max(angle)/final-1)); outside < len(angle) {
		f.Settling = problem.Float(float64(outside) / law.LoopHz)
	}
	if traces {
		// Both sets of gains are drawn over the same time, which suits the vehicle.
		shown := min(max(20*(model.Lag+cascade.DeadTime(law, model)), 1.5), 3)
		if law.Yaw {
			shown = 3
		}
		_, pushed, _ := cascade.Manoeuvre{Gust: cascade.KickOf(law), Seconds: shown}.Fly(law, model, axis.Conditions.Room)
		for c, k := f.Curves, 0; k < len(pushed); k += len(pushed)/250 + 1 {
			c.Time, c.Target, c.Step, c.Gust = append(c.Time, float64(k)/law.LoopHz), append(c.Target, target[k]), append(c.Step, angle[k]), append(c.Gust, pushed[k])
		}
	}
	return f
}
