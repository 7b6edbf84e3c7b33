package gotool

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Checkout is a revision in the form in which it is built.
type Checkout struct {
	Tool Tool // builds the revision
	// Head builds the working tree. Go's cache does not notice a change in a C
	// file that is included from another directory, and this tool makes it.
	Head Tool

	root, tree string // the repository, and where Tool finds the revision's files
}

// Place returns the name by which c.Tool knows a path of the working tree.
func (c Checkout) Place(path string) string { return move(path, c.root, c.tree) }

// Origin is the reverse of [Checkout.Place].
func (c Checkout) Origin(path string) string { return move(path, c.tree, c.root) }

func move(path, from, to string) string {
	if rel, err := filepath.Rel(from, path); err == nil && filepath.IsLocal(rel) {
		return filepath.Join(to, rel)
	}
	return path
}

// Checkout prepares to build the packages that patterns match, and their tests,
// as they were at the revision. The C compiler reads included files past any
// overlay, and go reads vendor/modules.txt so; if one of those has changed, the
// revision is copied under scratch.
func (r *Revision) Checkout(ctx context.Context, t Tool, scratch string, patterns ...string) (Checkout, error) {
	c := Checkout{Tool: t.WithOverlay(r.Overlay), Head: t, root: r.root, tree: r.root}
	stamps, err := r.cgoStamps(ctx, t, patterns)
	if err != nil || len(stamps) == 0 && !r.changesVendoring(t.Env) {
		return c, err
	}
	if filepath.IsAbs(t.Env.GOWORK) && move(t.Env.GOWORK, r.root, scratch) == t.Env.GOWORK {
		return c, fmt.Errorf("at %s C files or vendored modules differ, so it must be built in a copy, where %s does not apply; set GOWORK=off", r.Commit[:12], t.Env.GOWORK)
	}
	if c.tree, err = r.export(ctx, scratch); err != nil {
		return c, err
	}
	if _, err := os.Stat(c.Place(t.Env.GOMOD)); err != nil {
		for _, name := range []string{t.Env.GOMOD, filepath.Join(filepath.Dir(t.Env.GOMOD), "go.sum")} {
			_ = os.Symlink(name, c.Place(name)) // as with an overlay; else go says what is missing
		}
	}
	c.Tool, c.Head = t.In(c.Place(t.Dir)), t.WithOverlay(stamps)
	if t.Env.GOWORK != "off" {
		c.Tool = c.Tool.WithEnv("GOWORK=auto")
	}
	return c, nil
}

func (r *Revision) changesVendoring(env Env) bool {
	return slices.ContainsFunc([]string{env.GOMOD, env.GOWORK}, func(file string) bool {
		_, changed := r.Overlay[filepath.Join(filepath.Dir(file), "vendor", "modules.txt")]
		return changed
	})
}

// cgoStamps returns a file for each of the repository's cgo packages in the
// build, which holds a digest of the C files that differ from the revision's.
// It returns none if none does.
func (r *Revision) cgoStamps(ctx context.Context, t Tool, patterns []string) (Overlay, error) {
	changed := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Overlay)), func(name string) bool { return !ForCCompiler(name) })
	if len(changed) == 0 {
		return nil, nil
	}
	digest := sha256.New()
	for _, name := range changed {
		text, _ := os.ReadFile(name) // it may have been removed
		fmt.Fprintf(digest, "%s %x\n", name, sha256.Sum256(text))
	}
	deps, err := t.ListDeps(ctx, true, patterns...)
	stamps := Overlay{}
	for _, pkg := range deps {
		if rel, err := filepath.Rel(r.root, pkg.Dir); err == nil && filepath.IsLocal(rel) && len(pkg.CgoFiles) > 0 {
			stamps[filepath.Join(pkg.Dir, "whet_stamp.go")] = fmt.Appendf(nil, "package %s // %s %x\n", pkg.Name, r.Commit, digest.Sum(nil))
		}
	}
	return stamps, err
}

// Export writes the commit's files under scratch, and returns a function that
// gives the place there of a directory of the working tree.
func (r *Revision) Export(ctx context.Context, scratch string) (locate func(dir string) string, err error) {
	tree, err := r.export(ctx, scratch)
	return func(dir string) string { return move(dir, r.root, tree) }, err
}

func (r *Revision) export(ctx context.Context, scratch string) (tree string, err error) {
	if scratch, err = os.MkdirTemp(scratch, "revision"); err != nil {
		return "", err
	}
	tree = filepath.Join(scratch, "tree")
	for _, args := range [][]string{
		{"read-tree", r.Commit},
		{"checkout-index", "--all", "--prefix=" + filepath.ToSlash(tree) + "/"},
	} {
		cmd := git(r.root, slices.Concat([]string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"}, args)...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
		if _, err := cmd.Output(ctx); err != nil {
			return "", err
		}
	}
	return tree, r.linkUnversioned(ctx, tree)
}

// linkUnversioned lends a copy what no commit holds: ignored files and submodules.
func (r *Revision) linkUnversioned(ctx context.Context, tree string) error {
	ignored, err := git(r.root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").Output(ctx)
	if err != nil {
		return err
	}
	names := strings.Split(string(ignored), "\x00")
	tracked, err := git(r.root, "ls-files", "-z", "--stage").Output(ctx)
	for entry := range strings.SplitSeq(string(tracked), "\x00") {
		if _, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			_ = os.Remove(filepath.Join(tree, name)) // the empty directory that stands for it
			names = append(names, name)
		}
	}
	for _, name := range names {
		// This fails where the commit has a file of its own, or lacks the directory.
		_ = os.Symlink(filepath.Join(r.root, name), filepath.Join(tree, name))
	}
	return err
}
