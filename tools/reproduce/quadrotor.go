package main

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/offpolicy"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/validate"
)

var (
	line = []problem.Signal{
		{State: "px", Rate: "vx", Accel: "ax", Shape: "ramp", Size: 1},
		{State: "py", Rate: "vy", Shape: "ramp", Size: 0.5},
		{State: "pz", Rate: "vz", Shape: "ramp", Size: 0.2},
	}
	eight = []problem.Signal{
		{State: "px", Rate: "vx", Accel: "ax", Shape: "sine", Size: 2, Hz: 0.5 / (2 * math.Pi)},
		{State: "py", Rate: "vy", Accel: "ay", Shape: "sine", Size: 1, Hz: 1 / (2 * math.Pi)},
	}
)

// cascade holds the quadrotor's examples and what irl learns from them.
type cascade struct {
	ideal, attitude, position example
	// plain is the position loop's gain without integral action.
	idealGains, attitudeGains, positionGains, plain *controllers.Gains
	// The position loop's plant, with the PD or the learned gain inside.
	overPD, overLearned *plant.Simulator
}

func learnCascade(ctx context.Context) (*cascade, error) {
	c := new(cascade)
	var err error
	learn := func(name string, change func(*example)) (e example, g *controllers.Gains) {
		if err == nil {
			e, err = loadExample(name)
		}
		if change(&e); err == nil {
			g, err = e.learn(ctx, offpolicy.IRL{})
		}
		return e, g
	}
	c.ideal, c.idealGains = learn("quadrotor", func(*example) {})
	c.attitude, c.attitudeGains = learn("quadrotor-attitude", func(*example) {})
	c.position, c.positionGains = learn("quadrotor-position", func(*example) {})
	_, c.plain = learn("quadrotor-position", func(e *example) { e.spec.Learn.Integral = nil })
	if err == nil {
		c.overPD, err = c.position.simulator()
	}
	if err == nil {
		c.overLearned, err = c.overPD.WithInner(c.attitudeGains)
	}
	return c, err
}

func quadrotor(ctx context.Context, w io.Writer) error {
	c, err := learnCascade(ctx)
	if err != nil {
		return err
	}
	c.gains(w)
	c.paths(w)
	if err := c.heldOut(ctx, w); err != nil {
		return err
	}
	return c.sweep(ctx, w)
}

// steadyError flies a gain file's task on p, or its baseline's if asked. It returns
// the RMS distance from the path over the last quarter, in millimetres.
func steadyError(g *controllers.Gains, s problem.Spec, p plant.Plant, baseline bool) float64 {
	policy := g.Run(g.Limits())
	if baseline {
		policy = controllers.Baseline(s, g.Dt, s.Limits)
	}
	var sum, count float64
	flight := plant.TaskFlight(s, g.Dt, policy, stream.New(0, "reproduce start", 0))
	finished := flight.Fly(p, func(row *plant.Sample) bool {
		if 4*row.K >= 3*flight.Steps {
			count++
			for _, name := range []string{"px", "py", "pz"} {
				i := problem.Index(s.States, name)
				sum += (row.True[i] - row.Ref[i]) * (row.True[i] - row.Ref[i])
			}
		}
		return true
	})
	if !finished {
		return math.Inf(1)
	}
	return 1000 * math.Sqrt(sum/count)
}

func nominal(sim *plant.Simulator) plant.Plant {
	return sim.Nominal.Draw(stream.New(0, "reproduce", 0))
}

func millimetres(v float64) string {
	if v < 100 {
		return fmt.Sprintf("%.2f", v)
	}
	return fmt.Sprintf("%.0f", v)
}

func (c *cascade) gains(w io.Writer) {
	header(w, "Gain", "Learned")
	row(w, "Position, ideal loop: feedback", fmt.Sprintf("%.4f", c.idealGains.K[0][:2]))
	row(w, "Position, ideal loop: x feed-forward", fmt.Sprintf("%.4f", c.idealGains.K[0][6:10]))
	row(w, "Position, nonlinear vehicle: feedback", fmt.Sprintf("%.4f", c.plain.K[0][:2]))
	for j, term := range c.plain.Terms {
		if term == (controllers.Term{Of: controllers.OfRef, Signal: "ax"}) {
			row(w, "Position, nonlinear vehicle: on the path's acceleration", fmt.Sprintf("%.4f", c.plain.K[0][j]))
		}
	}
	row(w, "Roll, nonlinear vehicle", fmt.Sprintf("%.3f", c.attitudeGains.K[0][:2]))
}

