package differential

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/prove/check/differential/harness"
	"github.com/whet/whet/internal/prove/check/differential/inputs"
	"github.com/whet/whet/internal/version"
)

// A manner says what to record.
type manner int

const (
	ordinarily        manner = iota // the tests and the workload
	withFailingWrites               // the tests, with writes to files failing in each recorded call
)

// testTime bounds one recorded run of a package's tests, as a multiple of the
// budget. What ran by then is compared.
const testTime = 2

// A recording holds the calls of one run, by what they were given.
type recording struct {
	calls map[callKey][]harness.Record // in order
	order []callKey                    // as each first occurred
}

// A callKey is equal for calls of one function with what look like equal arguments.
type callKey struct {
	hook     int
	origin   string // the test binary, or "" for the workload
	external bool
	args     uint64
}

// readAll decodes the values in a directory's files, as far as each is whole.
func readAll[T any](dir, prefix string) (values []T) {
	entries, _ := os.ReadDir(dir) // sorted by name
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		file, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			continue
		}
		for decoder := gob.NewDecoder(bufio.NewReader(file)); ; {
			var value T
			if decoder.Decode(&value) != nil {
				break
			}
			values = append(values, value)
		}
		_ = file.Close()
	}
	return values
}

// record runs a side's tests and workload with the hooks on.
func (c *comparison) record(ctx context.Context, s *side, how manner) (*recording, error) {
	r := &recording{calls: map[callKey][]harness.Record{}}
	collect := func(isTest bool, run func(env []string) error) error {
		dir, err := os.MkdirTemp(c.Scratch, "records")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		mode := map[manner]string{ordinarily: harness.ModeRecord, withFailingWrites: harness.ModeRecordFailing}[how]
		err = run(slices.Concat(s.env, c.log.Env(), []string{harness.EnvMode + "=" + mode, harness.EnvDir + "=" + dir}))
		for _, record := range readAll[harness.Record](dir, harness.RecordPrefix) {
			k := callKey{hook: record.Hook, external: record.External, args: harness.Digest(record.Before)}
			if isTest {
				k.origin = record.Program
			}
			if r.calls[k] == nil {
				r.order = append(r.order, k)
			}
			r.calls[k] = append(r.calls[k], record)
		}
		return err
	}
	err := collect(true, func(env []string) error { return c.runTests(ctx, s, env, how) })
	if err == nil && how == ordinarily && c.Exercise != nil {
		err = collect(false, func(env []string) error { return c.runWorkload(ctx, s, env) })
	}
	return r, err
}

func (c *comparison) runWorkload(ctx context.Context, s *side, env []string) error {
	v, err := c.withHeadTests(s)
	if err == nil {
		err = c.Exercise(ctx, v, env)
	}
	s.exercised = err == nil
	// The other checks have built and run it, so it is the hooks that it does not bear.
	if _, unbuilt := errors.AsType[*gotool.BuildError](err); unbuilt {
		return nil
	}
	return err
}

// withHeadTests returns a side with the head's tests if it can have them, so that
// both make the same calls.
func (c *comparison) withHeadTests(s *side) (*version.Version, error) {
	if s == c.head || s.ownTests {
		return s.hooked, nil
	}
	files := gotool.Overlay{}
	for _, file := range version.Changed(c.Base, c.Head) {
		if strings.HasSuffix(file, "_test.go") || strings.Contains(filepath.ToSlash(file), "/testdata/") {
			text, err := c.Head.ReadFile(file)
			if err != nil && !errors.Is(err, os.ErrNotExist) {
				return nil, err
			}
			files[file] = text
		}
	}
	return s.hooked.With(files), nil
}

// runTests runs the tests of the changed packages. Their verdict is another
// check's: with hooks, a test that counts allocations may well fail.
func (c *comparison) runTests(ctx context.Context, s *side, env []string, how manner) error {
	var paths, dirs []string
	for _, pkg := range c.Affected {
		if slices.Contains(c.Tested, pkg.ImportPath) && slices.Contains(c.change.Dirs, pkg.Dir) && pkg.HasTests() {
			paths, dirs = append(paths, pkg.ImportPath), append(dirs, s.hooked.Place(pkg.Dir))
		}
	}
	// With none of their own, they are tested through the packages that import them.
	if dirs == nil {
		const most = 3
		for _, pkg := range c.Affected {
			if slices.Contains(c.Tested, pkg.ImportPath) && pkg.HasTests() && len(dirs) < most {
				paths, dirs = append(paths, pkg.ImportPath), append(dirs, s.hooked.Place(pkg.Dir))
			}
		}
	}
	v, err := c.withHeadTests(s)
	if err != nil || dirs == nil {
		return err
	}
	limit := max(testTime*c.Budget, 10*time.Second)
	flags := []string{"-count=1", "-vet=off", "-parallel=1", "-shuffle=off", fmt.Sprint("-timeout=", limit)}
	out, err := v.Tool.WithEnv(env...).Output(ctx, "test", slices.Concat(dirs, c.TestFlags, flags)...)
	if _, failed := errors.AsType[*proc.Failure](err); err != nil && !failed {
		return err
	}
	unbuilt := strings.Contains(string(out), " [build failed]") || strings.Contains(string(out), " [setup failed]")
	if unbuilt && s == c.base && !s.ownTests {
		s.ownTests = true
		return c.runTests(ctx, s, env, how)
	}
	if err == nil && how == ordinarily {
		s.tested = paths
	}
	return nil
}

// seeds returns the distinct arguments of the recorded calls.
func (c *comparison) seeds(r *recording) inputs.Seeds {
	seeds := inputs.Seeds{}
	for _, k := range r.order {
		if args := r.calls[k][0].Args; args != nil {
			seeds[c.hooks[k.hook]] = append(seeds[c.hooks[k.hook]], args)
		}
	}
	return seeds
}
