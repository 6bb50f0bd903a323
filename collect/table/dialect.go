package table

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

const (
	sampleLines = 300    // that decide a file's dialect
	maxColumns  = 10_000 // in a text file
)

// dialect is how one text file is written.
type dialect struct {
	separator byte // a space stands for any run of spaces and tabs
	mark      byte // the decimal mark
	columns   []Column
	headings  [][]string // the rows of names and units, which joined files repeat
	start     int        // bytes of text before the first row of data
}

func endsLine(c byte) bool { return c == '\n' || c == '\r' }

// nextLine returns what follows the line end at text[i].
func nextLine(text []byte, i int) int {
	if i+1 < len(text) && text[i] == '\r' && text[i+1] == '\n' {
		i++
	}
	return min(i+1, len(text))
}

// cell returns the cell at text[i:] without quotes and spaces, and the position
// of the separator or line end after it; len(text) if there is neither.
func (d *dialect) cell(text []byte, i int) (cell []byte, end int) {
	spaced := d.separator == ' '
	for i < len(text) && (text[i] == ' ' || spaced && text[i] == '\t') {
		i++
	}
	if end = i; i < len(text) && text[i] == '"' {
		for end < len(text) && text[end] == '"' { // "" is a quote inside quotes
			closing := bytes.IndexByte(text[end+1:], '"')
			if closing < 0 {
				return text[i:], len(text)
			}
			end += closing + 2
		}
	}
	for end < len(text) && text[end] != d.separator && !endsLine(text[end]) && !(spaced && text[end] == '\t') {
		end++
	}
	cell = bytes.TrimSpace(text[i:end])
	if n := len(cell); n >= 2 && cell[0] == '"' && cell[n-1] == '"' {
		cell = bytes.TrimSpace(cell[1 : n-1])
	}
	return cell, end
}

// record returns the cells of the line at text[i:], and where that line ends.
func (d *dialect) record(text []byte, i int) (cells []string, end int) {
	for {
		cell, end := d.cell(text, i)
		if len(cells) <= maxColumns {
			cells = append(cells, strings.ReplaceAll(string(cell), `""`, `"`))
		}
		if end == len(text) || endsLine(text[end]) {
			return cells, end
		}
		i = end + 1
	}
}

