package pipeline

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/hindgain/hindgain/fault"
)

func TestExportKeepsAnEarlierRestoreFile(t *testing.T) {
	dir, example := t.TempDir(), filepath.Join("..", "data", "multicopter")
	in := func(name string) string { return filepath.Join(dir, name) }
	_, err := CollectSim(t.Context(), SimJob{Problem: filepath.Join(example, "problem.yaml"), Plant: filepath.Join(example, "plant.yaml"), Out: in("flight.ulg")})
	if err == nil {
		_, err = Tune(t.Context(), TuneJob{Logs: []string{in("flight.ulg")}, Out: dir})
	}
	if err != nil {
		t.Fatal(err)
	}
	for out, restore := range map[string]string{"tuned.params": "restore.params", "x.params": "x.restore.params"} {
		first := "the vehicle's first gains, in " + restore
		if err = os.WriteFile(in(restore), []byte(first), 0o600); err == nil {
			_, err = Export(t.Context(), ExportJob{Gains: in(tuneGains), Report: in(tuneReport), Format: "px4", Out: in(out)})
		}
		if err != nil {
			t.Fatal(err)
		}
		if kept, err := os.ReadFile(in("earlier-restore-" + digest([]byte(first))[:8] + ".txt")); string(kept) != first {
			t.Errorf("kept %q of %s: %v", kept, restore, err)
		}
	}
}

func TestAnOutputMayNotBeALink(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "gains.json"), filepath.Join(dir, "latest.json")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link)); err != nil {
		t.Skip("no links here: ", err)
	}
	if err := guard([]string{link}); !errors.Is(err, fault.ErrInput) {
		t.Errorf("a link to a file gave %v", err)
	}
	if err := guard([]string{target}); err != nil {
		t.Error(err)
	}
}
