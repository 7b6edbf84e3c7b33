package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/extract"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
)

func (a *app) extractCommand() *cobra.Command {
	const mostCalls = 100_000
	var (
		target targetFlags
		server serverFlags
		opts   = extract.Options{Progress: a.progress}
	)
	cmd := &cobra.Command{
		Use:   "extract FUNCTION [PKG | --test REGEX [PKG...] | --bench REGEX [PKG...]] [-- ARGS]",
		Short: "Write a benchmark from the calls that a real run makes",
		Long: `Extract runs the target twice, records a sample of its calls of one function,
and writes a Go benchmark that replays them. A main package is run as a program;
other packages stand for their tests. The benchmark holds real arguments, which
may be private. Your files are changed only by --write.`,
		Example: `  whet extract parseLine ./cmd/app -- input.txt
  whet extract --write Lexer.Next --test . ./parser`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			dash := cmd.ArgsLenAtDash()
			switch {
			case len(args) == 0 || dash == 0:
				return errors.New(`name a function, as in "whet extract parse ./cmd/app -- input.txt"; "whet top --own" lists the costly ones`)
			case opts.Calls > mostCalls:
				return fmt.Errorf("--calls takes at most %d", mostCalls)
			case dash < 0:
				dash = len(args)
			}
			opts.Function, opts.Stdin = args[0], a.stdin
			patterns := args[1:dash]
			if len(patterns) == 0 {
				patterns = []string{"."}
			}
			if opts.Target, opts.Tool, err = target.of(cmd, patterns, args[dash:]); err != nil {
				return err
			}
			if opts.Load, err = server.planOf(opts.Target, time.Second); err != nil {
				return err
			}
			if opts.Store, err = store.Open(); err != nil {
				return err
			}
			report, err := extract.Run(cmd.Context(), opts)
			if err != nil {
				return err
			}
			return a.show(report, report.Warnings, func(p *render.Printer) { p.Extract(report) })
		},
	}
	cmd.Flags().BoolVar(&opts.Write, "write", false, "save the benchmark and its test data in the function's package")
	cmd.Flags().IntVar(&opts.Calls, "calls", 0, "record about `N` calls (default 1000, or fewer if they are slow or large)")
	server.register(cmd)
	target.register(cmd)
	return cmd
}
