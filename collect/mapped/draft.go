package mapped

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hindgain/hindgain/collect/table"
	"github.com/hindgain/hindgain/problem"
)

// maxGuessed is the most columns among which roles are guessed by name. A wider
// table logs far more than one loop, and only its owner knows which part.
const maxGuessed = 16

var (
	inputName     = regexp.MustCompile(`^u\d*($|_)|(^|_)(input|cmd|command|control|ctrl|elev|elevator|ail|aileron|rud|rudder|elevon|throttle|thrust|torque|force|motor|servo|pwm|duty|volts?|voltage|delta)\d*($|_)`)
	referenceName = regexp.MustCompile(`(^|_)(ref|reference|sp|setpoint|des|desired|target)($|_)`)
	ignoredName   = regexp.MustCompile(`^(ref_|dither|unnamed|__index)|^(episode_id|index|sample|row|counter|seq|frame)$`)
	plainName     = regexp.MustCompile(`^[A-Za-z][\w./^]*$`)
)

// choice is a column that a draft takes as a signal.
type choice struct {
	name, unit, column string
	logged             string // the column's unit, if it is converted
	largest            float64
}

// Blank marks what a draft leaves for its user to complete.
const Blank = "# FILL IN"

// Draft returns a commented problem file for a recording.
func Draft(ctx context.Context, path string) (string, error) {
	t, err := table.Open(ctx, path)
	if err != nil {
		return "", err
	}
	o := new(Outline)
	if !t.IsFlight() {
		if o, err = Describe(ctx, t); err != nil {
			return "", err
		}
	}
	var out strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	say("# A problem drafted from %s.\n", quoted(filepath.Base(path)))
	states, inputs, references, guessed := choose(o)
	ready := problem.CheckSignals(names(states), names(inputs)) == nil
	switch {
	case !ready:
		states, inputs, references = nil, nil, nil
		say("# FILL IN what the controller measures (states) and what it commands (inputs),\n# from the columns at the end of this file.")
	case guessed:
		say("# CHECK these: they are guessed from the columns' names. States are what the\n# controller measures, and inputs what it commands.")
	default:
		say("# States are what the controller measures, and inputs what it commands.")
	}
	say("states: %s\ninputs: %s\n", flow(names(states)), flow(names(inputs)))
	say("# The largest acceptable value of each signal, in SI units. Lower a state's for\n# tighter control, and an input's for gentler.")
	if !ready {
		say("cost:\n  largest: {} # as in {roll: 0.2, torque: 0.5}")
	} else {
		say("# These are three times each signal's spread in the recording.\ncost:\n  largest:")
	}
	for _, c := range slices.Concat(states, inputs) {
		say("    %s: %s%s", quoted(c.name), decimals(c.largest), strings.TrimSuffix(" # "+c.unit, " # "))
	}
	say("\n# What the actuators can do. The exported controller keeps within it.\n# limits: {min: -1, max: 1, rate: 10}\n")
	say("# The controller that flew, which the learned one must beat.\n# baseline:\n#   pid:\n#     - {input: INPUT, state: STATE, p: 1, i: 0, d: 0}\n")
	writeLog(say, t, o, states, references)
	writeColumns(say, t, o)
	return out.String(), nil
}

