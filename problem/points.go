package problem

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
)

// maxPoints bounds the points of one signal of shape file.
const maxPoints = 100_000

// resolve replaces the files that signals name, relative to dir, by their
// points, so that the problem needs no other file from then on.
func (r *Reference) resolve(dir string) error {
	for i := range r.Signals {
		s, key := &r.Signals[i], fmt.Sprintf("task.reference.signals[%d].file", i)
		if s.File == "" {
			continue
		}
		if s.Points != nil || !strings.EqualFold(s.Shape, "file") {
			return fault.Key(key, "goes with shape: file, and without points")
		}
		path := s.File
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		data, err := config.Read(path, 4*config.MaxYAML)
		if err == nil {
			s.Points, err = parsePoints(path, data)
		}
		if err != nil {
			return fault.Key(key, "%v", err)
		}
		s.File = ""
	}
	return nil
}

// parsePoints reads CSV rows of time and value, under an optional header.
func parsePoints(name string, data []byte) (points Matrix, err error) {
	text, err := io.ReadAll(config.Text(bytes.NewReader(data)))
	if err != nil {
		return nil, fault.Input("%s: %v", name, err)
	}
	// Every separator counts alike, so a decimal comma shows as a third column.
	plain := strings.NewReplacer(";", ",", "\t", ",", "\r\n", "\n", "\r", "\n").Replace(string(text))
	reader := csv.NewReader(strings.NewReader(plain))
	reader.TrimLeadingSpace, reader.FieldsPerRecord = true, -1
	for first := true; ; {
		cells, err := reader.Read()
		if err == io.EOF && points != nil {
			return points, nil
		} else if err == io.EOF {
			return nil, fault.Input("%s has no rows; give a time in seconds and a value on each line", name)
		} else if err != nil {
			return nil, fault.Input("%s: %v; save it again as CSV", name, err)
		}
		if cells = slices.DeleteFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) == "" }); len(cells) == 0 {
			continue // spreadsheets pad rows and columns
		}
		line, _ := reader.FieldPos(0)
		if len(cells) != 2 {
			return nil, fault.Input("%s:%d: has %d entries; give two, time and value, with a point for decimals and at most one header line", name, line, len(cells))
		}
		time, errTime := strconv.ParseFloat(strings.TrimSpace(cells[0]), 64)
		value, errValue := strconv.ParseFloat(strings.TrimSpace(cells[1]), 64)
		header := first && errTime != nil && errValue != nil
		switch first = false; {
		case header && slices.Contains([]string{"t", "time"}, strings.ToLower(strings.TrimSpace(cells[1]))):
			return nil, fault.Input("%s:%d: time is the second column; put it first", name, line)
		case header:
		case errTime != nil || errValue != nil || !finite(time) || !finite(value):
			return nil, fault.Input("%s:%d: %.40q and %.40q are not both finite numbers; mend or delete the line", name, line, cells[0], cells[1])
		case points != nil && time <= points[len(points)-1][0]:
			return nil, fault.Input("%s:%d: time %g does not come after the line before; sort the rows, and give each time once", name, line, time)
		case len(points) == maxPoints:
			return nil, fault.Input("%s is over the limit of %d rows; thin it out", name, maxPoints)
		default:
			points = append(points, []float64{time, value})
		}
	}
}

func (s Signal) checkPoints(key string) error {
	if !strings.EqualFold(s.Shape, "file") {
		if s.Points != nil {
			return fault.Key(key+".points", "goes with shape: file")
		}
		return nil
	}
	if len(s.Points) == 0 || len(s.Points) > maxPoints {
		return fault.Key(key, "shape: file needs a file, or from 1 to %d points, as in points: [[0, 0], [2, 0.1]]", maxPoints)
	}
	if err := s.Points.Check(key+".points", len(s.Points), 2, "time and value"); err != nil {
		return err
	}
	for i, p := range s.Points[1:] {
		if p[0] <= s.Points[i][0] {
			return fault.Key(fmt.Sprintf("%s.points[%d]", key, i+1), "its time must come after the point before")
		}
	}
	return nil
}

// interpolate joins the points by straight lines, and holds the ends.
func interpolate(points Matrix, t float64) (value, slope float64) {
	i := sort.Search(len(points), func(i int) bool { return points[i][0] > t })
	if i == 0 || i == len(points) {
		return points[max(0, i-1)][1], 0
	}
	from, to := points[i-1], points[i]
	slope = (to[1] - from[1]) / (to[0] - from[0])
	return from[1] + slope*(t-from[0]), slope
}
