// Package patch holds changes to the user's files, which can be built, shown and
// mapped to the original lines without touching those files.
//
// [ParseDiff] reads a [Patch] from a unified diff, and [Patch.Diff] writes one.
// Only [Patch.Write] changes anything on disk.
package patch

import (
	"bytes"
	"maps"
	"os"
	"slices"

	"github.com/whet/whet/internal/gotool"
)

// A Patch is a set of changed files. It is immutable, and the zero Patch
// changes nothing.
type Patch struct {
	files map[string]change // by absolute path
}

// A change holds a file's contents as first read and as patched. Nil stands
// for a file that does not exist.
type change struct {
	before, after []byte
}

// Files returns the absolute paths of the files that p changes, sorted.
func (p Patch) Files() []string {
	return slices.Sorted(maps.Keys(p.files))
}

// Empty reports whether p changes nothing.
func (p Patch) Empty() bool { return len(p.files) == 0 }

// Equal reports whether p and q leave the same files.
func (p Patch) Equal(q Patch) bool {
	return maps.EqualFunc(p.files, q.files, func(a, b change) bool { return sameContents(a.after, b.after) })
}

// Read returns the contents of a file as p leaves it.
func (p Patch) Read(path string) ([]byte, error) {
	c, ok := p.files[path]
	switch {
	case !ok:
		return os.ReadFile(path)
	case c.after == nil:
		return nil, &os.PathError{Op: "open", Path: path, Err: os.ErrNotExist}
	}
	return c.after, nil
}

// Without returns p less its changes to the files that drop selects.
func (p Patch) Without(drop func(path string) bool) Patch {
	files := maps.Clone(p.files)
	maps.DeleteFunc(files, func(path string, _ change) bool { return drop(path) })
	return Patch{files}
}

// With returns p with one more change. current is the file as p leaves it, and
// nil stands for a file that does not exist.
func (p Patch) With(path string, current, next []byte) Patch {
	files := make(map[string]change, len(p.files)+1)
	maps.Copy(files, p.files)
	c, ok := files[path]
	if !ok {
		c.before = current
	}
	c.after = next
	if sameContents(c.before, c.after) {
		delete(files, path)
	} else {
		files[path] = c
	}
	return Patch{files}
}

// Since returns what p changes in the files as an earlier patch leaves them.
func (p Patch) Since(earlier Patch) Patch {
	var step Patch
	for path, c := range p.files {
		was := c.before
		if e, ok := earlier.files[path]; ok {
			was = e.after
		}
		step = step.With(path, was, c.after)
	}
	for path, e := range earlier.files {
		if _, ok := p.files[path]; !ok {
			step = step.With(path, e.after, e.before)
		}
	}
	return step
}

// sameContents tells an empty file from an absent one, as bytes.Equal does not.
func sameContents(a, b []byte) bool {
	return (a == nil) == (b == nil) && bytes.Equal(a, b)
}

// Overlay returns p as the go command needs it.
func (p Patch) Overlay() gotool.Overlay {
	overlay := make(gotool.Overlay, len(p.files))
	for path, c := range p.files {
		overlay[path] = c.after
	}
	return overlay
}
