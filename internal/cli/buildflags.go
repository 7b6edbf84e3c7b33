package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/gotool"
)

// buildFlags collects the flags that pass through to the go command, in order.
type buildFlags struct{ args []string }

func (b *buildFlags) register(cmd *cobra.Command) {
	collect := func(name string) func(string) error {
		return func(value string) error {
			b.args = append(b.args, "-"+name+"="+value)
			return nil
		}
	}
	flags := cmd.Flags()
	flags.Func("tags", "build `tags`, as for go build", collect("tags"))
	flags.Func("ldflags", "linker `flags`, as for go build", collect("ldflags"))
	flags.Func("gcflags", "compiler `flags`, as for go build", collect("gcflags"))
	flags.Func("mod", "module download `mode`, as for go build", collect("mod"))
	flags.BoolFunc("trimpath", "remove file system paths, as for go build", collect("trimpath"))
}

// tool returns the go command for the working directory, with these flags.
func (b *buildFlags) tool(ctx context.Context) (gotool.Tool, error) {
	return gotool.Find(ctx, ".", b.args)
}
