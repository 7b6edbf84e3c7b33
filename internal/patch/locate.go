package patch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/source"
)

// applyDiffs finds the files that the diffs mean, as someone does who tries
// patch -p1, -p0 and so on in each directory from dir upwards.
func applyDiffs(diffs []fileDiff, dir string) (Patch, error) {
	top := WorkTree(dir)
	var failure error
	for _, place := range locations(diffs, dir, top) {
		// The files have been found and do not match. What matches further out is the copy.
		if failure != nil && !place.within(diffs, project(dir)) {
			continue
		}
		p, err := place.apply(diffs)
		if err == nil {
			return p, nil
		} else if failure == nil {
			failure = err
		}
	}
	if failure != nil {
		return Patch{}, failure
	}
	if i := slices.IndexFunc(diffs, func(d fileDiff) bool { return len(locations([]fileDiff{d}, dir, top)) == 0 }); i >= 0 {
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

// A location is a way to read the names in a diff.
type location struct {
	dir    string // where the user is
	root   string // what the names are relative to
	strip  int    // how many of their first elements to drop, such as git's a/ and b/
	useNew bool   // the name after "+++" is the user's file, and the other a copy
}

// maxStrip bounds the depth of a copy's directory.
const maxStrip = 32

// locations returns the readings under which the diffs' files exist, the likeliest first.
func locations(diffs []fileDiff, dir, top string) []location {
	var roots []string
	// Git names files from the top, wherever it is run.
	if ofRepository(diffs) {
		roots = append(roots, top)
	}
	for root := dir; root != filepath.Dir(root); root = filepath.Dir(root) {
		roots = append(roots, root)
	}
	roots = append(roots, top)

	var found []location
	for _, root := range roots {
		for _, strip := range strips(diffs) {
			for _, useNew := range []bool{false, true} {
				if place := (location{dir, root, strip, useNew}); place.holds(diffs) && !slices.Contains(found, place) {
					found = append(found, place)
				}
			}
		}
	}
	if !onlyCreates(diffs) {
		return found
	}
	// A new file exists under no reading, and its directory is then the only evidence.
	i := slices.IndexFunc(found, func(l location) bool {
		return l.strip == found[0].strip && l.within(diffs, project(dir)) && l.directoriesExist(diffs)
	})
	return found[max(i, 0):min(max(i, 0)+1, len(found))]
}

// ofRepository reports whether git made the diffs from one tree, and not with --no-index from two.
func ofRepository(diffs []fileDiff) bool {
	return !slices.ContainsFunc(diffs, func(d fileDiff) bool {
		_, from, _ := strings.Cut(d.from, "/")
		_, to, _ := strings.Cut(d.to, "/")
		return !d.byGit || d.action == edits && from != to
	})
}

func onlyCreates(diffs []fileDiff) bool {
	return !slices.ContainsFunc(diffs, func(d fileDiff) bool { return d.action != creates })
}

// strips returns the numbers of elements that may have to be dropped.
func strips(diffs []fileDiff) []int {
	d := diffs[0]
	counts := []int{1, 0}
	oneName := d.from == d.to || d.from == devNull || d.to == devNull
	if filepath.IsAbs(d.name()) || oneName && !strings.HasPrefix(d.name(), "a/") && !strings.HasPrefix(d.name(), "b/") {
		counts = []int{0, 1}
	}
	// Only a file that exists can show how deep a copy's directory is.
	if !ofRepository(diffs) && !onlyCreates(diffs) {
		for n := 2; n <= min(maxStrip, max(strings.Count(d.from, "/"), strings.Count(d.to, "/"))); n++ {
			counts = append(counts, n)
		}
	}
	return counts
}

// path returns the file that a name stands for, or "" if it is not under the root.
func (l location) path(name string) string {
	for range l.strip {
		_, name, _ = strings.Cut(name, "/")
	}
	if name = filepath.FromSlash(name); filepath.IsAbs(name) {
		// A copy's files have absolute names too.
		if name = physical(name); !source.Within(physical(project(l.dir)), name) {
			return ""
		}
		return asSeenFrom(l.dir, name)
	}
	if !filepath.IsLocal(name) {
		return ""
	}
	if source.Within(l.root, l.dir) {
		return filepath.Join(l.root, name)
	}
	return asSeenFrom(l.dir, filepath.Join(l.root, name))
}

// project returns the outermost of the work tree, workspace and modules that hold dir.
func project(dir string) string {
	top := WorkTree(dir)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if source.Within(dir, top) && (exists(filepath.Join(dir, "go.mod")) || exists(filepath.Join(dir, "go.work"))) {
			top = dir
		}
	}
	return top
}

// paths returns the file that d reads and the one that it leaves; "" for none.
func (l location) paths(d fileDiff) (from, to string) {
	name := d.name()
	// With f.go.orig and f.go, both may exist, and the shorter is the user's.
	if d.to != devNull && (l.useNew || strings.HasPrefix(d.from, d.to)) {
		name = d.to
	}
	switch d.action {
	case creates:
		return "", l.path(name)
	case removes:
		return l.path(name), ""
	case renames, copies:
		return l.path(d.from), l.path(d.to)
	}
	return l.path(name), l.path(name)
}

func exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func (l location) holds(diffs []fileDiff) bool {
	created := make(map[string]bool)
	for _, d := range diffs {
		from, to := l.paths(d)
		if d.action != creates && !exists(from) && !created[from] {
			return false
		}
		if d.action != removes && to == "" {
			return false
		}
		created[to] = to != ""
	}
	return true
}

func (l location) within(diffs []fileDiff, top string) bool {
	return !slices.ContainsFunc(diffs, func(d fileDiff) bool {
		from, to := l.paths(d)
		return !source.Within(physical(top), physical(cmp.Or(from, to)))
	})
}

func (l location) directoriesExist(diffs []fileDiff) bool {
	return !slices.ContainsFunc(diffs, func(d fileDiff) bool {
		_, to := l.paths(d)
		_, err := os.Stat(filepath.Dir(to))
		return err != nil
	})
}

func (l location) apply(diffs []fileDiff) (Patch, error) {
	var p Patch
	for _, d := range diffs {
		from, to := l.paths(d)
		var current []byte
		var err error
		switch d.action {
		case creates:
		case copies: // of the file as it was before the diff
			current, err = os.ReadFile(from)
		default:
			current, err = p.Read(from)
		}
		if err != nil {
			return Patch{}, err
		}
		next, err := applyHunks(current, d.hunks)
		if err != nil {
			return Patch{}, fmt.Errorf("%s: %w", source.Relative(l.dir, cmp.Or(from, to)), err)
		}
		if d.action == edits {
			p = p.With(to, current, next)
			continue
		}
		if d.action == removes || d.action == renames {
			p = p.With(from, current, nil)
		}
		if to != "" {
			if _, err := p.Read(to); !errors.Is(err, fs.ErrNotExist) {
				return Patch{}, fmt.Errorf("it creates %s, which exists already", to)
			}
			p = p.With(to, nil, next)
		}
	}
	if p.Empty() {
		return Patch{}, errors.New("it changes nothing")
	}
	return p, nil
}
