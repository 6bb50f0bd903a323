package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/summary"
)

func (a *app) fit() *cobra.Command {
	var job pipeline.FitJob
	c := &cobra.Command{
		Use:   "fit DATA...",
		Short: "Learn gains from datasets",
		Long:  "Learn gains from datasets. Data that cannot support a fit exit with code 3 and write no gains.\n\nMethods:",
		Example: `  fit run.parquet -o gains.json
  fit monday.parquet tuesday.parquet --problem problem.yaml --method irl -o gains.json`,
		Args: takes(cobra.MinimumNArgs(1)),
		RunE: func(c *cobra.Command, args []string) error {
			job.Data = args
			gains, err := pipeline.Fit(c.Context(), job)
			if _, missing := os.Stat(job.Out); errors.Is(err, fault.ErrData) && missing == nil {
				a.log.Warn().Msgf("%s is from an earlier run, not from these data", summary.Plain(job.Out))
			}
			return show(a, gains, err, summary.Gains)
		},
	}
	var methods []string
	for _, m := range pipeline.Methods() {
		c.Long += fmt.Sprintf("\n  %-7s %s", m.Name, m.About)
		methods = append(methods, cobra.CompletionWithDesc(m.Name, m.About))
	}
	c.Flags().StringVar(&job.Problem, "problem", "", "problem file (default the one in the dataset)")
	c.Flags().StringVar(&job.Method, "method", "", "how to learn (default the problem file's, or by the data)")
	c.Flags().Uint64Var(&job.Seed, "seed", 0, "random seed")
	c.Flags().StringVar(&job.Stats, "stats", "", "also write the one-pass statistics, which fit accepts as data")
	c.Flags().StringVar(&job.Checkpoint, "checkpoint", "", "file in which a neural method saves its progress and from which it resumes")
	outputFlag(c, &job.Out, "gain file to write")
	cobra.CheckErr(c.RegisterFlagCompletionFunc("method", cobra.FixedCompletions(methods, cobra.ShellCompDirectiveNoFileComp)))
	return c
}
