package gotool

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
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
	if err != nil {
		return nil, fmt.Errorf("cannot look for the revision %s: %w", name, err)
	}
	r := &Revision{Overlay: Overlay{}, root: filepath.Join(t.Dir, strings.TrimSpace(string(up)))}
	commit, err := git(r.root, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}").Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("git knows no revision %s here; in a shallow clone, fetch it first", name)
	}
	r.Commit = strings.TrimSpace(string(commit))
	if err := r.hideUntracked(ctx); err != nil {
		return nil, err
	}
	return r, r.restoreChanged(ctx)
}

func git(dir string, args ...string) proc.Command {
	return proc.Command{Path: "git", Args: args, Dir: dir, Env: []string{"GIT_OPTIONAL_LOCKS=0"}}
}

func (r *Revision) hideUntracked(ctx context.Context) error {
	out, err := git(r.root, "ls-files", "-z", "--others", "--exclude-standard").Output(ctx)
	for name := range strings.SplitSeq(string(out), "\x00") {
		compiled := slices.Contains([]string{".go", ".s", ".c", ".cc", ".cpp", ".syso", ".pgo"}, filepath.Ext(name))
		if compiled && !within("vendor", name) {
			r.Overlay[filepath.Join(r.root, name)] = nil
		}
	}
	return err
}

func within(directory, name string) bool { return strings.Contains("/"+name, "/"+directory+"/") }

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
		if within("testdata", filepath.ToSlash(strings.TrimPrefix(path, r.root))) {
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

// Export writes the commit's files under scratch, and returns a function that
// gives the place there of a directory of the working tree.
func (r *Revision) Export(ctx context.Context, scratch string) (locate func(dir string) string, err error) {
	tree := filepath.Join(scratch, "tree")
	for _, args := range [][]string{
		{"read-tree", r.Commit},
		{"checkout-index", "--all", "--prefix=" + filepath.ToSlash(tree) + "/"},
	} {
		cmd := git(r.root, slices.Concat([]string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"}, args)...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
		if _, err := cmd.Output(ctx); err != nil {
			return nil, err
		}
	}
	return func(dir string) string { return filepath.Join(tree, strings.TrimPrefix(dir, r.root)) }, nil
}
