package workload

import (
	"context"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/version"
)

// Borrow returns a version with as much of a lender's tests of a package as
// compiles there, and a build of them. It returns nils if none do. The package
// is the working tree's.
func Borrow(ctx context.Context, v, lender *version.Version, pkg *gotool.Package) (*version.Version, *benchmark.Build) {
	v = v.With(version.ChangedTests(v, lender, pkg.Dir))
	own, err := Find(ctx, v, pkg)
	if err != nil || own == nil {
		return nil, nil
	}
	build, trimmed := benchmark.Salvage(ctx, v.Tool, own, v.Scratch)
	if build == nil {
		return nil, nil
	}
	files := gotool.Overlay{}
	for name, text := range trimmed {
		files[v.Origin(name)] = text
	}
	return v.With(files), build
}
