package written

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"testing/fstest"
)

// contents describes all that is under dir.
func contents(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	for _, path := range tree(dir) {
		info, err := os.Lstat(path)
		if err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(path)
		all[path] = info.Mode().String() + string(data)
	}
	return all
}

// watchScript runs a shell script in root/work, and returns what it changed.
func watchScript(t *testing.T, w *Watcher, root, script string) (*Snapshot, []string) {
	s, err := NewSnapshot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = filepath.Join(root, "work")
	var out []byte
	if w.Watch(s, func() { out, err = cmd.CombinedOutput() }); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var changed []string
	for _, path := range s.Changed() {
		rel, _ := filepath.Rel(root, path)
		changed = append(changed, rel)
	}
	return s, changed
}

func someFiles(t *testing.T) string {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.CopyFS(root, fstest.MapFS{
			"work/log": {Data: []byte("one\n")}, "work/gone": {Data: []byte("x")}, "work/read": {Data: []byte("x")},
			"work/old/é f": {Data: []byte("x")}, "far/target": {Data: []byte("x")}, "own": {Mode: fs.ModeDir},
			"work/link": {Data: []byte("../far/target"), Mode: fs.ModeSymlink},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestEveryKindOfWriteIsFoundAndUndone(t *testing.T) {
	root := someFiles(t)
	want := contents(t, root)
	w := &Watcher{Ignored: filepath.Join(root, "own")}
	if !intercept(func(access) {}, func() {}) {
		t.Skip("this system cannot report writes")
	}
	s, changed := watchScript(t, w, root, `
		echo two >> log; rm gone; cat read > /dev/null; : <> read; echo y > link; echo shown > /dev/stdout
		echo z > temp; mv temp ../far/final; mv old new; mkdir -p a/b; echo c > a/b/c; echo mine > ../own/log`)
	if all := []string{"far/final", "far/target", "work/a", "work/a/b", "work/a/b/c", "work/gone", "work/log",
		"work/new", "work/new/é f", "work/old", "work/old/é f"}; !slices.Equal(changed, all) {
		t.Errorf("changed %q, want %q", changed, all)
	}
	if err := s.Restore(); err != nil || !s.Restorable() {
		t.Fatal(err)
	}
	got := contents(t, root)
	delete(got, filepath.Join(root, "own/log"))
	if !maps.Equal(got, want) || len(s.Changed()) > 0 {
		t.Errorf("left %q, want %q", got, want)
	}
}

func TestSearchingUndoesAllButTheFirstRun(t *testing.T) {
	root := someFiles(t)
	w := &Watcher{Dir: filepath.Join(root, "work"), Args: []string{"-o=../far/out"}, Searched: true}
	for run := range 2 {
		s, changed := watchScript(t, w, root, "sleep 0.02; echo two >> log; echo x > ../far/out")
		if !slices.Equal(changed, []string{"far/out", "work/log"}) || s.Restorable() != (run > 0) {
			t.Errorf("run %d changed %q; restorable = %v", run, changed, s.Restorable())
		}
		if err := s.Restore(); err != nil {
			t.Fatal(err)
		}
	}
	if log, _ := os.ReadFile(filepath.Join(root, "work/log")); string(log) != "one\ntwo\n" {
		t.Errorf("the log holds %q", log)
	}
}
