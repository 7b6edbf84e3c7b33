// Package recorded reads the files that the agent wrote for one process, and
// leaves out what is not the program's: the agent's own work, and whatever a
// benchmark's timer did not count.
package recorded

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/whet/whet/internal/agent"
	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// A Process is what was recorded of one run of a binary.
type Process struct {
	Report   protocol.Report
	Profiles map[string]*stacks.Profile // by kind; one that was not written is missing

	// Remaining is the goroutines that were there at the end, or nil if they were few.
	Remaining *stacks.Profile

	// Timing is nil unless a benchmark's timer was followed. Untimed is then the
	// CPU time that was left out.
	Timing  *execution.Timing
	Untimed time.Duration
}

// Read reads the given kinds of profile, and the report, from the plan's directory.
func Read(plan protocol.Plan, kinds []string) (*Process, error) {
	journal := filepath.Join(plan.Dir, protocol.JournalFile)
	var (
		reports reportBuilder
		timer   timerLog
		counts  census
		names   = symbols{}
		files   = trueFiles{}
	)
	err := scan(journal, func(r record) {
		reports.add(r)
		timer.add(r)
		counts.add(r)
		names.add(r)
		files.add(r, names)
	})
	if err != nil {
		return nil, err
	}
	timer.close()
	p := &Process{Report: reports.report, Profiles: map[string]*stacks.Profile{}, Timing: timer.timing()}

	for _, kind := range kinds {
		if p.Profiles[kind], err = readProfile(filepath.Join(plan.Dir, execution.ProfileFile(kind))); err != nil {
			return nil, err
		}
	}
	whole := p.Profiles[execution.Allocs]
	discountCheckpoints(&p.Report, whole)
	for kind, profile := range p.Profiles {
		if profile != nil && p.Timing != nil {
			if p.Profiles[kind], err = timer.timedPart(plan.Dir, kind, profile); err != nil {
				return nil, err
			}
		}
	}
	if slices.Contains(kinds, execution.CPU) && reports.begun {
		cpu := newCPUBuilder(reports, &timer, names, whole)
		if err := scan(journal, cpu.add); err != nil {
			return nil, err
		}
		p.Profiles[execution.CPU], p.Untimed = cpu.Profile(), cpu.untimed
	}
	for kind, profile := range p.Profiles {
		if profile == nil {
			delete(p.Profiles, kind)
			continue
		}
		if kind == execution.Allocs || kind == execution.Heap {
			profile = files.correct(profile)
		}
		p.Profiles[kind] = profile.Keep(negate(hasFrame(profile, agent.Frame)))
	}
	if p.Timing != nil {
		addKept(p.Timing, p.Profiles)
	}
	p.Remaining, err = counts.remaining(plan.Dir)
	return p, err
}

// readProfile returns nil for a file that does not exist.
func readProfile(name string) (*stacks.Profile, error) {
	profile, err := stacks.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return profile, err
}

// hasFrame returns a test of whether a sample of p has a function that matches.
func hasFrame(p *stacks.Profile, match func(function string) bool) func(stacks.Sample) bool {
	matches := make([]bool, len(p.Frames()))
	for id, frame := range p.Frames() {
		matches[id] = match(frame.Function)
	}
	return func(s stacks.Sample) bool {
		return slices.ContainsFunc(s.Stack, func(id stacks.FrameID) bool { return matches[id] })
	}
}

func negate[T any](test func(T) bool) func(T) bool {
	return func(v T) bool { return !test(v) }
}
