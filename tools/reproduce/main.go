// Reproduce regenerates the figures of docs/papers.md as Markdown tables. Its
// arguments name the sections to run; with none it runs them all.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"
)

type section struct {
	name string
	run  func(context.Context, io.Writer) error
}

var sections = []section{
	{"wing", caseOne},
	{"case2", caseTwo},
	{"robust", robustGains},
	{"quadrotor", quadrotor},
	{"noise", noise},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, os.Stdout, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "reproduce:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, w io.Writer, asked []string) error {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	for _, name := range asked {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no section %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	for _, s := range sections {
		if len(asked) > 0 && !slices.Contains(asked, s.name) {
			continue
		}
		began := time.Now()
		fmt.Fprintf(w, "## %s\n", s.name)
		if err := s.run(ctx, w); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Fprintf(w, "\n(%.1f s)\n\n", time.Since(began).Seconds())
	}
	return nil
}

// header starts a Markdown table.
func header(w io.Writer, cells ...string) {
	fmt.Fprintln(w)
	row(w, cells...)
	fmt.Fprintln(w, strings.Repeat("|-", len(cells))+"|")
}

func row(w io.Writer, cells ...string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }
