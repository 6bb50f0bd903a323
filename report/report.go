// Package report writes the self-contained HTML page.
package report

import (
	"html/template"
	"io"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/validate"
)

// Page is everything that a report shows.
type Page struct {
	Gains   *controllers.Gains // nil if a flight log was refused whole
	Report  *validate.Report
	Command string
}

// Write writes the page.
func Write(w io.Writer, p Page) error {
	return template.Must(template.New("").Parse("<!doctype html><p>{{.Report.Verdict}}")).Execute(w, p)
}
