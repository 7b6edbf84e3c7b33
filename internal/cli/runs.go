package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/runs"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
)

func (a *app) runsCommand() *cobra.Command {
	action := func(flow func(store.Store, []string) (runs.Listing, error), text func(*render.Printer, []runs.Entry)) func(*cobra.Command, []string) error {
		return func(_ *cobra.Command, args []string) error {
			s, err := store.Open()
			if err != nil {
				return err
			}
			listing, err := flow(s, args)
			if err != nil {
				return err
			}
			return a.show(listing, listing.Warnings, func(p *render.Printer) { text(p, listing.Runs) })
		}
	}
	list := action(func(s store.Store, _ []string) (runs.Listing, error) { return runs.List(s) }, (*render.Printer).Runs)

	limits := store.DefaultLimits()
	prune := &cobra.Command{
		Use:   "prune",
		Short: "Remove old runs, except those saved by name",
		Args:  cobra.NoArgs,
		RunE: action(func(s store.Store, _ []string) (runs.Listing, error) {
			return runs.Prune(s, limits)
		}, (*render.Printer).RemovedRuns),
	}
	prune.Flags().IntVar(&limits.Runs, "keep", 10, "keep the newest `N` unnamed runs")
	prune.Flags().DurationVar(&limits.Age, "older-than", 0, "also remove unnamed runs older than this `time`, as in 72h")

	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List, remove and prune stored runs",
		Long: `Runs lists the stored runs, which live under $WHET_HOME or in your cache
directory. Other commands take a run's id, the start of it, its name, or "last".`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List stored runs, newest first", Args: cobra.NoArgs, RunE: list},
		&cobra.Command{
			Use: "remove RUN...", Aliases: []string{"rm"}, Short: "Remove runs, by id or name",
			Args: atLeastOne("run", "last", `"whet runs" lists them`), ValidArgsFunction: completeSource,
			RunE: action(runs.Remove, (*render.Printer).RemovedRuns),
		},
		prune,
	)
	return cmd
}

// completeSource offers the shell the stored runs, and then files.
func completeSource(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var choices []cobra.Completion
	if s, err := store.Open(); err == nil {
		stored, _, _ := s.List()
		for _, run := range stored {
			for _, ref := range []string{run.Name, run.ID} {
				if ref != "" && strings.HasPrefix(ref, typed) {
					choices = append(choices, cobra.CompletionWithDesc(ref, run.Target))
				}
			}
		}
	}
	return choices, cobra.ShellCompDirectiveDefault
}
