package cli

import "github.com/spf13/cobra"

func (a *app) adapt() *cobra.Command { return &cobra.Command{Use: "adapt", Hidden: true} }
