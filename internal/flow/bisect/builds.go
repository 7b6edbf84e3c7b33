package bisect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// A variant is a commit with its own tests, or with those of the working tree.
type variant struct {
	id       string
	borrowed bool
}

// A built is a variant's executables, with the directory of its copies.
type built struct {
	variant
	*workload.Build
	scratch string
}

// keptBuilds bounds the disk that is used, as each build has dozens of layouts.
// It has room for the two ends and two steps, which are measured again and again.
const keptBuilds = 8

// build returns a commit's build. If it has none, the error is a [*skipError].
func (j *job) build(ctx context.Context, commit version.Commit, borrowed bool) (*workload.Build, error) {
	key := variant{commit.ID, borrowed}
	if err := j.broken[key]; err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(j.builds, func(b built) bool { return b.variant == key }); i >= 0 {
		b := j.builds[i]
		j.builds = append(slices.Delete(j.builds, i, i+1), b)
		return b.Build, nil
	}
	if len(j.builds) == keptBuilds {
		j.builds[0].Remove()
		_ = os.RemoveAll(j.builds[0].scratch) // else it goes with the job's
		j.builds = j.builds[1:]
	}
	scratch, err := os.MkdirTemp(j.scratch, "commit")
	if err != nil {
		return nil, err
	}
	j.Status("building " + commit.Short())
	b, err := j.compile(ctx, key, scratch)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		_ = os.RemoveAll(scratch) // likewise
		j.broken[key] = &skipError{commit, DoesNotBuild, err}
		return nil, j.broken[key]
	}
	j.builds = append(j.builds, built{key, b, scratch})
	return b, nil
}

func (j *job) compile(ctx context.Context, key variant, scratch string) (*workload.Build, error) {
	v, err := version.Revision(ctx, j.Tool, key.id, scratch, j.Target.Patterns...)
	if err != nil {
		return nil, err
	}
	// Every commit would say much the same, each under its own name.
	for _, w := range v.Warnings {
		if !j.warned[w.Kind] {
			j.warned[w.Kind] = true
			j.warnings.Include(w)
		}
	}
	if key.borrowed {
		v = j.borrow(ctx, v)
	}
	return j.workload.Build(ctx, v)
}

// borrow gives a version those of the working tree's tests that compile there.
// If none do it gives it all of them, so that its build fails and says why.
func (j *job) borrow(ctx context.Context, v *version.Version) *version.Version {
	lender, own, all := v.Head(), v, gotool.Overlay{}
	for _, pkg := range j.workload.Packages() {
		if tests := version.ChangedTests(v, lender, pkg.Dir); len(tests) > 0 {
			with, _ := workload.Borrow(ctx, v, lender, pkg)
			v = cmp.Or(with, v)
			maps.Copy(all, tests)
		}
	}
	if v == own {
		return v.With(all)
	}
	return v
}

// identity returns a text that two commits share only if they compile to the
// same code for a subject, or "" if that is not known.
func (j *job) identity(ctx context.Context, s subject, commit version.Commit) string {
	key := identityKey{variant{commit.ID, s.borrowed}, s.Package}
	if _, known := j.identities[key]; !known {
		j.identities[key] = ""
		if b, err := j.buildFor(ctx, s, commit); err == nil {
			j.identities[key] = b.Of(s.Package).Identity(ctx)
		}
	}
	return j.identities[key]
}

type identityKey struct {
	variant
	pkg string
}

// buildFor is like build, and also requires that the subject's package is in it.
func (j *job) buildFor(ctx context.Context, s subject, commit version.Commit) (*workload.Build, error) {
	b, err := j.build(ctx, commit, s.borrowed)
	if err == nil && b.Of(s.Package) == nil {
		return nil, &skipError{commit, Fails, errors.New(s.Package + " has no benchmarks")}
	}
	return b, err
}
