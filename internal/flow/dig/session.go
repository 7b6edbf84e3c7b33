// Package dig answers queries about recordings: top, peek, list, disasm
// and export.
package dig

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/executable"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
)

// A Request says what to look at.
type Request struct {
	Sources     []string // summed; none means the last run
	BaseSources []string // summed and subtracted
	Kind        string   // of profile, where a source has several
	query.Options

	OwnCode       bool     // charge other code's cost to the user's
	FunctionsOnly bool     // no file or line will be shown, so no source need be read
	MaxFunctions  int      // that a pattern may select; 0 for all
	SourcePath    []string // more directories in which to look for source files
	Binary        string   // the executable that was profiled

	// Logs, if not nil, remembers what the compiler said, for later sessions on one recording.
	Logs Logs
}

// Context is what every result says about its origin.
type Context struct {
	Title      string            `json:"title"`
	OtherTypes []string          `json:"other_types"` // that the sources could show instead
	OtherKinds []string          `json:"other_profiles"`
	Warnings   []finding.Warning `json:"warnings"`

	// PerOperation says that the base's benchmarks were scaled to the same numbers of iterations.
	PerOperation bool `json:"per_operation,omitempty"`
}

// Progress is told of slow work.
type Progress interface {
	Step(format string, args ...any)
}

// A Session is some sources, read and filtered.
type Session struct {
	Context

	request  Request
	sampled  *recording.Sampled
	finder   *locate.Finder
	view     *query.View
	moved    *renumbering // of the base's lines; nil without one
	progress Progress
}

// Open reads the sources of a request.
func Open(runs store.Store, request Request, progress Progress) (*Session, error) {
	// go tool pprof takes the executable before the profiles.
	if len(request.Sources) > 1 && executable.Is(request.Sources[0]) {
		request.Binary, request.Sources = request.Sources[0], request.Sources[1:]
	}
	return open(request, progress, func(refs []string, choice recording.Choice) (*recording.Sampled, error) {
		return recording.OpenSampled(runs, refs, choice)
	})
}

func open(request Request, progress Progress, read func([]string, recording.Choice) (*recording.Sampled, error)) (*Session, error) {
	choice := recording.Choice{Kind: request.Kind, SampleType: request.SampleIndex}
	sampled, err := read(request.Sources, choice)
	if err != nil {
		return nil, err
	}
	s := &Session{request: request, sampled: sampled, finder: sampled.First.Finder(), progress: progress}
	s.finder.Prefer(request.SourcePath)
	s.Warnings = sampled.Warnings
	options, profile := request.Options, sampled.Profile
	index, _ := sampled.Profile.SelectIndex(request.SampleIndex) // NewView says if it is wrong
	var baseRecording *recording.Recording
	if len(request.BaseSources) > 0 {
		// The base must be of the same kind, even if it has more to choose from.
		choice.SampleType = sampled.Profile.Types[index].Name
		base, err := read(request.BaseSources, choice)
		if err != nil {
			return nil, err
		}
		baseRecording, options.Base, s.Warnings = base.First, base.Profile, append(s.Warnings, base.Warnings...)
		if !options.Normalize && growsWithIterations(choice.SampleType) {
			if p, scaled, ok := s.perOperation(sampled, base); ok {
				profile, options.Base, s.PerOperation = p, scaled, true
			}
		}
	}
	if !request.FunctionsOnly {
		if profile = sampled.First.PlaceVariables(profile); options.Base != nil {
			s.moved = newRenumbering(baseRecording, sampled.First, profile)
			options.Base = baseRecording.PlaceVariables(options.Base).EditFrames(s.moved.frame)
		}
	}
	if request.OwnCode {
		options.Own = sampled.First.Owns
	}
	if s.view, err = query.NewView(profile, options); err != nil {
		return nil, err
	}
	s.describe()
	return s, nil
}

func (s *Session) describe() {
	v := s.view
	s.Title = fmt.Sprintf("%s: %s %s", s.sampled.Name, v.Format(v.Total), v.Type)
	if bases := strings.Join(s.request.BaseSources, " + "); s.request.DiffBase {
		s.Title = fmt.Sprintf("%s less %s, as shares of its %s %s", s.sampled.Name, bases, v.Format(v.Total), v.Type)
	} else if bases != "" {
		s.Title = fmt.Sprintf("%s less %s: %s %s of differences", s.sampled.Name, bases, v.Format(v.Total), v.Type)
	} else if v.Profile.Duration > 0 {
		s.Title += " over " + unit.Duration(v.Profile.Duration)
	}
	if s.PerOperation {
		s.Title += ", with the base scaled to the same number of operations"
	}
	if kept := v.Profile.Total(v.Index); kept != v.Total && !v.Diff {
		s.Title += fmt.Sprintf(", of which the filters keep %s (%s)", v.Format(kept), unit.Percent(v.Share(kept)))
	}
	for _, t := range v.Profile.Types {
		if t.Name != v.Type {
			s.OtherTypes = append(s.OtherTypes, t.Name)
		}
	}
	// A heap profile in a file counts as both allocs and heap, which is no choice.
	if first := s.sampled.First; first.Run != nil || !slices.Contains(first.Kinds(), execution.Heap) {
		s.OtherKinds = slices.DeleteFunc(first.Kinds(), func(kind string) bool { return kind == s.sampled.Kind })
	}

	for _, option := range v.Unmatched {
		if option == "own" {
			s.warn(finding.Warningf("no-match", "--own found none of your code in the profile, so each stack is charged to its outermost function."))
		} else {
			s.warn(finding.Warningf("no-match", "--%s matched nothing.", option))
		}
	}
	if v.Total == 0 && len(s.request.BaseSources) == 0 {
		s.warn(finding.Warningf("no-samples", "The profile has no %s: the program may have been idle, or too brief.", v.Type))
	}
	if warning, unnamed := recording.Unnamed(s.sampled.Profile); unnamed {
		s.warn(warning)
	}
}

// warn adds a warning, unless it has been given already.
func (s *Session) warn(w finding.Warning) {
	if !slices.Contains(s.Warnings, w) {
		s.Warnings = append(s.Warnings, w)
	}
}

// recorded returns when the profile ended, or zero if that is unknown.
func (s *Session) recorded() time.Time {
	p := s.view.Profile
	if p.Time.IsZero() {
		return p.Time
	}
	return p.Time.Add(p.Duration)
}

// limited keeps the first of the functions that a pattern selected.
func limited[F any](s *Session, functions []F) []F {
	if limit := s.request.MaxFunctions; limit > 0 && len(functions) > limit {
		s.warn(finding.Warningf("trimmed", "%d functions match, and only the costliest %d are shown.", len(functions), limit))
		return functions[:limit]
	}
	return functions
}
