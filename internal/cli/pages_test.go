package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/internal/testlogs"
)

var fenced = regexp.MustCompile("(?ms)^```(\\w+) ?(.*?)\n(.*?)^```")

// TestPagesRunAsWritten follows a page in one shell, beside a copy of examples/.
// It runs each sh block, saves each block marked file=NAME, and expects the text
// of each marked output.
func TestPagesRunAsWritten(t *testing.T) {
	for _, page := range []string{"tutorial.md", "embedding.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			if exec.Command("sh", "-c", "gcc --version").Run() != nil {
				t.Skip("sh or gcc is not installed")
			}
			text, err := os.ReadFile(filepath.Join(testlogs.Root(), "docs", page))
			dir := t.TempDir()
			if err == nil {
				err = os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(testlogs.Root(), "examples")))
			}
			if err != nil {
				t.Fatal(err)
			}
			var script string
			var expected []string
			for _, block := range fenced.FindAllStringSubmatch(string(text), -1) {
				language, mark, body := block[1], block[2], block[3]
				if name, ok := strings.CutPrefix(mark, "file="); ok {
					script += "cat > " + name + " <<'END'\n" + body + "END\n"
				} else if mark == "output" {
					expected = append(expected, body)
				} else if language == "sh" && installed(t, body) {
					script += body
				}
			}
			shell := exec.Command("sh", "-ec", script)
			shell.Dir = dir
			out, err := shell.CombinedOutput()
			if err != nil || !strings.Contains(script, "hindgain deploy export") {
				t.Fatalf("%v\n%s", err, out)
			}
			for _, want := range expected {
				if !strings.Contains(string(out), want) {
					t.Errorf("the output lacks %q:\n%s", want, out)
				}
			}
		})
	}
}

// installed says whether the optional program that commands need is there.
func installed(t *testing.T, commands string) bool {
	for program, probe := range map[string][]string{"python3": {"-c", "import numpy"}, "octave-cli": {"--version"}} {
		if strings.HasPrefix(commands, program) && exec.Command(program, probe...).Run() != nil {
			t.Logf("not run, for want of %s %s:\n%s", program, probe, commands)
			return false
		}
	}
	return true
}
