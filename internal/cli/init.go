package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hindgain/hindgain/pipeline"
	"github.com/hindgain/hindgain/summary"
)

func (a *app) init() *cobra.Command {
	var job pipeline.InitJob
	var list bool
	examples := pipeline.Examples()
	var names []string
	var catalogue string
	for _, e := range examples {
		names = append(names, cobra.CompletionWithDesc(e.Name, e.About))
		catalogue += fmt.Sprintf("  %-25s %s\n", e.Name, e.About)
	}
	c := &cobra.Command{
		Use:       "init [EXAMPLE]",
		Short:     "Write a commented problem to edit",
		Long:      "Write a commented problem to edit. No file is ever overwritten.\n\nExamples to start from:\n" + catalogue,
		Example:   "  hindgain init wing-lateral\n  hindgain init --from rig.csv",
		Args:      takes(cobra.MaximumNArgs(1)),
		ValidArgs: names,
		RunE: func(c *cobra.Command, args []string) error {
			if list {
				return show(a, &examples, nil, func(w io.Writer, _ *[]pipeline.Example) { fmt.Fprint(w, catalogue) })
			}
			if len(args) > 0 {
				job.Example = args[0]
			}
			started, err := pipeline.Init(c.Context(), job)
			return show(a, started, err, func(w io.Writer, s *pipeline.Started) {
				where := ""
				if s.Dir != "" {
					where = ", in that folder"
				} else if s.Edit {
					where = ", complete what is marked FILL IN, and then"
				} else if job.From != "" {
					where = ", check its signals and weights, and then"
				}
				fmt.Fprintf(w, "Wrote %s. Next%s:\n\n", summary.Plain(strings.Join(s.Files, ", ")), where)
				for _, command := range s.Next {
					fmt.Fprintln(w, " ", summary.Plain(command))
				}
				if len(args) == 0 && job.From == "" {
					fmt.Fprint(w, "\nThe examples are:\n\n", catalogue)
				}
			})
		},
	}
	c.Flags().StringVar(&job.From, "from", "", "draft the problem from this recording's columns")
	c.Flags().BoolVar(&list, "list", false, "only list the examples")
	c.Flags().StringVarP(&job.Dir, "out", "o", "", "folder to write in (default the current one)")
	return c
}
