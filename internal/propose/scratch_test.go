package propose

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/whet/whet/internal/patch"
)

func TestScratchCopyKeepsTheUsersFilesApart(t *testing.T) {
	user := t.TempDir()
	at := func(name string) string { return filepath.Join(user, filepath.FromSlash(name)) }
	files := fstest.MapFS{}
	for _, name := range []string{"m/kept.go", "m/same.go", "m/gone.go", "m/go.mod", "m/.git/HEAD", "m/.whet/run", "dep/dep.go", "outside/linked.go"} {
		files[name] = &fstest.MapFile{Data: []byte("old")}
	}
	if err := os.CopyFS(user, files); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(at("outside/linked.go"), at("m/linked.go")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	kept := patch.Patch{}.With(at("m/kept.go"), []byte("old"), []byte("kept"))
	s, err := newScratchCopy(t.Context(), t.TempDir(), []string{at("m"), at("dep"), at("m")}, at("m/.whet"), kept)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(s.place(at("m/kept.go"))); string(got) != "kept" {
		t.Errorf("the copy has %q, not what was kept", got)
	}
	for _, name := range []string{"m/.git", "m/.whet"} {
		if _, err := os.Stat(s.place(at(name))); err == nil {
			t.Errorf("%s was copied", name)
		}
	}

	// A command works from the module's directory.
	write := func(name string) error {
		return os.WriteFile(filepath.Join(s.place(at("m")), name), []byte("newer"), 0o666)
	}
	err = errors.Join(write("../dep/dep.go"), write("linked.go"), write("new.go"), write("go.mod"), write("notes"), os.Remove(s.place(at("m/gone.go"))))
	if err != nil {
		t.Fatal(err)
	}
	code, other, err := s.changes()
	want := []string{at("dep/dep.go"), at("m/gone.go"), at("m/linked.go"), at("m/new.go")}
	if got := slices.Sorted(maps.Keys(code)); err != nil || !slices.Equal(got, want) || code[at("m/gone.go")] != nil || !slices.Equal(other, []string{at("m/go.mod")}) {
		t.Errorf("changes = %q, %q, %v", code, other, err)
	}
	for name := range files {
		if got, _ := os.ReadFile(at(name)); string(got) != "old" {
			t.Errorf("the user's %s now holds %q", name, got)
		}
	}
	if got, want := s.translate("see "+at("dep/dep.go")), "see "+s.place(at("dep/dep.go")); got != want {
		t.Errorf("a brief says %q, want %q", got, want)
	}
}
