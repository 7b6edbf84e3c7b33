package differential

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
	"github.com/whet/whet/internal/version"
)

//go:embed harness/*.go
var harnessSource embed.FS

// harnessDir is where the build sees the harness in the user's module. Packages
// initialise in order of import path, and this sorts first.
const harnessDir = "0whetharness"

// A side is one version, ready to be built with the harness.
type side struct {
	name        string
	code        *catalog.Side
	harnessPath string
	plain       *version.Version // with the harness's source alone
	hooked      *version.Version // with hooks too, and for the head, coverage counters
	env         []string

	servers map[string]string // the binary for each package directory

	// What has been run with it in full.
	exercised bool
	tested    []string
	// ownTests is set if the base cannot be built with the head's tests.
	ownTests bool
}

// instrument gives a hook to each changed function, to its nearest callers, and
// to the functions whose real arguments make good seeds.
func (c *comparison) instrument() (err error) {
	add := func(names ...catalog.Name) {
		for _, name := range names {
			if len(c.hooks) < harness.MaxHooks && !slices.Contains(c.hooks, name) && slices.Contains(c.change.Dirs, name.Dir) {
				c.hooks = append(c.hooks, name)
			}
		}
	}
	add(c.plan.Changed...)
	for _, name := range c.plan.Changed {
		add(c.plan.Callers[name]...)
	}
	add(c.plan.Callable()...)
	if len(c.hooks) == 0 {
		return nil
	}
	if c.base, err = c.newSide("base", c.change.Base, c.Base); err != nil {
		return err
	}
	c.head, err = c.newSide("head", c.change.Head, c.probe.Version)
	return err
}

// newSide lays the harness and the hooks over a version of the code.
func (c *comparison) newSide(name string, code *catalog.Side, counted *version.Version) (*side, error) {
	root, modulePath, ok := code.MainModule(c.change.Dirs)
	if !ok {
		return nil, &harnessError{errors.New("the changed packages are in no module")}
	}
	files := gotool.Overlay{}
	sources, err := fs.Glob(harnessSource, "harness/*.go")
	for _, source := range sources {
		if !strings.HasSuffix(source, "_test.go") && err == nil {
			files[filepath.Join(root, harnessDir, path.Base(source))], err = harnessSource.ReadFile(source)
		}
	}
	if err != nil {
		return nil, err
	}
	s := &side{name: name, code: code, harnessPath: modulePath + "/" + harnessDir, plain: code.Version.With(files), servers: map[string]string{}}
	hooks, err := code.Hooks(c.hooks, s.harnessPath, counted.ReadFile)
	s.hooked = counted.With(files).With(hooks)
	// The two sides' binaries, and perhaps their sources, lie in different places.
	aliases := []string{filepath.Join(c.Scratch, name), "$WHET", code.Version.Place(root), root}
	s.env = []string{harness.EnvAliases + "=" + strings.Join(aliases, "\n")}
	if c.Sharing {
		s.env = append(s.env, harness.EnvSharing+"=1")
	}
	return s, err
}

// buildServers builds both sides of each package that has an entry.
func (c *comparison) buildServers(ctx context.Context) error {
	// Counters for Go's fuzzer go only into the changed packages. Its usual build
	// has them everywhere, and would be steered by the harness.
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range []*side{c.base, c.head} {
		var flags []string
		for _, dir := range c.change.Dirs {
			if pkg := s.code.Package(dir); pkg != nil && fuzzable(s.hooked.Tool.Env) {
				flags = append(flags, "-gcflags="+pkg.PkgPath+"=-d=libfuzzer")
			}
		}
		group.Go(func() (err error) {
			for _, entry := range c.plan.Entries {
				if dir := entry.Catalog.Dir; s.servers[dir] == "" && err == nil {
					s.servers[dir], err = c.buildServer(ctx, s, s.hooked, dir, flags...)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// fuzzable reports whether Go's fuzzer can follow coverage on the platform.
func fuzzable(env gotool.Env) bool { return env.GOARCH == "amd64" || env.GOARCH == "arm64" }

// buildServer builds a package with the harness as its only test.
func (c *comparison) buildServer(ctx context.Context, s *side, v *version.Version, dir string, flags ...string) (string, error) {
	listed, err := v.Tool.List(ctx, v.Place(dir))
	if err != nil {
		return "", &harnessError{err}
	}
	// The package's own tests would bring their TestMain and their set-up.
	files := gotool.Overlay{filepath.Join(dir, "whet_harness_test.go"): c.plan.Glue(s.code, dir, s.harnessPath)}
	for _, file := range listed[0].TestFiles() {
		files[v.Origin(file)] = nil
	}
	if err := os.MkdirAll(filepath.Join(c.Scratch, s.name), 0o700); err != nil {
		return "", err
	}
	out, err := os.MkdirTemp(filepath.Join(c.Scratch, s.name), "")
	if err != nil {
		return "", err
	}
	binary, err := v.With(files).Tool.WithFlags(flags...).BuildTest(ctx, filepath.Join(out, gotool.Executable("harness")), listed[0])
	if failure, ok := errors.AsType[*gotool.BuildError](err); ok {
		return "", &harnessError{errors.New(gotool.WithoutOverlayPaths(failure.Output))}
	}
	return binary.Path, err
}
