package fleet

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

// Vehicle is the logs of one vehicle.
type Vehicle struct {
	Name  string
	Logs  []*Result // by date where logged, then by name
	Drift []string  // one sentence for each change between flights
	// Pooled is the result of the logs that Pool chose, taken together.
	Pooled *Result

	flights []*Result // Logs without the copies, which would confirm each other
	since   int       // the first flight after the latest change
}

// Group sorts logs into vehicles, and looks for drift in each. nameOf returns a
// log's vehicle, or nothing if that is unknown.
func Group(logs []*Result, nameOf func(*Result) string) (vehicles []*Vehicle) {
	byName := map[string]*Vehicle{}
	for _, log := range logs {
		if name := nameOf(log); name != "" {
			if byName[name] == nil {
				byName[name] = &Vehicle{Name: name}
				vehicles = append(vehicles, byName[name])
			}
			byName[name].Logs = append(byName[name].Logs, log)
		}
	}
	for _, v := range vehicles {
		v.order()
		v.findDrift()
	}
	slices.SortFunc(vehicles, func(a, b *Vehicle) int { return cmp.Compare(a.Name, b.Name) })
	return vehicles
}

var numeral = regexp.MustCompile(`\d+`)

// order puts the logs in the order flown, and lists the distinct flights. Dates
// count only if every usable log has one. In names, log_9 comes before log_10.
func (v *Vehicle) order() {
	dated := !slices.ContainsFunc(v.Logs, func(r *Result) bool { return r.usable() && r.Started == "" })
	place := map[*Result]string{}
	for _, log := range v.Logs {
		place[log] = numeral.ReplaceAllStringFunc(log.Name, func(n string) string { return fmt.Sprintf("%020s", n) })
		if dated {
			place[log] = log.Started + " " + place[log]
		}
	}
	slices.SortStableFunc(v.Logs, func(a, b *Result) int { return cmp.Compare(place[a], place[b]) })
	seen := map[string]bool{}
	for _, log := range v.Logs {
		if log.Content == "" || !seen[log.Content] {
			v.flights, seen[log.Content] = append(v.flights, log), true
		}
	}
}

// maxPooled bounds a pooled tune. More flights add little, and old ones
// describe a vehicle that has since worn.
const maxPooled = 8

// Pool chooses the logs to tune together: the newest since the vehicle last
// changed. Refused ones, which may only have been short, fill any room left.
func (v *Vehicle) Pool() []*Result {
	recent, chosen := v.flights[v.since:], map[*Result]bool{}
	for _, wanted := range []func(*Result) bool{(*Result).usable, func(r *Result) bool { return r.Verdict == Refused }} {
		for _, log := range slices.Backward(recent) {
			if len(chosen) < maxPooled && wanted(log) {
				chosen[log] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(recent), func(r *Result) bool { return !chosen[r] })
}
