package report

import (
	"bufio"
	_ "embed"
	"html/template"
	"io"
	"slices"
	"sync"

	"github.com/hindgain/hindgain/report/internal/chart"
)

// document is any page, as plain text and geometry. Only the template makes
// markup, so nothing that a user named can become any.
type document struct {
	Title    string
	Tone     string
	Verdict  string
	Detail   string   // follows the verdict
	Alerts   []string // shown above the verdict
	Tiles    []tile
	Sections []*section
}

// Tones are CSS classes. Each adds a sign to its colour.
const (
	good     = "good"
	bad      = "bad"
	caution  = "caution"
	improved = "better"
	worsened = "worse"
)

// tile is a headline figure.
type tile struct{ Label, Value, Note, Tone string }

type section struct {
	Title  string
	Blocks []block
}

// block is a part of a section. Whichever fields are set show, in this order.
type block struct {
	Heading, Text, Tone string
	Items               []string
	Code                string
	Tables              []table
	Legend              []chart.Key
	Plots               []chart.Drawing
	Timeline            *timeline
}

type table struct {
	Class string
	Head  []string
	Rows  [][]cell
}

type cell struct {
	Text, Tone string
	Note       string // in small print beneath
	Span       int    // columns, if more than one
	Href       string
	Bar        string // the width of a bar, in percent
}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string

	// layout is parsed on first use, so that commands with no page start no slower.
	layout = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("page").Parse(markup + `{{define "style"}}` + style + `{{end}}`))
	})
)

func (d *document) write(w io.Writer) error {
	var filled []*section
	for _, s := range d.Sections {
		if len(s.Blocks) > 0 {
			filled = append(filled, s)
		}
	}
	d.Sections = filled
	buffered := bufio.NewWriterSize(w, 1<<16)
	if err := layout().Execute(buffered, d); err != nil {
		return err
	}
	return buffered.Flush()
}

// section starts a section, which is left out if it stays empty.
func (d *document) section(title string) *section {
	s := &section{Title: title}
	d.Sections = append(d.Sections, s)
	return s
}

func (s *section) add(b block) { s.Blocks = append(s.Blocks, b) }

// figure adds charts under one heading, explanation and legend, if there are any.
func (s *section) figure(heading, text string, charts ...chart.Chart) {
	if b := plotted(heading, text, charts); len(b.Plots) > 0 {
		s.add(b)
	}
}

// plotted draws the charts that have anything to show.
func plotted(heading, text string, charts []chart.Chart) block {
	b := block{Heading: heading, Text: text}
	for _, c := range charts {
		if d := c.Draw(); len(d.Paths)+len(d.Marks) > 0 {
			b.Plots = append(b.Plots, d)
			for _, key := range d.Keys {
				if !slices.Contains(b.Legend, key) {
					b.Legend = append(b.Legend, key)
				}
			}
		}
	}
	return b
}

// table adds a table, if it has rows.
func (s *section) table(heading, text string, t table) {
	if len(t.Rows) > 0 {
		s.add(block{Heading: heading, Text: text, Tables: []table{t}})
	}
}

// list adds a list, if it has items.
func (s *section) list(heading string, items ...string) {
	if len(items) > 0 {
		s.add(block{Heading: heading, Items: capped(items, 40)})
	}
}

// row adds a row of plain cells.
func (t *table) row(texts ...string) {
	cells := make([]cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	t.Rows = append(t.Rows, cells)
}
