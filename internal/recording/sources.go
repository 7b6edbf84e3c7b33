package recording

import (
	"slices"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording/locate"
)

// Finder returns what finds the recording's source files.
func (r *Recording) Finder() *locate.Finder {
	if r.finder == nil {
		r.finder = locate.NewFinder(r.Run)
	}
	return r.finder
}

// Source returns where a file named in a profile is, and its text. If it cannot
// be found as it was, it returns the name as it is and no text.
func (r *Recording) Source(file string) (path string, text []byte) {
	if known, ok := r.sources[file]; ok {
		return known.Path, known.Text
	}
	if r.sources == nil {
		r.sources = map[string]*locate.File{}
	}
	frames := r.framesIn(file)
	function := ""
	if len(frames) > 0 {
		function = frames[0].Function
	}
	found := r.Finder().Find(function, file)
	misfit := func(f stacks.Frame) bool { return !found.Fits(f.Function, f.StartLine, []int{f.Line}) }
	if found == nil {
		found = &locate.File{Path: file}
	} else if found.Origin != locate.Stored && slices.ContainsFunc(frames, misfit) {
		r.Warnings = append(r.Warnings, finding.Warningf("source-changed", "%s has changed since %s was recorded, so its lines are not shown.", found.Path, r.Title))
		found = &locate.File{Path: found.Path}
	}
	r.sources[file] = found
	return found.Path, found.Text
}

// framesIn returns a file's frames in the profiles that have been read.
func (r *Recording) framesIn(file string) (frames []stacks.Frame) {
	for _, kind := range r.Kinds() {
		if p := r.profiles[kind]; p != nil {
			for _, f := range p.Frames() {
				if f.File == file {
					frames = append(frames, f)
				}
			}
		}
	}
	return frames
}
