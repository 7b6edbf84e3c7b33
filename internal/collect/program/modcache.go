package program

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

const scratchPath = "whetscratch"

// scratchModule returns the tool working in a new, empty module.
func (b *Build) scratchModule(goVersion string) (gotool.Tool, error) {
	tool := b.Tool.In(filepath.Join(b.work, "module")).WithEnv("GOWORK=off").WithFlags("-mod=readonly")
	tool.Env.GOMOD, tool.Env.GOWORK = filepath.Join(tool.Dir, "go.mod"), ""
	if err := os.MkdirAll(tool.Dir, 0o777); err != nil {
		return tool, err
	}
	return tool, os.WriteFile(tool.Env.GOMOD, fmt.Appendf(nil, "module %s\n\ngo %s\n", scratchPath, goVersion), 0o666)
}

// fetchVersioned turns a target of the form PKG@VERSION into a dependency of a
// scratch module, which, as with go run, has nothing to do with the user's own.
func (b *Build) fetchVersioned(ctx context.Context) error {
	pattern := b.target.Patterns[0]
	pkg, _, versioned := strings.Cut(pattern, "@")
	if !versioned || len(b.target.Patterns) > 1 || filepath.IsAbs(pattern) || strings.HasPrefix(pattern, ".") {
		return nil
	}
	// go get raises this line to the package's own, which sets GODEBUG defaults.
	tool, err := b.scratchModule("1.17")
	if err != nil {
		return err
	}
	if _, err := tool.Command("get", fmt.Sprintf("-t=%t", !b.target.IsProgram()), "--", pattern).Output(ctx); err != nil {
		return fmt.Errorf("cannot get %s: %w", pattern, err)
	}
	b.Tool, b.target.Patterns = tool, []string{pkg}
	return nil
}

// leaveModuleCache makes the build reach the target through symbolic links,
// if it lies in the module cache, where overlays do not apply. A downloaded
// toolchain's standard library lies there too.
func (b *Build) leaveModuleCache(ctx context.Context) error {
	var importPaths []string
	moved := false
	for _, pkg := range b.Packages {
		importPaths = append(importPaths, pkg.ImportPath)
		if !source.Within(b.Tool.Env.GOMODCACHE, pkg.Dir) {
			continue
		}
		if err := b.relink(pkg); err != nil {
			return fmt.Errorf("cannot reach %s in the module cache: %w; copy its module to a directory of your own, and run whet there", pkg.ImportPath, err)
		}
		moved = true
	}
	var err error
	if moved {
		b.Packages, err = b.Tool.List(ctx, importPaths...)
	}
	return err
}

func (b *Build) relink(pkg *gotool.Package) error {
	if pkg.Goroot {
		link, err := b.links.to(b.links.origin(b.Tool.Env.GOROOT))
		b.Tool = b.Tool.WithRoot(link)
		return err
	}
	if pkg.Module == nil {
		return errors.New("it is named by its files")
	}
	link, err := b.links.to(pkg.Module.Dir)
	if err != nil {
		return err
	}
	if pkg.Module.Main {
		b.Tool = b.Tool.In(link)
		b.Tool.Env.GOMOD = filepath.Join(link, "go.mod")
		return nil
	}
	// An old module has a go.mod only in the download cache.
	own, err := os.ReadFile(pkg.Module.GoMod)
	if err != nil {
		return err
	}
	name, text, err := b.replacing(pkg.Module.Path, link)
	b.Tool = b.Tool.WithOverlay(gotool.Overlay{name: text, filepath.Join(link, "go.mod"): own})
	return err
}

// replacing returns the user's go.work, or else go.mod, with module replaced by dir.
func (b *Build) replacing(module, dir string) (name string, text []byte, err error) {
	inWorkspace := !slices.Contains([]string{"", "off"}, b.Tool.Env.GOWORK)
	if name = b.Tool.Env.GOMOD; inWorkspace {
		name = b.Tool.Env.GOWORK
	}
	if text, err = b.Tool.Overlay.ReadFile(name); err != nil {
		return name, nil, err
	}
	if inWorkspace {
		f, err := modfile.ParseWork(name, text, nil)
		if err != nil {
			return name, nil, err
		}
		err = f.AddReplace(module, "", dir, "")
		f.Cleanup()
		return name, modfile.Format(f.Syntax), err
	}
	f, err := modfile.Parse(name, text, nil)
	if err != nil {
		return name, nil, err
	}
	err = f.AddReplace(module, "", dir, "")
	f.Cleanup()
	return name, modfile.Format(f.Syntax), err
}

// links keeps symbolic links to directories.
type links struct {
	dir     string
	targets map[string]string // by link
}

func (l *links) to(target string) (link string, err error) {
	sum := sha256.Sum256([]byte(target))
	link = filepath.Join(l.dir, fmt.Sprintf("%x", sum[:8]))
	if err := os.MkdirAll(l.dir, 0o777); err != nil {
		return "", err
	}
	if err := os.Symlink(target, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if l.targets == nil {
		l.targets = map[string]string{}
	}
	l.targets[link] = target
	return link, nil
}

// origin returns name without any link that l made.
func (l *links) origin(name string) string {
	for link, target := range l.targets {
		if source.Within(link, name) {
			return target + name[len(link):]
		}
	}
	return name
}
