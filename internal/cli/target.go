package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/gotool"
)

// targetFlags reads a TARGET: PKG [-- ARGS], or --bench or --test with packages.
type targetFlags struct {
	buildFlags
	bench, test string
}

func (t *targetFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.bench, "bench", "", "run the benchmarks that match `regex`")
	cmd.Flags().StringVar(&t.test, "test", "", "run the tests that match `regex`")
	t.buildFlags.register(cmd)
}

// target returns what the command's arguments name, and the go command to
// build it with.
func (t *targetFlags) target(cmd *cobra.Command, args []string) (gotool.Target, gotool.Tool, error) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return t.of(cmd, args[:dash], args[dash:])
	}
	return t.of(cmd, args, nil)
}

// of is like target, for arguments that have been divided at "--".
func (t *targetFlags) of(cmd *cobra.Command, patterns, args []string) (gotool.Target, gotool.Tool, error) {
	target := gotool.Target{Patterns: patterns, Args: args, Bench: t.bench, Test: t.test}
	switch {
	case t.bench != "" && t.test != "":
		return target, gotool.Tool{}, errors.New("give --bench or --test, not both")
	case len(target.Patterns) == 0 && target.IsProgram():
		return target, gotool.Tool{}, fmt.Errorf("name a main package, as in \"%s .\", or give --bench or --test", cmd.CommandPath())
	case len(target.Patterns) == 0:
		target.Patterns = []string{"."}
	}
	tool, err := t.tool(cmd.Context())
	if err == nil {
		err = tool.CheckNative()
	}
	return target, tool, err
}
