// Command dist builds the release archives: for each GOOS/GOARCH argument, the
// commands, licences and manual, and last a SHA256SUMS file. Run it from the
// checkout's root.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/internal/version"
)

func main() {
	log.SetFlags(0)
	out := flag.String("o", "dist", "folder for the archives")
	flag.Parse()
	var sums bytes.Buffer
	for _, platform := range flag.Args() {
		name, data, err := archive(platform)
		if err == nil {
			err = errors.Join(os.MkdirAll(*out, 0o777), os.WriteFile(filepath.Join(*out, name), data, 0o666))
		}
		if err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), name)
		fmt.Println(filepath.Join(*out, name))
	}
	if err := os.WriteFile(filepath.Join(*out, "SHA256SUMS"), sums.Bytes(), 0o666); err != nil {
		log.Fatal(err)
	}
}

func archive(platform string) (name string, data []byte, err error) {
	system, processor, _ := strings.Cut(platform, "/")
	name = fmt.Sprintf("hindgain-%s-%s-%s", version.Version, system, processor)
	root, err := os.MkdirTemp("", "dist")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(root)
	if err := fill(filepath.Join(root, name), append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)); err != nil {
		return "", nil, err
	}
	var packed bytes.Buffer
	if system == "windows" {
		w := zip.NewWriter(&packed)
		name, err = name+".zip", errors.Join(w.AddFS(os.DirFS(root)), w.Close())
	} else {
		compressed := gzip.NewWriter(&packed)
		w := tar.NewWriter(compressed)
		name, err = name+".tar.gz", errors.Join(w.AddFS(os.DirFS(root)), w.Close(), compressed.Close())
	}
	return name, packed.Bytes(), err
}

// fill puts an archive's contents in dir.
func fill(dir string, env []string) error {
	goTool := func(stdout io.Writer, args ...string) error {
		c := exec.Command("go", args...)
		c.Env, c.Stdout, c.Stderr = env, stdout, os.Stderr
		return c.Run()
	}
	var modules bytes.Buffer
	err := errors.Join(os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")),
		goTool(nil, "build", "-trimpath", "-ldflags=-s -w", "-o", dir+string(filepath.Separator), "./cmd/..."),
		goTool(&modules, "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", "./cmd/..."))
	if err != nil {
		return err
	}
	for _, name := range []string{"README.md", "CHANGELOG.md", "LICENSE"} {
		text, readErr := os.ReadFile(name)
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(dir, name), text, 0o666))
	}
	// The libraries' licences ask that their notices travel with the binaries.
	var notices bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(modules.String()))) {
		module, folder, found := strings.Cut(strings.TrimSpace(line), " ")
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if upper := strings.ToUpper(entry.Name()); found && !entry.IsDir() && (strings.HasPrefix(upper, "LICEN") || strings.HasPrefix(upper, "NOTICE")) {
				text, readErr := os.ReadFile(filepath.Join(folder, entry.Name()))
				fmt.Fprintf(&notices, "==== %s: %s\n\n%s\n", module, entry.Name(), text)
				err = errors.Join(err, readErr)
			}
		}
	}
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "THIRD-PARTY.txt"), notices.Bytes(), 0o666))
}
