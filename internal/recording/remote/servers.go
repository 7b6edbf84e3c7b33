package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/collect/server"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/unit"
)

// defaultDuration is the length of a CPU profile that nothing else decides.
const defaultDuration = 10 * time.Second

// recordServers records all servers at once, and each one profile at a time.
func (r *recorder) recordServers(ctx context.Context) error {
	all, err := r.newSessions()
	if err != nil {
		return err
	}
	r.Progress.Step("contacting %s", r.summary.Title)
	live := each(all, func(s *session) error { return s.begin(ctx) })
	if len(live) == 0 {
		return failure(all)
	}
	if r.Trace && len(live) > 1 {
		r.warn("one-trace", "A trace covers one process, so only %s was traced.", live[0].Name())
	}
	loaded := func() error { return nil }
	var done chan struct{}
	if r.Load != nil {
		done = make(chan struct{})
		loaded = r.startLoad(ctx, done)
	} else if live[0].window > 0 {
		r.Progress.Step("recording %s for %v", r.summary.Title, live[0].window)
	}
	first := live[0]
	live = each(live, func(s *session) error { return s.record(ctx, done, s == first) })
	if err := loaded(); err != nil {
		return err
	}
	if len(live) == 0 && r.Load == nil { // latencies are worth keeping by themselves
		return failure(all)
	}
	for _, s := range all {
		if r.wall = max(r.wall, s.wall); s.err != nil {
			r.warn("server-failed", "%s is left out: %v.", s.Name(), s.err)
		}
	}
	if len(live) < len(all) && len(all) > 1 {
		r.summary.Title = fmt.Sprintf("%d of %s", len(live), r.summary.Title)
	}
	return nil
}

func (r *recorder) newSessions() (sessions []*session, err error) {
	for _, kind := range r.Profiles {
		if kind == execution.Holders {
			return nil, errors.New("a URL cannot tell the holders; on the server's own machine, use --pid")
		}
		if !slices.Contains(execution.ProfileKinds(), kind) {
			return nil, fmt.Errorf("there is no %q profile; choose from %v", kind, execution.ProfileKinds())
		}
	}
	for _, text := range r.URLs {
		s, err := r.newSession(text)
		if err != nil {
			return nil, err
		}
		sessions = append(sessions, s)
	}
	if r.summary.Title = sessions[0].Name(); len(sessions) > 1 {
		r.summary.Title = unit.Plural(len(sessions), "server")
	}
	return sessions, nil
}

func (r *recorder) newSession(text string) (*session, error) {
	remote, err := server.New(text, r.Access)
	if err != nil {
		return nil, err
	}
	s := &session{recorder: r, Server: remote, trace: r.Trace, window: cmp.Or(r.Duration, remote.Window, defaultDuration)}
	switch remote.Only {
	case "":
		s.kinds = []string{execution.CPU, execution.Allocs, execution.Heap, execution.Goroutine, execution.Block, execution.Mutex}
	case server.CPU:
		s.kinds = []string{execution.CPU}
	case server.Trace:
		s.trace = true
	default:
		if !slices.Contains(execution.ProfileKinds(), remote.Only) {
			return nil, fmt.Errorf("%s names no profile that whet knows; end the URL at /debug/pprof/", remote.Name())
		}
		// As with go tool pprof, one profile's URL means all that it has counted.
		s.kinds, s.window = []string{remote.Only}, cmp.Or(r.Duration, remote.Window)
	}
	s.kinds = append(s.kinds, r.Profiles...)
	if r.Load != nil {
		if s.window = cmp.Or(r.Load.Length(), time.Second); s.trace && s.wants(execution.CPU) {
			s.window /= 2
		}
	}
	return s, nil
}

// each runs a step of all the sessions at once, and returns those that did not fail.
func each(sessions []*session, step func(*session) error) []*session {
	var group sync.WaitGroup
	for _, s := range sessions {
		group.Go(func() { s.err = step(s) })
	}
	group.Wait()
	return slices.DeleteFunc(slices.Clone(sessions), func(s *session) bool { return s.err != nil })
}

func failure(sessions []*session) error {
	var errs []error
	for _, s := range sessions {
		errs = append(errs, fmt.Errorf("cannot record %s: %w", s.Name(), s.err))
	}
	return errors.Join(errs...)
}

// startLoad closes done when the load ends. The function that it returns waits
// for that, and stores the result.
func (r *recorder) startLoad(ctx context.Context, done chan<- struct{}) (finish func() error) {
	var (
		group  sync.WaitGroup
		result *latency.Result
		err    error
	)
	group.Go(func() {
		defer close(done)
		result, err = load.Run(ctx, *r.Load)
	})
	return func() error {
		if group.Wait(); err != nil {
			return err
		}
		result.Checks = r.Limits.Check(result)
		return result.Save(r.draft)
	}
}
