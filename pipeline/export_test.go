package pipeline

import (
	"os"
	"path/filepath"
	"testing"
)

func TestExportKeepsAnEarlierRestoreFile(t *testing.T) {
	dir, example := t.TempDir(), filepath.Join("..", "data", "multicopter")
	in := func(name string) string { return filepath.Join(dir, name) }
	const first = "the vehicle's first gains"
	_, err := CollectSim(t.Context(), SimJob{Problem: filepath.Join(example, "problem.yaml"), Plant: filepath.Join(example, "plant.yaml"), Out: in("flight.ulg")})
	if err == nil {
		_, err = Tune(t.Context(), TuneJob{Logs: []string{in("flight.ulg")}, Out: dir})
	}
	if err == nil {
		err = os.WriteFile(in("restore.params"), []byte(first), 0o600)
	}
	if err == nil {
		_, err = Export(t.Context(), ExportJob{Gains: in(tuneGains), Report: in(tuneReport), Format: "px4", Out: in("tuned.params")})
	}
	if err != nil {
		t.Fatal(err)
	}
	if kept, err := os.ReadFile(in("earlier-restore-" + digest([]byte(first))[:8] + ".txt")); string(kept) != first {
		t.Errorf("kept %q: %v", kept, err)
	}
}
