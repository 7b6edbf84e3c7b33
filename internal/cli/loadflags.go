package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/endpoint"
)

// loadFlags reads a load test. The one-letter flags and the defaults are hey's.
type loadFlags struct {
	accessFlags
	flags *pflag.FlagSet
	plan  load.Plan

	method, body, bodyFile, file            string
	accept, contentType, agent, host, proxy string
}

const (
	defaultWorkers = 50
	// Under a schedule, workers start only as they are needed, so there can be many.
	scheduledWorkers = 1000
)

func (f *loadFlags) register(flags *pflag.FlagSet) {
	f.flags, f.plan.Timeout = flags, 20*time.Second
	p := &f.plan
	flags.Int64VarP(&p.Count, "number", "n", 200, "send `N` requests")
	flags.DurationVarP(&p.Duration, "for", "z", 0, "send for this `time`, and ignore -n")
	flags.IntVarP(&p.Workers, "concurrency", "c", 0, fmt.Sprintf("keep `N` requests in flight (default %d; with --rate, up to %d as needed)", defaultWorkers, scheduledWorkers))
	flags.Float64Var(&p.Rate, "rate", 0, "send `N` requests a second on a fixed schedule, however slow the answers")
	flags.Float64VarP(&p.WorkerRate, "worker-rate", "q", 0, "limit each of the -c workers to `N` requests a second")
	flags.FuncP("request-timeout", "t", "give a request up after this many `seconds`, or a time such as 500ms; 0 for never (default 20)", func(text string) (err error) {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		p.Timeout, err = time.ParseDuration(text)
		return err
	})
	flags.StringVarP(&f.method, "method", "m", "GET", "the HTTP `method`")
	flags.StringVarP(&f.body, "body", "d", "", "send this `text` as the body")
	flags.StringVarP(&f.bodyFile, "body-file", "D", "", "send this `file` as the body")
	flags.StringVar(&f.file, "requests", "", "send the requests in this `file` in turn")
	flags.StringVarP(&f.contentType, "content-type", "T", "text/html", "the Content-Type `header`")
	flags.StringVarP(&f.accept, "accept", "A", "", "the Accept `header`")
	flags.StringVarP(&f.agent, "user-agent", "U", "", "the User-Agent `header` (default whet)")
	flags.StringVar(&f.host, "host", "", "the Host `header`, and the name to ask for in TLS")
	f.accessFlags.register(flags)
	flags.StringVarP(&f.proxy, "proxy", "x", "", "send through the proxy at `host:port`")
	flags.BoolVar(&p.HTTP2, "h2", false, "use HTTP/2 over TLS, if the server agrees")
	flags.BoolVar(&p.PlainHTTP2, "h2c", false, "use HTTP/2 without TLS")
	flags.BoolVar(&p.NoKeepAlive, "disable-keepalive", false, "open a connection for each request")
	flags.BoolVar(&p.NoCompression, "disable-compression", false, "do not ask for gzip")
	flags.BoolVar(&p.NoRedirects, "disable-redirects", false, "do not follow redirects")
}

// planFor returns the test of a URL, which may be empty if a file has them all.
func (f *loadFlags) planFor(target string) (load.Plan, error) {
	plan := f.plan
	if !f.flags.Changed("concurrency") {
		if plan.Workers = defaultWorkers; plan.Rate > 0 {
			plan.Workers = scheduledWorkers
		}
	}
	access, err := f.access()
	if err != nil {
		return plan, err
	}
	plan.TLS = access.TLS
	if f.proxy != "" {
		if !endpoint.IsURL(f.proxy) {
			f.proxy = "http://" + f.proxy
		}
		if plan.Proxy, err = url.Parse(f.proxy); err != nil || plan.Proxy.Host == "" {
			return plan, errors.New("-x takes host:port or a URL")
		}
	}
	base, err := f.request(target, access)
	if err != nil {
		return plan, err
	}
	if plan.Requests = []load.Request{base}; f.file != "" {
		if plan.Requests, err = load.ReadRequests(f.file, base); err != nil {
			return plan, err
		}
	}
	return plan, plan.Check()
}

func (f *loadFlags) request(target string, access endpoint.Access) (r load.Request, err error) {
	r = load.Request{Method: strings.ToUpper(f.method), Header: access.Header, Body: []byte(f.body)}
	for name, value := range map[string]string{
		"Content-Type": cmp.Or(r.Header.Get("Content-Type"), f.contentType),
		"User-Agent":   cmp.Or(f.agent, r.Header.Get("User-Agent"), "whet"),
		"Accept":       f.accept,
		"Host":         f.host,
	} {
		if _, _, err := endpoint.ParseHeader(name + ":" + value); err != nil {
			return r, fmt.Errorf("%s: %w", name, err)
		} else if value != "" {
			r.Header.Set(name, value)
		}
	}
	if f.bodyFile != "" {
		if r.Body, err = load.ReadBody(f.bodyFile); err != nil {
			return r, err
		}
	}
	if target != "" {
		r.URL, err = endpoint.Parse(target)
	} else if f.file == "" {
		err = errors.New("name a URL, as in \"whet load http://localhost:8080/\"")
	}
	return r, err
}
