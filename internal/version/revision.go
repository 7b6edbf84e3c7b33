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
	commit, err := repo.resolveOrExplain(ctx, name)
	if err != nil {
		return nil, err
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
	// strays are the modules that a copy takes from the working tree, by an
	// absolute path or a link. They need the overlay after all.
	strays spelling
}

func (b *builder) prepare(ctx context.Context) error {
	c := b.checkout
	c.spelling.addAncestors(b.head.Dir)
	b.restoreModuleFiles()
	// Listing shows what is built, and so whether it can be built in place. Where
	// it cannot even be listed in place, the working tree's packages are a first guess.
	if !b.list(ctx, b.inPlace()) {
		b.list(ctx, b.head)
	}
	if err := b.arrange(ctx); err != nil {
		return err
	}
	if b.built != nil {
		known := len(c.inputs)
		b.list(ctx, b.Tool)
		if len(c.inputs) > known {
			b.built = nil // it has only links for the new ones
		}
		if err := b.arrange(ctx); err != nil {
			return err
		}
	}
	if err := b.omitUnversioned(ctx); err != nil {
		return err
	}
	b.stamp()
	for _, dir := range c.absent {
		b.warn("submodule-absent", "%s has the submodule %s, which was never cloned here, and is built without it.", b.Name, b.describe(dir))
	}
	return nil
}

// inPlace returns the tool that builds the checkout through an overlay. The
// user's own, from GOFLAGS, would apply to any checkout, and so comes last.
func (b *builder) inPlace() gotool.Tool {
	return b.head.WithFlags(b.flags...).WithOverlay(b.checkout.overlay()).WithOverlay(b.head.Overlay)
}

// arrange sets Tool to build the checkout as it now stands.
func (b *builder) arrange(ctx context.Context) error {
	var err error
	switch {
	case b.built != nil:
		err = b.built.hide(b.checkout.files)
	case b.needsCopy():
		b.built, err = b.copy(ctx)
	default:
		b.Tool = b.inPlace()
		return nil
	}
	if err != nil {
		return fmt.Errorf("copying %s: %w", b.Name, err)
	}
	tool := b.head.WithFlags(b.flags...)
	tool.Overlay = b.placeAll(b.head.Overlay)
	for _, stray := range b.strays {
		for path, data := range b.checkout.files {
			if source.Within(stray.physical, path) {
				tool.Overlay[move(path, stray.physical, stray.logical)] = data
			}
		}
	}
	b.Tool, err = b.built.enter(ctx, tool)
	return err
}

// placed returns the patterns as Tool needs them.
func (b *builder) placed() []string {
	patterns := slices.Clone(b.patterns)
	for i, pattern := range patterns {
		patterns[i] = b.Place(pattern)
	}
	return patterns
}

// list finds the repository's packages in a build, the names by which go reaches
// them, and their unversioned inputs. If it fails, the build itself will say why.
func (b *builder) list(ctx context.Context, tool gotool.Tool) (ok bool) {
	c := b.checkout
	all, err := tool.Inputs(ctx, b.placed()...)
	if err != nil {
		return false
	}
	for _, pkg := range all {
		switch {
		case pkg.Module == nil || pkg.Module.Version != "" && pkg.Module.Replace == nil:
		case b.built == nil:
			// A replace or use line may lead into the repository by a link.
			c.spelling.add(pkg.Module.Dir)
		case !source.Within(b.built.dir, pkg.Module.Dir):
			b.strays.add(pkg.Module.Dir)
		}
	}
	b.packages = nil
	for _, pkg := range all {
		if pkg.Dir = c.spelling.physical(b.Origin(pkg.Dir)); source.Within(c.root, pkg.Dir) {
			b.packages = append(b.packages, pkg)
		}
	}
	for _, e := range b.extras() {
		for _, path := range e.files {
			c.inputs[path] = true
		}
	}
	return true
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
