package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/prove"
)

// testFlags read the flags of go test that fix and prove check a change with.
type testFlags struct {
	short bool
	skip  string
	flags []string
}

func (t *testFlags) register(cmd *cobra.Command) {
	pass := func(name string) func(string) error {
		return func(value string) error {
			t.flags = append(t.flags, "-"+name+"="+value)
			return nil
		}
	}
	flags := cmd.Flags()
	flags.BoolVar(&t.short, "short", false, "tell tests and benchmarks to be short, as for go test")
	flags.BoolFunc("race", "run the tests with the race detector", pass("race"))
	flags.Func("run", "check with only the tests that match `regex`", pass("run"))
	flags.StringVar(&t.skip, "skip", "", "do not check with the tests that match `regex`")
	flags.Func("timeout", "`time` limit of each package's tests", pass("timeout"))
	flags.Func("test-flags", "more `flags` for go test, separated by spaces", func(value string) error {
		t.flags = append(t.flags, strings.Fields(value)...)
		return nil
	})
}

// apply gives -short to both the tests and the benchmarks, whether it was typed
// before "--" or after.
func (t *testFlags) apply(opts *prove.Options) {
	isShort := func(arg string) bool { return arg == "-short" || arg == "-test.short" }
	short := t.short
	if !opts.Target.IsProgram() && (short || slices.ContainsFunc(opts.Target.Args, isShort)) {
		short, opts.Target.Args = true, append(slices.DeleteFunc(opts.Target.Args, isShort), "-test.short")
	}
	if opts.TestFlags, opts.SkipTests = t.flags, t.skip; short {
		opts.TestFlags = slices.Insert(opts.TestFlags, 0, "-short")
	}
}
