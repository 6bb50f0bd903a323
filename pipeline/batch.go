package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/fleet"
	"github.com/hindgain/hindgain/internal/parallel"
	"github.com/hindgain/hindgain/internal/progress"
	"github.com/hindgain/hindgain/internal/version"
	"github.com/hindgain/hindgain/internal/words"
	"github.com/hindgain/hindgain/problem"
)

// BatchJob is the work of `hindgain batch`.
type BatchJob struct {
	Folder, Out string
	// With Problem, every recording is fitted to it, by Method if that is set,
	// and validated on Plant if that is.
	Problem, Method, Plant string
	Seed                   uint64
	// Group is a regular expression on a log's path in Folder. Its first group,
	// or its whole match, names the vehicle in place of the hashed board id.
	Group string
	// Shard, written i/n, takes every n-th log and leaves vehicles to the merge.
	Shard string
	// Merge lists other runs' output folders, whose finished work is copied.
	Merge []string
}

// Batch tunes or fits every log beneath a folder, each into a folder of its own,
// then each vehicle's logs together, and writes the summary. Work that an earlier
// run finished, on the same content and settings, is not done again. A bad log is
// a row of the summary; only a failure of the machine is an error.
func Batch(ctx context.Context, j BatchJob) (*fleet.Totals, error) {
	b := &batch{BatchJob: j}
	names, err := b.prepare()
	if err != nil {
		return nil, err
	}
	quiet := progress.With(ctx, nil)
	s := &fleet.Summary{Logs: make([]*fleet.Result, len(names))}
	err = parallel.For(ctx, "logs", len(names), func(i int) (err error) {
		s.Logs[i], err = b.result(quiet, names[i], filepath.Join(batchLogs, names[i]), names[i:i+1])
		return err
	})
	if err == nil && j.Shard == "" {
		s.Vehicles = fleet.Group(s.Logs, b.vehicleOf)
		if err = b.discardOtherPools(ctx, s.Vehicles); err == nil {
			err = parallel.For(ctx, "vehicles", len(s.Vehicles), func(i int) error { return b.pool(quiet, s.Vehicles[i]) })
		}
	}
	if err != nil {
		return nil, err
	}
	table, files := s.Table(), b.summaryFiles()
	outputs := []output{{files[0], table.WriteCSV}, {files[1], table.WriteParquet}}
	if j.Shard == "" {
		links := []string{filepath.Base(files[0]), filepath.Base(files[1])}
		command := b.command()
		if j.Group != "" {
			command += " --group " + words.Shell(j.Group)
		}
		outputs = append(outputs, output{files[2], func(w io.Writer) error { return s.WriteIndex(w, links, command) }})
	}
	return s.Totals(files), replace(ctx, outputs...)
}

// batch is a checked job.
type batch struct {
	BatchJob
	settings      string // all that a result depends on, but for the logs
	group         *regexp.Regexp
	shard, shards int
}

// prepare checks the job, and returns the names of its logs.
func (b *batch) prepare() (names []string, err error) {
	if b.group, err = regexp.Compile(b.Group); err != nil {
		return nil, fault.Input("--group is not a regular expression: %v; try one such as '^([^/]+)/' for the first folder's name", err)
	}
	b.shards = 1
	if b.Shard != "" {
		_, err := fmt.Sscanf(b.Shard+"\n", "%d/%d\n", &b.shard, &b.shards)
		if err != nil || b.shards < 1 || b.shard < 0 || b.shard > b.shards {
			return nil, fault.Input("--shard is %q; give i/n, such as 3/8, with i running from 0 to n-1 or from 1 to n", b.Shard)
		}
	}
	b.settings = fmt.Sprintln(version.Version, b.Seed, b.Method)
	if b.Problem != "" {
		if err := b.readSettings(); err != nil {
			return nil, err
		}
	} else if b.Method != "" || b.Plant != "" {
		return nil, fault.Input("--method and --plant go with --problem; flight logs need none of them")
	}
	if err := guard(b.summaryFiles(), b.Problem, b.Plant); err != nil {
		return nil, err
	}
	all, err := b.find()
	for i, name := range all {
		if i%b.shards == b.shard%b.shards {
			names = append(names, name)
		}
	}
	return names, err
}

