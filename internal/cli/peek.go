package cli

import (
	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/render"
)

func (a *app) peekCommand() *cobra.Command {
	var q queryFlags
	cmd := &cobra.Command{
		Use:               "peek REGEXP [SOURCE...]",
		Short:             "Show who calls a function, and what it calls",
		Example:           "  whet peek 'mallocgc$' cpu.pprof",
		Args:              needsRegexp,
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
