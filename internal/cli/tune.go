package cli

import "github.com/spf13/cobra"

func (a *app) tune() *cobra.Command { return &cobra.Command{Use: "tune", Hidden: true} }
