package cli

import (
	"github.com/spf13/cobra"

	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/summary"
)

func (a *app) tune() *cobra.Command {
	var job pipeline.TuneJob
	c := &cobra.Command{
		Use:   "tune LOG...",
		Short: "Tune a PX4 or ArduPilot multicopter from its flight logs",
		Long: `Tune a PX4 or ArduPilot multicopter from a minute of stick inputs. Each axis gets
new gains, "keep your gains", or a refusal that says which flight to make.
Several logs of one vehicle are pooled and check each other.

The folder receives report.html and report.json; gains.json unless every axis is
refused (exit code 3, or 4 if validation refused one); and, if a gain changes,
tuned.params and restore.params (ArduPilot: .param).`,
		Example: `  hindgain tune flight.ulg -o out
  hindgain tune monday.bin tuesday.bin -o out`,
		Args: takes(cobra.MinimumNArgs(1)),
		RunE: func(c *cobra.Command, args []string) error {
			job.Logs, job.Command = args, commandLine()
			report, err := pipeline.Tune(c.Context(), job)
			return show(a, report, err, summary.Report)
		},
	}
	c.Flags().Uint64Var(&job.Seed, "seed", 0, "random seed")
	outputFlag(c, &job.Out, "folder for the results")
	return c
}
