package cli

import (
	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/render"
)

func (a *app) listCommand() *cobra.Command {
	var q queryFlags
	var decisions bool
	cmd := &cobra.Command{
		Use:   "list REGEX [SOURCE...]",
		Short: "Show a function's source with the cost of each line",
		Long: `List shows the source of the functions that match, with the cost of each line
and the compiler's decisions. It finds the files by itself, also for a profile
that was built with -trimpath or in a container, and warns if they have changed.`,
		Example:           "  whet list main.parse\n  whet list -alloc_space Decoder.Decode mem.pprof",
		Args:              needsFunction(),
		ValidArgsFunction: completeSource,
		RunE: func(cmd *cobra.Command, args []string) error {
			session, err := q.open(cmd, a, args[1:])
			if err != nil {
				return err
			}
			listing, err := session.List(cmd.Context(), args[0], decisions)
			if err != nil {
				return err
			}
			return a.show(listing, listing.Warnings, func(p *render.Printer) { p.Listing(listing) })
		},
	}
	cmd.Flags().BoolVar(&decisions, "decisions", true, "show the compiler's decisions, which may need the package compiled")
	q.registerSourcePath(cmd)
	q.register(cmd, 0, "functions")
	return cmd
}
