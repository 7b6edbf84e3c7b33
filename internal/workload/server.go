package workload

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
	"github.com/whet/whet/internal/version"
)

// A Server is a main package with a load.
type Server struct {
	mainPackage
	took time.Duration // by one run under the load
}

// A Response is the answer to one of the load's requests.
type Response struct {
	Request int // its place in the load
	Status  int // 0 if no whole answer came
	Header  http.Header
	Body    *Content
}

// Responses are what one run of a server answered.
type Responses struct {
	// InOrder holds the answers to the requests, sent one at a time and then
	// all again, which is when a cache first answers.
	InOrder []Response
	// Concurrent holds the answers when several were in flight at once.
	Concurrent []Response
}

const (
	mostRequests = 100 // that are compared, of a load with more

	// Enough for two requests to meet in a buffer that they wrongly share.
	concurrentRequests, concurrency = 200, 8
)

// RunTime implements [Workload].
func (s *Server) RunTime() time.Duration { return s.took }

// Close implements [Workload].
func (*Server) Close() error { return nil }

// RequestName returns a request's method and URL, without credentials.
func (s *Server) RequestName(i int) string {
	r := s.opts.Load.Requests[i]
	return r.Method + " " + endpoint.Name(r.URL)
}

// A Crash is a server that did not start, or did not keep running.
type Crash struct {
	Err    error
	Stderr string
}

func (c *Crash) Error() string {
	if c.Stderr == "" {
		return c.Err.Error()
	}
	return c.Err.Error() + ":\n" + c.Stderr
}

// serve starts a build, calls use and stops it. If the server is at fault, the
// error is a [*Crash].
func (s *Server) serve(ctx context.Context, b *Build, env []string, use func(context.Context) error) (proc.Exit, error) {
	path, err := s.executable(ctx, b)
	if err != nil {
		return proc.Exit{}, err
	}
	if err := s.opts.Load.CheckVacant(); err != nil {
		return proc.Exit{}, err
	}
	var said proc.Transcript
	cmd := proc.Command{Path: path, Args: s.opts.Target.Args, Env: env, Stderr: &said}
	exit, err := s.opts.Load.Serve(ctx, cmd, func(ctx context.Context, _ int) error { return use(ctx) })
	if err != nil && ctx.Err() == nil {
		err = &Crash{err, said.String()}
	}
	return exit, err
}

// Prepare implements [Workload].
func (s *Server) Prepare(ctx context.Context, original *Build) error {
	exit, err := s.serve(ctx, original, nil, func(ctx context.Context) error {
		result, err := load.Run(ctx, *s.opts.Load)
		if err == nil && result.Failed > result.Requests/2 {
			err = fmt.Errorf("%s of the requests failed; \"whet run --load\" shows how", unit.Percent(result.ErrorRate))
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s fails before any change: %w", s.Name(), err)
	}
	s.took = exit.Wall
	return err
}

// Ask starts a build, and sends it the load's requests a few times each.
func (s *Server) Ask(ctx context.Context, b *Build, env []string) (*Responses, error) {
	n := min(len(s.opts.Load.Requests), mostRequests)
	all := &Responses{InOrder: make([]Response, 2*n), Concurrent: make([]Response, concurrentRequests)}
	_, err := s.serve(ctx, b, env, func(ctx context.Context) error {
		// A server that has stopped answering would cost a time-out for each request.
		ctx, cancel := context.WithTimeout(ctx, Patience(s.took))
		defer cancel()
		for i := range all.InOrder {
			all.InOrder[i] = s.fetch(ctx, i%n, keptBytes/len(all.InOrder))
		}
		var group errgroup.Group
		group.SetLimit(concurrency)
		for i := range all.Concurrent {
			group.Go(func() error {
				all.Concurrent[i] = s.fetch(ctx, i%n, keptBytes/concurrentRequests)
				return nil
			})
		}
		return group.Wait()
	})
	return all, err
}

func (s *Server) fetch(ctx context.Context, request, keep int) Response {
	body := newContent(keep)
	status, header, err := s.opts.Load.Fetch(ctx, request, body)
	if err != nil {
		return Response{Request: request, Body: newContent(0)}
	}
	return Response{request, status, header, body}
}

// Time implements [Workload].
func (s *Server) Time(ctx context.Context, plan experiment.Plan, pairs []Pair) ([]*experiment.Result, error) {
	plan.Budget, plan.Timeout = max(2*plan.Budget, MeasuringRuns*s.took), Patience(s.took)
	return s.time(ctx, plan, pairs[0], experiment.Command{Load: s.opts.Load})
}

// Profile implements [Workload].
func (s *Server) Profile(ctx context.Context, v *version.Version, _ time.Duration) (*store.Run, error) {
	return s.opts.Record(ctx, v.Tool, "", profiler.Request{Duration: Patience(s.took)})
}
