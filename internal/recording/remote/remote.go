// Package remote makes a stored run from what URLs name: running processes, or
// a query of a Pyroscope server.
package remote

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/collect/pyroscope"
	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/store"
)

// A Request says what to record.
type Request struct {
	URLs   []string
	Access endpoint.Access

	Profiles []string      // kinds beyond the usual
	Trace    bool          // after the CPU profile
	Duration time.Duration // of the CPU profile, and of the trace

	// Load, if set, runs meanwhile and takes the place of Duration.
	Load   *load.Plan
	Limits latency.Limits

	Name     string // to save the run under
	Progress Progress
}

// Progress is told what is being recorded.
type Progress interface {
	Step(format string, args ...any)
}

// A recorder is the state of one call to Record.
type recorder struct {
	Request
	draft   *store.Draft
	summary execution.Summary
	wall    time.Duration // that the CPU profile covers

	mu       sync.Mutex // guards the profiles and the draft's warnings
	profiles map[string][]*stacks.Profile
}

// Record stores the sum of what the URLs give. It fails only if all of them do.
func Record(ctx context.Context, s store.Store, req Request) (*store.Run, error) {
	draft, err := s.Begin(ctx, store.Manifest{Name: req.Name, Command: "run"})
	if err != nil {
		return nil, err
	}
	defer draft.Discard()
	r := &recorder{Request: req, draft: draft, profiles: map[string][]*stacks.Profile{}}
	switch {
	case !slices.ContainsFunc(req.URLs, pyroscope.Is):
		err = r.recordServers(ctx)
	case len(req.URLs) > 1 || req.Trace || req.Load != nil:
		err = errors.New("a Pyroscope query stands alone: it takes no other URL, no --trace and no load")
	default:
		err = r.recordFleet(ctx)
	}
	if err == nil {
		err = r.save()
	}
	if err != nil {
		return nil, err
	}
	return draft.Commit()
}

func (r *recorder) add(kind string, p *stacks.Profile) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.profiles[kind] = append(r.profiles[kind], p)
}

func (r *recorder) warn(kind, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w := finding.Warningf(kind, format, args...); !slices.Contains(r.draft.Warnings, w) {
		r.draft.Warnings = append(r.draft.Warnings, w)
	}
}

func (r *recorder) save() error {
	process := execution.Process{}
	process.Exit.Wall = r.wall
	finder := locate.NewFinder(nil)
	for kind, parts := range r.profiles {
		p, err := stacks.Merge(parts...)
		if err != nil {
			return err
		}
		if i := p.TypeIndex("cpu"); i >= 0 {
			process.Exit.User = time.Duration(p.Total(i))
		} else if i := p.TypeIndex("alloc_objects"); i >= 0 && kind == execution.Allocs {
			process.Runtime.Allocations, p.DefaultType = uint64(p.Total(i)), "alloc_space"
		}
		var buf bytes.Buffer
		if err := errors.Join(p.Write(&buf), r.draft.WriteFile(execution.ProfileFile(kind), buf.Bytes()), r.saveSources(finder, p)); err != nil {
			return err
		}
	}
	r.draft.Target = r.summary.Title
	r.summary.Remote, r.summary.Processes = true, []execution.Process{process}
	return r.draft.WriteJSON(execution.SummaryFile, r.summary)
}

// saveSources keeps the files of the checkout that the profile could have been
// built from. Those that do not fit are warned of when the run is read.
func (r *recorder) saveSources(finder *locate.Finder, p *stacks.Profile) error {
	files := map[string][]stacks.Frame{}
	for _, f := range p.Frames() {
		if _, saved := r.draft.Sources[f.File]; !saved && (source.Scope{}).Owns(f.Function, f.File) {
			files[f.File] = append(files[f.File], f)
		}
	}
	for name, frames := range files {
		file := finder.Find(frames[0].Function, name)
		if file != nil && !slices.ContainsFunc(frames, func(f stacks.Frame) bool { return !file.Fits(f.Function, f.StartLine, []int{f.Line}) }) {
			if err := r.draft.AddSource(name, file.Path, file.Text); err != nil {
				return err
			}
		}
	}
	return nil
}

// withoutProfiler drops the samples that the recording itself caused.
func withoutProfiler(p *stacks.Profile) *stacks.Profile {
	return p.Keep(func(s stacks.Sample) bool {
		return !slices.ContainsFunc(s.Stack, func(id stacks.FrameID) bool {
			function := p.Frame(id).Function
			return strings.HasPrefix(function, "net/http/pprof.") || function == "runtime/pprof.profileWriter"
		})
	})
}
