package summary

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/fleet"
)

// Fleet writes the outcome of a batch.
func Fleet(w io.Writer, f *fleet.Totals) {
	line(w, "logs: %d, of which already done: %d; vehicles: %d", f.Logs, f.Reused, f.Vehicles)
	t := table{{"verdict", "logs"}}
	for _, verdict := range slices.Sorted(maps.Keys(f.Verdicts)) {
		t.row(verdict, fmt.Sprint(f.Verdicts[verdict]))
	}
	t.write(w)
	fmt.Fprintln(w)
	const most = 10
	for _, drift := range f.Drift[:min(most, len(f.Drift))] {
		line(w, "Drift in %s", drift)
	}
	if len(f.Drift) > most {
		line(w, "The summary has %d more changes.", len(f.Drift)-most)
	}
	line(w, "Wrote %s", strings.Join(f.Files, ", "))
}