// paths flies each pair on each path. The thesis's own design, whose
// feed-forward is learned for the spiral, gets the same nonlinear vehicle.
func (c *cascade) paths(w io.Writer) {
	s := c.position.spec
	thesis := *c.idealGains
	thesis.States, thesis.Terms = s.States, c.idealGains.AllTerms()
	header(w, "Steady error, mm", "Spiral", "Line", "Eight")
	for _, pair := range []struct {
		name     string
		gains    *controllers.Gains
		sim      *plant.Simulator
		baseline bool
	}{
		{"PID pair", c.positionGains, c.overPD, true},
		{"Learned position, PD attitude", c.positionGains, c.overPD, false},
		{"Both learned", c.positionGains, c.overLearned, false},
		{"Both learned, no integral action", c.plain, c.overLearned, false},
		{"Both learned, feed-forward for the spiral as in the thesis", &thesis, c.overLearned, false},
	} {
		cells := []string{pair.name}
		for _, s.Task.Reference.Signals = range [][]problem.Signal{c.position.spec.Task.Reference.Signals, line, eight} {
			cells = append(cells, millimetres(steadyError(pair.gains, s, nominal(pair.sim), pair.baseline)))
		}
		row(w, cells...)
	}
}

// heldOut flies the spiral under each part of the example's uncertainty, and
// then validates both loops under all of it.
func (c *cascade) heldOut(ctx context.Context, w io.Writer) error {
	const draws = 100
	all, e := *c.position.file.Uncertainty, c.position
	header(w, fmt.Sprintf("Steady error on the spiral, mm: median (worst) of %d", draws), "PID pair", "Both learned", "Without integral action")
	for _, part := range []struct {
		name string
		plant.Uncertainty
	}{{"Mass", plant.Uncertainty{Mass: all.Mass}}, {"Inertia", plant.Uncertainty{Inertia: all.Inertia}}, {"Wind", plant.Uncertainty{Wind: all.Wind}},
		{"Sensor noise", plant.Uncertainty{Sensor: all.Sensor}}, {"All four", all}} {
		e.file.Uncertainty = &part.Uncertainty
		sim, err := e.simulator()
		cells := []string{part.name}
		for i, g := range []*controllers.Gains{c.positionGains, c.positionGains, c.plain} {
			if err == nil && i == 1 {
				sim, err = sim.WithInner(c.attitudeGains)
			}
			if err != nil {
				return err
			}
			errors := make([]float64, draws)
			for d := range errors {
				errors[d] = steadyError(g, e.spec, sim.Sample(d, stream.New(0, stream.Validate, d)), i == 0)
			}
			middle := median(errors)
			cells = append(cells, fmt.Sprintf("%s (%s)", millimetres(middle), millimetres(errors[draws-1])))
		}
		row(w, cells...)
	}
	attitude, err := c.attitude.simulator()
	if err != nil {
		return err
	}
	fmt.Fprintln(w)
	for i, g := range []*controllers.Gains{c.attitudeGains, c.positionGains} {
		r, err := validate.Run(ctx, g, []*plant.Simulator{attitude, c.overLearned}[i], validate.Options{})
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "- %s: %s\n", g.Problem.Name, r.Verdict)
	}
	return nil
}

// sweep learns the position loop again at each discount, without integral action.
func (c *cascade) sweep(ctx context.Context, w io.Writer) error {
	ideal, err := c.ideal.simulator()
	if err != nil {
		return err
	}
	rows := [][]string{{"λ"}, {"Ideal loop, mm"}, {"Nonlinear vehicle, both loops learned, mm"}}
	for _, discount := range []float64{0.01, 0.1, 0.5, 1, 2, 5} {
		rows[0] = append(rows[0], fmt.Sprint(discount))
		for i, e := range []example{c.ideal, c.position} {
			e.spec.Cost.Discount, e.spec.Learn.Integral = discount, nil
			g, err := e.learn(ctx, offpolicy.IRL{})
			if err != nil {
				return fmt.Errorf("%s at λ = %g: %w", e.spec.Name, discount, err)
			}
			rows[i+1] = append(rows[i+1], millimetres(steadyError(g, e.spec, nominal([]*plant.Simulator{ideal, c.overLearned}[i]), false)))
		}
	}
	header(w, rows[0]...)
	row(w, rows[1]...)
	row(w, rows[2]...)
	return nil
}
