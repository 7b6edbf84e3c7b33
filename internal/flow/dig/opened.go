package dig

import (
	"slices"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/recording"
)

// Of is [Open] for recordings that are open already, for a caller that asks
// much of them. The request's sources are ignored, and base may be nil.
func Of(rec, base *recording.Recording, request Request, progress Progress) (*Session, error) {
	request.Sources, request.BaseSources = nil, nil
	if base != nil {
		request.BaseSources, request.DiffBase = []string{base.Name()}, true
	}
	return open(request, progress, func(refs []string, choice recording.Choice) (*recording.Sampled, error) {
		if refs != nil {
			return base.Sampled(choice)
		}
		return rec.Sampled(choice)
	})
}

// Fork returns the session with warnings of its own, so that those of one query
// do not show in the next.
func (s *Session) Fork() *Session {
	fork := *s
	fork.Warnings = append([]finding.Warning(nil), s.Warnings...)
	return &fork
}

// Own returns the names of the user's functions and files, sorted.
func (s *Session) Own() (names []string) {
	seen := map[query.Place]bool{}
	for _, f := range s.view.Profile.Frames() {
		if place := (query.Place{Function: f.Function, File: f.File}); !seen[place] {
			if seen[place] = true; s.sampled.First.Owns(f) {
				names = append(names, f.Name(), f.File)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Kind returns the kind of profile that was chosen.
func (s *Session) Kind() string { return s.sampled.Kind }
