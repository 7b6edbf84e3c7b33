package cost_test

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
)

var rerecord = flag.Bool("record", false, "record the runs in testdata again; use a quiet machine with two cores or more")

// A recipe says how a run in testdata/runs was made.
type recipe struct {
	name     string
	command  string // a package, relative to the repository, and its arguments
	profiles string
	log      bool // keep the compiler's log, which is most of a run's size
}

func (r recipe) open(t *testing.T) *recording.Recording {
	t.Helper()
	dir := filepath.Join("testdata", "runs", r.name)
	if *rerecord {
		r.record(t, dir)
	}
	run, err := store.OpenRun(dir)
	if err != nil {
		t.Fatal(err)
	}
	rec, err := recording.OfRun(run)
	if err != nil {
		t.Fatal(err)
	}
	return rec
}

// record leaves out the binary, and puts /src/whet for the repository's path.
func (r recipe) record(t *testing.T, dir string) {
	tool, err := gotool.Find(t.Context(), "../../..", []string{"-trimpath"})
	if err != nil {
		t.Fatal(err)
	}
	words := strings.Fields(r.command)
	run, err := profiler.Record(t.Context(), store.Store{Dir: t.TempDir()}, profiler.Request{
		Tool: tool, Target: gotool.Target{Patterns: words[:1], Args: words[1:]}, Profiles: strings.Fields(r.profiles),
		Progress: render.NewProgress(render.NewPrinter(io.Discard)),
	})
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(os.RemoveAll(dir), fs.WalkDir(os.DirFS(run.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, execution.BinaryDir) || name == execution.CompilerFile && !r.log {
			return err
		}
		data, err := run.ReadFile(name)
		if !strings.HasSuffix(name, ".pprof") {
			data = bytes.ReplaceAll(data, []byte(tool.Dir), []byte("/src/whet"))
		}
		name = filepath.Join(dir, name)
		return errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, data, 0o666))
	}))
	if err != nil {
		t.Fatal(err)
	}
}
