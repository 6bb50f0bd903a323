package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/export"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/validate"
)

// ExportFormats lists what [Export] can write.
func ExportFormats() []string { return []string{"c", "px4", "ardupilot"} }

// ExportJob is the work of `deploy export`.
type ExportJob struct {
	Gains, Report, Format, Out string
	Name                       string // of a C header's identifiers; empty for the file's
}

// Exported says what [Export] wrote.
type Exported struct {
	Files   []string            `json:"files"`
	Prefix  string              `json:"prefix,omitempty"`  // of a C header's identifiers
	Changes []controllers.Param `json:"changes,omitempty"` // that a parameter file makes
	Relaxed []string            `json:"relaxed_gates,omitempty"`
}

// Export writes gains for use elsewhere. It returns a [fault.ErrGate] unless the
// report passed and was made for that very gain file.
func Export(ctx context.Context, j ExportJob) (*Exported, error) {
	j.Format = strings.ToLower(j.Format)
	if !slices.Contains(ExportFormats(), j.Format) {
		return nil, fault.Input("there is no format %q; give --format %s", j.Format, strings.Join(ExportFormats(), ", "))
	}
	if err := guard([]string{j.Out}, j.Gains, j.Report); err != nil {
		return nil, err
	}
	g, hash, err := loadGains(j.Gains)
	if err != nil {
		return nil, err
	}
	r, err := validate.LoadReport(j.Report)
	if err != nil {
		return nil, err
	}
	if r.Verdict == "" && r.Evidence == "" {
		return nil, fault.Input("%s is not a validation report; give --report the file that `deploy validate` wrote", j.Report)
	}
	if err := clearance(j, r, hash); err != nil {
		return nil, setAside(j.Out, err)
	}
	done := &Exported{Relaxed: r.Relaxed}
	var outputs []output
	if j.Format == "c" {
		h := headerOf(j, r)
		done.Prefix, outputs = h.Prefix(), []output{{j.Out, func(w io.Writer) error { return export.C(w, g, h) }}}
	} else {
		if outputs, err = exportParams(g, j.Format, j.Out); err != nil {
			return nil, setAside(j.Out, err)
		}
		done.Changes = g.Autopilot.Changes()
	}
	for _, o := range outputs {
		done.Files = append(done.Files, o.path)
	}
	if err := guard(done.Files, j.Gains, j.Report); err != nil {
		return nil, err
	}
	return done, replace(ctx, append(retire(done.Files, outputs), outputs...)...)
}

// headerOf labels a C header with its name and the report that cleared it.
func headerOf(j ExportJob, r *validate.Report) export.Header {
	h := export.Header{Name: cmp.Or(j.Name, strings.TrimSuffix(filepath.Base(j.Out), filepath.Ext(j.Out))),
		Evidence: []string{"Gain file SHA-256: " + r.GainsSHA256, fmt.Sprintf("Validation (%s): %s", r.Evidence, r.Verdict)}}
	for _, gate := range r.Relaxed {
		h.Evidence = append(h.Evidence, "Relaxed gate: "+gate)
	}
	return h
}

// clearance reports why a report does not clear the gains with the given hash.
func clearance(j ExportJob, r *validate.Report, hash string) error {
	switch {
	case !r.Passed:
		return fault.Gate("%s did not pass, so nothing is exported: %s", j.Report, strings.TrimSuffix(r.Verdict, "."))
	case r.GainsSHA256 != hash:
		return fault.Gate("%s was made for other gains, or %s has been edited since; run `deploy validate` on it again", j.Report, j.Gains)
	}
	return nil
}

// setAside renames an earlier export at path, which would otherwise pass for the
// one just refused, and adds that to the refusal. Any other file is left alone.
func setAside(path string, refusal error) error {
	f, err := os.Open(path)
	if err != nil {
		return refusal
	}
	head, _ := io.ReadAll(io.LimitReader(f, 512)) // what cannot be read is not ours
	f.Close()
	if !bytes.Contains(head, []byte("exported by Hindgain")) && !bytes.Contains(head, []byte("Hindgain: tuned gains")) {
		return refusal
	}
	if err := os.Rename(path, path+".old"); err != nil {
		return fmt.Errorf("%w. %s is from an earlier export and could not be renamed; do not use it", refusal, path)
	}
	return fmt.Errorf("%w. The earlier export is now %s.old", refusal, path)
}
