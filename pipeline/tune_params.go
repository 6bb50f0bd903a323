package pipeline

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
)

// exportParams returns the restore file and the parameter file of a gain file,
// for the firmware that format names.
func exportParams(g *controllers.Gains, format, path string) ([]output, error) {
	switch {
	case g.Kind != controllers.KindPID:
		return nil, fault.Input("gains of kind %s are not an autopilot's parameters; export them with --format c", g.Kind)
	case format != string(g.Autopilot.Firmware):
		return nil, fault.Input("these gains were tuned for %[1]s, whose law and parameters differ from %[2]s's; use --format %[1]s", g.Autopilot.Firmware, format)
	case len(g.Autopilot.Changes()) == 0:
		return nil, fault.Input("the gain file changes no parameter, so there is nothing to load; keep the flown gains")
	}
	return paramFiles(g.Autopilot, path), nil
}

// paramFiles returns the restore file, then the file of changed parameters at
// path. tuned.params is restored by restore.params, and x.params by
// x.restore.params.
func paramFiles(a *controllers.Autopilot, path string) []output {
	extension := filepath.Ext(path)
	restore := strings.TrimSuffix(path, extension) + "." + restoreStem + extension
	if dir, name := filepath.Split(path); name == tunedStem+extension {
		restore = dir + restoreStem + extension
	}
	var flown, tuned []autopilot.Param
	for _, p := range a.Changes() {
		flown, tuned = append(flown, autopilot.Param{Name: p.Name, Value: p.Flown}), append(tuned, autopilot.Param{Name: p.Name, Value: p.Proposed})
	}
	file := func(path, comment string, params []autopilot.Param) output {
		return output{path, func(w io.Writer) error { return autopilot.WriteParams(w, a.Firmware, a.SystemID, comment, params) }}
	}
	return []output{file(restore, "Hindgain: the values that were flown. Load this to undo the tune.", flown),
		file(path, "Hindgain: tuned gains, checked on a model and not yet flown. Keep the restore file at hand.", tuned)}
}
