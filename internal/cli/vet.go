package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/flow/vet"
	"github.com/whet/whet/internal/render"
)

func (a *app) vetCommand() *cobra.Command {
	var (
		build        buildFlags
		opts         vet.Options
		sarif, rules bool
	)
	cmd := &cobra.Command{
		Use:   "vet [PKG...]",
		Short: "Check code against the performance rules, without running it",
		Long: `Vet checks code against the performance rules, without running it.

Most matches are in code that is too cold to matter; --profile hides those.
The comment "//whet:ignore RULE" silences a rule on its line, or on the statement
or declaration below. The exit status is 1 if there are findings.`,
		Example: `  whet vet ./...
  whet vet --profile last ./...
  go vet -vettool=$(which whet) ./...`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if rules {
				return a.listRules()
			}
			if sarif && a.json {
				return errors.New("give --json or --sarif, not both")
			}
			if opts.Patterns = args; len(args) == 0 {
				opts.Patterns = []string{"."}
			}
			if opts.Tool, err = build.tool(cmd.Context()); err != nil {
				return err
			}
			report, err := vet.Run(cmd.Context(), opts)
			if err != nil {
				return err
			}
			return a.showVet(report, sarif)
		},
	}
	cmd.Flags().StringVar(&opts.Profile, "profile", "", "rank by the cost in this `source` (a run, \"last\" or a profile), and hide cold matches")
	_ = cmd.RegisterFlagCompletionFunc("profile", completeSource)
	cmd.Flags().StringSliceVar(&opts.Disable, "disable", nil, "leave out these `rules`")
	cmd.Flags().BoolVar(&sarif, "sarif", false, "write SARIF 2.1.0, for code scanning")
	cmd.Flags().BoolVar(&rules, "rules", false, "list the rules")
	build.register(cmd)
	offer(cmd, "disable", ruleNames()...)
	return cmd
}

func ruleNames() (names []string) {
	for _, rule := range vet.Rules() {
		names = append(names, rule.Name)
	}
	return names
}

func (a *app) showVet(report *vet.Report, sarif bool) error {
	err := a.show(report, report.Warnings, func(p *render.Printer) {
		if sarif {
			p.SARIF(report, vet.Rules(), version())
			return
		}
		p.Vet(report)
		a.log.VetSummary(report)
	})
	switch {
	case err != nil:
		return err
	case report.Incomplete:
		return couldNot
	case len(report.Findings) > 0:
		return gateTripped
	}
	return nil
}

func (a *app) listRules() error {
	list := struct {
		Rules    []vet.Rule        `json:"rules"`
		Warnings []finding.Warning `json:"warnings"`
	}{Rules: vet.Rules()}
	return a.show(list, nil, func(p *render.Printer) { p.Rules(list.Rules) })
}

// serveGoVet does not return if the arguments are those that go vet gives its
// -vettool: a query, or flags and the description of one package.
func serveGoVet(args []string) {
	if len(args) == 0 {
		return
	}
	first, last := args[0], args[len(args)-1]
	query := len(args) == 1 && (first == "-V=full" || first == "-flags")
	if query || strings.HasSuffix(last, "vet.cfg") && (len(args) == 1 || strings.HasPrefix(first, "-")) {
		unitchecker.Main(vet.Analyzers()...)
	}
}
