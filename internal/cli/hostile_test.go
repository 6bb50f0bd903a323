//go:build unix

package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hindgain/hindgain/internal/testlogs"
)

// longCollect returns the arguments of a long run that replaces a file holding "old".
func longCollect(t *testing.T) (out string, args []string) {
	example := filepath.Join(testlogs.Root(), "data", "wing-lateral")
	out = filepath.Join(t.TempDir(), "run.parquet")
	if err := os.WriteFile(out, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return out, []string{"sim", filepath.Join(example, "problem.yaml"), "--plant", filepath.Join(example, "plant.yaml"), "--episodes", "20000", "-o", out}
}

func checkOld(t *testing.T, out string, files int) {
	t.Helper()
	text, _ := os.ReadFile(out)
	if entries, _ := os.ReadDir(filepath.Dir(out)); string(text) != "old" || len(entries) != files {
		t.Errorf("the output holds %.10q, among %v", text, entries)
	}
}

func TestASignalLeavesTheOldOutput(t *testing.T) {
	for signal, want := range map[syscall.Signal]struct{ code, files int }{syscall.SIGINT: {130, 1}, syscall.SIGKILL: {-1, 2}} {
		out, args := longCollect(t)
		c := exec.Command("collect", args...)
		if err := c.Start(); err != nil {
			t.Fatal(err)
		}
		// Wait for it to be writing.
		for range 6000 {
			if entries, _ := os.ReadDir(filepath.Dir(out)); len(entries) > 1 {
				break
			}
			time.Sleep(5 * time.Millisecond)
		}
		if err := c.Process.Signal(signal); err != nil || c.Wait() == nil || c.ProcessState.ExitCode() != want.code {
			t.Errorf("%v: exit code %d, error %v", signal, c.ProcessState.ExitCode(), err)
		}
		checkOld(t, out, want.files)
	}
}

func TestAFullDiskLeavesTheOldOutput(t *testing.T) {
	out, args := longCollect(t)
	c := exec.Command("sh", append([]string{"-c", `ulimit -f 500 && exec collect "$@"`, "sh"}, args...)...)
	text, _ := c.CombinedOutput()
	if c.ProcessState.ExitCode() != 1 || !strings.Contains(string(text), "cannot write "+out) || bytes.Count(text, []byte("\n")) != 1 {
		t.Errorf("exit code %d: %s", c.ProcessState.ExitCode(), text)
	}
	checkOld(t, out, 1)
}
