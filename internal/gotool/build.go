package gotool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/whet/whet/internal/proc"
)

// A BuildError is code that does not compile or link.
type BuildError struct {
	Target string
	Output string // the toolchain's own messages
}

func (e *BuildError) Error() string {
	return fmt.Sprintf("%s does not build:\n%s\nMend that and run whet again", e.Target, e.Output)
}

// Executable returns the file name that this platform needs for a program.
func Executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// Build links a main package, named by one pattern or by its files, into out.
func (t Tool) Build(ctx context.Context, out string, target ...string) error {
	_, err := t.Output(ctx, "build", append([]string{"-o", out}, target...)...)
	return asBuildError(strings.Join(target, " "), err)
}

// BuildTest links the tests of a package that has some into out.
func (t Tool) BuildTest(ctx context.Context, out string, pkg *Package) (TestBinary, error) {
	_, err := t.Output(ctx, "test", "-c", "-vet=off", "-o", out, pkg.ImportPath)
	return TestBinary{Path: out, Dir: pkg.Dir}, asBuildError(pkg.ImportPath, err)
}

func asBuildError(target string, err error) error {
	if failure, ok := errors.AsType[*proc.Failure](err); ok {
		return cmp.Or[error](MachineFault(failure.Exit, failure.Stderr), &BuildError{Target: target, Output: failure.Error()})
	}
	return err
}

// MachineFault returns an error if the go command failed through no fault of
// the code, and otherwise nil. Such a failure must not count against a change.
func MachineFault(exit proc.Exit, output string) error {
	for line := range strings.Lines(output) {
		switch line = strings.TrimSpace(line); {
		case strings.HasSuffix(line, "no space left on device"), strings.HasSuffix(line, "disk quota exceeded"):
			return fmt.Errorf("the disk is full: %s\nFree some space, as \"whet runs prune\" and \"go clean -cache\" do, and run whet again", line)
		case strings.HasSuffix(line, ": signal: killed"):
			return fmt.Errorf("a build was killed, perhaps for want of memory: %s", line)
		}
	}
	if exit.Signal != 0 {
		return fmt.Errorf("the go command was ended by %v, perhaps for want of memory", exit)
	}
	return nil
}
