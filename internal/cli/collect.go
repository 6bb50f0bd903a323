package cli

import (
	"github.com/spf13/cobra"

	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/summary"
)

func (a *app) sim() *cobra.Command {
	var job pipeline.SimJob
	c := &cobra.Command{
		Use:   "sim PROBLEM",
		Short: "Fly a plant under its baseline controller plus exploration noise",
		Example: `  collect sim problem.yaml --plant plant.yaml --episodes 20 -o run.parquet
  collect sim problem.yaml --plant plant.yaml -o flight.ulg   # a multicopter's own log`,
		Args: takes(cobra.ExactArgs(1)),
		RunE: func(c *cobra.Command, args []string) error {
			job.Problem = args[0]
			contents, err := pipeline.CollectSim(c.Context(), job)
			return show(a, contents, err, summary.Contents)
		},
	}
	c.Flags().StringVar(&job.Plant, "plant", "", "plant file to fly")
	c.Flags().IntVar(&job.Episodes, "episodes", 0, "episodes to fly (default the problem file's, or 10; a multicopter flies 1)")
	c.Flags().Uint64Var(&job.Seed, "seed", 0, "random seed")
	outputFlag(c, &job.Out, "dataset to write, or a multicopter's .ulg or .bin log")
	required(c, "plant")
	return c
}

func (a *app) importLog() *cobra.Command {
	var job pipeline.LogJob
	c := &cobra.Command{
		Use:   "log LOG...",
		Short: "Import flight logs, CSV or Parquet recordings",
		Example: `  collect log flight.ulg -o run.parquet
  collect log rig.csv --problem problem.yaml -o run.parquet`,
		Args: takes(cobra.MinimumNArgs(1)),
		RunE: func(c *cobra.Command, args []string) error {
			job.Logs = args
			contents, err := pipeline.CollectLog(c.Context(), job)
			return show(a, contents, err, summary.Contents)
		},
	}
	c.Flags().StringVar(&job.Problem, "problem", "", "problem file naming the signals (not needed to tune an autopilot)")
	outputFlag(c, &job.Out, "dataset to write")
	return c
}

func (a *app) inspect() *cobra.Command {
	return &cobra.Command{
		Use:     "inspect FILE",
		Short:   "Say what a dataset, log or recording holds",
		Example: "  collect inspect flight.ulg\n  collect inspect run.parquet --json",
		Args:    takes(cobra.ExactArgs(1)),
		RunE: func(c *cobra.Command, args []string) error {
			contents, err := pipeline.Inspect(c.Context(), args[0])
			return show(a, contents, err, summary.Contents)
		},
	}
}
