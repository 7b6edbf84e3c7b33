package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// withDoubleDashes rewrites -bench as --bench, since Go's own tools take both.
// It leaves alone flag values, one-letter flags and everything after "--".
func withDoubleDashes(cmd *cobra.Command, args []string) []string {
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		arg := args[i]
		if !strings.HasPrefix(arg, "-") {
			for _, sub := range cmd.Commands() {
				if sub.Name() == arg || sub.HasAlias(arg) {
					cmd = sub
				}
			}
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		flag := lookupFlag(cmd, name)
		// An unknown word is doubled too, so that the error names all of it;
		// but -n100 is a one-letter flag with its value.
		joined := flag == nil && len(name) > 1 && lookupFlag(cmd, name[:1]) != nil && strings.ContainsAny(name[1:2], "0123456789")
		if len(name) > 1 && arg[1] != '-' && !joined {
			args[i] = "-" + arg
		}
		if flag != nil && flag.NoOptDefVal == "" && !hasValue {
			i++
		}
	}
	return args
}

func lookupFlag(cmd *cobra.Command, name string) *pflag.Flag {
	if len(name) == 1 {
		return cmd.Flags().ShorthandLookup(name)
	}
	return cmd.Flag(name)
}
