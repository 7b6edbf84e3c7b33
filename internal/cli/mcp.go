package cli

import (
	"bytes"
	"os"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/mcpserver"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve whet's commands to a coding assistant",
		Long: `Mcp serves the Model Context Protocol on standard input and output, for the
current directory. A coding assistant starts it, and can then profile your code,
read the compiler's decisions, and have its own changes proved. No tool takes a
shell command, or changes your files unless its argument "write" says so.`,
		Example: `  claude mcp add whet -- whet mcp
  codex mcp add whet -- whet mcp`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			a.shown = true // not even an error may be written among the messages
			opts := mcpserver.Options{Version: version()}
			if opts.Whet, err = os.Executable(); err != nil {
				return err
			}
			runs, err := store.Open()
			if err != nil {
				return err
			}
			if opts.Scratch, err = runs.TempDir(); err != nil {
				return err
			}
			defer os.RemoveAll(opts.Scratch)
			if a.log.Terminal() {
				a.progress.Note("waiting for a client on standard input; \"whet mcp --help\" says how to add one")
			}
			return mcpserver.Serve(cmd.Context(), a.stdin, a.stdout, opts)
		},
	}
}

// registerTextFile adds the flag by which the server gets a result as text too.
func (a *app) registerTextFile(root *cobra.Command) {
	root.PersistentFlags().StringVar(&a.textFile, mcpserver.TextFlag, "", "with --json, also write the result as text to `file`")
	root.PersistentFlags().Lookup(mcpserver.TextFlag).Hidden = true
}

// writeTextFile writes a result and its warnings, if the flag was given.
func (a *app) writeTextFile(warnings []finding.Warning, text func(*render.Printer)) error {
	if a.textFile == "" {
		return nil
	}
	var buffer bytes.Buffer
	p := render.NewPrinter(&buffer)
	text(p)
	p.Warnings(warnings)
	return os.WriteFile(a.textFile, buffer.Bytes(), 0o600)
}
