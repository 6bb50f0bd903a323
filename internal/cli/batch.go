package cli

import "github.com/spf13/cobra"

func (a *app) batch() *cobra.Command { return &cobra.Command{Use: "batch", Hidden: true} }
