package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/proc/scratch"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
	"github.com/whet/whet/internal/web"
)

func (a *app) webCommand() *cobra.Command {
	var (
		options   = web.Options{Encode: render.JSON, Progress: a.progress}
		addr, out string
		noOpen    bool
	)
	cmd := &cobra.Command{
		Use:   "web [SOURCE]",
		Short: "Look at a recording in the browser",
		Long: `Web shows a stored run or a recorded file in the browser: findings, flame graph,
call graph, source, timeline, garbage collection, benchmarks, load and proofs.
SOURCE is a run (by default the last), a profile, a trace, a gctrace log or
benchmark output.`,
		Example: `  whet web
  whet web --base before.pprof after.pprof
  whet web --out report.html`,
		Args:              oneSource(),
		ValidArgsFunction: completeSource,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if out != "" && cmd.Flags().Changed("addr") {
				return errors.New("--out writes a file and serves nothing, so it cannot go with --addr")
			}
			if options.Store, err = store.Open(); err != nil {
				return err
			}
			options.Source = append(args, "")[0]
			// Most of the heap is an index with no pointers, which costs the collector little.
			debug.SetGCPercent(30)
			if out != "" {
				return a.exportPage(cmd.Context(), options, out)
			}
			return a.servePage(cmd.Context(), options, addr, !noOpen)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&addr, "addr", "127.0.0.1:0", "listen on this `host:port`; port 0 is any that is free, and a host other than loopback needs the printed token")
	flags.BoolVar(&noOpen, "no-open", false, "do not open a browser")
	flags.StringVarP(&out, "out", "o", "", "write one self-contained HTML `file`, which includes source code, and exit")
	flags.StringVar(&options.Base, "base", "", "compare the profiles with those of this `source`")
	flags.StringVar(&options.Binary, "binary", "", "the executable `file` that was profiled, for its assembly")
	flags.StringArrayVar(&options.SourcePath, "source_path", nil, "also show source files from under this `directory`")
	return cmd
}

func (a *app) exportPage(ctx context.Context, options web.Options, file string) error {
	if err := checkOutput(file, options.Source, options.Base); err != nil {
		return err
	}
	site, err := web.Open(ctx, options)
	if err != nil {
		return err
	}
	a.progress.Step("writing %s", file)
	var page bytes.Buffer
	caps, err := site.Export(ctx, &page)
	if err != nil {
		return err
	}
	if err := scratch.Replace(file, scratch.Bytes(page.Bytes())); err != nil {
		return err
	}
	result := struct {
		File     string            `json:"file"`
		Caps     []string          `json:"caps"`
		Warnings []finding.Warning `json:"warnings"`
	}{File: file, Caps: caps}
	return a.show(result, nil, func(p *render.Printer) {
		p.Printf("Wrote %s (%s). It includes source code.\n", render.Clean(file), unit.Bytes(page.Len()))
		for _, sentence := range caps {
			p.Paragraph("  ", sentence)
		}
	})
}

func (a *app) servePage(ctx context.Context, options web.Options, addr string, browse bool) error {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return fmt.Errorf("--addr takes a host and a port, as in localhost:8080, not %q", addr)
	}
	if host == "" { // as in ":8080", which asks for a port and not for visitors
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return fmt.Errorf("%w; choose another with --addr", err)
	}
	defer listener.Close()
	site, err := web.Open(ctx, options)
	if err != nil {
		return err
	}

	var result struct {
		URL      string            `json:"url"`
		Warnings []finding.Warning `json:"warnings"`
	}
	guard := web.NewGuard(host, listener.Addr())
	if guard.Token != "" {
		result.Warnings = append(result.Warnings, finding.Warningf("exposed",
			"%s is not a loopback address. Anyone who has the token in the address can read every stored run and its source code, and neither is encrypted on the way.", host))
	}
	shown := host
	if net.ParseIP(host).IsUnspecified() {
		shown = "127.0.0.1"
	}
	address := listener.Addr().String()
	result.URL = "http://" + net.JoinHostPort(shown, address[strings.LastIndex(address, ":")+1:]) + "/" + guard.Query() + site.Start()
	if err := a.show(result, result.Warnings, func(p *render.Printer) { p.Printf("Serving until Ctrl-C at %s\n", result.URL) }); err != nil {
		return err
	}
	if browse {
		if err := proc.Browse(result.URL); err != nil {
			a.progress.Note("No browser could be started (%v). Open the address yourself.", err)
		}
	}
	return site.Serve(ctx, listener, guard)
}
