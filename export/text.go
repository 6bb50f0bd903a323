package export

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// maxIdentifier keeps a prefix and a name together within the 63 characters
// that C99 compilers must tell apart.
const maxIdentifier = 28

var notIdentifier = regexp.MustCompile(`[^A-Za-z0-9]+`)

// identifier keeps a name's ASCII letters and digits, joined by underscores.
func identifier(name string) string {
	name = strings.Trim(notIdentifier.ReplaceAllString(name, "_"), "_")
	return strings.TrimRight(name[:min(len(name), maxIdentifier)], "_")
}

// signals gives each name a constant of its own.
func signals(names, units []string) []signal {
	list, taken := make([]signal, len(names)), map[string]bool{"": true}
	for i, name := range names {
		constant := strings.ToUpper(identifier(name))
		for taken[constant] {
			constant = strings.TrimPrefix(fmt.Sprintf("%s_%d", constant, i), "_")
		}
		taken[constant] = true
		if i < len(units) && units[i] != "" {
			name += ", in " + units[i]
		}
		list[i] = signal{constant, name}
	}
	return list
}

// comment makes text safe inside /* */: printable ASCII on one line, that neither
// opens nor closes a comment, and holds no backslash or trigraph.
func comment(text string) string {
	var out strings.Builder
	last := ' '
	for _, r := range text {
		switch pair := string([]rune{last, r}); {
		case r < ' ' || r > '~' || r == '\\':
			fmt.Fprintf(&out, "<%U>", r)
		case pair == "*/" || pair == "/*" || pair == "??":
			out.WriteString(" " + string(r))
		default:
			out.WriteRune(r)
		}
		last = r
	}
	return out.String()
}

// number writes a C literal that reads back as exactly v.
func number(v float64) string {
	text := strconv.FormatFloat(v, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

// list writes an initialiser, in lines of a few numbers.
func list(values []float64) string {
	const perLine = 4
	var out strings.Builder
	for i, v := range values {
		if i > 0 && i%perLine == 0 {
			out.WriteString(",\n     ")
		} else if i > 0 {
			out.WriteString(", ")
		}
		out.WriteString(number(v))
	}
	return "{" + out.String() + "}"
}

// rows writes the initialiser of a matrix.
func rows(matrix [][]float64) string {
	lines := make([]string, len(matrix))
	for i, row := range matrix {
		lines[i] = "    " + list(row)
	}
	return "{\n" + strings.Join(lines, ",\n") + "\n}"
}
