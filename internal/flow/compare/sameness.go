package compare

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/version"
)

// A likeness says what the two sides of a package have in common.
type likeness struct {
	sameCode bool
	inputs   []string // the files of its testdata that differ
}

// noteLikeness compares a package's builds, of which either may be nil.
func (r *benchRun) noteLikeness(ctx context.Context, pkg *gotool.Package, base, head *benchmark.Build) {
	if base == nil || head == nil {
		return
	}
	var like likeness
	identity := base.Identity(ctx)
	if old, isRevision := r.base.(*revisionBase); isRevision {
		for _, name := range version.Changed(old.Version, old.head) {
			if source.Within(filepath.Join(pkg.Dir, "testdata"), name) {
				name, _ = filepath.Rel(pkg.Dir, name)
				like.inputs = append(like.inputs, filepath.ToSlash(name))
			}
		}
	} else {
		identity = r.savedIdentities()[pkg.ImportPath]
	}
	like.sameCode = identity != "" && identity == head.Identity(ctx)
	r.likenesses[pkg.ImportPath] = like
}

// savedIdentities returns those of a base that was kept with --save, by import path.
func (r *benchRun) savedIdentities() (identities map[string]string) {
	if run, err := r.Store.Find(r.Base, hasBuilds); err == nil {
		_ = run.ReadJSON(identitiesFile, &identities) // without them, builds are not known to be the same
	}
	return identities
}

// warnOfLikeness says where a comparison is not one of two versions of the code.
func (r *benchRun) warnOfLikeness(report *Report) {
	var packages []string
	for _, result := range report.Benchmarks {
		if like := r.likenesses[result.Package]; like.sameCode && len(like.inputs) == 0 {
			result.Need = 0 // no budget would find a difference
		}
		packages = append(packages, result.Package)
	}
	allSame := len(packages) > 0
	for _, pkg := range slices.Compact(packages) {
		like := r.likenesses[pkg]
		allSame = allSame && like.sameCode && len(like.inputs) == 0
		if len(like.inputs) == 0 {
			continue
		}
		const mostNamed = 3
		files := strings.Join(like.inputs[:min(mostNamed, len(like.inputs))], ", ")
		if len(like.inputs) > mostNamed {
			files += " and others"
		}
		if like.sameCode {
			report.warn("inputs-differ", "The builds of %s are the same, and only the inputs differ (%s). Any change comes from them, not from the code.", pkg, files)
		} else {
			report.warn("inputs-differ", "The inputs of %s differ (%s), and each side reads its own. A change may come from them, and not from the code.", pkg, files)
		}
	}
	// A change to one package of many leaves the others the same, which is no news.
	if allSame {
		report.warn("same-builds", "The two builds are the same: they compile to identical code. "+
			"If you expected a change, check --base, and whether it needs a build tag (--tags).")
	}
}
