package cli

import "github.com/spf13/cobra"

func (a *app) init() *cobra.Command { return &cobra.Command{Use: "init", Hidden: true} }
