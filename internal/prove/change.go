package prove

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// A change is a version that is being judged, with what is known of it so far.
type change struct {
	head *version.Version
	// judged is the head's code with the base's tests, benchmarks and testdata, so
	// that editing those wins nothing. It is the head itself if they are the same.
	judged mixture

	code, tests []string // the files that differ from the base's
	affected    []*gotool.Package

	checks []check.Result
	depth  Depth // that they reach
}

// change returns the record of a version, which it starts if there is none.
func (p *Prover) change(head *version.Version) *change {
	if i := slices.IndexFunc(p.changes, func(c *change) bool { return same(c.head, head) }); i >= 0 {
		return p.changes[i]
	}
	files := version.Changed(p.opts.Base, head)
	c := &change{head: head, judged: mixture{Version: head}, affected: p.Workspace.Affected(files)}
	for _, file := range files {
		if p.Workspace.IsTest(file) {
			c.tests = append(c.tests, file)
		} else {
			c.code = append(c.code, file)
		}
	}
	p.changes = append(p.changes, c)
	return c
}

// edits reports whether the change is to a package's own code.
func (c *change) edits(pkg *gotool.Package) bool {
	return slices.ContainsFunc(c.code, func(file string) bool { return filepath.Dir(file) == pkg.Dir })
}

// A mixture is one side's code with as much of the other side's tests as compiles.
type mixture struct {
	*version.Version
	// The import paths of the packages that lose some of those tests, and of those
	// that lose all and so keep their own.
	fewerTests, ownTests []string
}

func (m mixture) trimmed() bool { return len(m.fewerTests)+len(m.ownTests) > 0 }

func (p *Prover) withTestsOf(ctx context.Context, c *change, code, tests *version.Version) (mixture, error) {
	m := mixture{Version: code}
	if len(c.tests) == 0 {
		return m, nil
	}
	scratch, err := os.MkdirTemp(p.opts.Scratch, "tests")
	if err != nil {
		return m, err
	}
	defer os.RemoveAll(scratch)

	for _, target := range c.affected {
		files := gotool.Overlay{}
		for _, name := range c.tests {
			if p.Workspace.Owner(name) == target {
				files[name], _ = tests.ReadFile(name) // nil hides one that it lacks
			}
		}
		if len(files) == 0 {
			continue
		}
		mixed := m.With(files)
		pkg, err := workload.Find(ctx, mixed, target)
		if err == nil && (pkg == nil || !pkg.HasTests()) {
			m.Version = mixed
			continue
		}
		var built *benchmark.Build
		var cuts gotool.Overlay
		if err == nil {
			built, cuts = benchmark.Salvage(ctx, mixed.Tool, pkg, scratch)
		}
		if built == nil {
			m.ownTests = append(m.ownTests, target.ImportPath)
			continue
		}
		if len(cuts) > 0 {
			m.fewerTests = append(m.fewerTests, target.ImportPath)
		}
		for placed, text := range cuts {
			files[mixed.Origin(placed)] = text
		}
		m.Version = m.With(files)
	}
	return m, context.Cause(ctx)
}
