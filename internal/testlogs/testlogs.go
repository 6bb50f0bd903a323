// Package testlogs finds the public flight logs and reference values that some
// tests read. They are not part of the project: they are looked for in a folder
// named shared beside the checkout.
package testlogs

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the checkout's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Dir returns the folder of reference material, and whether it exists.
func Dir() (string, bool) {
	dir := filepath.Join(Root(), "..", "shared")
	_, err := os.Stat(filepath.Join(dir, "logs"))
	return dir, err == nil
}

// Path returns a file in that folder, such as "logs/px4/vtol_ground.ulg". It
// skips the test if the folder is absent.
func Path(t testing.TB, name string) string {
	t.Helper()
	dir, ok := Dir()
	if !ok {
		t.Skipf("skipped: the public logs are not beside the checkout (%s)", name)
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}
