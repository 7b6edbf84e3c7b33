package rewrite

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// applyDiffs finds the directory that the diffs' paths are relative to, which is
// the nearest one at or above dir that holds the files they change.
func applyDiffs(diffs []fileDiff, dir string) (Patch, error) {
	for root := dir; ; root = filepath.Dir(root) {
		for _, strip := range []bool{true, false} {
			if place := (location{root, strip}); place.holds(diffs) {
				return place.apply(diffs)
			}
		}
		if filepath.Dir(root) == root {
			break
		}
	}
	if i := slices.IndexFunc(diffs, func(d fileDiff) bool { return !location{dir, true}.holds([]fileDiff{d}) }); i >= 0 {
		diffs = diffs[i:]
	}
	return Patch{}, fmt.Errorf("it changes %s, which is not under %s or a directory above", diffs[0].name(), dir)
}

func (d fileDiff) name() string {
	if d.from == devNull {
		return d.to
	}
	return d.from
}

// A location is a way to read the paths in a diff.
type location struct {
	root  string
	strip bool // drop the first element, such as git's a/ and b/
}

// path returns the file that a name stands for, or "" if it is not under the root.
func (l location) path(name string) string {
	if l.strip {
		_, name, _ = strings.Cut(name, "/")
	}
	if name = filepath.FromSlash(name); !filepath.IsLocal(name) {
		return ""
	}
	return filepath.Join(l.root, name)
}

// paths returns the file that d reads and the one that it leaves; "" for none.
func (l location) paths(d fileDiff) (from, to string) {
	if d.from != devNull {
		from = l.path(d.from)
	}
	if d.to != devNull {
		to = l.path(d.to)
	}
	if !d.rename && from != "" && to != "" {
		// diff -u names two copies of one file, such as x.go.orig and x.go.
		if !exists(from) || exists(to) && len(to) < len(from) {
			return to, to
		}
		return from, from
	}
	return from, to
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (l location) holds(diffs []fileDiff) bool {
	created := make(map[string]bool)
	for _, d := range diffs {
		from, to := l.paths(d)
		if d.from != devNull && !exists(from) && !created[from] || d.to != devNull && to == "" {
			return false
		}
		created[to] = to != ""
	}
	return true
}

func (l location) apply(diffs []fileDiff) (Patch, error) {
	var p Patch
	for _, d := range diffs {
		from, to := l.paths(d)
		var current []byte
		if from != "" {
			var err error
			if current, err = p.Read(from); err != nil {
				return Patch{}, err
			}
		}
		next, err := applyHunks(current, d.hunks)
		if err != nil {
			return Patch{}, fmt.Errorf("%s: %w", d.name(), err)
		}
		if from == to {
			p = p.with(to, current, next)
			continue
		}
		if from != "" {
			p = p.with(from, current, nil)
		}
		if to != "" {
			if _, err := p.Read(to); !errors.Is(err, fs.ErrNotExist) {
				return Patch{}, fmt.Errorf("it creates %s, which exists already", to)
			}
			p = p.with(to, nil, next)
		}
	}
	if p.Empty() {
		return Patch{}, errors.New("it changes nothing")
	}
	return p, nil
}

// applyHunks returns the patched contents, which are never nil.
func applyHunks(contents []byte, hunks []hunk) ([]byte, error) {
	raw := slices.Collect(strings.Lines(string(contents)))
	lines := splitLines(string(contents))
	ending := "\n"
	if usesCRLF(contents) {
		ending = "\r\n"
	}
	out := []byte{}
	done, drift := 0, 0
	for _, h := range hunks {
		at := nearest(lines, h.old, done, h.start+drift)
		if at < 0 {
			if len(h.new) > 0 && nearest(lines, h.new, done, h.start) >= 0 {
				return nil, fmt.Errorf("the hunk at line %d is applied already; whet needs the files as they were before the patch", h.diffLine)
			}
			if nearest(squeezed(lines), squeezed(h.old), done, h.start) >= 0 {
				return nil, fmt.Errorf("the hunk at line %d differs from the file in its spaces or tabs, as happens when a diff is pasted; save the diff itself", h.diffLine)
			}
			return nil, fmt.Errorf("the hunk at line %d does not match the file", h.diffLine)
		}
		out = append(out, strings.Join(raw[done:at], "")...)
		for _, line := range h.new {
			out = append(append(out, line...), ending...)
		}
		done, drift = at+len(h.old), at-h.start
		if h.unterminated && done == len(lines) {
			out = bytes.TrimSuffix(out, []byte(ending))
		}
	}
	return append(out, strings.Join(raw[done:], "")...), nil
}

// squeezed returns lines without their white space.
func squeezed(lines []string) []string {
	bare := make([]string, len(lines))
	for i, line := range lines {
		bare[i] = strings.Join(strings.Fields(line), "")
	}
	return bare
}

func usesCRLF(contents []byte) bool {
	return 2*bytes.Count(contents, []byte("\r\n")) > bytes.Count(contents, []byte("\n"))
}

// nearest returns the index of want in lines that is closest to guess and at
// least from, or -1.
func nearest(lines, want []string, from, guess int) int {
	last := len(lines) - len(want)
	guess = min(max(guess, from), len(lines))
	for distance := 0; guess-distance >= from || guess+distance <= last; distance++ {
		for _, at := range []int{guess - distance, guess + distance} {
			if from <= at && at <= last && slices.Equal(lines[at:at+len(want)], want) {
				return at
			}
		}
	}
	return -1
}
