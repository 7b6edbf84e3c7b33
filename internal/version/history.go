package version

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Commit is one commit of a [History].
type Commit struct {
	ID      string    `json:"id"`
	Subject string    `json:"subject"`
	Author  string    `json:"author"`
	Date    time.Time `json:"date"`
	Parents []string  `json:"-"`
}

// Short returns the start of the commit's id.
func (c Commit) Short() string { return short(c.ID) }

// A History reads the commits of a repository.
type History struct{ repo repository }

// OpenHistory returns the history of the repository that holds dir.
func OpenHistory(ctx context.Context, dir string) (History, error) {
	repo, err := findRepository(ctx, dir)
	if err != nil {
		return History{}, fmt.Errorf("there is no git history to read here: %w", err)
	}
	return History{repo}, nil
}

// Commit returns the commit that a revision names.
func (h History) Commit(ctx context.Context, name string) (Commit, error) {
	id, err := h.repo.resolveOrExplain(ctx, name)
	if err != nil {
		return Commit{}, err
	}
	commits, err := h.log(ctx, "--max-count=1", id)
	if err != nil {
		return Commit{}, err
	}
	return commits[0], nil
}

// Line returns a chain of commits, oldest first, each a parent of the next. It
// ends at to, and starts at from or, if that is on another branch, where the two
// branches part. It keeps to first parents where it can, so that a branch which
// was merged is one commit.
func (h History) Line(ctx context.Context, from, to string) ([]Commit, error) {
	fork, err := h.repo.git("merge-base", from, to).Output(ctx)
	if err != nil {
		return nil, fmt.Errorf(`%s and %s have no history in common; in a shallow clone, run "git fetch --unshallow"`, short(from), short(to))
	}
	start, err := h.Commit(ctx, strings.TrimSpace(string(fork)))
	if err != nil {
		return nil, err
	}
	descendants, err := h.log(ctx, "--ancestry-path", start.ID+".."+to)
	if err != nil {
		return nil, err
	}
	byID := map[string]Commit{start.ID: start}
	for _, c := range descendants {
		byID[c.ID] = c
	}
	line := []Commit{byID[to]}
	for last := line[0]; last.ID != start.ID; line = append(line, last) {
		// Every descendant of start has a parent that is one too, or is start.
		last = byID[last.Parents[slices.IndexFunc(last.Parents, func(id string) bool { return byID[id].ID != "" })]]
	}
	slices.Reverse(line)
	return line, nil
}

// Files returns the paths that differ between two commits, from the repository's root.
func (h History) Files(ctx context.Context, from, to string) ([]string, error) {
	return h.repo.records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to)
}

// log uses rev-list, whose output no setting of the user's can change.
func (h History) log(ctx context.Context, args ...string) ([]Commit, error) {
	const fields = 5
	out, err := h.repo.git(slices.Concat([]string{"rev-list", "--encoding=UTF-8", "--format=%H%x00%P%x00%an%x00%aI%x00%s"}, args, []string{"--"})...).Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("git rev-list in %s: %w", h.repo.root, err)
	}
	var commits []Commit
	for line := range strings.Lines(string(out)) {
		// Each record follows a line "commit ID" of git's own.
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", fields); len(f) == fields {
			date, _ := time.Parse(time.RFC3339, f[3]) // git allows a commit to have none
			commits = append(commits, Commit{ID: f[0], Parents: strings.Fields(f[1]), Author: f[2], Date: date, Subject: f[4]})
		}
	}
	return commits, nil
}
