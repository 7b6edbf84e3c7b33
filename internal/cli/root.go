// Package cli is whet's command line. Each command has a file that parses its
// flags, calls one flow and renders the result.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/render"
)

// Main runs whet with the arguments after its name and returns the exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	serveGoVet(args)
	defer proc.AdoptOrphans()()
	ctx, cancel := proc.WithInterrupt(context.Background())
	defer cancel()

	cobra.EnableCommandSorting = false // the help lists the commands in the order of their use
	a := newApp(stdin, stdout, stderr)
	root := a.rootCommand()
	args = withDoubleDashes(root, args)
	root.SetArgs(args)
	err := errors.Join(root.ExecuteContext(ctx), a.out.Err())
	a.progress.Clear()
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	a.log.Labelled(render.Bad, "whet:", err.Error())
	if (a.json || asksForJSON(args)) && !a.shown {
		_ = render.JSON(a.out, struct {
			Error    string            `json:"error"`
			Warnings []finding.Warning `json:"warnings"`
		}{Error: err.Error()})
	}
	return int(couldNot)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "whet",
		Short: "whet makes Go programs faster and proves it",
		Long: `whet makes Go programs faster and proves it.

Flags take one dash or two. Results go to standard output, and progress and
warnings to standard error. The exit status is 1 if a gate such as --fail-over
has tripped or a proof has failed, and 2 if whet could not do the job.`,
		Example: `  whet run ./cmd/app -- input.txt    where does the time go, and why?
  whet run --bench Parse ./parser    the same for a benchmark
  whet fix ./cmd/app -- input.txt    which rewrites make it faster?
  whet prove ./parser                is my change faster, and is it right?`,
		PersistentPreRunE: checkNumbers,
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("whet {{.Version}}\n")
	root.SetFlagErrorFunc(flagError)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "write one JSON document to standard output")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Find the cost and remove it:", []*cobra.Command{a.runCommand(), a.reportCommand(), a.fixCommand(), a.proveCommand(), a.extractCommand(), a.vetCommand(), a.tuneCommand(), a.mcpCommand()}},
		{"Measure and compare:", []*cobra.Command{a.benchCommand(), a.bisectCommand(), a.statCommand(), a.timeCommand(), a.loadCommand(), a.doctorCommand()}},
		{"Dig into a recording or the compiler's work:", []*cobra.Command{a.webCommand(), a.topCommand(), a.listCommand(), a.peekCommand(),
			a.disasmCommand(), a.exportCommand(), a.explainCommand(), a.runsCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID, cmd.Flags().SortFlags = group.title, false // the help lists a command's own flags first
			root.AddCommand(cmd)
		}
	}
	a.acceptURLs(root)
	a.registerTextFile(root)
	return root
}

func version() string {
	module := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
