package version

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

// An UnknownError reports a name that git cannot take for a revision.
type UnknownError struct{ reason string }

func (e *UnknownError) Error() string { return e.reason }

// Revision returns a revision of the repository that holds tool.Dir. It builds
// the packages that patterns match, and their tests, as a clean checkout would.
// The one exception is a file outside git without which they do not build, such
// as ignored generated code: that is taken from the working tree, with a warning.
//
// What lies outside the repository, such as a replaced module, is used as it is.
func Revision(ctx context.Context, tool gotool.Tool, name, scratch string, patterns ...string) (*Version, error) {
	repo, err := findRepository(ctx, tool.Dir)
	if err != nil {
		return nil, &UnknownError{fmt.Sprintf("git cannot look for the revision %s: %v", name, err)}
	}
	commit, err := repo.resolve(ctx, name)
	if err != nil {
		return nil, &UnknownError{fmt.Sprintf("git knows no revision %s here; %s", name, repo.hint(ctx, name))}
	}
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return nil, err
	}
	c := &checkout{root: repo.root, entries: map[string]entry{}, files: gotool.Overlay{}, unversioned: pathSet{}, inputs: pathSet{}}
	if err := c.read(ctx, repo, commit, scratch); err != nil {
		return nil, err
	}
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	v := WorkingTree(tool)
	v.Name, v.Commit, v.Scratch, v.checkout = name, commit, scratch, c
	b := &builder{Version: v, patterns: patterns}
	if err := b.prepare(ctx); err != nil {
		return nil, err
	}
	return v, context.Cause(ctx)
}

// String names a revision and its commit, for a reader.
func (v *Version) String() string {
	switch {
	case v.Commit == "":
		return v.Name
	case strings.HasPrefix(v.Commit, v.Name):
		return short(v.Commit)
	}
	return fmt.Sprintf("%s (%s)", v.Name, short(v.Commit))
}

// A builder works out how to build a revision.
type builder struct {
	*Version
	patterns []string
	flags    []string        // that the revision needs beside the user's
	packages []gotool.Inputs // those of the build that are in the repository
}

func (b *builder) prepare(ctx context.Context) error {
	c := b.checkout
	c.spelling.addAncestors(b.head.Dir)
	b.restoreModuleFiles()
	// Listing shows what is built, and so whether it can be built in place.
	// Where it fails, the build itself will say why.
	for _, step := range []func(context.Context) error{b.arrange, b.list, b.arrange, b.omitUnversioned} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	b.stamp()
	for _, dir := range c.absent {
		b.warn("submodule-absent", "The submodule %s has not been cloned, so %s lacks it. \"git submodule update --init\" fetches it.", b.describe(dir), b.Name)
	}
	return nil
}

// arrange sets Tool to build the checkout as it now stands.
func (b *builder) arrange(ctx context.Context) error {
	user := b.head.Overlay // from GOFLAGS, and so laid over any checkout
	b.Tool = b.head.WithFlags(b.flags...)
	if b.built == nil && !b.needsCopy() {
		b.Tool = b.Tool.WithOverlay(b.checkout.overlay()).WithOverlay(user)
		return nil
	}
	var err error
	if b.built == nil {
		b.built, err = b.copy(ctx)
	} else {
		err = b.built.hide(b.checkout.files)
	}
	if err != nil {
		return fmt.Errorf("copying %s: %w", b.Name, err)
	}
	b.Tool.Overlay = b.placeAll(user)
	b.Tool, err = b.built.enter(ctx, b.Tool)
	return err
}

// recopy makes the copy again, if there is one.
func (b *builder) recopy(ctx context.Context) error {
	if b.built == nil {
		return nil
	}
	b.built = nil
	return b.arrange(ctx)
}

// placed returns the patterns as Tool needs them.
func (b *builder) placed() []string {
	patterns := slices.Clone(b.patterns)
	for i, pattern := range patterns {
		patterns[i] = b.Place(pattern)
	}
	return patterns
}

// list finds the repository's packages in the build, and the names by which go reaches them.
func (b *builder) list(ctx context.Context) error {
	c := b.checkout
	all, _ := b.Tool.Inputs(ctx, b.placed()...)
	b.packages = nil
	for _, pkg := range all {
		// A replace or use line may lead into the repository by a link.
		if pkg.Module != nil && b.built == nil {
			c.spelling.add(pkg.Module.Dir)
		}
	}
	for _, pkg := range all {
		pkg.Dir = c.spelling.physical(b.Origin(pkg.Dir))
		if source.Within(c.root, pkg.Dir) {
			b.packages = append(b.packages, pkg)
		}
	}
	return context.Cause(ctx)
}

// stamp adds a file to each package with C or assembly, on both sides, if a file
// that they may include differs. The build cache knows only of the files in a
// package's own directory, and would otherwise return the other side's build.
func (b *builder) stamp() {
	c := b.checkout
	included := slices.DeleteFunc(slices.Sorted(maps.Keys(c.files)), func(path string) bool { return !gotool.ForCCompiler(path) })
	if len(included) == 0 {
		return
	}
	onDisk := digest(included)
	base, head := gotool.Overlay{}, gotool.Overlay{}
	for _, pkg := range b.packages {
		if !pkg.Native {
			continue
		}
		path := c.spelling.logical(filepath.Join(pkg.Dir, "whet_stamp.go"))
		base[b.Place(path)] = fmt.Appendf(nil, "package %s // %s\n", pkg.Name, b.Commit)
		if isDir(pkg.Dir) {
			head[path] = fmt.Appendf(nil, "package %s // %x\n", pkg.Name, onDisk)
		}
	}
	b.Tool, b.head = b.Tool.WithOverlay(base), b.head.WithOverlay(head)
}

func (b *builder) warn(kind, format string, args ...any) {
	b.Warnings = append(b.Warnings, finding.Warningf(kind, format, args...))
}

// describe names the first few of some physical paths, as the user would.
func (b *builder) describe(paths ...string) string {
	const most = 3
	var names []string
	for _, path := range paths[:min(most, len(paths))] {
		names = append(names, source.Relative(b.head.Dir, b.checkout.spelling.logical(path)))
	}
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-most)
	}
	return strings.Join(names, ", ")
}
