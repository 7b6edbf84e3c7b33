package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/flow/stress"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
)

// loadOptions are the flags of whet load.
type loadOptions struct {
	loadFlags
	req     stress.Request
	profile profileFlags
	output  string
	cpus    uint
}

func (a *app) loadCommand() *cobra.Command {
	var o loadOptions
	cmd := &cobra.Command{
		Use:   "load URL",
		Short: "Send HTTP requests, and measure the latency of the answers",
		Long: `Load sends requests to a server and reports their latency. It takes hey's flags.

By default each of -c workers waits for its answer before it sends again, so a
server that stalls is asked less, and its stalls hardly show. --rate sends on a
fixed schedule and counts latency from when a request was due, as users feel it.

The exit status is 1 if a limit such as --max-p99 is broken.`,
		Example: `  whet load -z 10s -c 20 http://localhost:8080/
  whet load -z 30s --rate 500 --max-p99 50ms --max-errors 0.1% http://localhost:8080/
  whet load --ramp --max-p99 50ms http://localhost:8080/
  whet load -z 30s --profile http://localhost:6060 http://localhost:8080/`,
		Args: atMostOne("URL", "list several in a file for --requests"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(append(args, "")[0]); err != nil {
				return err
			}
			if o.cpus > 0 {
				runtime.GOMAXPROCS(int(min(o.cpus, uint(runtime.NumCPU()))))
			} else if plan := o.req.Plan; plan.Rate == 0 && endpoint.Loopback(plan.Requests[0].URL) {
				// Flat out, more threads would only take the server's time to look for work.
				runtime.GOMAXPROCS(max(1, runtime.GOMAXPROCS(0)/2))
			}
			return a.load(cmd.Context(), &o)
		},
	}
	flags := cmd.Flags()
	o.register(flags)
	limitFlags(flags, &o.req.Limits)
	flags.BoolVar(&o.req.Ramp, "ramp", false, "find the highest rate that keeps the limits, from --rate (default 100) in steps of -z (default 3s)")
	flags.Float64Var(&o.req.MaxRate, "max-rate", 1e6, "end the ramp at `N` requests a second")
	o.profile.register(flags)
	findingsFlag(cmd, &o.profile.findings)
	flags.StringVarP(&o.output, "output", "o", "", "write `csv`, a row for each response, in place of the summary")
	offer(cmd, "output", "csv")
	flags.UintVar(&o.cpus, "cpus", 0, "use at most `N` cores (default all, or half for a server on this machine without --rate)")
	flags.StringVar(&o.req.Name, "save", "", "keep the run under this `name`, so that it is never pruned")
	return cmd
}

func limitFlags(flags *pflag.FlagSet, limits *latency.Limits) {
	for i, limit := range []*time.Duration{&limits.P50, &limits.P90, &limits.P99} {
		name := []string{"p50", "p90", "p99"}[i]
		flags.Func("max-"+name, "fail if the "+name+" of latency is over this `time`", func(text string) (err error) {
			if *limit, err = time.ParseDuration(text); err != nil || *limit <= 0 {
				return errors.New("write a time above zero, such as 50ms")
			}
			return nil
		})
	}
	flags.Func("max-errors", "fail if more than this `percent` of requests fail or get a status of 400 or above", func(text string) error {
		share, err := unit.ParsePercent(text)
		limits.ErrorRate = &share
		return err
	})
	flags.Float64Var(&limits.MinRate, "min-rate", 0, "fail below `N` requests a second")
}

func (o *loadOptions) complete(target string) (err error) {
	limits := &o.req.Limits
	switch {
	case o.output != "" && o.output != "csv":
		return fmt.Errorf("-o takes csv, not %q; --json writes JSON", o.output)
	case o.profile.trace && len(o.profile.urls) == 0:
		return errors.New("--trace needs --profile DEBUG_URL")
	case !o.req.Ramp:
	case len(o.profile.urls) > 0:
		return errors.New("find the rate with --ramp first, and then give it as --rate with --profile")
	case limits.P50 == 0 && limits.P90 == 0 && limits.P99 == 0:
		return errors.New("--ramp needs a limit on latency, such as --max-p99 50ms")
	case o.output != "" || limits.MinRate > 0 || o.plan.WorkerRate > 0 || o.flags.Changed("number"):
		return errors.New("--ramp chooses the rate and the number of requests, so it takes none of -n, -q, -o and --min-rate")
	case !(o.req.MaxRate >= 1 && o.req.MaxRate <= load.MaxRate):
		return fmt.Errorf("--max-rate must be from 1 to %d", load.MaxRate)
	default:
		o.plan.Rate, o.plan.Duration = min(cmp.Or(o.plan.Rate, 100), o.req.MaxRate), cmp.Or(o.plan.Duration, 3*time.Second)
		limits.ErrorRate = cmp.Or(limits.ErrorRate, new(0.01))
	}
	o.req.Plan, err = o.planFor(target)
	return err
}

func (a *app) load(ctx context.Context, o *loadOptions) error {
	s, err := store.Open()
	if err != nil {
		return err
	}
	o.req.Progress, o.req.Plan.Progress = a.progress, a.progress.Load()
	rows := bufio.NewWriter(a.out)
	if o.output == "csv" {
		if a.json {
			return errors.New("give --json or -o csv, not both")
		}
		o.req.Plan.Each = render.NewPrinter(rows).LoadCSV(o.req.Plan.Rate > 0)
	}
	if len(o.profile.urls) > 0 {
		result, report, err := a.loadAndProfile(ctx, s, o)
		if err = errors.Join(err, rows.Flush()); err != nil {
			return err
		}
		return cmp.Or(a.showLoad(o, result, report.Warnings, func(p *render.Printer) { p.Report(report) }), loadStatus(report.Load))
	}
	report, err := stress.Run(ctx, s, o.req)
	if err = errors.Join(err, rows.Flush()); err != nil {
		return err
	}
	return cmp.Or(a.showLoad(o, report, report.Warnings, func(p *render.Printer) {
		p.Load(report.Result)
		p.Stored(report.Run)
	}), loadStatus(report.Result))
}

// loadStatus does not let half a test pass its limits.
func loadStatus(r *latency.Result) error {
	switch {
	case len(r.Checks) > 0 && r.Interrupted:
		return couldNot
	case !latency.Passed(r.Checks):
		return gateTripped
	}
	return nil
}
