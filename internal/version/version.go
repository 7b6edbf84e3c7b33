// Package version holds the states of the user's code that whet builds and
// compares: the working tree, a git revision, and either with files laid over it.
//
// Every path in this package's API is an absolute path of the working tree, as
// the go command spells it there. Nothing here writes to the working tree, or to
// git's index or references.
package version

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

// A Version is one state of the code, held as its differences from the working
// tree. It is built in place through an overlay, so that unchanged packages stay
// in the build cache, or in a copy where an overlay would not give the same build.
type Version struct {
	Name   string      // as the user gave it
	Commit string      // "" for the working tree
	Tool   gotool.Tool // builds it
	// Scratch is a directory for copies, which the caller removes.
	Scratch string
	// Warnings name the files outside git that this version takes or leaves out.
	Warnings []finding.Warning

	checkout *checkout      // nil for the working tree
	laid     gotool.Overlay // by With
	built    *tree          // the copy that Tool works in; nil if it works in place
	run      *lazyTree      // the copy that tests run in
	head     gotool.Tool
}

// WorkingTree returns the code as it is on disk. Set Scratch before asking for
// the [Version.RunDir] of a version with other data files laid over it.
func WorkingTree(tool gotool.Tool) *Version {
	return &Version{Name: "the working tree", Tool: tool, head: tool, run: new(lazyTree)}
}

// Head returns the working tree, to be compared with v. Go's build cache does
// not notice a change in a C file that is included from another directory, so
// unlike a plain [WorkingTree] it is rebuilt if such a file differs from v's.
func (v *Version) Head() *Version {
	head := WorkingTree(v.head)
	head.Scratch = v.Scratch
	return head
}

// With returns v with files laid over it. Nil contents hide a file.
func (v *Version) With(files gotool.Overlay) *Version {
	with := *v
	with.laid, with.run = gotool.Overlay{}, new(lazyTree)
	maps.Copy(with.laid, v.laid)
	maps.Copy(with.laid, files)
	with.Tool = v.Tool.WithOverlay(v.placeAll(files))
	return &with
}

// Place returns the name by which v.Tool finds a path: the path itself, unless v
// is built in a copy.
func (v *Version) Place(path string) string {
	if v.built == nil {
		return path
	}
	return v.built.place(path)
}

// Origin is the reverse of [Version.Place].
func (v *Version) Origin(path string) string {
	if v.built == nil {
		return path
	}
	return v.built.origin(path)
}

func (v *Version) placeAll(files gotool.Overlay) gotool.Overlay {
	placed := make(gotool.Overlay, len(files))
	for path, data := range files {
		placed[v.Place(path)] = data
	}
	return placed
}

// ReadFile returns a file's contents, or [fs.ErrNotExist] if v lacks the file.
func (v *Version) ReadFile(path string) ([]byte, error) {
	return v.Tool.Overlay.ReadFile(v.Place(path))
}

// Has reports whether v has a file.
func (v *Version) Has(path string) bool {
	if data, ok := v.Tool.Overlay[v.Place(path)]; ok {
		return data != nil
	}
	_, err := os.Lstat(v.Place(path))
	return !errors.Is(err, fs.ErrNotExist)
}

// differences returns the paths at which v may differ from the working tree.
func (v *Version) differences() []string {
	paths := slices.Collect(maps.Keys(v.laid))
	if v.checkout == nil {
		return paths
	}
	for path := range v.checkout.files {
		paths = append(paths, v.checkout.spelling.logical(path))
	}
	// A link that has not changed may lead to a file that has.
	for path, e := range v.checkout.entries {
		if e.mode == linkMode && v.built != nil {
			paths = append(paths, v.checkout.spelling.logical(path))
		}
	}
	return paths
}

// Changed returns the files that differ between two versions, sorted. It lists a
// file that git ignores only if a build reads it.
func Changed(base, head *Version) []string {
	paths := slices.Concat(base.differences(), head.differences())
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		if base.Has(path) != head.Has(path) {
			return false
		}
		return bytes.Equal(base.contents(path), head.contents(path))
	})
}

// ChangedTests returns head's test files and test data of the package in dir,
// where they differ from base's, to lay over base.
func ChangedTests(base, head *Version, dir string) gotool.Overlay {
	tests := gotool.Overlay{}
	for _, name := range Changed(base, head) {
		// The tests may embed their data.
		if filepath.Dir(name) == dir && strings.HasSuffix(name, "_test.go") || source.Within(filepath.Join(dir, "testdata"), name) {
			tests[name], _ = head.ReadFile(name) // nil hides one that has gone
		}
	}
	return tests
}

// contents returns a file's contents or, for a link to a directory, where it leads.
func (v *Version) contents(path string) []byte {
	data, err := v.ReadFile(path)
	if target := linkTarget(v.Place(path)); err != nil && target != "" {
		return []byte(v.Origin(target))
	}
	return data
}
