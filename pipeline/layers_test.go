package pipeline

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestNoLearnerSeesThePlant(t *testing.T) {
	const module = "github.com/hindgain/hindgain/"
	for _, learner := range []string{"offpolicy", "estimate", "robust", "adapt", "sysid", "hdp", "tune"} {
		out, err := exec.Command("go", "list", "-deps", module+learner).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		if slices.ContainsFunc(strings.Fields(string(out)), func(p string) bool { return strings.HasPrefix(p, module+"plant") }) {
			t.Errorf("%s imports plant", learner)
		}
	}
}
