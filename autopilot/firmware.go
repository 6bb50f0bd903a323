package autopilot

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/flightlog"
	"github.com/hindgain/hindgain/problem"
)

// A firmware says what one autopilot's streams and parameters mean.
type firmware interface {
	// sources returns the same streams and fields in the same order whatever
	// the survey holds, for the first call comes before the log is read.
	sources(*survey) []source
	// watch returns a function that records a stream's changes of state, or nil.
	watch(*survey, *flightlog.Stream) func(flightlog.Row) error
	// identify fills in the firmware, version, vehicle and ids.
	identify(*survey, *Flight)
	// axis reads an axis's settings.
	axis(p *settings, i int) pid.Axis
	// relevant says whether a parameter bears on the loops or their logging.
	relevant(name string) bool
	// mode names and classifies a flight mode; its Control is empty if the
	// mode cannot be learned from.
	mode(number int) (string, Control)
	// faster says how to log faster, if that is possible.
	faster(p *settings, hz float64) string
	// unsupported says why this log's law is not the one in package pid, if so.
	unsupported(*survey, *settings, *Flight) *Refusal
}

// Settings returns what parameters mean for each axis, on PX4 1.15 or Copter 4.6.
func Settings(f pid.Firmware, params map[string]float64) (axes [3]pid.Axis) {
	fw, version := firmware(ardupilot{}), "4.6"
	if f == pid.PX4 {
		fw, version = px4{}, "1.15"
	}
	for i := range axes {
		axes[i] = fw.axis(&settings{values: params, version: version}, i)
	}
	return axes
}

// settings reads parameters, and remembers what it looked for.
type settings struct {
	values  map[string]float64
	version string   // the firmware's, as in "1.14.3"; it may be empty
	missing []string // needed, and not logged
	assumed []string
	knobs   []Knob
}

// before says whether the firmware is known to be older than a release.
func (p *settings) before(major, minor int) bool {
	var a, b int
	n, _ := fmt.Sscanf(p.version, "%d.%d", &a, &b)
	return n == 2 && (a < major || a == major && b < minor)
}

// first returns the first of names, as in "a|b", that is logged.
func (p *settings) first(names string) (name string, value float64, ok bool) {
	for name := range strings.SplitSeq(names, "|") {
		if value, ok := p.values[name]; ok {
			return name, value, true
		}
	}
	name, _, _ = strings.Cut(names, "|")
	return name, 0, false
}

func (p *settings) has(names string) bool {
	_, _, ok := p.first(names)
	return ok
}

// or returns a parameter that some releases lack, or what those do instead.
func (p *settings) or(names string, absent float64) float64 {
	if _, value, ok := p.first(names); ok {
		return value
	}
	return absent
}

// assume returns a parameter that should be there, or notes a guess at it.
func (p *settings) assume(names string, guess float64) float64 {
	name, value, ok := p.first(names)
	if note := fmt.Sprintf("%s = %g", name, guess); !ok && !slices.Contains(p.assumed, note) {
		p.assumed = append(p.assumed, note)
	}
	if !ok {
		return guess
	}
	return value
}

// tunable sets a term from its parameter, and records the knob if it is logged.
func (p *settings) tunable(a *pid.Axis, term pid.Term, name string, low, high float64) {
	value, ok := p.values[name]
	if ok {
		*a.Setting(term), p.knobs = value, append(p.knobs, Knob{term, name, low, problem.Float(high)})
	} else if slices.Contains([]pid.Term{pid.TermP, pid.TermI, pid.TermD, pid.TermAngleP, pid.TermErrorHz}, term) {
		p.missing = append(p.missing, name)
	}
}

var unbounded = math.Inf(1)

// hashID stands for a board's id without revealing it.
func hashID(id string) string {
	if strings.Trim(id, "0 ") == "" {
		return ""
	}
	sum := sha256.Sum256([]byte("hindgain vehicle " + id))
	return hex.EncodeToString(sum[:6])
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// numbered returns format for each number from first to last, separated by spaces.
func numbered(format string, first, last int) string {
	var names []string
	for i := first; i <= last; i++ {
		names = append(names, strings.ReplaceAll(format, "#", fmt.Sprint(i)))
	}
	return strings.Join(names, " ")
}
