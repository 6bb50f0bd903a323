package pipeline

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/fault"
)

// maxBatch bounds the summary, which is held in memory.
const maxBatch = 1_000_000

// find lists the logs beneath the folder, as sorted paths with forward slashes.
func (b *batch) find() ([]string, error) {
	if err := b.checkFolders(); err != nil {
		return nil, err
	}
	s := &search{batch: b, kinds: []string{".ulg", ".bin", ".log"}, roots: []string{resolved(b.Folder)}}
	if b.Problem != "" {
		s.kinds = append(s.kinds, ".csv", ".tsv", ".parquet")
	}
	if err := s.walk(""); err != nil {
		return nil, err
	}
	if s.names == nil {
		return nil, fault.Input("%s holds no %s files; check the folder (CSV and Parquet recordings need --problem)", b.Folder, strings.Join(s.kinds, ", "))
	}
	slices.Sort(s.names)
	return s.names, nil
}

func (b *batch) checkFolders() error {
	for _, dir := range b.Merge {
		if !isFolder(dir) {
			return fault.Input("--merge %s is not a folder; name a shard's output folder", dir)
		}
	}
	logs, out := resolved(b.Folder), resolved(b.Out)
	switch {
	case !isFolder(b.Folder):
		return fault.Input("%s is not a folder; name the folder that holds the logs", b.Folder)
	case exists(b.Out, "") && !isFolder(b.Out):
		return fault.Input("the output %s is a file; name a folder for the results", b.Out)
	case samePath(b.Folder, b.Out):
		return fault.Input("the output folder is the folder of logs; choose another, such as %s", filepath.Join(b.Out, "out"))
	case within(logs, resolved(filepath.Join(out, batchLogs))) || within(logs, resolved(filepath.Join(out, batchVehicles))):
		return fault.Input("results in %s would be written among the logs in %s; choose another output folder", b.Out, b.Folder)
	}
	return nil
}

// search is a walk through the folder of logs.
type search struct {
	*batch
	kinds, names []string
	roots        []string // the folder and each linked one, resolved
}

// walk adds the logs beneath a subfolder. One that cannot be read is added
// itself, so that the summary has a row for it.
func (s *search) walk(sub string) error {
	entries, err := os.ReadDir(s.path(sub))
	if err != nil && sub == "" {
		return err
	} else if err != nil {
		s.names = append(s.names, sub)
	}
	for _, entry := range entries {
		name := path.Join(sub, entry.Name())
		full := s.path(name)
		linked := entry.Type()&fs.ModeSymlink != 0 && isFolder(full)
		switch {
		case entry.Name()[0] == '.':
		case entry.IsDir() || linked:
			if samePath(full, s.Out) || holdsResults(full) || linked && !s.follow(full) {
				continue
			}
			if err := s.walk(name); err != nil {
				return err
			}
		case slices.Contains(s.kinds, strings.ToLower(path.Ext(name))):
			s.names = append(s.names, name)
			if len(s.names) > maxBatch {
				return fault.Input("%s holds over %d logs, the limit for one batch; run its subfolders separately", s.Folder, maxBatch)
			}
		}
	}
	return nil
}

// follow says whether a link leads to a folder that the search would not
// otherwise reach, and that does not lead back to it.
func (s *search) follow(link string) bool {
	target := resolved(link)
	if within(s.roots[0], target) || slices.ContainsFunc(s.roots, func(root string) bool { return within(target, root) }) {
		return false
	}
	s.roots = append(s.roots, target)
	return true
}

// holdsResults says whether dir is the output of some batch, and so no input.
func holdsResults(dir string) bool {
	return exists(dir, batchResult) && exists(dir, tuneReport) || exists(dir, batchTable+".parquet") && exists(dir, batchIndex)
}

// resolved returns an absolute path, with no links in it if it exists.
func resolved(name string) string {
	name, _ = filepath.Abs(name)
	if real, err := filepath.EvalSymlinks(name); err == nil {
		return real
	}
	return name
}

func within(name, dir string) bool {
	rest, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rest)
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
