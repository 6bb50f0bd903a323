package cli

import "github.com/spf13/cobra"

func (a *app) schema() *cobra.Command { return &cobra.Command{Use: "schema", Hidden: true} }
