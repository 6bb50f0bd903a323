// Package cli is the command line: flags, logging and progress. The work is all
// in package pipeline.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/internal/progress"
	"github.com/hindgain/hindgain/internal/version"
	"github.com/hindgain/hindgain/internal/words"
	"github.com/hindgain/hindgain/summary"
)

// app is the state that all commands share.
type app struct {
	json, quiet bool
	jobs        int
	log         zerolog.Logger
	bar         *bar
	running     bool // the flags and arguments were accepted
	told        bool // the terminal already shows the refusal
}

// Main runs the program called name (collect, fit, deploy or hindgain) on
// os.Args, and exits.
func Main(name string) {
	// Most work here holds a few megabytes, and would otherwise collect garbage
	// hundreds of times a second. The untouched ballast takes no real memory.
	ballast := make([]byte, 12<<20)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal has asked the work to stop, a second one kills it.
	context.AfterFunc(ctx, stop)
	a := &app{bar: new(bar), log: zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, NoColor: true, PartsOrder: []string{zerolog.LevelFieldName, zerolog.MessageFieldName},
		FormatLevel: func(level any) string { return fmt.Sprint(level, ":") }})}
	command, err := a.root(name).ExecuteContextC(ctx)
	a.bar.clear()
	code := exitCode(err)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		code = 130
		a.log.Error().Msg("interrupted; no output was left half-written")
	case a.told:
	case !a.running:
		code = 2
		a.log.Error().Msgf("%s; see `%s --help`", strings.Join(strings.Fields(err.Error()), " "), command.CommandPath())
	default:
		a.log.Error().Msg(summary.Plain(strings.ReplaceAll(err.Error(), "\n", " ")))
	}
	runtime.KeepAlive(ballast)
	os.Exit(code)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, fault.ErrInput):
		return 2
	case errors.Is(err, fault.ErrData):
		return 3
	case errors.Is(err, fault.ErrGate):
		return 4
	}
	return 1
}

func (a *app) root(name string) *cobra.Command {
	root := map[string]func() *cobra.Command{"collect": a.collect, "fit": a.fit, "deploy": a.deploy, "hindgain": a.hindgain}[name]()
	root.Version, root.SilenceErrors, root.SilenceUsage = version.Version, true, true
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON document")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "print nothing but errors (and --json)")
	flags.IntVarP(&a.jobs, "jobs", "j", 0, "cores to use; never changes a result (default all)")
	root.PersistentPreRunE = func(c *cobra.Command, _ []string) error {
		if err := missingFlag(c); err != nil {
			return err
		}
		if a.jobs < 0 {
			return errors.New("--jobs cannot be negative")
		}
		a.running = true
		runtime.GOMAXPROCS(min(a.jobs, 4*runtime.NumCPU()))
		if a.quiet {
			a.log = a.log.Level(zerolog.ErrorLevel)
		} else if isTerminal(os.Stderr) {
			c.SetContext(progress.With(c.Context(), a.bar.show))
		}
		return nil
	}
	return root
}

func (a *app) hindgain() *cobra.Command {
	root := group("hindgain", "Learn flight-control gains offline from recorded data", `  hindgain tune flight.ulg -o out

  hindgain init wing-lateral
  hindgain collect sim problem.yaml --plant plant.yaml -o run.parquet
  hindgain fit run.parquet -o gains.json
  hindgain deploy validate gains.json --plant plant.yaml -o report.json --html report.html`,
		a.collect(), a.fit(), a.deploy(), a.tune(), a.batch(), a.init(), a.schema())
	prefixExamples(root)
	return root
}

func (a *app) collect() *cobra.Command {
	return group("collect", "Record a dataset from a simulator or a log", `  collect sim problem.yaml --plant plant.yaml -o run.parquet
  collect log flight.ulg -o run.parquet
  collect inspect flight.ulg`, a.sim(), a.importLog(), a.inspect())
}

func (a *app) deploy() *cobra.Command {
	return group("deploy", "Validate, adapt and export gains", `  deploy validate gains.json --plant plant.yaml -o report.json
  deploy export gains.json --report report.json --format c -o controller.h`, a.validate(), a.adapt(), a.export())
}

// show prints a result, as JSON or as text, and passes err on. A result may
// come with a failed gate or a refusal; with any other error there is none.
func show[T any](a *app, result *T, err error, text func(io.Writer, *T)) error {
	a.bar.clear()
	if result == nil || err != nil && !errors.Is(err, fault.ErrGate) && !errors.Is(err, fault.ErrData) {
		return err
	}
	if a.json {
		return fault.First(err, config.WriteJSON(os.Stdout, result))
	}
	if !a.quiet {
		text(os.Stdout, result)
		a.told = errors.Is(err, fault.ErrData) && isTerminal(os.Stdout) && isTerminal(os.Stderr)
	}
	return err
}

// commandLine returns how the program was called, without the folders of its
// files, which say more about the user than about the result.
func commandLine() string {
	quoted := make([]string, len(os.Args))
	for i, word := range os.Args {
		flag, path, _ := strings.Cut(word, "=")
		if filepath.IsAbs(word) || i == 0 {
			word = filepath.Base(word)
		} else if filepath.IsAbs(path) {
			word = flag + "=" + filepath.Base(path)
		}
		quoted[i] = words.Shell(word)
	}
	return strings.Join(quoted, " ")
}
