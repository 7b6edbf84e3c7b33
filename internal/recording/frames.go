package recording

import (
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// Unnamed reports whether most of a profile is in stacks that have only
// addresses, so that nothing can be said of its lines, and gives the warning for that.
func Unnamed(p *stacks.Profile) (finding.Warning, bool) {
	named := make([]bool, len(p.Frames()))
	for id, f := range p.Frames() {
		named[id] = f.Function != ""
	}
	if !slices.Contains(named, false) {
		return finding.Warning{}, false
	}
	index := p.DefaultIndex()
	total := p.Magnitude(index)
	var unnamed, rest int64
	for s := range p.Samples() {
		value := max(s.Values[index], -s.Values[index])
		if len(s.Stack) > 0 && !slices.ContainsFunc(s.Stack, func(id stacks.FrameID) bool { return named[id] }) {
			unnamed += value
		} else if rest += value; rest > total/2 {
			break
		}
	}
	return finding.Warningf("no-symbols", "The profile has addresses but no names. \"go tool pprof -proto BINARY PROFILE\" writes one that has both."),
		unnamed > total/2
}

// PlaceVariables returns a profile in which the initialisers of the user's
// package-level variables are in their own files.
//
// The compiler puts them all in one function, PKG.init, and the pprof format has
// one file for each function. So the line of each is right, but its file may be another's.
func (r *Recording) PlaceVariables(p *stacks.Profile) *stacks.Profile {
	if r.summary != nil && !r.summary.Remote { // whet run knew the true files, and stored those
		return p
	}
	misplaced := func(f stacks.Frame) bool {
		if f.Line == 0 || !strings.HasSuffix(f.Function, ".init") {
			return false
		}
		return source.Symbol(f.Function).Name() == "init" && r.Owns(f) // and not a method, T.init
	}
	if !slices.ContainsFunc(p.Frames(), misplaced) {
		return p
	}
	return p.EditFrames(func(f stacks.Frame) stacks.Frame {
		if misplaced(f) {
			f.File, f.Line = r.Finder().Initialiser(f.Function, f.File, f.Line)
			f.StartLine = 0
		}
		return f
	})
}
