package pipeline

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/report"
	"github.com/hindgain/hindgain/tune"
	"github.com/hindgain/hindgain/validate"
)

// TuneJob is the work of `hindgain tune`.
type TuneJob struct {
	Logs    []string // flights of one vehicle
	Out     string   // a folder
	Seed    uint64
	Command string // shown on the page
}

// The files of a tune. The last two take the ground station's extension.
const (
	tuneReport, tunePage, tuneGains = "report.json", "report.html", "gains.json"
	tunedStem, restoreStem          = "tuned", "restore"
)

// tuneOptional returns the files that a tune may or may not write. Removing
// them in this order never leaves tuned parameters without their restore file.
func tuneOptional() (names []string) {
	for _, stem := range []string{tunedStem, restoreStem} {
		names = append(names, stem+autopilot.ParamExtension(pid.PX4), stem+autopilot.ParamExtension(pid.ArduPilot))
	}
	return append(names, tuneGains)
}

// Tune runs all three stages on flight logs. It always writes the report and
// its page; the gain file unless every axis is refused; and the tuned and
// restore parameter files if a gain changes. Those that it does not write it
// removes. If every axis is refused it returns the report as well as a
// [fault.ErrData], or a [fault.ErrGate] if validation refused one.
//
// Calls with different folders may run at once.
func Tune(ctx context.Context, j TuneJob) (*validate.Report, error) {
	in := func(name string) string { return filepath.Join(j.Out, name) }
	if info, err := os.Stat(j.Out); j.Out == "" || err == nil && !info.IsDir() {
		return nil, fault.Input("the output %q is not a folder; name a folder for the results", j.Out)
	}
	optional := tuneOptional()
	for i, name := range optional {
		optional[i] = in(name)
	}
	if err := guard(append([]string{in(tuneReport), in(tunePage)}, optional...), j.Logs...); err != nil {
		return nil, err
	}
	meta, flights, err := loadFlights(ctx, j.Logs)
	if err != nil {
		return nil, err
	}
	a, err := tune.Learner{Seed: j.Seed}.Tune(ctx, flights)
	if err != nil {
		return nil, err
	}
	r, withdrawn, err := vet(ctx, a, j.Seed)
	if err != nil {
		return nil, err
	}
	r.Sources, r.Autopilot.Timeline = meta.Sources, meta.Timeline

	var outputs []output
	var g *controllers.Gains
	if r.Passed {
		if g, err = tune.GainFile(a); err != nil {
			return nil, err
		}
		g.Seed, g.Data, g.Timeline = j.Seed, r.Sources, r.Autopilot.Timeline
		var text bytes.Buffer
		if err := g.Write(&text); err != nil {
			return nil, err
		}
		r.GainsSHA256, outputs = digest(text.Bytes()), []output{holding(in(tuneGains), text.Bytes())}
		if len(a.Changes()) > 0 {
			params := paramFiles(a, in(tunedStem+autopilot.ParamExtension(a.Firmware)))
			r.Autopilot.Files, outputs = []string{filepath.Base(params[1].path), filepath.Base(params[0].path)}, append(outputs, params...)
		}
	}
	page := func(w io.Writer) error { return report.Write(w, report.Page{Gains: g, Report: r, Command: j.Command}) }
	if err := replace(ctx, slices.Concat(retire(optional, outputs), outputs, []output{{in(tunePage), page}, {in(tuneReport), r.Write}})...); err != nil {
		return nil, err
	}
	switch {
	case r.Passed:
		return r, nil
	case withdrawn:
		return r, fault.Gate("%s", r.Verdict)
	}
	return r, fault.Data("%s %s", r.Verdict, strings.Join(r.Autopilot.Next, " "))
}

// vet validates a result, and refuses each axis that fails. It reports
// whether any did.
func vet(ctx context.Context, a *controllers.Autopilot, seed uint64) (r *validate.Report, withdrawn bool, err error) {
	options := validate.Options{Seed: seed, Traces: true}
	if r, err = validate.RunAutopilot(ctx, a, validate.HeldOut(a), options); err != nil {
		return nil, false, err
	}
	for i, result := range r.Autopilot.Axes {
		failed := slices.IndexFunc(result.Checks, func(g validate.Gate) bool { return !g.Passed })
		if axis := &a.Axes[i]; failed >= 0 && axis.Verdict != controllers.Refused {
			gate := result.Checks[failed]
			axis.Checks, withdrawn = append(axis.Checks, controllers.Check(gate)), true
			axis.Refuse("The gains failed validation: "+gate.Detail+".", axis.Retry)
		}
	}
	if withdrawn {
		r, err = validate.RunAutopilot(ctx, a, validate.HeldOut(a), options)
	}
	return r, withdrawn, err
}

func holding(path string, text []byte) output {
	return output{path, func(w io.Writer) error { _, err := w.Write(text); return err }}
}

// retire returns the steps that remove an earlier run's files, among paths,
// that the fresh outputs do not replace. An earlier restore file may be the only
// record of the vehicle's first gains, so it lives on under another name.
func retire(paths []string, fresh []output) (steps []output) {
	for _, path := range paths {
		var text bytes.Buffer
		i := slices.IndexFunc(fresh, func(o output) bool { return o.path == path })
		if strings.Contains(filepath.Base(path), restoreStem) {
			old, err := config.Read(path, config.MaxJSON)
			if same := i >= 0 && fresh[i].write(&text) == nil && bytes.Equal(old, text.Bytes()); err == nil && !same {
				steps = append(steps, holding(filepath.Join(filepath.Dir(path), "earlier-restore-"+digest(old)[:8]+".txt"), old))
			}
		}
		if i < 0 {
			steps = append(steps, output{path: path})
		}
	}
	return steps
}
