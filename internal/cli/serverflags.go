package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/gotool"
)

// serverFlags read --load, which makes a target a server to be loaded.
type serverFlags struct {
	loadFlags
	url string
}

func (f *serverFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "load", "", "the target is a server: wait for it at this `URL`, load it and stop it; takes the flags of whet load")
	flags := pflag.NewFlagSet("load", pflag.ContinueOnError)
	flags.SortFlags = false
	f.loadFlags.register(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"for", "concurrency", "rate", "header"}, flag.Name)
	})
	flags.Lookup("for").Usage = "with --load, send for this `time`"
	cmd.Flags().AddFlagSet(flags)
}

// planOf returns nil without --load. The load lasts for length unless -n or -z is given.
func (f *serverFlags) planOf(target gotool.Target, length time.Duration) (*load.Plan, error) {
	if f.url == "" {
		var err error
		f.flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = fmt.Errorf("--%s needs --load URL; the target's own flags go after --", flag.Name)
			}
		})
		return nil, err
	}
	if !target.IsProgram() {
		return nil, errors.New("--load needs a main package, not --bench or --test")
	}
	if !f.flags.Changed("number") && f.plan.Duration == 0 {
		f.plan.Duration = length
	}
	plan, err := f.planFor(f.url)
	return &plan, err
}
