// Package gotool makes every call to the go command.
//
// It never writes to the user's tree: changed and added files reach the
// compiler through an overlay, and binaries go where the caller says.
package gotool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/proc/scratch"
)

// A Tool is the go command as it behaves in one directory with one set of
// build flags. It is a value: the With methods return changed copies.
type Tool struct {
	Dir     string
	Flags   []string // build flags, each in one word, as in "-tags=a,b"
	Overlay Overlay
	Env     Env

	path     string
	settings []string // environment
}

// Env is the part of "go env" that whet uses.
type Env struct {
	GOVERSION, GOOS, GOARCH, GOHOSTARCH, GOROOT string
	GOMOD, GOWORK, GOMODCACHE                   string
	GOFLAGS, GOEXPERIMENT, GOTMPDIR             string
}

// Release returns the language version of the toolchain, as in "go1.26".
func (e Env) Release() string {
	release, _, _ := strings.Cut(strings.TrimPrefix(e.GOVERSION, "devel "), " ")
	return version.Lang(release)
}

// AtLeast reports whether the toolchain is the given release or a later one.
func (e Env) AtLeast(release string) bool { return version.Compare(e.Release(), release) >= 0 }

// Find returns the go command that the user would get in dir.
func Find(ctx context.Context, dir string, flags []string) (Tool, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return Tool{}, errors.New("the go command is not on PATH; install Go from https://go.dev/dl, or add its bin directory to PATH")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return Tool{}, err
	}
	t, err := Tool{Dir: dir, Flags: flags, path: path}.Reload(ctx)
	if err != nil {
		return Tool{}, err
	}
	// With -json, go would print the compiler's messages as events on standard output.
	if len(t.FlagValues("json")) > 0 {
		t = t.WithEnv("GOFLAGS=" + t.Env.GOFLAGS + " -json=false")
	}
	// Go takes only one -overlay, so the user's becomes part of whet's.
	if indexes := t.FlagValues("overlay"); len(indexes) > 0 && indexes[len(indexes)-1] != "" {
		if t.Overlay, err = readOverlay(dir, indexes[len(indexes)-1]); err != nil {
			return Tool{}, fmt.Errorf("cannot read the -overlay that GOFLAGS names: %w", err)
		}
	}
	return t, nil
}

// Reload returns the tool with the Env that go has in its directory.
func (t Tool) Reload(ctx context.Context) (Tool, error) {
	out, err := t.Command("env", "-json", "GOVERSION", "GOOS", "GOARCH", "GOHOSTARCH", "GOROOT", "GOMOD", "GOWORK",
		"GOMODCACHE", "GOFLAGS", "GOEXPERIMENT", "GOTMPDIR").Output(ctx)
	if err == nil {
		err = json.Unmarshal(out, &t.Env)
	}
	if ctx.Err() != nil {
		return Tool{}, context.Cause(ctx)
	} else if err != nil {
		return Tool{}, fmt.Errorf("%s does not work here: %w", t.path, err)
	}
	return t, nil
}

// CheckNative returns an error if this machine cannot run what t builds.
func (t Tool) CheckNative() error {
	// The go command and whet both run here, though one of them may be emulated.
	if t.Env.GOOS == runtime.GOOS && (t.Env.GOARCH == runtime.GOARCH || t.Env.GOARCH == t.Env.GOHOSTARCH || runtime.GOOS == "darwin" || t.Env.GOARCH == "386" && runtime.GOARCH == "amd64") {
		return nil
	}
	return fmt.Errorf("go is set to build for %s/%s, which cannot run here; unset GOOS and GOARCH", t.Env.GOOS, t.Env.GOARCH)
}

// In returns the tool working in another directory, with the same Env.
func (t Tool) In(dir string) Tool {
	t.Dir = dir
	return t
}

// WithFlags returns the tool with more build flags.
func (t Tool) WithFlags(flags ...string) Tool {
	t.Flags = slices.Concat(t.Flags, flags)
	return t
}

// WithEnv returns the tool with more KEY=VALUE environment settings.
func (t Tool) WithEnv(settings ...string) Tool {
	t.settings = slices.Concat(t.settings, settings)
	return t
}

// Command returns a call to go with exactly these arguments.
func (t Tool) Command(args ...string) proc.Command {
	return proc.Command{Path: t.path, Args: args, Dir: t.Dir, Env: t.settings}
}

// Invocation returns a call to a go subcommand that takes build flags, with the
// tool's flags and overlay before args. Call done once it has run.
func (t Tool) Invocation(verb string, args ...string) (cmd proc.Command, done func(), err error) {
	// A go command that is killed leaves its temporary files, as do the linker,
	// the C compiler and tests. So they get a directory that whet removes.
	dir, err := scratch.Dir(t.Env.GOTMPDIR)
	if err != nil {
		return proc.Command{}, nil, tempError(err)
	}
	done = func() { _ = os.RemoveAll(dir) }
	if len(t.Overlay) > 0 {
		index, err := t.Overlay.write(dir)
		if err != nil {
			done()
			return proc.Command{}, nil, tempError(err)
		}
		t = t.WithFlags("-overlay=" + index)
	}
	return t.WithEnv("GOTMPDIR="+dir, "TMPDIR="+dir).Command(slices.Concat([]string{verb}, t.Flags, args)...), done, nil
}

func tempError(err error) error {
	return fmt.Errorf("cannot write temporary files: %w; free some space, or set GOTMPDIR to another directory", err)
}

// Output runs an [Tool.Invocation] and returns its standard output. If go
// fails, the error is a [*proc.Failure].
func (t Tool) Output(ctx context.Context, verb string, args ...string) ([]byte, error) {
	cmd, done, err := t.Invocation(verb, args...)
	if err != nil {
		return nil, err
	}
	defer done()
	return cmd.Output(ctx)
}

// WithRoot returns the tool reaching its toolchain by another path.
func (t Tool) WithRoot(goroot string) Tool {
	t.Env.GOROOT, t.path = goroot, filepath.Join(goroot, "bin", Executable("go"))
	return t.WithEnv("GOROOT="+goroot, "GOTOOLCHAIN=local")
}
