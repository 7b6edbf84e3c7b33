package profiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/read/execution"
)

// A pass is one run of the whole target. A profile that slows the program
// enough to distort another has a pass of its own.
type pass struct {
	purpose string
	plan    protocol.Plan
	env     []string
	keeps   []string // the profiles that it gives the run
}

// Kinds lists what may be asked for in [Request.Profiles].
func Kinds() []string {
	return []string{execution.CPU, execution.Heap, execution.Allocs, execution.Block, execution.Mutex, execution.Goroutine, execution.ThreadCreate, execution.Holders}
}

// planPasses returns the passes for a request, the main one first.
func planPasses(kinds []string, trace bool) ([]pass, error) {
	main := pass{purpose: "CPU and memory", plan: protocol.Plan{CPU: true, Heap: true},
		keeps: []string{execution.CPU, execution.Allocs, execution.Heap}}
	if trace {
		main = pass{purpose: "the trace", plan: protocol.Plan{Trace: true}, keeps: []string{execution.Leak}}
	}
	passes := []pass{main}
	add := func(p pass) {
		if !slices.ContainsFunc(passes, func(q pass) bool { return q.purpose == p.purpose }) {
			passes = append(passes, p)
		}
	}
	for _, kind := range kinds {
		switch kind {
		case execution.CPU, execution.Heap, "mem", execution.Holders:
			usual, _ := planPasses(nil, false)
			add(usual[0])
		case execution.Allocs, "alloc", "exact":
			add(pass{purpose: exactPurpose, plan: protocol.Plan{Heap: true},
				env: []string{godebug("memprofilerate=1")}, keeps: []string{execution.Allocs}})
		case execution.Block, execution.Mutex:
			add(pass{purpose: "the " + kind + " profile", plan: protocol.Plan{Profiles: []string{kind}}, keeps: []string{kind}})
		case execution.Goroutine, execution.ThreadCreate:
			if !slices.Contains(passes[0].keeps, kind) {
				passes[0].plan.Profiles = append(passes[0].plan.Profiles, kind)
				passes[0].keeps = append(passes[0].keeps, kind)
			}
		default:
			return nil, fmt.Errorf("there is no %q profile; choose from %s", kind, strings.Join(Kinds(), ", "))
		}
	}
	// Exact allocations replace the sampled ones, so they come last.
	slices.SortStableFunc(passes, func(a, b pass) int { return len(a.env) - len(b.env) })
	return passes, nil
}

const exactPurpose = "every allocation"
