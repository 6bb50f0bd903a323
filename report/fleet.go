package report

import (
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hindgain/hindgain/internal/words"
	"github.com/hindgain/hindgain/report/internal/chart"
)

// Fleet is what the index of a batch shows. Links are file paths relative to
// the index, and empty where there is no page.
type Fleet struct {
	// Logs are in the order to list them: for each vehicle, the order flown.
	Logs     []FleetLog
	Vehicles []FleetVehicle
	Files    []string // links to the summary in other formats
	Command  string
}

// FleetLog is one log or recording of a batch.
type FleetLog struct {
	Name, Link string
	Vehicle    string    // a [FleetVehicle]'s name, or empty
	Date       time.Time // zero if unknown
	// Verdict is one word. "tuned", "keep", "confirmed" and "passed" show as
	// good, "refused" as a caution and any other, such as "failed", as bad.
	Verdict string
	Reason  string
	Axes    []FleetAxis // for a flight log
	Fit     *FleetFit   // for a recording fitted to a problem file
}

// FleetAxis is one axis of a log. Gain is zero if it has no model, and
// Sensitivity is zero if it has no margins.
type FleetAxis struct {
	Name, Verdict string
	Gain          float64 // rad/s² per unit of command
	Lag, Delay    float64 // s
	// The margins are those of the proposed gains.
	Sensitivity, PhaseDeg, GainDB float64
	Params                        []FleetParam
}

// FleetParam is one autopilot parameter.
type FleetParam struct {
	Name            string
	Flown, Proposed float64
}

// FleetFit is how learned gains did on their held-out samples.
type FleetFit struct {
	Cost, BaselineCost float64 // medians; BaselineCost is zero with no baseline
	Stable             float64 // share of the samples
}

// FleetVehicle is the pooled tune of one vehicle's logs.
type FleetVehicle struct {
	Name, Link      string
	Verdict, Reason string   // as a log's
	Drift           []string // one sentence for each change between flights
}

// What an index lists in full, so that it stays small for any fleet.
const (
	listBytes    = 1_800_000 // for the table of logs
	mostVehicles = 500
	mostTrends   = 12
	mostText     = 300 // bytes of a name or reason
)

// WriteFleet writes the index of a batch. A fleet too large to list keeps its
// counts, and lists first the vehicles that drifted and the logs that failed.
func WriteFleet(w io.Writer, f Fleet) error {
	verdicts := map[string]int{}
	flights, usable := map[string][]*FleetLog{}, 0
	for i := range f.Logs {
		l := &f.Logs[i]
		verdicts[l.Verdict]++
		flights[l.Vehicle] = append(flights[l.Vehicle], l)
		if toneOf(l.Verdict) == good {
			usable++
		}
	}
	d := &document{Title: "fleet summary", Tone: good, Verdict: fmt.Sprintf("%d of %s gave usable gains", usable, words.Count(len(f.Logs), "log"))}
	for _, verdict := range slices.Sorted(maps.Keys(verdicts)) {
		d.Tiles = append(d.Tiles, tile{verdict, fmt.Sprint(verdicts[verdict]), percent(float64(verdicts[verdict])/float64(len(f.Logs))) + " of logs", toneOf(verdict)})
	}
	vehicles := slices.Clone(f.Vehicles)
	drifted := toFront(vehicles, func(v FleetVehicle) bool { return len(v.Drift) > 0 })
	if drifted > 0 {
		d.Verdict += fmt.Sprintf("; inspect %s that changed between flights", words.Count(drifted, "vehicle"))
	}
	d.Verdict += "."
	if usable == 0 {
		d.Tone = bad
	} else if drifted > 0 || usable < len(f.Logs) {
		d.Tone = caution
	}
	advise(d.section("What to do next"), usable, len(f.Logs), drifted)
	listVehicles(d.section("Vehicles"), vehicles, flights)
	trends(d.section("Trends"), vehicles, flights)
	listLogs(d.section("Logs"), f.Logs)
	s := d.section("Provenance")
	t := madeBy("", f.Command)
	for _, file := range f.Files {
		t.Rows = append(t.Rows, []cell{{Text: "every log"}, link(file, file)})
	}
	s.table("", "", t)
	return d.write(w)
}

