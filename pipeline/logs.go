package pipeline

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog/logfile"
	"github.com/hindgain/hindgain/problem"
)

// LogJob is the work of `collect log`.
type LogJob struct {
	Logs         []string
	Problem, Out string
}

// CollectLog imports recordings and writes the dataset. With a problem file it
// reads the signals that the problem maps; without, an autopilot's rate loops.
func CollectLog(ctx context.Context, j LogJob) (*collect.Contents, error) {
	if err := guard([]string{j.Out}, append([]string{j.Problem}, j.Logs...)...); err != nil {
		return nil, err
	}
	flights := false
	for _, path := range j.Logs {
		format, err := logfile.Sniff(path)
		if err != nil {
			return nil, err
		}
		flights = flights || j.Problem == "" && (format != "" || namedAsLog(path))
	}
	if !flights {
		src, err := openMapped(ctx, j.Logs, j.Problem)
		if err != nil {
			return nil, err
		}
		return store(ctx, j.Out, src)
	}
	src, err := openFlights(ctx, j.Logs)
	if err != nil {
		return nil, err
	}
	return storeFlights(ctx, j.Out, src)
}

// namedAsLog says whether a file is meant to be a flight log. That only chooses
// the error for one that is not: formats are told by content.
func namedAsLog(path string) bool {
	return slices.Contains([]string{".ulg", ".bin", ".tlog"}, strings.ToLower(filepath.Ext(path)))
}

// storeFlights is [store], but refuses flights that hold nothing to learn from.
func storeFlights(ctx context.Context, path string, src dataset.Source) (*collect.Contents, error) {
	if src.Meta().Rows > 0 {
		return store(ctx, path, src)
	}
	flights, err := autopilot.Describe(src.Meta())
	if err != nil {
		return nil, err
	}
	var reasons []string
	for _, f := range flights {
		reason := f.Source + ": " + f.Refusal.Cause
		if f.Notes != nil {
			reason += " (also: " + strings.Join(f.Notes, "; ") + ")"
		}
		reasons = append(reasons, reason)
	}
	return nil, fault.Data("%s. %s", strings.Join(reasons, ". "), flights[0].Refusal.Advice)
}

// openFlights reads the autopilot logs of one vehicle. A log with nothing usable
// is no error: its flight says why.
func openFlights(ctx context.Context, paths []string) (dataset.Source, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	logs := make([]*logfile.Log, len(paths))
	for i, path := range paths {
		var err error
		if logs[i], err = logfile.Open(path); err != nil {
			return nil, err
		}
	}
	hashes := identifyAside(ctx, paths...)
	surveys, names := make([]*autopilot.Surveyed, len(paths)), distinctNames(paths)
	for i, log := range logs {
		var err error
		if surveys[i], err = autopilot.Survey(ctx, names[i], log); err != nil {
			return nil, err
		}
	}
	inputs, err := hashes()
	if err != nil {
		return nil, err
	}
	for i := range inputs {
		// One flight given twice would seem to confirm itself.
		if j := slices.IndexFunc(inputs, func(in problem.Input) bool { return in.Hash() == inputs[i].Hash() }); j < i {
			return nil, fault.Input("%s and %s are the same log; give it once", paths[j], paths[i])
		}
		inputs[i].Name = names[i]
	}
	src, err := autopilot.Pool(surveys...)
	if err != nil {
		return nil, err
	}
	return &hashed{Source: src, paths: paths, inputs: inputs}, nil
}

// distinctNames returns the files' names without their folders, numbering those
// that repeat, as logs from different days do.
func distinctNames(paths []string) []string {
	names, seen := make([]string, len(paths)), map[string]int{}
	for i, path := range paths {
		name := filepath.Base(path)
		if names[i], seen[name] = name, seen[name]+1; seen[name] > 1 {
			names[i] = fmt.Sprintf("%s (%d)", name, seen[name])
		}
	}
	return names
}

// Inspect says what a file holds.
func Inspect(ctx context.Context, path string) (*collect.Contents, error) {
	format, err := logfile.Sniff(path)
	if err != nil {
		return nil, err
	}
	if format == "" && !namedAsLog(path) {
		return inspectRecording(ctx, path)
	}
	log, err := logfile.Open(path)
	if err != nil {
		return nil, err
	}
	survey, err := autopilot.Survey(ctx, filepath.Base(path), log)
	if err != nil {
		return nil, err
	}
	return collect.ContentsOfLog(format, survey), nil
}
