package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/schema"
)

func (a *app) schema() *cobra.Command {
	return &cobra.Command{
		Use:       "schema " + strings.Join(schema.Names(), "|"),
		Short:     "Print the JSON Schema of a problem, plant or gain file",
		Example:   "  hindgain schema problem > problem.schema.json",
		Args:      takes(cobra.ExactArgs(1)),
		ValidArgs: schema.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			s, err := schema.For(args[0])
			if err != nil {
				return err
			}
			return config.WriteJSON(os.Stdout, s)
		},
	}
}