func advise(s *section, usable, logs, drifted int) {
	var items []string
	if drifted > 0 {
		items = append(items, "Where a vehicle has changed, check its propellers, motors, battery and payload. Gains from its earlier logs no longer fit it.")
	}
	if usable > 0 {
		items = append(items, "Every figure is a prediction from a model. Before using any gains, open their report: the vehicle’s pooled one, if it has one.")
	}
	if usable < logs {
		items = append(items, "A log that gave no gains says why in its row. Its report says what to do.")
	}
	s.list("", items...)
}

func toneOf(verdict string) string {
	switch verdict {
	case "tuned", "keep", "confirmed", "passed":
		return good
	case "refused":
		return caution
	}
	return bad
}

// link makes a cell that leads to a file, whatever characters its path holds.
func link(text, path string) cell {
	c := cell{Text: clip(text, mostText)}
	if path != "" {
		c.Href = (&url.URL{Path: "./" + filepath.ToSlash(path)}).String()
	}
	return c
}

func verdictCell(verdict string) cell {
	if verdict == "" {
		return cell{}
	}
	return cell{Text: verdict, Tone: toneOf(verdict)}
}

func listVehicles(s *section, vehicles []FleetVehicle, flights map[string][]*FleetLog) {
	t, text := table{Class: "logs", Head: []string{"Vehicle", "Pooled tune", "", "Drift between flights"}}, ""
	if len(vehicles) > mostVehicles {
		text = fmt.Sprintf("%d of %s are listed, those that drifted first.", mostVehicles, words.Count(len(vehicles), "vehicle"))
	}
	for _, v := range vehicles[:min(len(vehicles), mostVehicles)] {
		name, drift := link(v.Name, v.Link), cell{Text: "no drift found"}
		name.Note = words.Count(len(flights[v.Name]), "log")
		if len(v.Drift) > 0 {
			drift = cell{Text: "drift", Tone: bad, Note: clip(strings.Join(v.Drift, "\n"), 2*mostText)}
		} else if len(modelled(flights[v.Name])) < 2 {
			drift = cell{Note: "too few models to tell drift"}
		}
		t.Rows = append(t.Rows, []cell{name, verdictCell(v.Verdict), {Note: clip(v.Reason, mostText/2)}, drift})
	}
	s.table("", text, t)
}

// modelled returns the logs that have a model of some axis.
func modelled(logs []*FleetLog) []*FleetLog {
	return slices.DeleteFunc(slices.Clone(logs), func(l *FleetLog) bool {
		return !slices.ContainsFunc(l.Axes, func(a FleetAxis) bool { return a.Gain != 0 })
	})
}

// trends plots each vehicle's model, flight by flight.
func trends(s *section, vehicles []FleetVehicle, flights map[string][]*FleetLog) {
	for _, v := range vehicles {
		logs := flights[v.Name]
		if len(modelled(logs)) < 2 {
			continue
		}
		if len(s.Blocks) == mostTrends {
			s.add(block{Text: fmt.Sprintf("Only %d vehicles are plotted, those that drifted first.", mostTrends)})
			return
		}
		var axes []string
		for _, l := range logs {
			for _, a := range l.Axes {
				if !slices.Contains(axes, a.Name) {
					axes = append(axes, a.Name)
				}
			}
		}
		plot := func(label string, figure func(a, first FleetAxis) float64) chart.Chart {
			c := chart.Chart{X: chart.Axis{Label: "flight (count, in the order listed)", Whole: true}, Y: chart.Axis{Label: label, Zero: true}}
			for k, axis := range axes {
				line := chart.Series{Name: axis, Class: hue(k)}
				var first FleetAxis
				for i, l := range logs {
					if a := entry(l.Axes, slices.IndexFunc(l.Axes, func(a FleetAxis) bool { return a.Name == axis })); a.Gain != 0 {
						if line.X == nil {
							first = a
						}
						line.X, line.Y = append(line.X, float64(i+1)), append(line.Y, figure(a, first))
					}
				}
				c.Series = append(c.Series, line)
				if len(line.X) <= 40 {
					c.Series = append(c.Series, chart.Series{Class: line.Class, Kind: chart.Dots, X: line.X, Y: line.Y})
				}
			}
			return c
		}
		s.figure(clip(v.Name, mostText), clip(strings.Join(v.Drift, " "), 2*mostText),
			plot("control power (% of the first flight’s)", func(a, first FleetAxis) float64 { return 100 * a.Gain / first.Gain }),
			plot("lag plus delay (ms)", func(a, _ FleetAxis) float64 { return 1000 * (a.Lag + a.Delay) }))
	}
}