// choose sorts the columns that vary into states, inputs and references: by the
// prefixes x_ and u_ if they have them, and otherwise by a guess.
func choose(o *Outline) (states, inputs, references []choice, guessed bool) {
	has := func(prefix string) bool {
		return slices.ContainsFunc(o.Columns, func(k Sketch) bool { return strings.HasPrefix(fold(k.Name), prefix) })
	}
	guessed = !has("x_") || !has("u_")
	if guessed && len(o.Columns) > maxGuessed {
		return nil, nil, nil, true
	}
	for _, k := range o.Columns {
		c, folded := choice{name: k.Name, unit: k.Unit, column: k.Header, largest: 3 * k.Spread}, fold(k.Name)
		if stem, unit := splitUnit(k.Name); k.Unit == "" && (guessed || len(stem) > 1) {
			c.name, c.unit = stem, unit
		}
		if unit, known := problem.UnitNamed(c.unit); known && !unit.Loose {
			if unit.Size != 1 {
				c.logged = c.unit
			}
			c.unit, c.largest = unit.SI, c.largest*unit.Size
		} else if c.unit != "" {
			c.unit = quoted(c.unit)
		}
		switch {
		case !(k.Spread > 0) || ignoredName.MatchString(folded):
		case !guessed && strings.HasPrefix(folded, "x_"):
			c.name = c.name[len("x_"):]
			states = append(states, c)
		case !guessed && strings.HasPrefix(folded, "u_"):
			c.name = c.name[len("u_"):]
			inputs = append(inputs, c)
		case referenceName.MatchString(folded):
			c.name = strings.Trim(referenceName.ReplaceAllString(fold(c.name), "_"), "_")
			references = append(references, c)
		case guessed && inputName.MatchString(folded):
			inputs = append(inputs, c)
		case guessed:
			states = append(states, c)
		}
	}
	taken := map[int]bool{-1: true}
	return states, inputs, slices.DeleteFunc(references, func(c choice) (drop bool) {
		i := problem.Index(names(states), c.name)
		drop, taken[i] = taken[i], true
		return drop
	}), guessed
}

func writeLog(say func(string, ...any), t *table.Table, o *Outline, states, references []choice) {
	say("# How columns become signals. A column named as its signal needs no entry.\nlog:")
	switch {
	case t.IsFlight():
		say("  dt: 0 # s; 0 is the step of the slowest state or input")
	case o.Clock == "":
		say("  time: none # FILL IN the time column, or leave this and give dt\n  # dt: 0.01 # s between rows")
	case o.Unsure:
		say("  time: {column: %s} # FILL IN its unit, as in {column: t, unit: ms}: it steps by %g", quoted(o.Clock), o.Dt)
	default:
		say("  time: %s # steps by %.6g s\n  # dt: %.6g # s; the controller's step, if it is to be longer", quoted(o.Clock), o.Dt, 2*o.Dt)
	}
	say("  # ranges: [{from: 10, to: 40}] # s; the parts to use")
	if len(references) == 0 {
		say("  # signals:")
	} else {
		say("  signals:")
	}
	for _, c := range references {
		key := quoted("ref_" + c.name)
		if unit := states[problem.Index(names(states), c.name)].logged; c.unit == "" && unit != "" {
			say("    %s: {column: %s, unit: %s} # CHECK: taken to be in its state's unit", key, quoted(c.column), quoted(unit))
		} else if c.logged != "" {
			say("    %s: {column: %s, unit: %s}", key, quoted(c.column), quoted(c.logged))
		} else {
			say("    %s: %s", key, quoted(c.column))
		}
	}
	say("  #   STATE: {column: COLUMN, unit: deg, scale: 1, offset: 0}\n  #   ref_STATE: COLUMN\n  #   INPUT: {sum: {COLUMN: 1, OTHER: -1}}\n  #   dither_INPUT: COLUMN")
}

func writeColumns(say func(string, ...any), t *table.Table, o *Outline) {
	if !t.IsFlight() {
		say("\n# The columns of numbers, and the spread of each in its own unit:")
		for _, k := range o.Columns {
			spread := "-"
			if k.Spread > 0 {
				spread = decimals(k.Spread)
			}
			say("#   %-32s %s", quoted(k.Header), spread)
		}
		return
	}
	say("\n# The log's fields:")
	const width = 96
	line, stream := "", ""
	for _, c := range t.Columns[1:] {
		name, _, _ := strings.Cut(c.Name, ".")
		if word := quoted(c.Name); line == "" || name == stream && len(line)+len(word) < width {
			line += " " + word
		} else {
			say("#  %s", line)
			line = " " + word
		}
		stream = name
	}
	say("#  %s", line)
}

func names(choices []choice) (names []string) {
	for _, c := range choices {
		names = append(names, c.name)
	}
	return names
}

// decimals writes two significant digits.
func decimals(v float64) string {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 2, 64), 64)
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// quoted writes text so that YAML reads it as that text, on one line.
func quoted(text string) string {
	if plainName.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(strings.ToValidUTF8(text, "\ufffd"))
}

func flow(names []string) string {
	for i, name := range names {
		names[i] = quoted(name)
	}
	return "[" + strings.Join(names, ", ") + "]"
}
