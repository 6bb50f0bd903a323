// Package export writes a gain file as one C99 header, which includes nothing,
// allocates nothing and tests itself. The header does what package controllers
// does, step for step.
package export

import (
	"embed"
	"io"
	"math"
	"slices"
	"strings"
	"text/template"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/internal/version"
)

//go:embed *.tmpl
var sources embed.FS

// Header says how to label a C header.
type Header struct {
	// Name starts every identifier, as in name_step, once it is made safe.
	Name string
	// Evidence is sentences on where the gains come from, for the first comment.
	Evidence []string
}

// Prefix returns what the header's functions and types start with.
func (h Header) Prefix() string {
	name := strings.ToLower(identifier(h.Name))
	if name == "" || name[0] <= '9' {
		return strings.TrimSuffix("controller_"+name, "_")
	}
	return name
}

// page is what the templates see.
type page struct {
	*controllers.Gains
	Header
	Tool string
	X, U []signal
	Term *termLaw // nil for kind pid
}

// signal is a state or an input, with its name in C.
type signal struct{ Constant, About string }

// C writes the header for gains of any kind.
func C(w io.Writer, g *controllers.Gains, h Header) error {
	policy, err := g.Policy()
	if err != nil {
		return err
	}
	// Weights changed by hand, and then validated, leave the file's vectors behind.
	g = new(*g)
	if !reproduces(policy, g.Vectors) {
		if err := g.Describe(); err != nil {
			return err
		}
	}
	p := page{Gains: g, Header: h, Tool: version.Version, X: signals(g.States, g.StateUnits), U: signals(g.Inputs, g.InputUnits)}
	if g.Kind != controllers.KindPID {
		p.Term = termLawOf(g)
	}
	t := template.New("").Funcs(template.FuncMap{"comment": comment, "number": number, "list": list, "rows": rows,
		"filters": func(a pid.Axis) pid.Filters { return a.Filters() }})
	// The templates spell the prefix as hg_ and HG_. It is put in before any of
	// the user's text, which must stay as it is.
	prefix := strings.NewReplacer("hg_", h.Prefix()+"_", "HG_", strings.ToUpper(h.Prefix())+"_")
	for _, name := range []string{"header.tmpl", "terms.tmpl", "cascade.tmpl"} {
		text, err := sources.ReadFile(name)
		if err == nil {
			_, err = t.New(name).Parse(prefix.Replace(string(text)))
		}
		if err != nil {
			return err
		}
	}
	return t.ExecuteTemplate(w, "header.tmpl", p)
}

// reproduces says whether there are vectors, and the policy gives their outputs.
func reproduces(p controllers.Policy, vectors []controllers.Vector) bool {
	const roundoff = 1e-9
	for _, v := range vectors {
		u := make([]float64, len(v.U))
		p.Act(u, v.X, v.Ref)
		if !slices.EqualFunc(u, v.U, func(a, b float64) bool { return math.Abs(a-b) <= roundoff*math.Abs(a) }) {
			return false
		}
	}
	return len(vectors) > 0
}
