package cli

import (
	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/render"
)

func (a *app) disasmCommand() *cobra.Command {
	var q queryFlags
	cmd := &cobra.Command{
		Use:   "disasm REGEX [SOURCE...]",
		Short: "Show a function's machine code with the cost of each instruction",
		Long: `Disasm shows the machine code of the functions that match, and of those into
which a match is inlined. A sample tends to land just after the slow instruction.

It needs the executable that was profiled: a stored run keeps its own, and for a
profile it is looked for by the name recorded there.`,
		Example:           "  whet disasm main.parse\n  whet disasm --binary ./server main.parse cpu.pprof",
		Args:              needsFunction(),
		ValidArgsFunction: completeSource,
		RunE: func(cmd *cobra.Command, args []string) error {
			session, err := q.open(cmd, a, args[1:])
			if err != nil {
				return err
			}
			code, err := session.Disassemble(args[0])
			if err != nil {
				return err
			}
			return a.show(code, code.Warnings, func(p *render.Printer) { p.Disassembly(code) })
		},
	}
	cmd.Flags().StringVar(&q.request.Binary, "binary", "", "the executable `file` that was profiled")
	q.registerSourcePath(cmd)
	q.register(cmd, 0, "functions")
	return cmd
}
