package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/server"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/unit"
)

// A session records one server. What Go counts from start-up is fetched before
// and after the CPU profile and subtracted, so all profiles cover one window.
type session struct {
	*recorder
	*server.Server
	kinds  []string
	trace  bool
	window time.Duration

	before map[string]*stacks.Profile
	wall   time.Duration
	err    error
}

// Name identifies the server.
func (s *session) Name() string { return s.Server.Name() }

func (s *session) wants(kind string) bool { return slices.Contains(s.kinds, kind) }

func (s *session) fetch(ctx context.Context, handler string, seconds int) (*stacks.Profile, error) {
	data, err := s.Profile(ctx, handler, seconds)
	if err != nil {
		return nil, err
	}
	p, err := stacks.Read(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("its %s profile cannot be read: %w", handler, err)
	}
	return withoutProfiler(p), nil
}

// handlerOf returns the handler of a profile that is not the CPU's. The heap's
// has the allocations too.
func handlerOf(kind string) string {
	if kind == execution.Allocs {
		return execution.Heap
	}
	return kind
}

// begin takes the counts that are to be subtracted, which also shows that the
// server can be recorded before any load is sent.
func (s *session) begin(ctx context.Context) (missing error) {
	s.before = map[string]*stacks.Profile{}
	for _, kind := range []string{execution.Block, execution.Mutex, execution.Allocs} {
		if s.wants(kind) && s.window > 0 {
			p, err := s.fetch(ctx, handlerOf(kind), 0)
			if errors.Is(err, server.ErrMissing) {
				missing = err
			} else if s.before[kind] = p; err != nil {
				return err
			}
		}
	}
	if len(s.before) > 0 || s.Load == nil { // it may yet serve a CPU profile alone
		return nil
	}
	return missing
}

