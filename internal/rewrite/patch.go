// Package rewrite turns the edits that rules suggest, and the diffs that people
// write, into patches that can be built without touching the user's files.
//
// [Find] runs the rules on the source as a [Patch] leaves it, and
// [Patch.Apply] adds one match's edits. [ParseDiff] reads a patch from a file.
// Only [Patch.Write] changes anything on disk.
package rewrite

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

// with returns p with one more change. current is the file as p leaves it.
func (p Patch) with(path string, current, next []byte) Patch {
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
