package web

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/flow/inspect"
	"github.com/whet/whet/internal/lanes"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

type report struct {
	inspect.Report
	Evidence []evidence `json:"evidence"` // for each finding
}

// evidence says where the other views show a finding.
type evidence struct {
	Function string        `json:"function,omitempty"` // as the profile names it
	Profile  string        `json:"profile,omitempty"`
	Type     string        `json:"type,omitempty"`
	Lines    []excerptLine `json:"lines"`
	Moment   *lanes.Moment `json:"moment,omitempty"`
}

type excerptLine struct {
	Line   int    `json:"line"`
	Source string `json:"source"`
}

// excerptReach is how many lines are shown on each side of a finding's.
const excerptReach = 2

func (s *Site) report(q question) (any, error) {
	src := q.source
	if src.rec == nil {
		return nil, errors.New("this source has nothing to diagnose")
	}
	kinds, err := src.profileKinds()
	answer := &report{Report: src.report}
	for _, f := range src.report.Findings {
		answer.Evidence = append(answer.Evidence, src.evidence(f, kinds))
	}
	return answer, err
}

// A comparison is the lines that account for the difference from a base.
type comparison struct {
	*inspect.Comparison
	Scales []scale `json:"scales"` // for each difference
}

func (s *Site) comparison(q question) (any, error) {
	base, err := s.baseOf(q)
	if err != nil {
		return nil, err
	}
	if base == nil || q.source.rec == nil {
		return nil, errors.New("a comparison needs two recordings with profiles")
	}
	var answer comparison
	if answer.Comparison, err = inspect.CompareRecordings(base, q.source.rec); err != nil {
		return nil, err
	}
	for _, d := range answer.Differences {
		answer.Scales = append(answer.Scales, scaleOf(d.Measure))
	}
	return answer, nil
}

func (src *source) evidence(f finding.Finding, kinds []profileKind) (e evidence) {
	// A finding has the file's path on this machine, and the recording its own name for it.
	sameFile := func(recorded string) bool {
		if path.Base(recorded) != filepath.Base(f.File) {
			return false
		}
		file := src.rec.Finder().Find(f.Function, recorded)
		return recorded == f.File || file != nil && file.Path == f.File
	}
	if src.lanes != nil {
		e.Moment = src.lanes.Moment(f, sameFile)
	}
	recorded := f.File
	telling := tellingKind(f)
	first := slices.DeleteFunc(slices.Clone(kinds), func(k profileKind) bool { return k.Kind != telling })
	for _, k := range append(first, kinds...) {
		p, _ := src.rec.Profile(k.Kind) // it was read to list its types
		at := slices.IndexFunc(p.Frames(), func(frame stacks.Frame) bool { return frame.Line == f.Line && f.Line > 0 && sameFile(frame.File) })
		if at >= 0 {
			e.Function, e.Profile, e.Type, recorded = p.Frames()[at].Name(), k.Kind, k.Types[0], p.Frames()[at].File
			break
		}
	}
	// With no Source, the diagnosis found that the file is missing or has changed.
	if file := src.rec.Finder().Find(f.Function, recorded); file != nil && f.Source != "" {
		for n := f.Line - excerptReach; n <= f.Line+excerptReach; n++ {
			if text, ok := file.Line(n); ok {
				e.Lines = append(e.Lines, excerptLine{n, text})
			}
		}
	}
	return e
}

// tellingKind returns the kind of profile that a finding's cost is from, or "" for the first.
func tellingKind(f finding.Finding) string {
	switch {
	case f.Kind == finding.RetainedMemory:
		return execution.Heap
	case f.Kind == finding.LockContention || f.Kind == finding.ChannelWait:
		return execution.Block
	case strings.Contains(f.Cost, "alloc"):
		return execution.Allocs
	}
	return ""
}
