package autopilot

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/fault"
)

// Param is a value for one of an autopilot's floating-point parameters.
type Param struct {
	Name  string
	Value float64
}

// ParamExtension returns the extension that a firmware's ground station looks for.
func ParamExtension(f pid.Firmware) string {
	if f == pid.PX4 {
		return ".params"
	}
	return ".param"
}

var paramName = regexp.MustCompile(`^[A-Z][A-Z0-9_]{0,15}$`)

// WriteParams writes a QGroundControl file for PX4, or a Mission Planner file
// for ArduPilot, under a comment. Each value is written with the fewest digits
// that give the same float32, so a logged value is restored exactly.
func WriteParams(w io.Writer, f pid.Firmware, systemID int, comment string, params []Param) error {
	var text bytes.Buffer
	for _, line := range strings.FieldsFunc(comment, func(r rune) bool { return r == '\n' || r == '\r' }) {
		// Ground stations differ on encodings, and on what else ends a line.
		fmt.Fprintf(&text, "# %s\n", strings.Map(func(r rune) rune {
			if r < ' ' || r > '~' {
				return '?'
			}
			return r
		}, line))
	}
	for _, p := range params {
		if !paramName.MatchString(p.Name) || !(math.Abs(p.Value) <= math.MaxFloat32) {
			return fault.Input("%q = %g is not an autopilot parameter; fit the gains again", p.Name, p.Value)
		}
		value := strconv.FormatFloat(p.Value, 'f', -1, 32)
		if !strings.Contains(value, ".") {
			value += ".0"
		}
		if f == pid.PX4 {
			const autopilotComponent, real32 = 1, 9 // MAVLink's numbers
			fmt.Fprintf(&text, "%d\t%d\t%s\t%s\t%d\n", systemID, autopilotComponent, p.Name, value, real32)
		} else {
			fmt.Fprintf(&text, "%s,%s\n", p.Name, value)
		}
	}
	_, err := w.Write(text.Bytes())
	return err
}
