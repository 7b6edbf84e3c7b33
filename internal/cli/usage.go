package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// numberForm says how to write a flag's value, or is "" if that is not a number.
func numberForm(flag *pflag.Flag) string {
	switch flag.Value.Type() {
	case "int", "int64", "uint":
		return "a whole number from 0"
	case "intSlice":
		return "whole numbers with commas between"
	case "float64":
		return "a number from 0"
	case "duration":
		return "a time such as 500ms, 30s or 2m"
	}
	return ""
}

func notANumber(flag *pflag.Flag, value string) error {
	name := "--" + flag.Name
	if flag.Shorthand != "" {
		name = fmt.Sprintf("-%s (%s)", flag.Shorthand, name)
	}
	return fmt.Errorf("%s takes %s, not %q", name, numberForm(flag), value)
}

// flagError puts an error of the flag package in whet's words.
func flagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if flag := invalid.GetFlag(); numberForm(flag) != "" {
			return notANumber(flag, invalid.GetValue())
		}
	}
	return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
}

// checkNumbers refuses the numbers that parse, but that no flag of whet's takes.
func checkNumbers(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if value := flag.Value.String(); numberForm(flag) != "" && (strings.HasPrefix(value, "-") || value == "NaN") {
			err = notANumber(flag, value)
		}
	})
	return err
}

// atMostOne checks the arguments of a command that takes one thing or none.
func atMostOne(thing, remedy string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 {
			return fmt.Errorf("%s takes one %s, not %d; %s", cmd.CommandPath(), thing, len(args), remedy)
		}
		return nil
	}
}

// atLeastOne checks the arguments of a command that needs some.
func atLeastOne(thing, example, remedy string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name a %s, as in \"%s %s\"; %s", thing, cmd.CommandPath(), example, remedy)
		}
		return nil
	}
}

// offer gives the shell all the values that a flag takes.
func offer(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that was never registered.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// asksForJSON finds --json among arguments that could not be parsed.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json")
}
