package version

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/proc"
)

// A repository is a git work tree: the user's, or one of its submodules.
type repository struct {
	root   string // physical
	gitDir string
}

// findRepository returns the repository that holds dir.
func findRepository(ctx context.Context, dir string) (repository, error) {
	out, err := proc.Command{Path: "git", Args: []string{"rev-parse", "--show-toplevel", "--absolute-git-dir"}, Dir: dir}.Output(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return repository{}, errors.New("git is not on PATH")
	} else if err != nil {
		return repository{}, err
	}
	root, gitDir, _ := strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	return repository{filepath.FromSlash(root), filepath.FromSlash(gitDir)}, nil
}

func (r repository) git(args ...string) proc.Command {
	dir := r.root
	if !isDir(dir) { // a submodule that has been removed
		dir = r.gitDir
	}
	// Even a command that only reads would refresh the index, if it could lock it.
	// The places are given because a hook that runs whet sets them for its own repository.
	env := []string{"GIT_OPTIONAL_LOCKS=0", "GIT_DIR=" + r.gitDir, "GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + filepath.Join(r.gitDir, "index")}
	return proc.Command{Path: "git", Args: args, Dir: dir, Env: env}
}

// records runs a command that was given -z, and splits its output.
func (r repository) records(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.git(args...).Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("git %s in %s: %w", args[0], r.root, err)
	}
	return strings.FieldsFunc(string(out), func(c rune) bool { return c == 0 }), nil
}

func (r repository) path(name string) string { return filepath.Join(r.root, name) }

// resolve returns the commit that a revision names.
func (r repository) resolve(ctx context.Context, name string) (string, error) {
	// In a name such as ":/fix", a suffix would be taken for part of the text to find.
	id, err := r.git("rev-parse", "--verify", "--quiet", "--end-of-options", name).Output(ctx)
	if err == nil {
		id, err = r.git("rev-parse", "--verify", "--quiet", strings.TrimSpace(string(id))+"^{commit}").Output(ctx)
	}
	return strings.TrimSpace(string(id)), err
}

// resolveOrExplain is like resolve, and fails with an [*UnknownError].
func (r repository) resolveOrExplain(ctx context.Context, name string) (string, error) {
	commit, err := r.resolve(ctx, name)
	if err != nil {
		return "", &UnknownError{fmt.Sprintf("git knows no revision %s here; %s", name, r.hint(ctx, name))}
	}
	return commit, nil
}

// hint says how to come by a revision that git does not know.
func (r repository) hint(ctx context.Context, name string) string {
	if _, err := r.resolve(ctx, "origin/"+name); err == nil {
		return "it does know origin/" + name
	}
	if out, _ := r.git("rev-parse", "--is-shallow-repository").Output(ctx); string(out) == "true\n" {
		return `this is a shallow clone, so fetch it first, as with "git fetch --deepen=50" or "git fetch origin BRANCH:BRANCH"`
	}
	return `"git log --oneline --all" lists those that it does`
}

// An entry is a file, a symbolic link or a submodule in a commit.
type entry struct{ mode, id string }

const (
	executableMode = "100755"
	linkMode       = "120000"
	submoduleMode  = "160000"
)

// entries returns all that a commit holds, by name.
func (r repository) entries(ctx context.Context, commit string) (map[string]entry, error) {
	records, err := r.records(ctx, "ls-tree", "-r", "-z", commit)
	entries := make(map[string]entry, len(records))
	for _, record := range records {
		about, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about) // mode, type and id
		entries[name] = entry{fields[0], fields[2]}
	}
	return entries, err
}

// suspects returns the names whose state on disk may not be the commit's,
// without reading any file. A nested repository is one name.
func (r repository) suspects(ctx context.Context, commit string) ([]string, error) {
	names, err := r.records(ctx, "diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty", commit, "--")
	if err != nil {
		return nil, err
	}
	records, err := r.records(ctx, "ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard")
	for _, record := range records {
		switch tag, name, _ := strings.Cut(record, " "); tag {
		case "?":
			names = append(names, strings.TrimSuffix(name, "/"))
		case "h", "s", "S":
			// Git was told to assume these unchanged, or to leave them out of a sparse checkout.
			if exists(r.path(name)) {
				names = append(names, name)
			}
		}
	}
	return names, err
}

// ignored returns the paths that git ignores. A wholly ignored directory is one path.
func (r repository) ignored(ctx context.Context) ([]string, error) {
	names, err := r.records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	var paths []string
	for i, name := range names {
		// Git also lists a directory that is not ignored, if it lists all that is in it.
		if !strings.HasSuffix(name, "/") || i+1 == len(names) || !strings.HasPrefix(names[i+1], name) {
			paths = append(paths, r.path(name))
		}
	}
	return paths, err
}

// extract writes some of a commit's files under an empty directory as a checkout
// would, through filters such as Git LFS and with converted line endings, and
// returns where they are. Git takes those rules from the working tree's
// .gitattributes, unless ownAttributes asks for the commit's.
func (r repository) extract(ctx context.Context, commit string, names []string, dir string, ownAttributes bool) (string, error) {
	out := filepath.Join(dir, "files")
	if err := os.Mkdir(out, 0o777); err != nil {
		return "", err
	}
	if ownAttributes {
		r.root = out // a filter that is a script in the working tree is not found from here
	}
	// The index here is a passing one, which none of the user's hooks or settings should hear of.
	settings := []string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + filepath.Join(dir, "hooks")}
	for _, args := range [][]string{
		{"read-tree", "--no-recurse-submodules", commit},
		{"checkout-index", "--force", "-z", "--stdin", "--prefix=" + filepath.ToSlash(out) + "/"},
	} {
		cmd := r.git(slices.Concat(settings, args)...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
		cmd.Stdin = strings.NewReader(strings.Join(names, "\x00"))
		if _, err := cmd.Output(ctx); err != nil {
			// Git does not always say why it could not write, so try to.
			const probeSize = 1 << 20
			return "", fmt.Errorf("git cannot check out %s: %w", short(commit), cmp.Or(os.WriteFile(filepath.Join(dir, "probe"), make([]byte, probeSize), 0o600), err))
		}
	}
	return out, nil
}

// short abbreviates a commit's id, to a length that stays unique in the largest repositories.
func short(commit string) string { return commit[:12] }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
