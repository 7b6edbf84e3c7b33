package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/tune"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
)

func (a *app) tuneCommand() *cobra.Command {
	var (
		target targetFlags
		req    tune.Request
		server serverFlags
	)
	cmd := &cobra.Command{
		Use:   "tune {PKG | --bench REGEX [PKG] | --test REGEX [PKG]} [-- ARGS]",
		Short: "Find the best GOGC, GOMEMLIMIT and GOMAXPROCS, and try PGO",
		Long: `Tune runs a program many times under different runtime settings, shows what
each trades between time, CPU and memory, and recommends one.`,
		Example: `  whet tune ./cmd/app -- input.txt
  whet tune --max-memory 512MiB ./cmd/app
  whet tune --pgo --write ./cmd/app
  whet tune --bench Parse ./parser`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Budget == 0 {
				return errors.New("--budget must be positive, as in 2m")
			}
			if _, err := os.Stat(req.Input); req.Input != "" && err != nil {
				return fmt.Errorf("--input: %w", err)
			}
			if req.Target, req.Tool, err = target.target(cmd, args); err != nil {
				return err
			}
			if req.Load, err = server.planOf(req.Target, time.Second); err != nil {
				return err
			}
			if req.Store, err = store.Open(); err != nil {
				return err
			}
			result, err := tune.Run(cmd.Context(), req, a.progress)
			if err != nil {
				return err
			}
			if err = a.show(result, result.Warnings, func(p *render.Printer) { p.Tuning(result) }); err == nil && !result.Recommended.Fits {
				return couldNot
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.Func("max-memory", "keep peak memory under this `size`, as in 512MiB", func(text string) (err error) {
		if req.MaxMemory, err = unit.ParseBytes(text); err == nil && req.MaxMemory < 1<<20 {
			err = errors.New("it is less than any Go program needs: give a unit, as in 512MiB")
		}
		return err
	})
	flags.DurationVar(&req.Budget, "budget", tune.DefaultBudget, "measure for about this `time`")
	flags.StringVar(&req.Input, "input", "", "give each run this `file` as standard input")
	flags.BoolVar(&req.PGO, "pgo", false, "also try profile-guided optimisation")
	flags.BoolVar(&req.Write, "write", false, "write default.pgo if --pgo shows a gain")
	server.register(cmd)
	target.register(cmd)
	return cmd
}
