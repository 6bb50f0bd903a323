package pipeline

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/collect/mapped"
	"github.com/hindgain/hindgain/data"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/words"
	"github.com/hindgain/hindgain/problem"
)

const (
	defaultExample = "wing-longitudinal"
	problemFile    = "problem.yaml"
)

// Example is a problem and plant that come with Hindgain.
type Example struct {
	Name  string `json:"name"`
	About string `json:"about"`

	commands []string
}

// Examples lists the embedded examples. The comment that opens each problem
// file describes it, and any comment lines that are commands say how to run it.
func Examples() (examples []Example) {
	files, _ := fs.Glob(data.Examples, "*/"+problemFile) // the pattern is valid
	for _, file := range files {
		text, _ := data.Examples.ReadFile(file) // and the file embedded
		e := Example{Name: path.Dir(file)}
		for line := range strings.Lines(string(text)) {
			comment, ok := strings.CutPrefix(line, "#")
			if !ok {
				break
			}
			comment = strings.TrimSpace(comment)
			if strings.HasPrefix(comment, "hindgain ") {
				e.commands = append(e.commands, comment)
			} else {
				e.About += comment + " "
			}
		}
		e.About, _, _ = strings.Cut(e.About, ". ")
		e.About, _, _ = strings.Cut(e.About, ": ")
		examples = append(examples, e)
	}
	return examples
}

// InitJob is the work of `hindgain init`.
type InitJob struct {
	Example string // empty for the default
	From    string // a recording to draft a problem for, in place of an example
	Dir     string // empty for the current folder; with From, it may name the YAML file
}

// Started says what [Init] wrote, and what to run next: in Dir, if that is set.
type Started struct {
	Files []string `json:"files"`
	Dir   string   `json:"dir,omitempty"`
	Edit  bool     `json:"edit,omitempty"` // the problem file has blanks to fill in first
	Next  []string `json:"next"`
}

// Init writes an example's files, or a draft problem. It writes nothing if any
// of them exists.
func Init(ctx context.Context, j InitJob) (*Started, error) {
	switch {
	case j.From != "" && j.Example != "":
		return nil, fault.Input("give an example or --from, not both")
	case j.From != "":
		return draft(ctx, j)
	case isYAML(j.Dir):
		return nil, fault.Input("an example is more than one file; give -o a folder")
	}
	name, examples := cmp.Or(j.Example, defaultExample), Examples()
	i := slices.IndexFunc(examples, func(e Example) bool { return strings.EqualFold(e.Name, name) })
	if i < 0 {
		var names []string
		for _, e := range examples {
			names = append(names, e.Name)
		}
		return nil, fault.Input("there is no example %q; choose one of %s, or draft a problem for a recording with --from", name, strings.Join(names, ", "))
	}
	files, err := data.Examples.ReadDir(examples[i].Name)
	if err != nil {
		return nil, err
	}
	var outputs []output
	for _, f := range files {
		text, err := data.Examples.ReadFile(path.Join(examples[i].Name, f.Name()))
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, holding(filepath.Join(j.Dir, f.Name()), text))
	}
	next := examples[i].commands
	if next == nil {
		next = []string{
			"hindgain collect sim problem.yaml --plant plant.yaml -o run.parquet",
			"hindgain fit run.parquet -o gains.json",
			"hindgain deploy validate gains.json --plant plant.yaml -o report.json --html report.html",
		}
	}
	return start(ctx, &Started{Dir: j.Dir, Next: next}, outputs...)
}

func isYAML(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}

func draft(ctx context.Context, j InitJob) (*Started, error) {
	out := j.Dir
	if !isYAML(out) {
		out = filepath.Join(out, problemFile)
	}
	text, err := mapped.Draft(ctx, j.From)
	if err != nil {
		return nil, err
	}
	_, unfinished := problem.Parse(out, []byte(text))
	return start(ctx, &Started{Edit: unfinished != nil || strings.Contains(text, mapped.Blank), Next: []string{
		"hindgain collect log " + shellWord(j.From) + " --problem " + shellWord(out) + " -o run.parquet",
		"hindgain fit run.parquet -o gains.json",
		"hindgain deploy validate gains.json -o report.json --html report.html",
		"hindgain deploy export gains.json --report report.json --format c -o controller.h",
	}}, holding(out, []byte(text)))
}

// shellWord quotes a path for a command that the user may paste.
func shellWord(path string) string {
	path = filepath.ToSlash(path)
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return words.Shell(path)
}

// start writes files that must all be new.
func start(ctx context.Context, started *Started, outputs ...output) (*Started, error) {
	for _, o := range outputs {
		if _, err := os.Lstat(o.path); err == nil {
			return nil, fault.Input("%s already exists, and init never overwrites; move it, or choose another folder with -o", o.path)
		}
		if info, err := os.Stat(filepath.Dir(o.path)); err == nil && !info.IsDir() {
			return nil, fault.Input("%s is a file; give -o a folder", filepath.Dir(o.path))
		}
		started.Files = append(started.Files, o.path)
	}
	return started, replace(ctx, outputs...)
}
