package version

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

// A checkout describes what "git clone --recurse-submodules" of a commit would
// leave on disk, by how it differs from the working tree. Its paths are physical.
type checkout struct {
	root     string
	spelling spelling

	entries map[string]entry // all that it holds
	// files holds what differs from the working tree, with nil for what the
	// checkout lacks. For a symbolic link it holds the target.
	files gotool.Overlay
	// unversioned holds what the working tree has and git does not look into:
	// ignored files and directories, and nested repositories.
	unversioned pathSet
	// inputs holds the unversioned files that the build reads, if it may.
	inputs pathSet
	// absent lists the submodules that have never been cloned here.
	absent []string
}

// read adds a commit of the repository or of a submodule.
func (c *checkout) read(ctx context.Context, repo repository, commit, scratch string) error {
	entries, err := repo.entries(ctx, commit)
	if err != nil {
		return err
	}
	// A submodule that has since been removed has objects, and no work tree.
	suspects := slices.Collect(maps.Keys(entries))
	if exists(repo.path(".git")) || repo.root == c.root {
		if suspects, err = c.inspect(ctx, repo, commit); err != nil {
			return err
		}
	}
	// A line such as "*.txt eol=crlf" changes files whose blobs are the same.
	attributesDiffer := slices.ContainsFunc(suspects, func(name string) bool { return path.Base(name) == ".gitattributes" })
	if attributesDiffer {
		suspects = slices.AppendSeq(suspects, maps.Keys(entries))
	}
	slices.Sort(suspects)

	var held []string
	for _, name := range slices.Compact(suspects) {
		switch e, ok := entries[name]; {
		case ok && e.mode != submoduleMode:
			held = append(held, name)
		case ok:
		case isDir(repo.path(name)):
			c.unversioned[repo.path(name)] = true
		case exists(repo.path(name)) && !source.Within(scratch, repo.path(name)):
			c.files[repo.path(name)] = nil
		}
	}
	if err := c.restore(ctx, repo, commit, held, scratch, attributesDiffer || !isDir(repo.root)); err != nil {
		return err
	}
	for name, e := range entries {
		if e.mode != submoduleMode {
			c.entries[repo.path(name)] = e
		} else if err := c.readSubmodule(ctx, repo, commit, name, e.id, scratch); err != nil {
			return err
		}
	}
	return nil
}

// inspect notes what the work tree ignores, and returns the names that may differ from the commit's.
func (c *checkout) inspect(ctx context.Context, repo repository, commit string) ([]string, error) {
	ignored, err := repo.ignored(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range ignored {
		c.unversioned[path] = true
	}
	return repo.suspects(ctx, commit)
}

// restore records the commit's contents for those names that are otherwise on disk.
func (c *checkout) restore(ctx context.Context, repo repository, commit string, names []string, scratch string, ownAttributes bool) error {
	if len(names) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp(scratch, "extract")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	extracted, err := repo.extract(ctx, commit, names, dir, ownAttributes)
	if err != nil {
		return err
	}
	for _, name := range names {
		old, wasLink, err := readEntry(filepath.Join(extracted, name))
		if err != nil {
			return err
		}
		// Git also suspects a file that was only touched.
		if now, isLink, err := readEntry(repo.path(name)); err != nil || isLink != wasLink || !bytes.Equal(old, now) {
			c.files[repo.path(name)] = old
		}
	}
	return nil
}

// readEntry returns a file's contents, or a symbolic link's target.
func readEntry(path string) (data []byte, isLink bool, err error) {
	if target, err := os.Readlink(path); err == nil {
		return []byte(target), true, nil
	}
	data, err = os.ReadFile(path)
	return data, false, err
}

func (c *checkout) readSubmodule(ctx context.Context, parent repository, parentCommit, name, commit, scratch string) error {
	sub := repository{root: parent.path(name), gitDir: parent.path(name + "/.git")}
	if !exists(sub.gitDir) {
		// The working tree does without a submodule that is not initialised, and so can the checkout.
		if files, err := os.ReadDir(sub.root); err == nil && len(files) == 0 {
			return nil
		}
		if sub.gitDir = parent.submoduleDir(ctx, parentCommit, name); !exists(sub.gitDir) {
			c.absent = append(c.absent, sub.root)
			return nil
		}
	}
	// Its .git is a file that names the directory.
	gitDir, err := sub.git("rev-parse", "--absolute-git-dir").Output(ctx)
	if err != nil {
		return fmt.Errorf("git cannot read the submodule %s: %w", name, err)
	}
	sub.gitDir = filepath.FromSlash(strings.TrimSuffix(string(gitDir), "\n"))
	if _, err := sub.resolve(ctx, commit); err != nil {
		return fmt.Errorf("the submodule %s was at %s, which its clone lacks; run \"git fetch\" in it", name, short(commit))
	}
	return c.read(ctx, sub, commit, scratch)
}

// submoduleDir returns where git keeps the clone of a commit's submodule, which
// outlasts its removal from the working tree. It returns "" if it cannot tell.
func (r repository) submoduleDir(ctx context.Context, commit, name string) string {
	records, _ := r.records(ctx, "config", "-z", "--blob", commit+":.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, record := range records {
		if key, value, _ := strings.Cut(record, "\n"); value == name {
			return filepath.Join(r.gitDir, "modules", strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path"))
		}
	}
	return ""
}

// holds reports whether the commit has a file.
func (c *checkout) holds(path string) bool {
	_, ok := c.entries[path]
	return ok
}

// overlay returns the differences as the go command needs them.
func (c *checkout) overlay() gotool.Overlay {
	overlay := make(gotool.Overlay, len(c.files))
	for path, data := range c.files {
		overlay[c.spelling.logical(path)] = data
	}
	return overlay
}
