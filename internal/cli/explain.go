package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/explain"
	"github.com/whet/whet/internal/render"
)

func (a *app) explainCommand() *cobra.Command {
	var request explain.Request
	var build buildFlags
	var fail bool
	cmd := &cobra.Command{
		Use:   "explain [PKG | FILE[:LINE] | PKG.FUNC]...",
		Short: "Show the compiler's decisions on the source",
		Long: `Explain shows what the compiler decided, and why: what escapes to the heap and by
which path, what is inlined or why it is not, devirtualised calls, dead branches,
the bounds and nil checks that remain, and large copies. It runs nothing.`,
		Example: `  whet explain ./parser.Lexer.Next       one function
  whet explain --profile last ./...      the decisions that cost the most
  whet explain --base main --fail ./...  fail if a change has made them worse
  whet explain --layout ./parser         the size and padding of structs`,
		RunE: func(cmd *cobra.Command, targets []string) (err error) {
			switch {
			case fail && request.Base == "":
				return errors.New("--fail needs --base, the revision to compare with")
			case request.Layout && (request.Assembly || request.Base != "" || len(request.Profile) > 0):
				return errors.New("--layout shows types, and does not go with --asm, --base or --profile")
			case request.Base != "" && !cmd.Flags().Changed("tests"):
				request.Tests = false // or every new test would be a change for the worse
			}
			request.Targets = targets
			if request.Tool, err = build.tool(cmd.Context()); err != nil {
				return err
			}
			result, err := explain.Run(cmd.Context(), request, a.progress)
			if err != nil {
				return err
			}
			err = a.show(result, result.Warnings, func(p *render.Printer) {
				if request.Layout {
					p.Layouts(result.Structs)
					return
				}
				p.Explanation(result)
				p.Assembly(result.Assembly)
			})
			if err == nil && fail && result.Worse > 0 {
				return gateTripped
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Function, "func", "", "only the functions, or types, whose names match this `regex`")
	flags.StringSliceVar(&request.Kinds, "kind", nil, "only these `kinds`: "+strings.Join(explain.KindNames(), ", "))
	flags.BoolVar(&request.All, "all", false, "also show leaking parameters, constants and nested inlining")
	flags.BoolVar(&request.Tests, "tests", true, "include test files; with --base, only if this is given")
	flags.BoolVar(&request.Assembly, "asm", false, "show the generated code too")
	flags.BoolVar(&request.Layout, "layout", false, "show each struct's size, padding, pointer bytes and size class instead")
	flags.StringArrayVar(&request.Profile, "profile", nil, "rank the decisions by their cost in this `source`")
	registerSampleIndex(flags, &request.SampleIndex)
	flags.StringVar(&request.Base, "base", "", "show only what has changed since this git `revision`")
	flags.BoolVar(&fail, "fail", false, "with --base, exit with status 1 if anything is worse")
	build.register(cmd)
	offer(cmd, "kind", explain.KindNames()...)
	_ = cmd.RegisterFlagCompletionFunc("profile", completeSource)
	return cmd
}
