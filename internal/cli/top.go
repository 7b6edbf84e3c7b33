package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/render"
)

func (a *app) topCommand() *cobra.Command {
	var q queryFlags
	var byCum, tags bool
	cmd := &cobra.Command{
		Use:   "top [SOURCE...]",
		Short: "List the costliest functions of a profile",
		Long: `Top lists the costliest functions, with the figures that go tool pprof gives.
Flat is the cost in a function itself; cum includes all that it calls.

A source is a stored run (by default the last), a pprof file, folded stacks, a
goroutine dump or a trace. Several sources are summed.`,
		Example: `  whet top --own --lines                 your own lines in the last run
  whet top -cum -alloc_objects mem.pprof
  whet top -diff_base old.pprof new.pprof`,
		ValidArgsFunction: completeSource,
		RunE: func(cmd *cobra.Command, sources []string) error {
			// Nearly all that is read stays in use, so collections would find little.
			defer debug.SetGCPercent(debug.SetGCPercent(400))
			q.request.FunctionsOnly = q.granularity == query.Functions
			session, err := q.open(cmd, a, sources)
			if err != nil {
				return err
			}
			if tags {
				labels := session.Labels(q.trim.Count)
				return a.show(labels, labels.Warnings, func(p *render.Printer) { p.Labels(labels) })
			}
			top := session.Top(q.granularity, byCum, q.trim)
			return a.show(top, top.Warnings, func(p *render.Printer) { p.Top(top) })
		},
	}
	cmd.Flags().BoolVar(&byCum, "cum", false, "sort by cumulative cost")
	whenSet(cmd.Flags(), "flat", "sort by flat cost, as is the default", func() { byCum = false })
	cmd.Flags().BoolVar(&tags, "tags", false, "list the values of labels instead of functions")
	q.registerGranularity(cmd)
	q.registerFraction(cmd)
	q.register(cmd, 25, "rows")
	return cmd
}
