// Package benchmark builds executables in many code layouts, and runs the
// benchmarks in them a few iterations at a time.
package benchmark

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"github.com/whet/whet/internal/gotool"
)

// A Build is one version of a program, or of a package's tests. It is linked on
// demand, in as many layouts as are asked for, and keeps each for later use.
// It is safe for concurrent use.
type Build struct {
	// Dir is where a test binary runs: its package's directory.
	Dir string
	// Args come before any others on a test binary's command line. They are the test flags in GOFLAGS.
	Args []string
	// Transient deletes each layout once a later one is asked for.
	Transient bool

	mu      sync.Mutex
	link    func(ctx context.Context, seed int) (path string, err error) // nil if prebuilt
	layouts []string                                                     // "" if not linked
	seed    int

	identify func(context.Context) string // nil if prebuilt
}

// Tests returns a build of pkg's tests. Its executables go under scratch, which
// the caller removes.
func Tests(tool gotool.Tool, pkg *gotool.Package, scratch string) *Build {
	// The hook cannot be added in the module cache, or by an old toolchain.
	// Such builds are measured in fresh processes.
	plain, proved := tool, false
	if overlay, err := hookOverlay(tool, pkg); err == nil && tool.Env.AtLeast("go1.24") {
		tool = tool.WithOverlay(overlay)
	}
	build := linked(pkg.Dir, scratch, pkg.Name+".test", func(ctx context.Context, out string, seed int) error {
		_, err := shuffled(tool, seed).BuildTest(ctx, out, pkg)
		if _, failed := errors.AsType[*gotool.BuildError](err); failed && !proved {
			tool = plain
			_, err = shuffled(tool, seed).BuildTest(ctx, out, pkg)
		}
		proved = true
		return err
	})
	build.Args, build.identify = tool.TestArgs(), func(ctx context.Context) string { return identify(ctx, tool, "-test", pkg.ImportPath) }
	return build
}

// Program returns a build of a main package. Its executables go under scratch,
// which the caller removes.
func Program(tool gotool.Tool, pkg *gotool.Package, scratch string) *Build {
	build := linked("", scratch, pkg.ProgramName(), func(ctx context.Context, out string, seed int) error {
		return shuffled(tool, seed).Build(ctx, out, pkg.BuildArgs()...)
	})
	build.identify = func(ctx context.Context) string { return identify(ctx, tool, pkg.BuildArgs()...) }
	return build
}

// Prebuilt returns a build whose layouts already exist, and that runs in dir.
func Prebuilt(dir string, layouts ...string) *Build {
	return &Build{Dir: dir, layouts: layouts}
}

func linked(dir, scratch, name string, link func(ctx context.Context, out string, seed int) error) *Build {
	// Each build has seeds of its own, so that the layouts of two sides are
	// independent, and so are those of two experiments.
	return &Build{Dir: dir, seed: 1 + rand.IntN(1<<30), link: func(ctx context.Context, seed int) (string, error) {
		home, err := os.MkdirTemp(scratch, "layout")
		if err != nil {
			return "", err
		}
		out := filepath.Join(home, gotool.Executable(name))
		return out, link(ctx, out, seed)
	}}
}

// shuffled links functions in an order drawn from seed. It leaves out the debug
// information, which takes half of the linker's time and is never loaded.
func shuffled(tool gotool.Tool, seed int) gotool.Tool {
	if !tool.Env.AtLeast("go1.23") {
		return tool
	}
	return tool.WithLinkFlags(fmt.Sprintf("-w -randlayout=%d", seed))
}

// Limit returns how many layouts a prebuilt build has, and 0 for any other.
func (b *Build) Limit() int {
	if b.link != nil {
		return 0
	}
	return len(b.layouts)
}

// Layout returns the executable of layout i, linking it if need be. A prebuilt
// build goes round the layouts that it has.
func (b *Build) Layout(ctx context.Context, i int) (string, error) {
	if b.link == nil {
		return b.layouts[i%len(b.layouts)], nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.layouts) <= i {
		b.layouts = append(b.layouts, "")
	}
	if b.Transient && i > 0 && b.layouts[i-1] != "" {
		_ = os.RemoveAll(filepath.Dir(b.layouts[i-1])) // else it goes with the scratch directory
		b.layouts[i-1] = ""
	}
	if b.layouts[i] == "" {
		path, err := b.link(ctx, b.seed+i)
		if err != nil {
			return "", err
		}
		b.layouts[i] = path
	}
	return b.layouts[i], nil
}
