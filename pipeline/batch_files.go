package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/fleet"
	"github.com/hindgain/hindgain/internal/config"
)

const (
	// batchResult is written last, so its presence marks a folder as finished.
	batchResult = "result.json"
	batchData   = "run.parquet"
	// maxBatch bounds the summary, which is held in memory.
	maxBatch = 1_000_000
)

// batchFiles are all the files that work on a log may write.
func batchFiles() []string {
	return slices.Concat(tuneOptional(), []string{batchData, tunePage, tuneReport})
}

// find lists the logs beneath the folder, as sorted paths with forward slashes.
func (b *batch) find() (names []string, err error) {
	kinds := []string{".ulg", ".bin", ".log"}
	if b.Problem != "" {
		kinds = append(kinds, ".csv", ".tsv", ".parquet")
	}
	if info, err := os.Stat(b.Folder); err != nil || !info.IsDir() {
		return nil, fault.Input("%s is not a folder; name the folder that holds the logs", b.Folder)
	}
	for _, dir := range b.Merge {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, fault.Input("--merge %s is not a folder; name a shard's output folder", dir)
		}
	}
	inside, err := filepath.Abs(b.Folder)
	if samePath(b.Folder, b.Out) {
		return nil, fault.Input("the output folder is the folder of logs; choose another, such as %s", filepath.Join(b.Out, "out"))
	}
	for ; err == nil && inside != filepath.Dir(inside); inside = filepath.Dir(inside) {
		if samePath(inside, filepath.Join(b.Out, "logs")) || samePath(inside, filepath.Join(b.Out, "vehicles")) {
			return nil, fault.Input("results in %s would be written among the logs in %s; choose another output folder", b.Out, b.Folder)
		}
	}
	// The final separator makes the walk follow a link to the folder.
	err = filepath.WalkDir(b.Folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(b.Folder, path)
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (entry.Name()[0] == '.' || samePath(path, b.Out) || holdsResults(path)):
			return filepath.SkipDir
		case len(names) == maxBatch:
			return fault.Input("%s holds over %d logs, the limit for one batch; run its subfolders separately", b.Folder, maxBatch)
		case !entry.IsDir() && entry.Name()[0] != '.' && slices.Contains(kinds, strings.ToLower(filepath.Ext(path))):
			names = append(names, filepath.ToSlash(name))
		}
		return nil
	})
	if slices.Sort(names); err == nil && names == nil {
		err = fault.Input("%s holds no %s files; check the folder (CSV and Parquet recordings need --problem)", b.Folder, strings.Join(kinds, ", "))
	}
	return names, err
}

// holdsResults says whether dir is the output of some batch, and so no input.
func holdsResults(dir string) bool {
	return exists(dir, batchResult) && exists(dir, tuneReport) || exists(dir, "summary.parquet") && exists(dir, "index.html")
}

// result returns the result for the named logs, kept in the folder sub of the
// output. It does the work unless this run's output, or one to merge, has it.
func (b *batch) result(ctx context.Context, name, sub string, logs []string) (*fleet.Result, error) {
	dir, paths := filepath.Join(b.Out, sub), make([]string, len(logs))
	for i, log := range logs {
		paths[i] = filepath.Join(b.Folder, filepath.FromSlash(log))
	}
	inputs, unread := identify(ctx, paths...)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	key := digest([]byte(b.settings + asText(inputs)))
	r := finished(dir, key)
	if r == nil {
		// Whatever happens next, no earlier gains may be left looking current.
		var stale []string
		for _, file := range append([]string{batchResult}, batchFiles()...) {
			stale = append(stale, filepath.Join(dir, file))
		}
		var err error
		if err = replace(ctx, retire(stale, nil)...); err == nil && unread != nil {
			return &fleet.Result{Name: name, Verdict: fleet.Unread, Reason: b.withoutFolders(unread.Error())}, nil
		}
		if err == nil {
			r, err = b.produce(ctx, sub, key, paths)
		}
		if err != nil {
			return nil, err
		}
	}
	if r.Name = name; slices.Contains(r.Files, tunePage) {
		r.Page = filepath.ToSlash(filepath.Join(sub, tunePage))
	}
	return r, nil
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
		if dir = filepath.Clean(dir); dir != "." {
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
