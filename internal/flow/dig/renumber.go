package dig

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/recording/locate"
)

// A renumbering gives a base's frames the positions that their code has now, so
// that subtracting compares a line with itself. Each function is matched apart,
// since it may have moved to another file, or to another checkout.
type renumbering struct {
	base, current *recording.Recording
	present       map[string][]stacks.Frame // by function: a current frame for each file that has it
	moves         map[query.Place]move      // by a function and file of the base
	diffs         map[extentPair][]fate

	// Both are by the place that a frame is given.
	removedLines     map[query.Place]removedLine
	removedFunctions map[query.Place]*locate.File // the base's source
}

// A move puts the frames of one of the base's functions in their present place.
type move func(stacks.Frame) stacks.Frame

// A removedLine is a line that only the base has.
type removedLine struct {
	text   string
	before int // the present line before which it stood
}

// An extent is the lines of a declared function, or of a whole file.
type extent struct {
	file        *locate.File
	first, last int
}

type extentPair struct{ before, after extent }

func (e extent) lines() (lines []string) {
	for n := e.first; n <= e.last; n++ {
		text, _ := e.file.Line(n)
		lines = append(lines, text)
	}
	return lines
}

// extentAround returns the whole file for a line outside any function, such as a variable's.
func extentAround(file *locate.File, line int) extent {
	if first, ok := file.Enclosing(line); ok {
		last, _ := file.Extent(first)
		return extent{file, first, last}
	}
	return extent{file, 1, bytes.Count(file.Text, []byte("\n")) + 1}
}

func newRenumbering(base, current *recording.Recording, profile *stacks.Profile) *renumbering {
	r := &renumbering{
		base: base, current: current, present: map[string][]stacks.Frame{}, moves: map[query.Place]move{}, diffs: map[extentPair][]fate{},
		removedLines: map[query.Place]removedLine{}, removedFunctions: map[query.Place]*locate.File{},
	}
	for _, f := range profile.Frames() {
		if f.Line > 0 && !slices.ContainsFunc(r.present[f.Function], func(g stacks.Frame) bool { return g.File == f.File }) {
			r.present[f.Function] = append(r.present[f.Function], f)
		}
	}
	return r
}

// frame returns one of the base's frames at its present position.
func (r *renumbering) frame(f stacks.Frame) stacks.Frame {
	if f.Line == 0 || f.Function == "" {
		return f
	}
	key := query.Place{Function: f.Function, File: f.File}
	if r.moves[key] == nil {
		r.moves[key] = r.moveOf(f)
	}
	return r.moves[key](f)
}

// counterpart returns a current frame of the same function. Only PKG.init is in several files.
func (r *renumbering) counterpart(f stacks.Frame) (stacks.Frame, bool) {
	frames := r.present[f.Function]
	if i := slices.IndexFunc(frames, func(g stacks.Frame) bool { return path.Base(g.File) == path.Base(f.File) }); i >= 0 {
		return frames[i], true
	}
	if len(frames) == 1 && !strings.HasSuffix(f.Function, ".init") {
		return frames[0], true
	}
	return f, false
}

func (r *renumbering) moveOf(f stacks.Frame) move {
	now, sampled := r.counterpart(f)
	before := profiledSource(r.base, f)
	if before == nil {
		return shiftTo(now)
	}
	old := extentAround(before, f.Line)
	if sampled {
		if after := profiledSource(r.current, now); after != nil {
			return r.through(extentPair{old, extentAround(after, now.Line)}, now.File)
		}
		return shiftTo(now)
	}
	// A function with no cost now may still be there, and is known by its first line.
	if after := r.current.Finder().Find(f.Function, f.File); after != nil {
		heading, _ := before.Line(old.first)
		if first := slices.Index(extentAround(after, 0).lines(), heading); first >= 0 {
			return r.through(extentPair{old, extentAround(after, first+1)}, f.File)
		}
	}
	r.removedFunctions[query.Place{Function: f.Function, File: f.File}] = before
	return func(f stacks.Frame) stacks.Frame {
		f.InBase = true
		return f
	}
}

// profiledSource returns a frame's file if it is the user's and is as it was profiled.
func profiledSource(rec *recording.Recording, f stacks.Frame) *locate.File {
	if !rec.Owns(f) {
		return nil
	}
	file := rec.Finder().Find(f.Function, f.File)
	if file == nil || file.Origin != locate.Stored && !file.Fits(f.Function, f.StartLine, []int{f.Line}) {
		return nil
	}
	return file
}

// shiftTo is for code whose text is unknown: each line keeps its distance from the start of its function.
func shiftTo(now stacks.Frame) move {
	return func(f stacks.Frame) stacks.Frame {
		if f.File = now.File; f.StartLine > 0 && now.StartLine > 0 {
			f.Line, f.StartLine = f.Line-f.StartLine+now.StartLine, now.StartLine
		}
		return f
	}
}

// through follows the diff of two texts, the second of which the current profile calls file.
func (r *renumbering) through(pair extentPair, file string) move {
	if r.diffs[pair] == nil {
		r.diffs[pair] = matchLines(pair.before.lines(), pair.after.lines())
	}
	follow := func(line int) (present int, removed bool) {
		if line < pair.before.first || line > pair.before.last {
			return line, false
		}
		fate := r.diffs[pair][line-pair.before.first]
		return pair.after.first + fate.index, fate.removed
	}
	return func(f stacks.Frame) stacks.Frame {
		f.File = file
		f.StartLine, _ = follow(f.StartLine)
		if line, removed := follow(f.Line); !removed {
			f.Line = line
		} else {
			f.InBase = true
			text, _ := pair.before.file.Line(f.Line)
			r.removedLines[query.Place{Function: f.Function, File: f.File, Line: f.Line, InBase: true}] = removedLine{text, line}
		}
		return f
	}
}
