package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/flow/doctor"
	"github.com/whet/whet/internal/render"
)

func (a *app) doctorCommand() *cobra.Command {
	var budget time.Duration
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Judge how well this machine can measure, and say how to quieten it",
		Long: `Doctor checks the toolchain and the machine for what adds noise, and measures
the smallest change that whet bench can resolve here. It changes nothing.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := doctor.Examine(cmd.Context(), experiment.Plan{Budget: budget, Progress: a.experimentProgress()})
			return errors.Join(err, a.show(report, report.Warnings, func(p *render.Printer) { p.Doctor(report) }))
		},
	}
	cmd.Flags().DurationVar(&budget, "budget", experiment.DefaultBudget, "the measuring `time`; 0 to measure nothing")
	return cmd
}
