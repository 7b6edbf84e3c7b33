package recording

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/source"
)

// A Choice picks one profile from a source that has several.
type Choice struct {
	Kind       string   // such as "cpu" or "heap"; empty for the first that has SampleType
	SampleType string   // may be empty
	SourcePath []string // more directories in which to look for source files
}

// Sampled is one kind of profile, summed over some sources.
type Sampled struct {
	Name    string // of the sources, for people
	Kind    string
	Profile *stacks.Profile
	Types   []string // the sample types that could have been chosen

	Sources    *locate.Finder
	Compiler   *optlog.Log // nil unless a run stored one
	BuildFlags []string
	Warnings   []finding.Warning

	scope source.Scope
	dirs  []string // in which the executable may be
}

// OpenSampled reads sources and sums the chosen profile of each.
func OpenSampled(ctx context.Context, sources []string, choice Choice) (*Sampled, error) {
	if len(sources) == 0 {
		return nil, errors.New("name a profile")
	}
	s := &Sampled{Name: strings.Join(sources, " + "), Sources: locate.NewFinder(ctx, nil, choice.SourcePath)}
	var profiles []*stacks.Profile
	for _, name := range sources {
		p, err := stacks.ReadFile(name)
		if err != nil {
			return nil, err
		}
		profiles, s.dirs = append(profiles, p), append(s.dirs, filepath.Dir(name))
	}
	var err error
	if s.Profile, err = stacks.Merge(profiles...); err != nil {
		return nil, err
	}
	for _, t := range s.Profile.Types {
		s.Types = append(s.Types, t.Name)
	}
	return s, nil
}

// Owns reports whether a frame is in the user's code.
func (s *Sampled) Owns(f stacks.Frame) bool { return s.scope.Owns(f.Function, f.File) }

// Binaries returns the files that may be a mapping's executable, the likeliest first.
func (s *Sampled) Binaries(m *stacks.Mapping) (names []string) {
	// go test runs its binary from a temporary directory, and leaves a copy here.
	base := path.Base(strings.ReplaceAll(m.File, `\`, "/"))
	for _, dir := range s.dirs {
		names = append(names, filepath.Join(dir, base))
	}
	return append(names, m.File, base)
}
