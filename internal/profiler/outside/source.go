package outside

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// OwnFrames returns the frames of a Go program's own code: its main module, and
// the modules that it replaced by directories.
func (p *Program) OwnFrames(profile *stacks.Profile) (own []stacks.Frame) {
	if p.GoVersion == "" || p.Foreign {
		return nil
	}
	// A closure that is inlined out of a library is named after its caller's package,
	// so one function of a library's is enough to make a directory a library's.
	libraries := map[string]bool{}
	for _, f := range profile.Frames() {
		switch pkg := source.Symbol(f.Function).Package(); {
		case f.Mapping == nil || f.Mapping.File != p.Path || !strings.HasSuffix(f.File, ".go") && !strings.HasSuffix(f.File, ".s"):
		case owns(p.Image.Build, pkg):
			own = append(own, f)
		case pkg != "":
			libraries[path.Dir(f.File)] = true
		}
	}
	return slices.DeleteFunc(own, func(f stacks.Frame) bool { return libraries[path.Dir(f.File)] })
}

// SharesModuleWith reports whether a Go program's main module is that of a package.
func (p *Program) SharesModuleWith(pkg *gotool.Package) bool {
	return pkg.Module != nil && pkg.Module.Path == p.Image.Build.Main.Path
}

// owns reports whether a package is the program's own.
func owns(build *debug.BuildInfo, pkg string) bool {
	pkg = strings.TrimSuffix(pkg, "_test")
	within := func(root string) bool { return root != "" && (pkg == root || strings.HasPrefix(pkg, root+"/")) }
	// A module may lie beneath another's path, and the longest path has the package.
	module, own := "", pkg == "main" || within(strings.TrimSuffix(build.Path, ".test"))
	if within(build.Main.Path) {
		module, own = build.Main.Path, true
	}
	for _, dep := range build.Deps {
		if within(dep.Path) && len(dep.Path) > len(module) {
			module, own = dep.Path, dep.Version == "(devel)" || dep.Replace != nil && modfile.IsDirectoryPath(dep.Replace.Path)
		}
	}
	// Go's own commands are built with no main module.
	return own || strings.HasPrefix(build.Path, "cmd/") && within("cmd")
}

// SourceRoots returns the directories in which a Go program's source may be,
// besides where it was built: a checkout of its main module around the working
// directory or the executable, and that module's version in the module cache.
func (p *Program) SourceRoots(ctx context.Context) (roots []string) {
	main := p.Image.Build.Main
	here, _ := os.Getwd()
	there, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", p.PID)) // the process may have ended
	if dir := cachedModule(ctx, main.Path, main.Version); dir != "" {
		roots = append(roots, dir)
	}
	for _, dir := range []string{here, there, filepath.Dir(p.Path)} {
		for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if text, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil && modfile.ModulePath(text) == main.Path {
				roots = append(roots, dir)
				break
			}
		}
	}
	return roots
}

// cachedModule returns a module's directory in the module cache, or "".
func cachedModule(ctx context.Context, modulePath, version string) string {
	escaped, err := module.EscapePath(modulePath)
	if err != nil || module.Check(modulePath, version) != nil {
		return ""
	}
	tool, err := gotool.Find(ctx, ".", nil) // a production machine may have no Go
	if err != nil {
		return ""
	}
	version, _ = module.EscapeVersion(version) // it has been checked
	dir := filepath.Join(tool.Env.GOMODCACHE, escaped+"@"+version)
	if _, err := os.Stat(dir); err != nil {
		return ""
	}
	return dir
}

// Revision returns the commit or the version of a Go program's main module, or "".
func (p *Program) Revision() string {
	build := p.Image.Build
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			return setting.Value
		}
	}
	if module.Check(build.Main.Path, build.Main.Version) == nil {
		return build.Main.Version
	}
	return ""
}
