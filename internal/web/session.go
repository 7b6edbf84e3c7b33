package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/unit"
)

type session struct {
	ID       string        `json:"id"`
	Title    string        `json:"title"`
	Run      *runEntry     `json:"run,omitempty"`
	Details  []string      `json:"details"`
	Views    []string      `json:"views"`
	Profiles []profileKind `json:"profiles"`
}

type profileKind struct {
	Kind  string   `json:"kind"`
	Types []string `json:"types"` // the default first
}

// session says what a source is, and which views have data.
func (s *Site) session(q question) (any, error) {
	src := q.source
	answer := &session{ID: src.id, Title: src.title}
	var err error
	if answer.Profiles, err = src.profileKinds(); err != nil {
		return nil, err
	}
	show := func(has bool, views ...string) {
		if has {
			answer.Views = append(answer.Views, views...)
		}
	}
	show(src.rec != nil, "overview")
	for _, view := range resultViews() {
		show(src.results[view[0]] != nil, view[0])
	}
	show(len(answer.Profiles) > 0, "flame", "graph", "top", "source")
	show(src.lanes != nil, "timeline")
	show(src.report.GC != nil, "gc")
	show(true, "runs")

	if run := src.run; run != nil {
		answer.Run = &runEntry{}
		answer.Run.ID, answer.Run.Created = run.ID, run.Created
		machine := fmt.Sprintf("%s/%s, %s", run.Machine.OS, run.Machine.Arch, unit.Plural(run.Machine.Cores, "core"))
		commit, dirty, _ := strings.Cut(run.Revision, "-")
		answer.Details = slices.DeleteFunc([]string{
			s.commandOf(run), strings.Join(run.Flags, " "), run.Toolchain, machine,
			strings.TrimSpace(commit[:min(len(commit), 8)] + " " + dirty),
		}, func(detail string) bool { return detail == "" })
	}
	return answer, nil
}

func (src *source) profileKinds() (kinds []profileKind, err error) {
	if src.rec == nil || src.rec.HasTrace() && src.lanes == nil {
		return nil, nil
	}
	all := src.rec.Kinds()
	for i, kind := range all {
		p, err := src.rec.Profile(kind)
		if err != nil {
			return nil, err
		}
		if p.Len() == 0 && i > 0 {
			continue
		}
		var types []string
		for j, t := range p.Types {
			// Both have all four types. Each is offered for the two that it is best at.
			inUse := strings.HasPrefix(t.Name, "inuse_")
			switch {
			case kind == execution.Allocs && inUse && slices.Contains(all, execution.Heap):
			case kind == execution.Heap && !inUse && slices.Contains(all, execution.Allocs):
			case j == p.DefaultIndex() || strings.HasSuffix(t.Name, "_space"):
				types = slices.Insert(types, 0, t.Name)
			default:
				types = append(types, t.Name)
			}
		}
		if len(types) > 0 {
			kinds = append(kinds, profileKind{kind, types})
		}
	}
	return kinds, nil
}
