package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/summary"
)

func (a *app) export() *cobra.Command {
	var job pipeline.ExportJob
	c := &cobra.Command{
		Use:   "export GAINS",
		Short: "Write validated gains as a C header or an autopilot's parameters",
		Long:  "Write validated gains as a C header or an autopilot's parameters. Unless the report passed, and was\nmade for this very gain file, nothing is written and the exit code is 4.",
		Example: `  deploy export gains.json --report report.json --format c -o controller.h
  deploy export gains.json --report report.json --format px4 -o tuned.params`,
		Args: takes(cobra.ExactArgs(1)),
		RunE: func(c *cobra.Command, args []string) error {
			job.Gains = args[0]
			exported, err := pipeline.Export(c.Context(), job)
			return show(a, exported, err, writeExported)
		},
	}
	c.Flags().StringVar(&job.Report, "report", "", "the passing report of these gains")
	c.Flags().StringVar(&job.Format, "format", "", strings.Join(pipeline.ExportFormats(), ", "))
	c.Flags().StringVar(&job.Name, "name", "", "what a C header's identifiers start with (default its file name)")
	outputFlag(c, &job.Out, "file to write")
	required(c, "report", "format")
	cobra.CheckErr(c.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(pipeline.ExportFormats(), cobra.ShellCompDirectiveNoFileComp)))
	return c
}

func writeExported(w io.Writer, e *pipeline.Exported) {
	for _, gate := range e.Relaxed {
		fmt.Fprintln(w, "Relaxed gate:", summary.Plain(gate))
	}
	fmt.Fprintf(w, "Wrote %s.\n", summary.Plain(strings.Join(e.Files, " and ")))
	if e.Prefix != "" {
		fmt.Fprintf(w, "Call %[1]s_self_test() and %[1]s_reset(&s) once, then %[1]s_step(&s, u, x, ref) at every step.\n", e.Prefix)
		return
	}
	fmt.Fprintln(w, "Loading", summary.Plain(e.Files[len(e.Files)-1]), "should change:")
	for _, p := range e.Changes {
		fmt.Fprintf(w, "  %-18s %.6g -> %.6g\n", summary.Plain(p.Name), p.Flown, p.Proposed)
	}
}
