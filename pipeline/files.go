package pipeline

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/problem"
)

// guard refuses outputs that would overwrite an input or each other, or that
// cannot be files. Call it before the work. Empty paths are skipped.
func guard(outputs []string, inputs ...string) error {
	for i, out := range outputs {
		if out == "" {
			continue
		}
		for _, in := range inputs {
			if samePath(out, in) {
				return fault.Input("the output %s would overwrite the input %s; choose another name", out, in)
			}
		}
		// Replacing a link would cut it, and leave what it points to looking current.
		if info, err := os.Lstat(out); err == nil && !info.Mode().IsRegular() {
			return fault.Input("the output %s is a folder, a link or a device; name a plain file", out)
		}
		for _, other := range outputs[:i] {
			if samePath(out, other) {
				return fault.Input("two outputs are both %s; give each its own name", out)
			}
		}
	}
	return nil
}

func samePath(a, b string) bool {
	first, err1 := os.Stat(a)
	second, err2 := os.Stat(b)
	if err1 == nil && err2 == nil {
		return os.SameFile(first, second)
	}
	fullA, _ := filepath.Abs(a)
	fullB, _ := filepath.Abs(b)
	return b != "" && fullA == fullB
}

// output is one file to write. One with an empty path is skipped, and one
// with no write function is removed.
type output struct {
	path  string
	write func(io.Writer) error
}

// replace writes every output to a temporary file beside it, and renames them
// in order only once all are whole and on disk. A failure or a kill therefore
// leaves each path with its old content or all of its new.
func replace(ctx context.Context, outputs ...output) error {
	staged := make([]string, len(outputs))
	defer func() {
		for _, path := range staged {
			if path != "" {
				os.Remove(path)
			}
		}
	}()
	for i, o := range outputs {
		if o.path == "" || o.write == nil {
			continue
		}
		dir, name := filepath.Split(o.path)
		staged[i] = filepath.Join(dir, "."+name+"."+rand.Text()[:8]+".tmp")
		if err := stage(staged[i], o.write); err != nil {
			var disk *fs.PathError
			if errors.As(err, &disk) && (disk.Path == staged[i] || disk.Op == "mkdir") {
				return fmt.Errorf("cannot write %s: %w; check the folder and its free space", o.path, disk.Err)
			}
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for i, o := range outputs {
		if staged[i] != "" {
			if err := os.Rename(staged[i], o.path); err != nil {
				return err
			}
		} else if err := os.Remove(o.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func stage(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = write(f); err == nil {
		err = f.Sync()
	}
	return fault.First(err, f.Close())
}

// digest returns the SHA-256 of data, as sha256sum prints it.
func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// identify hashes input files for a result's provenance.
func identify(ctx context.Context, paths ...string) (inputs []problem.Input, err error) {
	inputs = make([]problem.Input, len(paths))
	for i := 0; err == nil && i < len(paths); i++ {
		inputs[i], err = hashFile(ctx, paths[i])
	}
	return inputs, err
}

func hashFile(ctx context.Context, path string) (in problem.Input, err error) {
	const largestForSHA256 = 64 << 20
	f, err := config.Open(path)
	if err != nil {
		return in, err
	}
	defer f.Close()
	secure, fast := sha256.New(), xxh3.New()
	var hash io.Writer = secure
	if info, err := f.Stat(); err == nil && info.Size() > largestForSHA256 {
		hash = fast
	}
	for buffer := make([]byte, 256<<10); err == nil; {
		var n int
		n, err = f.Read(buffer)
		hash.Write(buffer[:n])
		err = fault.First(err, ctx.Err())
	}
	if err != io.EOF {
		return in, err
	}
	if in.Name = filepath.Base(path); hash == fast {
		in.XXH128 = fmt.Sprintf("%x", fast.Sum128().Bytes())
	} else {
		in.SHA256 = hex.EncodeToString(secure.Sum(nil))
	}
	return in, nil
}

// identifyAside starts [identify] on another goroutine, and returns a function
// that waits for it. Cancel ctx to abandon it.
func identifyAside(ctx context.Context, paths ...string) func() ([]problem.Input, error) {
	var inputs []problem.Input
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		inputs, err = identify(ctx, paths...)
	}()
	return func() ([]problem.Input, error) { <-done; return inputs, err }
}
