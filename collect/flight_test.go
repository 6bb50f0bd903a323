package collect

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/flightlog/logfile"
	"github.com/hindgain/hindgain/internal/testlogs"
)

func TestPublicLogsAreClassedAndKeepTheirParameters(t *testing.T) {
	paths, _ := filepath.Glob(testlogs.Path(t, "logs/[ap]*/*.expected.json"))
	for _, path := range paths {
		var want struct {
			Vehicle string
			Params  map[string]float64
		}
		if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &want) != nil {
			t.Fatal("unreadable reference values: ", err)
		}
		log, err := logfile.Open(strings.TrimSuffix(path, ".expected.json"))
		if err != nil {
			t.Fatal(err)
		}
		survey, err := autopilot.Survey(t.Context(), "log", log)
		if err != nil {
			t.Fatal(err)
		}
		c := ContentsOfLog(log.Format(), survey)
		if got := string(c.Flights[0].Vehicle); !strings.EqualFold(got, want.Vehicle) {
			t.Errorf("%s is of a %s, want %s", filepath.Base(path), got, want.Vehicle)
		}
		for name, value := range want.Params {
			if got, ok := c.Params[name]; !ok || got != value {
				t.Errorf("%s: %s = %v, want %v", filepath.Base(path), name, got, value)
			}
		}
	}
}
