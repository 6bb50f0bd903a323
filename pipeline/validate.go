package pipeline

import (
	"context"
	"io"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/report"
	"github.com/hindgain/hindgain/validate"
)

// ValidateJob is the work of `deploy validate`.
type ValidateJob struct {
	Gains   string
	Problem string // empty leaves the gain file's own
	// With neither Plant nor Holdout, the samples are the gain file's held-out models.
	Plant   string
	Holdout []string
	Inner   string // gains for the plant's inner loop, in place of its own
	validate.Options
	Out, HTML string
	Command   string // shown on the page
}

// Validate judges a gain file and writes the report. If a gate fails it returns
// the report as well as a [fault.ErrGate].
func Validate(ctx context.Context, j ValidateJob) (*validate.Report, error) {
	if err := guard([]string{j.Out, j.HTML}, append([]string{j.Gains, j.Problem, j.Plant, j.Inner}, j.Holdout...)...); err != nil {
		return nil, err
	}
	if j.Plant != "" && j.Holdout != nil {
		return nil, fault.Input("give --plant or --holdout, not both")
	}
	if j.Inner != "" && j.Plant == "" {
		return nil, fault.Input("--inner replaces part of a plant; give --plant too")
	}
	g, hash, err := loadGains(j.Gains)
	if err != nil {
		return nil, err
	}
	j.Traces = j.Traces || j.HTML != ""
	judge := validateGains
	if g.Kind == controllers.KindPID {
		judge = validateAutopilot
	}
	r, err := judge(ctx, g, j)
	if err != nil {
		return nil, err
	}
	sources := j.Holdout
	if j.Plant != "" {
		sources = []string{j.Plant}
	}
	if j.Inner != "" {
		sources = append(sources, j.Inner)
	}
	if r.Sources, err = identify(ctx, sources...); err != nil {
		return nil, err
	}
	r.GainsSHA256 = hash
	page := func(w io.Writer) error { return report.Write(w, report.Page{Gains: g, Report: r, Command: j.Command}) }
	if err := replace(ctx, output{j.HTML, page}, output{j.Out, r.Write}); err != nil {
		return nil, err
	}
	if !r.Passed {
		return r, fault.Gate("%s", r.Verdict)
	}
	return r, nil
}

// loadGains returns a gain file with the hash of the bytes that were read.
func loadGains(path string) (g *controllers.Gains, hash string, err error) {
	data, err := config.Read(path, config.MaxJSON)
	if err != nil {
		return nil, "", err
	}
	g, err = controllers.Parse(path, data)
	return g, digest(data), err
}

func validateGains(ctx context.Context, g *controllers.Gains, j ValidateJob) (*validate.Report, error) {
	if j.Problem != "" {
		s, err := problem.Load(j.Problem)
		if err != nil {
			return nil, err
		}
		if err := g.Suits(s); err != nil {
			return nil, err
		}
		g.Problem = &s
	}
	var sim *plant.Simulator
	var err error
	switch {
	case g.Problem == nil:
		err = fault.Input("%s holds no problem to judge it by; pass --problem", j.Gains)
	case j.Plant != "":
		sim, err = loadPlant(j, *g.Problem)
	case j.Holdout != nil:
		sim, err = holdoutSimulator(ctx, g, j)
	case g.Model == nil || len(g.Draws) == 0:
		err = fault.Input("%s holds no held-out models; pass --plant or --holdout", j.Gains)
	default:
		sim, err = plant.FromModels(*g.Problem, g.Dt, *g.Model, g.Draws)
	}
	if err != nil {
		return nil, err
	}
	return validate.Run(ctx, g, sim, j.Options)
}

func loadPlant(j ValidateJob, s problem.Spec) (*plant.Simulator, error) {
	sim, err := plant.Load(j.Plant, s)
	if err != nil || j.Inner == "" {
		return sim, err
	}
	inner, err := controllers.Load(j.Inner)
	if err != nil {
		return nil, err
	}
	return sim.WithInner(inner)
}
