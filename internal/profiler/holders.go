package profiler

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/agent"
	"github.com/whet/whet/internal/collect/machine"
	"github.com/whet/whet/internal/heapwalk"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/holders"
	"github.com/whet/whet/internal/read/stacks"
)

func (r *recorder) wantsHolders() bool { return slices.Contains(r.Profiles, execution.Holders) }

// recordHolders takes a snapshot of a running process's heap. With a duration, a
// load or a CPU profile, it takes one before that and one after.
func (r *recorder) recordHolders(ctx context.Context) error {
	if err := r.checkOutside(); err != nil {
		return err
	}
	if r.PID == os.Getpid() {
		return fmt.Errorf("process %d is this whet itself", r.PID)
	}
	process, err := proc.Look(r.PID)
	if err != nil {
		return err
	}
	r.summary.Title, r.summary.Outside = fmt.Sprintf("%s (process %d)", process.Name, r.PID), true
	failed := func(err error) error { return fmt.Errorf("cannot find the holders in %s: %w", r.summary.Title, err) }
	r.Progress.Step("reading the binary of %s", r.summary.Title)
	program, err := heapwalk.Open(r.PID)
	if err != nil {
		return failed(err)
	}
	defer program.Close()
	r.draft.Toolchain = program.Build().GoVersion

	var record holders.Record
	if record.Snapshot, err = r.snapshotAndWalk(ctx, program); err != nil {
		return failed(err)
	}
	if waited, err := r.betweenSnapshots(ctx, record.Snapshot.Taken); err != nil {
		return err
	} else if waited {
		// Ctrl-C ends the wait, and what grew until then is still wanted.
		if later, err := r.snapshotAndWalk(context.WithoutCancel(ctx), program); err == nil {
			record.Earlier, record.Snapshot = record.Snapshot, later
		} else {
			r.warn("no-growth", "There is no second snapshot of %s to say what grew: %v.", r.summary.Title, err)
		}
	}
	if err := r.saveHolders(record); err != nil {
		return err
	}
	return r.draft.WriteJSON(execution.SummaryFile, r.summary)
}

// betweenSnapshots lets the process run, and reports false if nothing asks for that.
func (r *recorder) betweenSnapshots(ctx context.Context, first time.Time) (waited bool, err error) {
	if r.Load != nil || slices.Contains(r.Profiles, execution.CPU) {
		return true, r.recordPID(ctx)
	}
	if r.Duration == 0 {
		return false, nil
	}
	r.Progress.Step("waiting %v for a second snapshot; Ctrl-C takes it sooner", r.Duration)
	select {
	case <-time.After(r.Duration - time.Since(first)):
	case <-ctx.Done():
	}
	return true, nil
}

func (r *recorder) snapshotAndWalk(ctx context.Context, program *heapwalk.Program) (*holders.Snapshot, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	r.Progress.Step("copying the heap of %s", r.summary.Title)
	snapshot, err := program.Snapshot(machine.ReadLimits().FreeMemory)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	r.Progress.Step("finding what holds the heap")
	return snapshot.Walk(ctx, r.summary.Scope)
}

// saveWatchedHolders walks the snapshot that was kept of a target that whet ran.
func (r *recorder) saveWatchedHolders(ctx context.Context) error {
	w := r.heapWatch
	if w == nil {
		return nil
	}
	if w.latest == nil {
		if w.asked {
			r.warn("no-holders", "The holders of %s were not found: %v.", r.summary.Title, w.failure)
		}
		return nil
	}
	r.Progress.Step("finding what holds the heap")
	walkCtx := ctx
	if !w.asked {
		var cancel context.CancelFunc
		walkCtx, cancel = context.WithTimeout(ctx, longestUnasked)
		defer cancel()
	}
	snapshot, err := w.walk(walkCtx, r.summary.Scope)
	if err != nil && !w.asked && ctx.Err() == nil { // the profile is whole without them
		r.warn("no-holders", "What holds the heap of %s was not found (%v); --profile holders tries for longer.", r.summary.Title, err)
		return nil
	} else if err != nil {
		return err
	}
	if !r.summary.Outside {
		snapshot.Heap.Remove(isAgents)
	}
	return r.saveHolders(holders.Record{Snapshot: snapshot, Unasked: !w.asked})
}

// isAgents reports whether a root holds the agent's memory, or the buffers that it has the runtime keep.
func isAgents(root *holders.Node) bool {
	return strings.Contains(root.Step, agent.Dir+"/") || root.Step == "runtime.trace" || root.Step == "runtime.cpuprof"
}

var errNoSnapshot = errors.New("it ended before whet could take a snapshot")

func (r *recorder) saveHolders(record holders.Record) error {
	if err := r.draft.WriteJSON(holders.File, record); err != nil {
		return err
	}
	return r.writeProfile(execution.Holders, holdersProfile(record.Snapshot))
}

// holdersProfile puts a snapshot in pprof's terms. A path's frames are its
// prefixes, so that each has a name that stands alone in a table.
func holdersProfile(s *holders.Snapshot) *stacks.Profile {
	b := stacks.NewBuilder(stacks.Header{Time: s.Taken,
		Types: []stacks.ValueType{{Name: holders.ObjectsType, Unit: "count"}, {Name: holders.SpaceType, Unit: "bytes"}}})
	var add func(parent *holders.Node, prefix string, stack []stacks.FrameID)
	add = func(parent *holders.Node, prefix string, stack []stacks.FrameID) {
		for _, n := range parent.Children {
			path := prefix + n.Step
			stack := append([]stacks.FrameID{b.Frame(stacks.Frame{Function: path})}, stack...)
			if bytes, objects := n.Own(); objects > 0 {
				b.Add(stack, []int64{objects, bytes})
			}
			add(n, path, stack)
		}
	}
	add(s.Heap, "", nil)
	return b.Profile()
}
