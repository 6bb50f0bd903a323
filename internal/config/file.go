// Package config reads the small files that people write or keep: YAML into
// structs with json tags, and JSON. Errors name the file, line and key.
package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hindgain/hindgain/fault"
)

// Size limits, in bytes. A 64-state plant needs about 100 kB.
const (
	MaxYAML = 4 << 20
	MaxJSON = 64 << 20
)

// Open opens an input file. One that is missing, or a folder, is the user's
// mistake and not an I/O failure.
func Open(path string) (*os.File, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Input("%s: no such file; check the path", path)
	}
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err == nil && info.IsDir() {
		f.Close()
		return nil, fault.Input("%s is a folder; name a file in it", path)
	}
	return f, nil
}

// Read returns a file's bytes, refusing one longer than limit.
func Read(path string, limit int64) ([]byte, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		return nil, fault.Input("%s is over the %d MB limit for this kind of file; check that it is the right one", path, limit>>20)
	}
	return data, err
}

// Text decodes r to UTF-8, following a byte-order mark if there is one.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// JSON decodes a stored file of the given kind ("gain file") into v. Its
// format_version must lie between 1 and newest.
func JSON(name, kind string, data []byte, newest int, v any) error {
	text, err := io.ReadAll(Text(bytes.NewReader(data)))
	if err != nil {
		return fault.Input("%s: %v", name, err)
	}
	var head struct {
		Version int `json:"format_version"`
	}
	if err = json.Unmarshal(text, &head); err == nil {
		if err := checkVersion(name, kind, head.Version, newest); err != nil {
			return err
		}
		if err = json.Unmarshal(text, v); err == nil {
			return nil
		}
	}
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &syntax) {
		name = fmt.Sprintf("%s:%d", name, 1+bytes.Count(text[:min(int(syntax.Offset), len(text))], []byte("\n")))
	} else if errors.As(err, &mismatch) {
		err = fmt.Errorf("%q cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	return fault.Input("%s: not a valid %s: %v; check the path, or write the file again", name, kind, err)
}

// checkVersion checks the format version of a stored file.
func checkVersion(name, kind string, got, newest int) error {
	if got < 1 {
		return fault.Input("%s has no format_version, so it is not a Hindgain %s; check the path", name, kind)
	}
	if got > newest {
		return fault.Input("%s is a %s of format version %d, newer than this build reads (%d); upgrade Hindgain", name, kind, got, newest)
	}
	return nil
}
