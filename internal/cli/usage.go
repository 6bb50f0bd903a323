package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// group returns a command that only holds others.
func group(use, short, example string, commands ...*cobra.Command) *cobra.Command {
	c := &cobra.Command{Use: use, Short: short, Example: example, SuggestionsMinimumDistance: 2,
		Args: knownCommand, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	c.AddCommand(commands...)
	return c
}

// knownCommand refuses the arguments that reach a group, which named none of its commands.
func knownCommand(c *cobra.Command, args []string) error {
	err := cobra.NoArgs(c, args)
	if err != nil && len(c.SuggestionsFor(args[0])) > 0 {
		return fmt.Errorf("%w; try %s", err, strings.Join(c.SuggestionsFor(args[0]), " or "))
	}
	return err
}

// takes checks the number of arguments, and shows the usage if it is wrong.
func takes(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if check(c, args) != nil {
			return fmt.Errorf("the usage is `%s`, but the arguments are %q", c.UseLine(), args)
		}
		return nil
	}
}

// outputFlag adds the required -o flag.
func outputFlag(c *cobra.Command, path *string, usage string) {
	c.Flags().StringVarP(path, "out", "o", "", usage)
	required(c, "out")
}

func required(c *cobra.Command, flags ...string) {
	if c.Annotations == nil {
		c.Annotations = map[string]string{}
	}
	for _, name := range flags {
		cobra.CheckErr(c.MarkFlagRequired(name)) // for shell completion
		c.Annotations["required"] += " " + name
	}
}

// missingFlag names a required flag that is absent or empty, and what it is for.
func missingFlag(c *cobra.Command) error {
	for name := range strings.FieldsSeq(c.Annotations["required"]) {
		if f := c.Flag(name); f.Value.String() == "" {
			return fmt.Errorf("--%s is required: %s", name, f.Usage)
		}
	}
	return nil
}

var stageExample = regexp.MustCompile(`(?m)^  (collect|fit|deploy) `)

// prefixExamples makes the stages' examples run where only hindgain is installed.
func prefixExamples(c *cobra.Command) {
	c.Example = stageExample.ReplaceAllString(c.Example, "  hindgain $1 ")
	for _, sub := range c.Commands() {
		prefixExamples(sub)
	}
}
