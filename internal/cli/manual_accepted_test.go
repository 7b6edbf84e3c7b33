package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// commandTree returns whet's commands, with a stand-in for the work of each.
func commandTree(work func(*cobra.Command, []string) error) *cobra.Command {
	root := newApp(strings.NewReader(""), io.Discard, io.Discard).rootCommand()
	for _, cmd := range allCommands(root)[1:] {
		cmd.RunE = work
	}
	return root
}

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, allCommands(sub)...)
	}
	return all
}

// isSketch reports whether an example has a word that stands for something, as FILE or … does.
func (e example) isSketch() bool {
	return slices.ContainsFunc(e.args, regexp.MustCompile(`^[A-Z][A-Z_,-]*$|^\[|…|[A-Z]\.\.\.`).MatchString)
}

// check parses an example as whet would, and does none of its work.
func (e example) check() error {
	for _, arg := range e.args {
		if name := regexp.MustCompile(`^\./examples/[a-z]+`).FindString(arg); name != "" {
			if _, err := os.Stat(filepath.Join(repository, name)); err != nil {
				return err
			}
		}
	}
	root := commandTree(offeredValuesOnly)
	args := slices.DeleteFunc(slices.Clone(e.args), func(arg string) bool { return arg == "…" })
	if e.inProse {
		for _, cmd := range allCommands(root)[1:] {
			if len(args) > 0 && !cmd.HasSubCommands() && cmd.Args != nil && cmd.Args(cmd, nil) != nil {
				cmd.Args = cobra.ArbitraryArgs
			}
		}
	}
	var cause error
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		cause = err
		return err
	})
	root.SetArgs(withDoubleDashes(root, args))
	err := root.Execute()
	if _, unfinished := errors.AsType[*pflag.ValueRequiredError](cause); unfinished && e.inProse {
		return nil
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](cause); ok && isPlaceholder(invalid.GetValue()) {
		return nil
	}
	return err
}

func isPlaceholder(value string) bool {
	return regexp.MustCompile(`^[A-Z][A-Z_/,…]*$`).MatchString(value)
}

// offeredValuesOnly checks the flags whose values the shell's completion knows.
func offeredValuesOnly(cmd *cobra.Command, args []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		complete, ok := cmd.GetFlagCompletionFunc(flag.Name)
		if !ok {
			return
		}
		offered, directive := complete(cmd, args, "")
		for value := range strings.SplitSeq(strings.Trim(flag.Value.String(), "[]"), ",") {
			if directive == cobra.ShellCompDirectiveNoFileComp && value != "" && !isPlaceholder(value) && !slices.Contains(offered, value) {
				err = fmt.Errorf("--%s does not take %q", flag.Name, value)
			}
		}
	})
	return err
}

func TestManualAndHelpShowOnlyAcceptedCommands(t *testing.T) {
	t.Setenv("WHET_HOME", t.TempDir())
	shown := map[string][]example{}
	for _, p := range manual(t) {
		shown[p.name] = p.examples()
	}
	for _, cmd := range allCommands(commandTree(nil)) {
		for line := range strings.Lines(cmd.Example) {
			typed, _, _ := strings.Cut(strings.TrimSpace(line), "  ") // a remark follows two spaces
			shown[cmd.CommandPath()+" --help"] = append(shown[cmd.CommandPath()+" --help"], examplesIn(typed, false)...)
		}
	}
	if len(shown["README.md"]) == 0 || len(shown["whet run --help"]) == 0 {
		t.Fatal("no commands were found")
	}
	for place, examples := range shown {
		for _, e := range examples {
			if err := e.check(); err != nil {
				t.Errorf("%s: %s: %v", place, e, err)
			}
		}
	}
}

func TestMistakenExamplesAreNoticed(t *testing.T) {
	for _, line := range []string{
		"whet frobnicate", "whet run ./examples/gone",
		"whet top --nonsense", "whet bench --budget 5", "whet bench --base", "whet report a b", "whet list",
		"whet run --profile mutex,wall .", "whet explain --kind escapes", "whet export --format png", "whet stat --format xml",
		"whet tune --max-memory lots .", "go test -bench . | whet stat -alpha x", "GOGC=off whet runs prune --keep -1 # remark",
	} {
		if found := examplesIn(line, false); len(found) != 1 || found[0].check() == nil {
			t.Errorf("%s was accepted, as %v", line, found)
		}
	}
}
