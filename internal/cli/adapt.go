package cli

import (
	"github.com/spf13/cobra"

	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/summary"
)

func (a *app) adapt() *cobra.Command {
	var job pipeline.AdaptJob
	c := &cobra.Command{
		Use:   "adapt [GAINS]",
		Short: "Learn while flying a simulated plant, from scratch or from a gain file",
		Example: `  deploy adapt --problem problem.yaml --plant plant.yaml -o adapted.json
  deploy adapt gains.json --plant changed.yaml -o adapted.json`,
		Args: takes(cobra.MaximumNArgs(1)),
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) > 0 {
				job.Gains = args[0]
			}
			gains, err := pipeline.Adapt(c.Context(), job)
			return show(a, gains, err, summary.Gains)
		},
	}
	c.Flags().StringVar(&job.Plant, "plant", "", "plant file to fly")
	c.Flags().StringVar(&job.Problem, "problem", "", "problem file (default the gain file's own)")
	c.Flags().StringVar(&job.Method, "method", "", "addhp (the linear actor-critic), hdp, adhdp, dhp or gdhp (default by the gain file or the problem)")
	c.Flags().StringVar(&job.Checkpoint, "checkpoint", "", "file in which a neural method saves its progress and from which it resumes")
	c.Flags().Uint64Var(&job.Seed, "seed", 0, "random seed")
	outputFlag(c, &job.Out, "gain file to write")
	required(c, "plant")
	return c
}
