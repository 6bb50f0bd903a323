package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/internal/words"
)

// listLogs lists as many logs as fit, choosing the worst verdicts if not all do.
func listLogs(s *section, logs []FleetLog) {
	urgency := map[string]float64{bad: 2, caution: 1}
	order := make([]int, len(logs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(urgency[toneOf(logs[b].Verdict)], urgency[toneOf(logs[a].Verdict)])
	})
	rows, room, columns := map[int][]cell{}, listBytes, 3
	for _, i := range order {
		row := logRow(logs[i])
		room -= weight(row)
		if room < 0 {
			break
		}
		rows[i], columns = row, max(columns, len(row))
	}
	t, text := table{Class: "logs", Head: append([]string{"Log", "Verdict", "Results"}, make([]string, columns-3)...)}, ""
	for _, i := range slices.Sorted(maps.Keys(rows)) {
		row := rows[i]
		if len(row) < columns {
			row[len(row)-1].Span = 1 + columns - len(row)
		}
		t.Rows = append(t.Rows, row)
	}
	if slices.ContainsFunc(logs, func(l FleetLog) bool { return l.Fit == nil && toneOf(l.Verdict) == good }) {
		text = "Power is in rad/s² per unit of command. Ms, the peak sensitivity, and the phase and gain margins are those of the proposed gains. "
	}
	if len(rows) < len(logs) {
		text += fmt.Sprintf("%d of %s are listed, failures and refusals by preference; the summary's other files hold them all.", len(rows), words.Count(len(logs), "log"))
	}
	s.table("", text, t)
}

// weight bounds the bytes that a row takes on the page.
func weight(row []cell) (bytes int) {
	const tags, escape = 48, 5
	for _, c := range row {
		text := c.Text + c.Note + c.Href
		bytes += tags + len(text)
		for _, special := range []string{"<", ">", "&", "'", `"`, "+"} {
			bytes += escape * strings.Count(text, special)
		}
	}
	return bytes
}

func logRow(l FleetLog) []cell {
	name := link(l.Name, l.Link)
	name.Note = clip(l.Vehicle, mostText)
	if !l.Date.IsZero() {
		name.Note = strings.TrimSpace(name.Note + "\n" + l.Date.UTC().Format("2006-01-02 15:04 UTC"))
	}
	row := []cell{name, verdictCell(l.Verdict)}
	// The figures speak for a log that has any. Otherwise its reason does.
	if l.Fit == nil && !slices.ContainsFunc(l.Axes, func(a FleetAxis) bool { return a.Sensitivity != 0 }) {
		return append(row, cell{Note: clip(l.Reason, mostText)})
	}
	if f := l.Fit; f != nil {
		c := cell{Text: "median cost " + number(f.Cost), Note: percent(f.Stable) + " of samples stable"}
		if f.BaselineCost != 0 && !math.IsNaN(f.BaselineCost) {
			c.Text += ", baseline " + number(f.BaselineCost)
		}
		if toneOf(l.Verdict) != good {
			c.Note += "\n" + clip(l.Reason, mostText)
		}
		row = append(row, c)
	}
	for _, a := range l.Axes {
		var lines []string
		if a.Gain != 0 && toneOf(a.Verdict) == good {
			lines = append(lines, fmt.Sprintf("power %s\nlag %.0f ms, delay %.0f ms", number(a.Gain), 1000*a.Lag, 1000*a.Delay))
		}
		if a.Sensitivity != 0 {
			lines = append(lines, fmt.Sprintf("Ms %s, margins %s°, %s dB", number(a.Sensitivity), digits(a.PhaseDeg, 2), digits(a.GainDB, 2)))
		}
		for _, p := range a.Params {
			if p.Flown != p.Proposed {
				lines = append(lines, p.Name+" "+fromTo(number(p.Flown), number(p.Proposed)))
			}
		}
		row = append(row, cell{Text: a.Name + " " + a.Verdict, Tone: toneOf(a.Verdict), Note: strings.Join(lines, "\n")})
	}
	return row
}
