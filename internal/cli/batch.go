package cli

import (
	"github.com/spf13/cobra"

	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/summary"
)

func (a *app) batch() *cobra.Command {
	var job pipeline.BatchJob
	c := &cobra.Command{
		Use:   "batch FOLDER",
		Short: "Tune or fit every log beneath a folder, and summarise the fleet",
		Long: `Tune every flight log beneath a folder or, with --problem, fit every recording.
A bad log is a row of the summary and never stops the rest. A rerun skips finished work.`,
		Example: `  hindgain batch logs -o out
  hindgain batch logs --group '^([^/]+)/' -o out
  hindgain batch recordings --problem problem.yaml -o out

  hindgain batch logs --shard 3/8 -o out   # on each of eight machines, then:
  hindgain batch logs -o out               # merges the shards`,
		Args: takes(cobra.ExactArgs(1)),
		RunE: func(c *cobra.Command, args []string) error {
			job.Folder = args[0]
			totals, err := pipeline.Batch(c.Context(), job)
			return show(a, totals, err, summary.Fleet)
		},
	}
	flags := c.Flags()
	flags.StringVar(&job.Problem, "problem", "", "problem file to fit each recording to")
	flags.StringVar(&job.Method, "method", "", "how to learn, with --problem")
	flags.StringVar(&job.Plant, "plant", "", "plant file to validate on, with --problem (default each fit's held-out models)")
	flags.StringVar(&job.Group, "group", "", "regular expression on a log's path that names its vehicle (default its hashed board id)")
	flags.StringVar(&job.Shard, "shard", "", "do only part i/n of the logs")
	flags.StringArrayVar(&job.Merge, "merge", nil, "another output folder whose finished work to take in; may be repeated")
	flags.Uint64Var(&job.Seed, "seed", 0, "random seed")
	outputFlag(c, &job.Out, "folder for the results")
	return c
}
