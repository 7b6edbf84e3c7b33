package cli

import (
	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/render"
)

func (a *app) peekCommand() *cobra.Command {
	var q queryFlags
	cmd := &cobra.Command{
		Use:   "peek REGEX [SOURCE...]",
		Short: "Show who calls a function, and what it calls",
		Long: `Peek shows the callers and callees of the functions that match, each with its
share of the function's cumulative cost.`,
		Example:           "  whet peek 'mallocgc$' cpu.pprof",
		Args:              needsFunction(),
		ValidArgsFunction: completeSource,
		RunE: func(cmd *cobra.Command, args []string) error {
			session, err := q.open(cmd, a, args[1:])
			if err != nil {
				return err
			}
			peek, err := session.Peek(args[0], q.granularity)
			if err != nil {
				return err
			}
			return a.show(peek, peek.Warnings, func(p *render.Printer) { p.Peek(peek) })
		},
	}
	q.registerGranularity(cmd)
	q.register(cmd, 0, "functions")
	return cmd
}
