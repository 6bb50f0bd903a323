package pipeline

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hindgain/hindgain/fleet"
)

func TestALockedFolderDoesNotStopABatch(t *testing.T) {
	logs := t.TempDir()
	locked := filepath.Join(logs, "locked")
	if err := os.Mkdir(locked, 0); err != nil {
		t.Fatal(err)
	}
	if _, err := os.ReadDir(locked); err == nil {
		t.Skip("this user can read any folder")
	}
	t.Cleanup(func() { os.Chmod(locked, 0o700) })
	totals, err := Batch(t.Context(), BatchJob{Folder: logs, Out: t.TempDir()})
	if err != nil || totals.Verdicts[fleet.Unread] != 1 {
		t.Errorf("%+v, %v", totals, err)
	}
}
