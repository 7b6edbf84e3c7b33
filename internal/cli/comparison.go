package cli

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/render/comparison"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

// comparisonFlags holds the flags that bench, stat and time share.
type comparisonFlags struct {
	alpha, margin float64
	limit         *float64 // --fail-over
	units         []string
	write         func(comparison.Page, *render.Printer)
}

func (c *comparisonFlags) register(a *app, cmd *cobra.Command) {
	c.write = comparison.Page.Text
	flags := cmd.Flags()
	flags.Float64Var(&c.alpha, "alpha", stats.DefaultAlpha, "the accepted `chance` of a false alarm")
	registerMargin(cmd, &c.margin, "the largest change that counts as the same")
	flags.Func("fail-over", "exit with status 1 if something is shown to be more than `percent` worse", func(text string) error {
		share, err := unit.ParsePercent(text)
		c.limit = new(math.Round(share*1e10) / 1e8) // so that 7% is not 7.000000000000001
		return err
	})
	flags.StringSliceVar(&c.units, "fail-on", nil, "apply --fail-over to these `units` only, as in ns/op,allocs/op")
	flags.Func("format", "the `format` of the results: text, markdown, csv or json", func(name string) error {
		switch name {
		case "text":
			c.write = comparison.Page.Text
		case "markdown", "md":
			c.write = comparison.Page.Markdown
		case "csv":
			c.write = comparison.Page.CSV
		case "json":
			a.json = true
		default:
			return errors.New("use text, markdown, csv or json")
		}
		return nil
	})
	offer(cmd, "format", "text", "markdown", "csv", "json")
}

func registerMargin(cmd *cobra.Command, margin *float64, meaning string) {
	*margin = stats.DefaultMargin
	cmd.Flags().Func("margin", meaning+", in `percent` (default 2%)", func(text string) error {
		share, err := unit.ParsePercent(text)
		if *margin = 100 * share; err == nil && share <= 0 {
			err = errors.New("it must be above zero")
		}
		return err
	})
}

// gate checks the flags, and returns the gate that they ask for, if any.
func (c *comparisonFlags) gate() (*compare.Gate, error) {
	switch {
	case !(c.alpha > 0 && c.alpha < 1):
		return nil, fmt.Errorf("--alpha is %v; give a chance between 0 and 1, such as 0.05", c.alpha)
	case c.limit == nil && len(c.units) > 0:
		return nil, errors.New("--fail-on needs a limit; add --fail-over 3%")
	case c.limit == nil:
		return nil, nil
	}
	return &compare.Gate{Limit: *c.limit, Units: c.units}, nil
}

// plan returns the plan of an experiment that shows its progress.
func (c *comparisonFlags) plan(a *app, budget, timeout time.Duration) experiment.Plan {
	return experiment.Plan{
		Budget: budget, Timeout: timeout, Rule: stats.Rule{Alpha: c.alpha, Margin: c.margin}, Progress: a.experimentProgress(),
	}
}

func (a *app) experimentProgress() func(experiment.Status) {
	meter := a.progress.Meter()
	return func(s experiment.Status) { meter(s.Doing, s.Done, s.Left) }
}

// show writes a report, and returns the exit status that it calls for.
func (c *comparisonFlags) show(a *app, report *compare.Report, page func(*compare.Report) comparison.Page) error {
	err := a.show(report, report.Warnings, func(p *render.Printer) { c.write(page(report), p) })
	switch {
	case err != nil:
		return err
	case report.Tripped():
		return gateTripped
	case report.Incomplete, report.Undecided():
		return couldNot
	}
	return nil
}
