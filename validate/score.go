package validate

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
)

// quantile sorts values and returns the one at p; +Inf if there are none.
func quantile(p float64, values []float64) problem.Float {
	if len(values) == 0 {
		return problem.Float(math.Inf(1))
	}
	slices.Sort(values)
	return problem.Float(stat.Quantile(p, stat.Empirical, values, nil))
}

// quantilesOf summarises costs.
func quantilesOf(costs []float64) Quantiles {
	c := slices.Clone(costs)
	return Quantiles{quantile(0.05, c), quantile(0.25, c), quantile(0.5, c), quantile(0.75, c), quantile(0.95, c), quantile(1, c)}
}

// shareOf returns count out of total, with its 95% Wilson interval.
func shareOf(count, total int) Share {
	const z = 1.959964
	n, p := float64(total), float64(count)/float64(total)
	centre, half := (p+z*z/(2*n))/(1+z*z/n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))/(1+z*z/n)
	return Share{count, p, min(p, max(0, centre-half)), max(p, min(1, centre+half))}
}

func summarise(outcomes []outcome, n, m int) *Score {
	s, stable := new(Score), 0
	rms := make([][]float64, n+m)
	for _, o := range outcomes {
		if s.Costs = append(s.Costs, o.cost); o.rms != nil {
			stable++
			s.Saturation += o.saturation
		}
		for i, v := range o.rms {
			rms[i] = append(rms[i], v)
		}
	}
	medians := make([]problem.Float, n+m)
	var sorting sync.WaitGroup
	for i := range medians {
		sorting.Go(func() { medians[i] = quantile(0.5, rms[i]) })
	}
	sorting.Wait()
	s.TrackingError, s.Effort = medians[:n], medians[n:]
	s.Saturation /= float64(max(1, stable))
	s.CostQuantiles, s.Stable, s.Worst = quantilesOf(s.Costs), shareOf(stable, len(outcomes)), floats.MaxIdx(s.Costs)
	return s
}

// describeNominal adds each entrant's figures on the nominal plant to its
// score, and returns the open-loop poles.
func (b *bench) describeNominal(ctx context.Context, scores []*Score) (open [][2]float64) {
	for i, o := range b.trial(ctx, b.nominal) {
		if scores[i].Cost = problem.Float(o.cost); o.rms != nil && !b.exact {
			b.describeTracking(ctx, b.entrants[i], scores[i])
		}
	}
	l, ok := b.draw(b.nominal).(plant.Linearisable)
	if !ok {
		return nil
	}
	a, input := l.Linearise()
	for i, e := range b.entrants {
		loop, s := e.small.close(a, input), scores[i]
		s.Poles, s.Radius = controllers.Pairs(lti.Poles(loop.a)), problem.Float(lti.Radius(loop.a))
		if lti.Stable(loop.a) {
			s.Margins = loop.margins(b.spec.Inputs, b.sim.Dt)
		}
	}
	return controllers.Pairs(lti.Poles(a))
}

// describeTracking measures the steady error and, if the task has a step, the
// response to it.
func (b *bench) describeTracking(ctx context.Context, e entrant, score *Score) {
	const band = 0.05
	var step problem.Signal
	for _, s := range b.spec.Task.Reference.Signals {
		if strings.EqualFold(s.Shape, "step") && s.Size != 0 && s.At >= step.At {
			step = s
		}
	}
	dt, state := b.sim.Dt, problem.Index(b.spec.States, step.State)
	from, lastSecond, lastQuarter := int(math.Round(step.At/dt)), max(0, b.steps+1-int(math.Ceil(1/dt-1e-9))), b.steps*3/4
	steady, response, settled := make([]float64, len(b.spec.States)), StepResponse{State: step.State}, from
	b.fly(ctx, e, b.nominal, b.nominal, func(s *plant.Sample) {
		for i := 0; s.K >= lastQuarter && i < len(steady); i++ {
			steady[i] += (s.True[i] - s.Ref[i]) * (s.True[i] - s.Ref[i])
		}
		if state < 0 || s.K < from {
			return
		}
		miss := s.True[state] - s.Ref[state]
		if response.Overshoot = max(response.Overshoot, miss/step.Size); math.Abs(miss/step.Size) > band {
			settled = s.K + 1
		}
		if s.K >= lastSecond {
			response.Error += math.Abs(miss) / float64(b.steps+1-lastSecond)
		}
	})
	for _, sum := range steady {
		score.SteadyError = append(score.SteadyError, problem.Float(math.Sqrt(sum/float64(b.steps+1-lastQuarter))))
	}
	if state >= 0 && from < b.steps {
		if response.Settling = problem.Float(float64(settled-from) * dt); settled > b.steps {
			response.Settling = problem.Float(math.Inf(1))
		}
		score.Step = &response
	}
}
