package cli

import (
	"github.com/spf13/cobra"

	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/summary"
)

func (a *app) validate() *cobra.Command {
	var job pipeline.ValidateJob
	var replay int
	c := &cobra.Command{
		Use:   "validate GAINS",
		Short: "Replay gains and the baseline on held-out uncertainty; exit 4 if a gate fails",
		Example: `  deploy validate gains.json --plant plant.yaml -o report.json --html report.html
  deploy validate gains.json --holdout other.parquet -o report.json`,
		Args: takes(cobra.ExactArgs(1)),
		RunE: func(c *cobra.Command, args []string) error {
			job.Gains, job.Command = args[0], commandLine()
			if c.Flags().Changed("replay") {
				job.Replay = &replay
			}
			report, err := pipeline.Validate(c.Context(), job)
			return show(a, report, err, summary.Report)
		},
	}
	c.Flags().StringVar(&job.Plant, "plant", "", "plant file to draw samples from (default the gain file's held-out models)")
	c.Flags().StringVar(&job.Inner, "inner", "", "gain file for a quadrotor plant's attitude loop, in place of its PD")
	c.Flags().StringArrayVar(&job.Holdout, "holdout", nil, "another dataset (see collect log), or flight log for a tune, to draw models from; may be repeated")
	c.Flags().StringVar(&job.Problem, "problem", "", "problem file with another task or baseline (default the gain file's own)")
	c.Flags().IntVar(&job.Samples, "samples", 0, "held-out samples (default 500 of a plant file, or all the held-out models)")
	c.Flags().Uint64Var(&job.Seed, "seed", 0, "random seed")
	c.Flags().IntVar(&replay, "replay", 0, "fly only this sample of the seed, such as a report's worst_sample")
	c.Flags().StringVar(&job.HTML, "html", "", "also write the report as a web page")
	outputFlag(c, &job.Out, "report to write")
	return c
}
