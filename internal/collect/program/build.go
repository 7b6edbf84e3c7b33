// Package program builds a target with the agent linked in, and runs it as the
// user would have.
package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/whet/whet/internal/agent"
	"github.com/whet/whet/internal/gotool"
)

// A Build is a target that is ready to be linked with the agent.
type Build struct {
	Packages []*gotool.Package // the target's own: one main package, or those with tests
	Layout   Layout

	// Tool builds the target without the agent. It can differ from the user's,
	// for a target in the module cache.
	Tool gotool.Tool

	target gotool.Target
	deps   []*gotool.Package
	work   string
	links  links
}

// Prepare finds the target's packages. It keeps binaries in work, which the
// caller removes. Links into the module cache go in linkDir, which should last,
// so that the build cache stays warm.
func Prepare(ctx context.Context, tool gotool.Tool, target gotool.Target, work, linkDir string) (*Build, error) {
	if !tool.Env.AtLeast("go1.21") {
		return nil, fmt.Errorf("whet needs Go 1.21 or later to build a target, and go here is %s; upgrade it", tool.Env.GOVERSION)
	}
	b := &Build{Tool: tool, target: target, work: work, links: links{dir: linkDir}}
	if err := b.fetchVersioned(ctx); err != nil {
		return nil, err
	}
	var err error
	if b.Packages, err = b.Tool.Resolve(ctx, b.target); err != nil {
		return nil, err
	}
	if err := b.leaveModuleCache(ctx); err != nil {
		return nil, err
	}
	var patterns []string
	for _, pkg := range b.Packages {
		patterns = append(patterns, pkg.BuildArgs()...)
	}
	if b.deps, err = b.Tool.ListDeps(ctx, !target.IsProgram(), patterns...); err != nil {
		return nil, err
	}
	b.Layout = newLayout(b.Packages, b.deps, b.links)
	return b, nil
}

// A Binary is an executable with the agent in it.
type Binary struct {
	// Stop, once closed, ends a run as its time limit would.
	Stop <-chan struct{}

	// Watch, if set, is called with the process's id, and returns once that has
	// ended. Nothing waits for the process meanwhile, so Watch may pause it.
	Watch func(pid int)

	Path string
	Dir  string // where a test binary runs; empty for a program

	// Around, if set, is called in place of starting the process. It is given a
	// function that does so and returns the process's id.
	Around func(start func() (int, error)) error

	Plain     bool // it has no agent after all, since whet did not build it
	Traceable bool // the agent can trace it without keeping it from tracing itself
	Forks     bool // it can start other programs

	execs bool // it has a call of syscall.Exec
}

// Link builds the i'th of b.Packages.
func (b *Build) Link(ctx context.Context, i int) (Binary, error) {
	pkg := b.Packages[i]
	dir := filepath.Join(b.work, "bin", strconv.Itoa(i))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return Binary{}, err
	}
	bin, err := b.linkWithAgent(ctx, pkg, dir, hooked)
	// On Linux the agent survives exec without a hook.
	if goos := b.Tool.Env.GOOS; bin.execs && goos != "linux" && goos != "windows" {
		bin, err = b.linkWithAgent(ctx, pkg, dir, execHooked)
	}
	if _, failed := errors.AsType[*gotool.BuildError](err); !failed {
		return bin, err
	}
	// The user's own errors read best without the agent's additions.
	if _, own := b.link(ctx, b.Tool, pkg, pkg.BuildArgs(), dir); own != nil {
		return Binary{}, own
	}
	// A release of Go that whet has not seen may still take the agent at its plainest.
	if bin, err = b.linkWithAgent(ctx, pkg, dir, plain); err != nil {
		return Binary{}, fmt.Errorf("%s builds alone but not with whet's agent; try a newer whet.\n%w", pkg.ImportPath, err)
	}
	return bin, nil
}

func (b *Build) linkWithAgent(ctx context.Context, pkg *gotool.Package, dir string, how linkage) (Binary, error) {
	tool, args, err := b.withAgent(pkg, how)
	if err != nil {
		return Binary{}, err
	}
	bin, err := b.link(ctx, tool, pkg, args, dir)
	if err != nil {
		return Binary{}, err
	}
	// The runtime's table of names lists the functions that the linker kept.
	contents, err := os.ReadFile(bin.Path)
	bin.execs = bytes.Contains(contents, []byte("\x00syscall.Exec\x00"))
	bin.Traceable = !b.imports("runtime/trace") || bytes.Contains(contents, []byte("\x00"+agent.YieldHook+"\x00"))
	bin.Forks = bytes.Contains(contents, []byte("\x00syscall.forkExec\x00"))
	return bin, err
}

func (b *Build) link(ctx context.Context, tool gotool.Tool, pkg *gotool.Package, args []string, dir string) (Binary, error) {
	if b.target.IsProgram() {
		out := filepath.Join(dir, gotool.Executable(pkg.ProgramName()))
		return Binary{Path: out}, tool.Build(ctx, out, args...)
	}
	test, err := tool.BuildTest(ctx, filepath.Join(dir, gotool.Executable(pkg.ProgramName()+".test")), pkg)
	return Binary{Path: test.Path, Dir: b.links.origin(test.Dir)}, err
}
