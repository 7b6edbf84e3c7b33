package gotool

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/proc"
)

// A Revision is a git commit, held as its differences from the working tree.
//
// Building through an overlay, and not in a copy, keeps what git does not hold:
// ignored generated files, a go.work above the repository, and replacements
// that point outside it. Unchanged packages also stay in the build cache.
// [Revision.Checkout] makes a copy where an overlay cannot do.
type Revision struct {
	Commit string
	// Overlay makes the working tree look like the commit to the go command.
	Overlay Overlay
	// Testdata lists the commit's files under testdata that have since been
	// changed or removed. Programs read those for themselves, past any overlay.
	Testdata []string

	root string
}

// Revision reads a revision of the repository that holds t.Dir. It runs only
// git commands that write nothing, not even to the index.
func (t Tool) Revision(ctx context.Context, name string) (*Revision, error) {
	up, err := git(t.Dir, "rev-parse", "--show-cdup").Output(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("git is needed to read the revision %s, and is not on PATH", name)
	} else if err != nil {
		return nil, fmt.Errorf("git cannot look for the revision %s: %w", name, err)
	}
	r := &Revision{Overlay: Overlay{}, root: filepath.Join(t.Dir, strings.TrimSpace(string(up)))}
	commit, err := git(r.root, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}").Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("git knows no revision %s here; %s", name, r.hint(ctx, name))
	}
	r.Commit = strings.TrimSpace(string(commit))
	if err := r.hideUntracked(ctx); err != nil {
		return nil, err
	}
	if err := r.restoreChanged(ctx); err != nil {
		return nil, err
	}
	// Code from before its module began is built as part of today's.
	if old, differs := r.Overlay[t.Env.GOMOD]; differs && old == nil {
		delete(r.Overlay, t.Env.GOMOD)
		delete(r.Overlay, filepath.Join(filepath.Dir(t.Env.GOMOD), "go.sum"))
	}
	return r, nil
}

// hint says how to come by a revision that git does not know.
func (r *Revision) hint(ctx context.Context, name string) string {
	if _, err := git(r.root, "rev-parse", "--verify", "--quiet", "origin/"+name+"^{commit}").Output(ctx); err == nil {
		return "it does know origin/" + name
	}
	if out, _ := git(r.root, "rev-parse", "--is-shallow-repository").Output(ctx); string(out) == "true\n" {
		return `this is a shallow clone, so fetch it first, as with "git fetch --deepen=50" or "git fetch origin BRANCH:BRANCH"`
	}
	return `"git log --oneline --all" lists those that it does`
}

func git(dir string, args ...string) proc.Command {
	return proc.Command{Path: "git", Args: args, Dir: dir, Env: []string{"GIT_OPTIONAL_LOCKS=0"}}
}

func (r *Revision) hideUntracked(ctx context.Context) error {
	out, err := git(r.root, "ls-files", "-z", "--others", "--exclude-standard").Output(ctx)
	for name := range strings.SplitSeq(string(out), "\x00") {
		compiled := slices.Contains([]string{".go", ".s", ".c", ".cc", ".cpp", ".syso", ".pgo"}, filepath.Ext(name))
		if compiled && !inFolder("vendor", name) {
			r.Overlay[filepath.Join(r.root, name)] = nil
		}
	}
	return err
}

func inFolder(directory, name string) bool { return strings.Contains("/"+name, "/"+directory+"/") }

func (r *Revision) restoreChanged(ctx context.Context) error {
	out, err := git(r.root, "diff-index", "-z", "--raw", "--no-renames", r.Commit, "--").Output(ctx)
	if err != nil {
		return err
	}
	var paths []string
	var blobs strings.Builder
	// Each change is ":oldmode newmode oldblob newblob status" and then a name.
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 2; fields = fields[2:] {
		change, path := strings.Fields(fields[0]), filepath.Join(r.root, fields[1])
		switch wasFile, isFile := strings.HasPrefix(change[0], ":100"), strings.HasPrefix(change[1], "100"); {
		case wasFile:
			paths = append(paths, path)
			blobs.WriteString(change[2] + "\n")
		case isFile && change[4] == "A":
			r.Overlay[path] = nil
		}
	}
	cat := git(r.root, "cat-file", "--batch")
	cat.Stdin = strings.NewReader(blobs.String())
	if out, err = cat.Output(ctx); err != nil {
		return err
	}
	contents := bufio.NewReader(bytes.NewReader(out))
	for _, path := range paths {
		old, err := readBlob(contents)
		if err != nil {
			return fmt.Errorf("reading %s as of %s: %w", path, r.Commit, err)
		}
		// Git also lists files that were only touched.
		if now, err := os.ReadFile(path); err == nil && bytes.Equal(old, now) {
			delete(r.Overlay, path)
			continue
		}
		r.Overlay[path] = old
		if inFolder("testdata", filepath.ToSlash(strings.TrimPrefix(path, r.root))) {
			r.Testdata = append(r.Testdata, path)
		}
	}
	return nil
}

func readBlob(batch *bufio.Reader) ([]byte, error) {
	var id string
	var size int
	if _, err := fmt.Fscanf(batch, "%s blob %d\n", &id, &size); err != nil {
		return nil, err
	}
	data := make([]byte, size+1) // with a newline
	_, err := io.ReadFull(batch, data)
	return data[:size], err
}
