package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/fleet"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/problem"
)

// What a batch writes. The result goes last, and so marks a folder as finished.
const (
	batchLogs, batchVehicles = "logs", "vehicles"
	batchTable, batchIndex   = "summary", "index.html"
	batchData, batchResult   = "run.parquet", "result.json"
)

// batchFiles are all the files that work on a log may write.
func batchFiles() []string {
	return slices.Concat(tuneOptional(), []string{batchData, tunePage, tuneReport})
}

// path returns where the named log is.
func (b *batch) path(name string) string { return filepath.Join(b.Folder, filepath.FromSlash(name)) }

// result returns the result for the named logs, kept in the folder sub of the
// output. It does the work unless this run's output, or one to merge, has it.
func (b *batch) result(ctx context.Context, name, sub string, logs []string) (*fleet.Result, error) {
	dir, paths := filepath.Join(b.Out, sub), make([]string, len(logs))
	for i, log := range logs {
		paths[i] = b.path(log)
	}
	inputs, unread := identifyFiles(ctx, paths)
	if err := ctx.Err(); err != nil {
		return nil, err
	} else if unread != nil {
		return &fleet.Result{Name: name, Verdict: fleet.Unread, Reason: b.withoutFolders(unread.Error())}, discard(ctx, dir)
	}
	key := digest([]byte(b.settings + asText(inputs)))
	r := finished(dir, key)
	if r == nil {
		// Whatever happens next, no earlier gains may be left looking current.
		err := discard(ctx, dir)
		if err == nil {
			r, err = b.produce(ctx, sub, key, paths)
		}
		if err != nil {
			return nil, err
		}
	}
	r.Name, r.Content = name, inputs[0].Hash()
	if slices.Contains(r.Files, tunePage) {
		r.Page = filepath.ToSlash(filepath.Join(sub, tunePage))
	}
	return r, nil
}

// identifyFiles is [identify], but will not wait for ever on a pipe or a device.
func identifyFiles(ctx context.Context, paths []string) ([]problem.Input, error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			return nil, fault.Input("%s is a pipe or a device; save the log as a file", path)
		}
	}
	return identify(ctx, paths...)
}

// discard removes the results in dir.
func discard(ctx context.Context, dir string) error {
	paths := append([]string{batchResult}, batchFiles()...)
	for i, file := range paths {
		paths[i] = filepath.Join(dir, file)
	}
	return replace(ctx, retire(paths, nil)...)
}

// discardOtherPools removes each pooled tune that this run did not make or
// reuse. It describes a vehicle as it was before it changed, or other logs.
func (b *batch) discardOtherPools(ctx context.Context, vehicles []*fleet.Vehicle) error {
	current := map[string]bool{}
	for _, v := range vehicles {
		current[vehicleFolder(v.Name)] = len(v.Pool()) > 1
	}
	entries, _ := os.ReadDir(filepath.Join(b.Out, batchVehicles)) // there may be none
	for _, entry := range entries {
		if dir := filepath.Join(b.Out, batchVehicles, entry.Name()); !current[entry.Name()] && exists(dir, batchResult) {
			if err := discard(ctx, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// produce fills an emptied folder, from a run to merge or by doing the work.
func (b *batch) produce(ctx context.Context, sub, key string, logs []string) (*fleet.Result, error) {
	dir := filepath.Join(b.Out, sub)
	for _, other := range b.Merge {
		if r := finished(filepath.Join(other, sub), key); r != nil {
			var copies []output
			for _, file := range append(r.Files, batchResult) {
				copies = append(copies, output{filepath.Join(dir, file), func(w io.Writer) error { return copyFile(w, filepath.Join(other, sub, file)) }})
			}
			return r, replace(ctx, copies...)
		}
	}
	r, err := b.work(ctx, dir, logs)
	if err != nil {
		return nil, err
	}
	r.FormatVersion, r.Key = fleet.FormatVersion, key
	r.Files = slices.DeleteFunc(batchFiles(), func(file string) bool { return !exists(dir, file) })
	return &r, replace(ctx, output{filepath.Join(dir, batchResult), func(w io.Writer) error { return config.WriteJSON(w, r) }})
}

// finished returns the result in dir if it is whole and has the given key.
func finished(dir, key string) *fleet.Result {
	r := &fleet.Result{Reused: true}
	text, err := config.Read(filepath.Join(dir, batchResult), config.MaxJSON)
	if err != nil || config.JSON(dir, "result", text, fleet.FormatVersion, r) != nil || r.Key != key ||
		slices.ContainsFunc(r.Files, func(file string) bool { return !slices.Contains(batchFiles(), file) || !exists(dir, file) }) {
		return nil
	}
	return r
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

func copyFile(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, f)
	return errors.Join(err, f.Close())
}

// withoutFolders makes a message the same wherever the batch ran.
func (b *batch) withoutFolders(message string) string {
	for _, dir := range []string{b.Out, b.Folder} {
		dir = filepath.Clean(dir)
		if dir != "." {
			message = strings.ReplaceAll(message, dir+string(filepath.Separator), "")
		}
	}
	return message
}

// asText returns checked settings as JSON, for hashing.
func asText(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}
