package profiler

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/agent"
	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// A profileSet holds profiles by kind, in parts that are yet to be merged.
type profileSet map[string][]*stacks.Profile

// fill adds the kinds that s lacks.
func (s profileSet) fill(from profileSet) {
	for kind, parts := range from {
		if s[kind] == nil {
			s[kind] = parts
		}
	}
}

// gather reads what the agent wrote for one process into process and got.
func (r *recorder) gather(j job, p pass, process *execution.Process, got profileSet) error {
	dir := p.plan.Dir
	defer os.RemoveAll(dir)
	if data, err := os.ReadFile(filepath.Join(dir, protocol.ReportFile)); err == nil {
		if err := json.Unmarshal(data, &process.Runtime); err != nil {
			return fmt.Errorf("reading the agent's report: %w", err)
		}
	}
	if p.plan.Trace {
		if err := os.Rename(filepath.Join(dir, protocol.TraceFile), r.draft.Path(execution.TraceFile)); err != nil {
			r.warn("cut-short", "%s left no trace: it ended during initialisation, or traces itself.", j.label)
		}
	}
	profiles := map[string]*stacks.Profile{}
	for _, kind := range p.keeps {
		profile, err := readParts(dir, kind)
		if err != nil {
			return err
		}
		if profile != nil {
			profiles[kind] = withoutAgent(profile)
		} else if process.Runtime.Complete && kind != execution.Leak && !process.Runtime.CPUTaken {
			r.warn("cut-short", "%s could not write its %s profile; is the disk that holds %s full?", j.label, kind, r.work)
		}
	}
	if j.benchmark != "" {
		process.Untimed = dropUntimed(profiles, j, r.build.Layout)
	}
	for kind, profile := range profiles {
		if j.benchmark != "" {
			profile = profile.WithLabel(stacks.Label{Key: execution.BenchmarkLabel, Text: j.benchmark})
		}
		got[kind] = append(got[kind], profile)
	}
	return nil
}

// readParts returns a profile from its file or its segments, or nil.
func readParts(dir, kind string) (*stacks.Profile, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var parts []*stacks.Profile
	for _, entry := range entries {
		name := entry.Name()
		if name == execution.ProfileFile(kind) || strings.HasPrefix(name, kind+"-") && strings.HasSuffix(name, ".pprof") {
			part, err := stacks.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return nil, nil
	}
	return stacks.Merge(parts...)
}

func withoutAgent(p *stacks.Profile) *stacks.Profile {
	agents := make([]bool, len(p.Frames()))
	for id, frame := range p.Frames() {
		agents[id] = agent.Frame(frame.Function)
	}
	return p.Keep(func(s stacks.Sample) bool {
		return !slices.ContainsFunc(s.Stack, func(id stacks.FrameID) bool { return agents[id] })
	})
}
