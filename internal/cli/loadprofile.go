package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/whet/whet/internal/diagnose/tail"
	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/flow/inspect"
	"github.com/whet/whet/internal/flow/stress"
	"github.com/whet/whet/internal/recording/remote"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
)

// profileFlags read what whet load is to record of the server.
type profileFlags struct {
	urls, headers []string
	trace         bool
	findings      uint
}

func (f *profileFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.urls, "profile", nil, "meanwhile record the server through net/http/pprof at this `URL`, and diagnose it; may be repeated")
	flags.StringArrayVar(&f.headers, "profile-header", nil, "send this `header` to --profile; -H and -a go only to the loaded address")
	flags.BoolVar(&f.trace, "trace", false, "with --profile, spend the second half on an execution trace")
}

// loadAndProfile is whet load --profile.
func (a *app) loadAndProfile(ctx context.Context, s store.Store, o *loadOptions) (result any, report inspect.Report, err error) {
	plan := &o.req.Plan
	req := remote.Request{URLs: o.profile.urls, Trace: o.profile.trace, Load: plan, Limits: o.req.Limits, Name: o.req.Name, Progress: a.progress}
	if req.Access.Header, err = parseHeaders("--profile-header", o.profile.headers); err != nil {
		return nil, report, err
	}
	req.Access.TLS = plan.TLS
	if u, err := endpoint.Parse(req.URLs[0]); err == nil && len(req.URLs) == 1 && len(req.Access.Header) == 0 && endpoint.SameOrigin(u, plan.Requests[0].URL) {
		req.Access.Header = plan.Requests[0].Header
	}
	if report, err = inspect.Remote(ctx, s, req, int(o.profile.findings)); err != nil {
		return nil, report, err
	}
	return struct {
		stress.Report
		Findings []finding.Finding `json:"findings"`
		Tail     *tail.Comparison  `json:"tail,omitempty"`
	}{stress.Report{Result: report.Load, Run: report.Run, RunID: report.RunID, Warnings: report.Warnings}, report.Findings, report.Tail}, report, nil
}

// showLoad leaves standard output to the rows of -o csv, if there are any.
func (a *app) showLoad(o *loadOptions, result any, warnings []finding.Warning, text func(*render.Printer)) error {
	return a.show(result, warnings, func(p *render.Printer) {
		if o.output == "csv" {
			p = a.log
		}
		text(p)
	})
}
