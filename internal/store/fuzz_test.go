package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// FuzzManifest checks that a run is of a known format, and gives no file from
// outside itself.
func FuzzManifest(f *testing.F) {
	f.Add(`{"format":1,"created":"2026-01-01T00:00:00Z","sources":{"a.go":{"path":"/a.go","copy":"src/../../outside"}}}`)
	f.Add(`{"format":2,"format":1,"warnings":[{"kind":"a"}]}`)
	home := f.TempDir()
	dir := filepath.Join(home, "run")
	if err := errors.Join(os.MkdirAll(filepath.Join(dir, "src"), 0o777), os.WriteFile(filepath.Join(home, "outside"), nil, 0o666)); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, manifest string) {
		if err := os.WriteFile(filepath.Join(dir, manifestName), []byte(manifest), 0o666); err != nil {
			t.Fatal(err)
		}
		run, err := OpenRun(dir)
		if err != nil {
			return
		}
		if run.Format < 1 || run.Format > Format {
			t.Fatalf("opened a run of format %d", run.Format)
		}
		for name := range run.Sources {
			if _, text, ok := run.Source(name); ok && string(text) != manifest {
				t.Fatalf("%s was read from outside the run", name)
			}
		}
	})
}