// readSettings checks the files that every recording shares, so that a mistake
// in them is one error and not a row for each recording.
func (b *batch) readSettings() error {
	s, err := problem.Load(b.Problem)
	if err == nil && b.Method != "" {
		_, err = methodNamed(b.Method)
	}
	var plant []problem.Input
	if err == nil && b.Plant != "" {
		if _, err = loadPlant(ValidateJob{Plant: b.Plant}, s); err == nil {
			plant, err = identify(context.Background(), b.Plant)
		}
	}
	b.settings += asText(s) + asText(plant)
	return err
}

func (b *batch) summaryFiles() []string {
	stem := filepath.Join(b.Out, batchTable)
	if b.Shard == "" {
		return []string{stem + ".csv", stem + ".parquet", filepath.Join(b.Out, batchIndex)}
	}
	stem += fmt.Sprintf("-%d-of-%d", b.shard, b.shards)
	return []string{stem + ".csv", stem + ".parquet"}
}

// command is what a log's page shows: only the flags that shape its result.
func (b *batch) command() string {
	text := "hindgain batch FOLDER"
	if b.Problem != "" {
		text += " --problem FILE"
	}
	if b.Plant != "" {
		text += " --plant FILE"
	}
	if b.Method != "" {
		text += " --method " + b.Method
	}
	return fmt.Sprintf("%s --seed %d", text, b.Seed)
}

func (b *batch) vehicleOf(log *fleet.Result) string {
	if b.Group == "" {
		return log.Board
	}
	if match := b.group.FindStringSubmatch(log.Name); match != nil {
		return match[min(1, len(match)-1)]
	}
	return ""
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9_-]+`)

// vehicleFolder names a vehicle's folder. The hash keeps apart names that a file
// system would confuse.
func vehicleFolder(name string) string {
	const longest = 64
	folder := unsafeInName.ReplaceAllString(name, "_")
	if folder == name && len(folder) <= longest {
		return folder
	}
	return folder[:min(len(folder), longest)] + "-" + digest([]byte(name))[:8]
}

func (b *batch) pool(ctx context.Context, v *fleet.Vehicle) (err error) {
	logs := v.Pool()
	if len(logs) == 1 {
		v.Pooled = logs[0]
	}
	if len(logs) < 2 {
		return nil
	}
	var names []string
	for _, log := range logs {
		names = append(names, log.Name)
	}
	v.Pooled, err = b.result(ctx, v.Name, filepath.Join(batchVehicles, vehicleFolder(v.Name)), names)
	return err
}

// verdictOn returns the verdict that an error gives a log, or nothing if the
// log is not at fault.
func verdictOn(err error) string {
	switch {
	case errors.Is(err, fault.ErrData):
		return fleet.Refused
	case errors.Is(err, fault.ErrGate):
		return fleet.Failed
	case errors.Is(err, fault.ErrInput):
		return fleet.Unread
	}
	return ""
}

// work runs the stages on logs, into dir. A fault in the logs is a result.
func (b *batch) work(ctx context.Context, dir string, logs []string) (result fleet.Result, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fault.Input("internal failure on this log: %v; please report it", r)
		}
		if verdict := verdictOn(err); verdict != "" {
			if result.Verdict == "" {
				result = fleet.Result{Verdict: verdict, Reason: b.withoutFolders(err.Error())}
			}
			err = nil
		}
	}()
	if b.Problem == "" {
		r, err := Tune(ctx, TuneJob{Logs: logs, Out: dir, Seed: b.Seed, Command: b.command()})
		if r != nil {
			result = fleet.OfTune(r)
		}
		return result, err
	}
	data, gains := filepath.Join(dir, batchData), filepath.Join(dir, tuneGains)
	if _, err := CollectLog(ctx, LogJob{Logs: logs, Problem: b.Problem, Out: data}); err != nil {
		return result, err
	}
	g, err := Fit(ctx, FitJob{Data: []string{data}, Method: b.Method, Seed: b.Seed, Out: gains})
	if err != nil {
		return result, err
	}
	job := ValidateJob{Gains: gains, Plant: b.Plant, Out: filepath.Join(dir, tuneReport), HTML: filepath.Join(dir, tunePage), Command: b.command()}
	job.Seed = b.Seed
	r, err := Validate(ctx, job)
	if r != nil {
		result = fleet.OfFit(g, r)
	}
	return result, err
}