// filled returns cells without the empty ones at their end.
func filled(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// sampled is one line of the start of a file.
type sampled struct {
	at    int
	cells []string
	kinds []kind
}

type kind int

const (
	blank kind = iota
	number
	words
)

func kindOf(cell string) kind {
	for _, mark := range []byte(".,") {
		if v, ok := value([]byte(cell), mark); ok && math.IsNaN(v) {
			return blank
		} else if ok {
			return number
		}
	}
	return words
}

// sample splits the first lines, and scores the separator by how much of them
// it turns into numbers.
func (d *dialect) sample(text []byte) (lines []sampled, score int) {
	for at := 0; at < len(text) && len(lines) < sampleLines; {
		cells, end := d.record(text, at)
		line := sampled{at, cells, make([]kind, len(cells))}
		for i, cell := range cells {
			if line.kinds[i] = kindOf(cell); line.kinds[i] == number && len(cells) > 1 {
				score += len(cell)
			}
		}
		if at = nextLine(text, end); len(filled(cells)) > 0 {
			lines = append(lines, line)
		}
	}
	return lines, score
}

// sniff finds the dialect of a file from its first whole lines.
func sniff(path string, text []byte) (*dialect, error) {
	var d *dialect
	var lines []sampled
	best := 0
	for _, separator := range []byte(",;\t| ") {
		candidate := &dialect{separator: separator}
		if sample, score := candidate.sample(text); score > best {
			d, lines, best = candidate, sample, score
		}
	}
	// Spaces find numbers in any title, and in text columns.
	if d == nil || d.separator == ' ' && 2*best < len(bytes.Join(bytes.Fields(text[lines[len(lines)/2].at:lines[len(lines)-1].at]), nil)) {
		return nil, fault.Input("%s has no rows of numbers; a recording has a row of names, then a row per sample, separated by commas, semicolons or tabs", path)
	}
	numeric := numericColumns(lines)
	if len(numeric) > maxColumns {
		return nil, fault.Input("%s has over %d columns; a recording has a column per signal and a row per sample", path, maxColumns)
	}
	first := slices.IndexFunc(lines, func(l sampled) bool { return l.isData(numeric) })
	if first < 0 {
		return nil, fault.Input("%s has no rows of numbers in its first %d lines; remove what is above the table", path, sampleLines)
	}
	d.start = lines[first].at
	d.name(lines[:first], numeric)
	d.chooseMark(lines[first:])
	return d, nil
}

// numericColumns says, for the usual width of a row, which columns mostly hold
// numbers or nothing.
func numericColumns(lines []sampled) []bool {
	widths, width := map[int]int{}, 0
	for _, l := range lines {
		if n := len(l.cells); slices.Contains(l.kinds, number) {
			if widths[n]++; widths[n] >= widths[width] {
				width = n
			}
		}
	}
	lines = slices.DeleteFunc(slices.Clone(lines), func(l sampled) bool { return len(l.cells) != width || !slices.Contains(l.kinds, number) })
	lines = lines[len(lines)/2:] // past any details of the export
	numeric := make([]bool, width)
	for i := range numeric {
		text := 0
		for _, l := range lines {
			if l.kinds[i] == words {
				text++
			}
		}
		numeric[i] = 2*text <= len(lines)
	}
	return numeric
}

// isData tells a row of the table from titles, names and export details.
func (l sampled) isData(numeric []bool) bool {
	if len(l.cells) < len(numeric) || isComment(l.cells[0]) {
		return false
	}
	var count [words + 1]int
	for i, want := range numeric {
		if want {
			count[l.kinds[i]]++
		}
	}
	return count[number] > count[words]
}

func isComment(first string) bool {
	return strings.HasPrefix(first, "```") || strings.IndexAny(first, "#%") == 0 && !blanks[strings.ToLower(first)]
}

// name names the columns from the lines above the data: the last that is wide
// enough, or the one before it if that holds units.
func (d *dialect) name(above []sampled, numeric []bool) {
	var rows [][]string
	for _, l := range above {
		cells := slices.Clone(l.cells)
		if isComment(cells[0]) {
			if cells[0] = strings.TrimLeft(cells[0], "#% "); cells[0] == "" && d.separator == ' ' {
				cells = cells[1:]
			}
		}
		if len(filled(cells)) > 1 && 2*len(cells) > len(numeric) || isUnits(cells) {
			rows, d.headings = append(rows, cells), append(d.headings, filled(l.cells))
		}
	}
	var names, units []string
	switch n := len(rows); {
	case n > 1 && isUnits(rows[n-1]) && len(filled(rows[n-2])) >= len(filled(rows[n-1])):
		names, units = rows[n-2], rows[n-1]
	case n > 0:
		names = rows[n-1]
	default:
		for i := range numeric {
			names = append(names, fmt.Sprintf("column%d", i+1))
		}
	}
	for i, header := range filled(names) {
		c := columnOf(header)
		if c.Numeric = i >= len(numeric) || numeric[i]; i < len(units) && c.Unit == "" {
			c.Unit = strings.Trim(units[i], "()[] ")
		}
		d.columns = append(d.columns, c)
	}
}

// isUnits says whether a row holds units: a unit of time, or mostly units.
func isUnits(cells []string) bool {
	votes := 0
	for _, cell := range cells {
		bare := strings.Trim(cell, "()[] ")
		switch unit, known := problem.UnitNamed(bare); {
		case known && unit.SI == "s" && unit.Size <= 1:
			return true
		case known || bare != cell && strings.IndexAny(cell, "([") == 0:
			votes++
		case cell != "":
			votes--
		}
	}
	return votes > 0
}

var thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// chooseMark picks the decimal mark that most numbers use. One such as 1,234
// may hold a thousands separator instead, and counts only where commas separate
// nothing else. A number with the other mark is then an error, never a guess.
func (d *dialect) chooseMark(lines []sampled) {
	commas := 0
	for _, l := range lines {
		for i, cell := range l.cells {
			switch {
			case l.kinds[i] != number || strings.Contains(cell, ":") || thousands.MatchString(cell):
			case strings.Contains(cell, ","):
				commas++
			case strings.Contains(cell, "."):
				commas--
			}
		}
	}
	if d.mark = '.'; commas > 0 || commas == 0 && d.separator == ';' {
		d.mark = ','
	}
}
