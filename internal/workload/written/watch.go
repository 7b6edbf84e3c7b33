package written

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/source"
)

// A Watcher finds what processes write.
type Watcher struct {
	// Ignored is a directory whose files are whet's own.
	Ignored string
	// Dir and Args are the processes' working directory and arguments. They say
	// where to look on a system that cannot report each write.
	Dir  string
	Args []string

	// Searched is set once the watcher has had to look. It then misses files
	// elsewhere, and learns of a file only after the first write to it.
	Searched bool
	found    []string
}

// Watch calls run, which must start a process and wait for it without leaving its
// goroutine. Each path that the process or its children are about to change is
// first saved in s.
func (w *Watcher) Watch(s *Snapshot, run func()) {
	if w.Searched || !intercept(w.saver(s), run) {
		w.search(s, run)
	}
}

// An access is a path that a process is about to change.
type access struct {
	path   string // absolute
	follow bool   // a symbolic link stands for its target
	moved  bool   // a directory takes its contents with it
}

func (w *Watcher) saver(s *Snapshot) func(access) {
	ignored, err := filepath.EvalSymlinks(w.Ignored)
	if err != nil {
		ignored = w.Ignored
	}
	return func(a access) {
		switch path := resolve(a.path, a.follow); {
		case path == "" || source.Within(ignored, path):
		case a.moved:
			s.saveTree(path)
		default:
			s.Save(path)
		}
	}
}

// resolve gives a file one name, however it was reached. It returns "" for the
// kernel's own files: /dev/stdout is another file in each process.
func resolve(path string, follow bool) string {
	const maxLinks = 40 // as in Linux
	for range maxLinks {
		if isKernels(path) {
			break
		}
		dir, name := filepath.Split(strings.TrimRight(path, "/"))
		dir, err := filepath.EvalSymlinks(dir)
		if err != nil {
			break // the call will fail
		}
		path = filepath.Join(dir, name)
		target, err := os.Readlink(path)
		if err != nil || !follow {
			return path
		}
		if path = target; !filepath.IsAbs(target) {
			path = dir + "/" + target
		}
	}
	return ""
}

func isKernels(path string) bool {
	within := func(dir string) bool { return source.Within(dir, filepath.Clean(path)) }
	return within("/proc") || within("/sys") || within("/dev") && !within("/dev/shm")
}

// search finds the files that were modified during the run, under the working
// directory and the paths that the arguments name.
func (w *Watcher) search(s *Snapshot, run func()) {
	w.Searched = true
	s.Save(w.found...)
	before := w.modified()
	run()
	for path, when := range w.modified() {
		if _, saved := s.entries[path]; !saved && !when.Equal(before[path]) {
			// Another process may have made it, so it is not whet's to remove.
			s.entries[path], w.found = entry{lost: true}, append(w.found, path)
		}
	}
}

func (w *Watcher) modified() map[string]time.Time {
	roots := []string{w.Dir}
	for _, arg := range w.Args {
		_, value, _ := strings.Cut(arg, "=") // as in -o=FILE
		for _, name := range []string{arg, value} {
			if !filepath.IsAbs(name) {
				name = filepath.Join(w.Dir, name)
			}
			// An argument of "/" is more likely a separator than a place to write.
			if !source.Within(w.Dir, name) && filepath.Dir(name) != name {
				roots = append(roots, name)
			}
		}
	}
	times := map[string]time.Time{}
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
			if err != nil {
				return nil //nolint:nilerr // What cannot be read is left out.
			}
			if d.IsDir() && slices.Contains([]string{w.Ignored, filepath.Join(root, ".git")}, path) {
				return fs.SkipDir
			}
			if info, err := d.Info(); err == nil && info.Mode().IsRegular() {
				times[path] = info.ModTime()
			}
			return nil
		})
	}
	return times
}
