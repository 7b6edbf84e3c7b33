package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/render/comparison"
)

func (a *app) timeCommand() *cobra.Command {
	const mostCommands = 26 // each gets a letter
	var (
		shared          comparisonFlags
		timing          compare.Time
		budget, timeout time.Duration
		runs            int
	)
	cmd := &cobra.Command{
		Use:   "time 'COMMAND'...",
		Short: "Measure whole commands, and compare each with the first",
		Long: `Time runs commands in shuffled rounds, and reports their time, CPU and memory.
Each argument is one command; after --, the arguments are a single command.`,
		Example: `  whet time './old input.txt' './new input.txt'
  whet time --prepare 'rm -rf out' 'make -j1' 'make -j4'
  whet time -- gofmt -l .`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if timing.Lines = args; cmd.ArgsLenAtDash() == 0 && len(args) > 1 {
				timing.Lines, timing.Words = nil, args
			}
			if timing.Gate, err = shared.gate(); err != nil {
				return err
			}
			switch {
			case len(args) == 0 || len(timing.Lines) > mostCommands:
				return fmt.Errorf("give from 1 to %d commands, each in quotes, as in: whet time './old in.txt' './new in.txt'", mostCommands)
			case timing.Gate != nil && len(timing.Lines) < 2:
				return errors.New("--fail-over needs a second command to compare with the first")
			}
			timing.Plan = shared.plan(a, budget, timeout)
			timing.Plan.Rounds = runs
			report, err := timing.Run(cmd.Context())
			if err != nil {
				return err
			}
			return shared.show(a, report, comparison.Commands)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&timing.Warmup, "warmup", 0, "run each command `N` times before measuring")
	flags.StringArrayVar(&timing.Prepare, "prepare", nil, "run a shell `command`, untimed, before each run; give one, or one for each")
	flags.StringVar(&timing.Input, "input", "", "give each run this `file` as standard input")
	flags.IntVar(&runs, "runs", 0, "run each command exactly `N` times, in place of a budget")
	flags.DurationVar(&budget, "budget", 0, "the most measuring `time` (default 10s, or 3s for one command)")
	flags.DurationVar(&timeout, "timeout", 0, "fail if one run takes more than this `time`")
	shared.register(a, cmd)
	return cmd
}