// record lasts for the window or, if that is not known, until done is closed.
func (s *session) record(ctx context.Context, done <-chan struct{}, mayTrace bool) error {
	got := map[string]*stacks.Profile{}
	if s.wants(execution.CPU) {
		cpu, err := s.recordCPU(ctx, done)
		if err != nil {
			return err
		}
		got[execution.CPU] = cpu
	} else if len(s.kinds) > 0 {
		select {
		case <-time.After(s.window):
			s.wall = s.window
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if err := s.end(context.WithoutCancel(ctx), got); err != nil {
		return err
	}
	if s.trace && mayTrace {
		if err := s.recordTrace(ctx); err != nil && len(got) == 0 {
			return err
		} else if err != nil {
			s.warn("missing-profile", "%s gave no trace: %v.", s.Name(), err)
		}
	}
	for kind, p := range got {
		s.add(kind, p)
	}
	return nil
}

// seconds is the window as the CPU profile's handler takes it, in whole seconds.
func (s *session) seconds() int { return max(int(math.Round(s.window.Seconds())), 1) }

// recordCPU takes a long profile in pieces, so that an interrupt loses only the last.
func (s *session) recordCPU(ctx context.Context, done <-chan struct{}) (*stacks.Profile, error) {
	const piece = 10
	var pieces []*stacks.Profile
	var asked time.Duration
	for left := s.seconds(); left > 0; {
		p, err := s.fetch(ctx, server.CPU, min(left, piece))
		if err != nil && pieces == nil {
			return nil, err
		} else if err != nil {
			s.warn("cut-short", "The CPU profile of %s covers only %s: %v.", s.Name(), unit.Duration(s.wall), err)
			break
		}
		asked += time.Duration(min(left, piece)) * time.Second
		pieces, s.wall, left = append(pieces, p), s.wall+p.Duration, left-min(left, piece)
		select {
		case <-done:
			left = 0
		default:
			if s.Load != nil && s.Load.Length() == 0 && !s.trace {
				left = 1
			}
		}
	}
	s.warnIfShort("CPU profile", s.wall, asked)
	p, err := stacks.Merge(pieces...)
	if err != nil {
		return nil, err
	}
	const idle = 0.02 // of one core
	if i := p.TypeIndex("cpu"); i >= 0 && float64(p.Total(i)) < idle*float64(s.wall) {
		s.warn("idle", "%s was idle: it used %s of CPU in %s, so there is little to diagnose. Record it while it is busy, or load it with \"whet load -z 10s URL --profile %[1]s\".",
			s.Name(), unit.Duration(time.Duration(p.Total(i))), unit.Duration(s.wall))
	}
	return p, nil
}

// end adds the profiles that are taken at the end of the window.
func (s *session) end(ctx context.Context, got map[string]*stacks.Profile) error {
	fetched := map[string]*stacks.Profile{}
	var off, remedies []string
	for _, kind := range execution.ProfileKinds() {
		if kind == execution.CPU || !s.wants(kind) {
			continue
		}
		handler := handlerOf(kind)
		if fetched[handler] == nil {
			p, err := s.fetch(ctx, handler, 0)
			if err != nil && len(got) == 0 {
				return err
			} else if err != nil {
				s.warn("missing-profile", "%s gave no %s profile: %v.", s.Name(), handler, err)
				if !errors.Is(err, server.ErrMissing) {
					break // each further one could take as long to fail
				}
				continue
			}
			fetched[handler] = p
		}
		p := fetched[handler]
		remedy := map[string]string{execution.Block: "runtime.SetBlockProfileRate(10000)", execution.Mutex: "runtime.SetMutexProfileFraction(100)"}[kind]
		if remedy != "" && p.Len() == 0 {
			off, remedies = append(off, kind), append(remedies, remedy)
		}
		if p = s.since(kind, p); p != nil {
			got[kind] = p
		}
	}
	if off != nil {
		s.warn("profiling-off", "%s has never recorded a %s event, so that profiling is probably switched off. To see waits, call %s when it starts.",
			s.Name(), strings.Join(off, " or "), strings.Join(remedies, " and "))
	}
	return nil
}

// since returns what a profile gained during the window, or nil if that is
// unknown. What is in use is not a count, and stays as it is.
func (s *session) since(kind string, after *stacks.Profile) *stacks.Profile {
	before := s.before[kind]
	if before == nil {
		return after
	}
	gain, err := stacks.Merge(after, before.Scale(func(i int) float64 {
		if strings.HasPrefix(before.Types[i].Name, "inuse_") {
			return 0
		}
		return -1
	}))
	if err != nil || gain.Total(0) < 0 && gain.Total(0) < -before.Total(0)/10 {
		s.warn("restarted", "The %s counts of %s went down, so they are left out. It restarted, or the URL leads to several processes; name each by its own address.", kind, s.Name())
		return nil
	}
	gain.Time, gain.Duration = before.Time, after.Time.Sub(before.Time)
	// Sampled counts are scaled estimates, so a few come out just below zero.
	return gain.Keep(func(s stacks.Sample) bool { return slices.Min(s.Values) >= 0 })
}

func (s *session) recordTrace(ctx context.Context) error {
	name := s.draft.Path(execution.TraceFile)
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	window := cmp.Or(s.window, time.Second)
	s.summary.TraceStart = time.Now()
	if err = errors.Join(s.WriteTrace(ctx, window, file), file.Close()); err != nil {
		_ = os.Remove(name) // or it goes with the draft
		return err
	}
	took := time.Since(s.summary.TraceStart)
	s.wall = cmp.Or(s.wall, took)
	s.warnIfShort("trace", took, window)
	return nil
}

// warnIfShort notices a handler that was ended early, which answers as if all were well.
func (s *session) warnIfShort(what string, covered, asked time.Duration) {
	const enough = 0.9
	if covered > 0 && float64(covered) < enough*float64(asked) {
		s.warn("cut-short", "The %s of %s covers only %s of the %s asked for. Something in the server, such as timeout middleware, ends the request early; serve pprof outside it.",
			what, s.Name(), unit.Duration(covered), unit.Duration(asked))
	}
}
