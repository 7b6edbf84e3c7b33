package fix

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/rewrite"
)

// A workspace holds the packages that the user may edit: those of the main
// modules and of modules replaced by a directory, and the target's own.
type workspace struct {
	packages []*gotool.Package
	targets  []*gotool.Package
}

func loadWorkspace(ctx context.Context, tool gotool.Tool, target gotool.Target) (*workspace, error) {
	targets, err := tool.Resolve(ctx, target)
	if err != nil {
		return nil, err
	}
	w := &workspace{packages: slices.Clone(targets), targets: targets}
	for _, pkg := range targets {
		if rel, err := filepath.Rel(tool.Env.GOMODCACHE, pkg.Dir); err == nil && filepath.IsLocal(rel) {
			return nil, fmt.Errorf("%s is in the module cache, which cannot be changed; run whet fix in a clone of it", pkg.ImportPath)
		}
	}
	if !slices.ContainsFunc(targets, (*gotool.Package).Local) && !targets[0].NamedByFiles() {
		return w, nil
	}
	modules, err := localModules(ctx, tool, target)
	if err != nil || len(modules) == 0 {
		return w, err
	}
	// With -e, a broken package elsewhere in the module does not stop the job.
	args := []string{"-e", "-json=ImportPath,Name,Dir,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Imports,TestImports,XTestImports"}
	for _, dir := range modules {
		args = append(args, filepath.Join(dir, "..."))
	}
	out, err := tool.Output(ctx, "list", args...)
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		pkg := new(gotool.Package)
		if err := decoder.Decode(pkg); err != nil {
			return nil, fmt.Errorf("reading go list's output: %w", err)
		}
		if w.find(pkg.ImportPath) == nil {
			w.packages = append(w.packages, pkg)
		}
	}
	return w, nil
}

// localModules returns the directories of the main modules, and of the replaced
// ones that the target is built from.
func localModules(ctx context.Context, tool gotool.Tool, target gotool.Target) ([]string, error) {
	deps, err := tool.ListDeps(ctx, !target.IsProgram(), target.Patterns...)
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, pkg := range deps {
		if pkg.Local() {
			dirs = append(dirs, pkg.Module.Dir)
		}
	}
	if len(dirs) == 0 {
		return nil, nil
	}
	main, err := tool.Command("list", "-m", "-f", "{{.Dir}}").Output(ctx)
	for dir := range strings.Lines(string(main)) {
		dirs = append(dirs, strings.TrimSpace(dir))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), err
}

func (w *workspace) find(importPath string) *gotool.Package {
	if i := slices.IndexFunc(w.packages, func(pkg *gotool.Package) bool { return pkg.ImportPath == importPath }); i >= 0 {
		return w.packages[i]
	}
	return nil
}

// linked returns the packages that are built into the target.
func (w *workspace) linked(withTests bool) []*gotool.Package {
	linked := slices.Clone(w.targets)
	for i := 0; i < len(linked); i++ {
		imports := linked[i].Imports
		if withTests && i < len(w.targets) {
			imports = slices.Concat(imports, linked[i].TestImports, linked[i].XTestImports)
		}
		for _, path := range imports {
			if pkg := w.find(path); pkg != nil && !slices.Contains(linked, pkg) {
				linked = append(linked, pkg)
			}
		}
	}
	return linked
}

// owner returns the package nearest above a file, which may be one that it embeds.
func (w *workspace) owner(file string) *gotool.Package {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if i := slices.IndexFunc(w.packages, func(pkg *gotool.Package) bool { return pkg.Dir == dir }); i >= 0 {
			return w.packages[i]
		}
	}
	return nil
}

// pastOverlay returns the first of the files whose change a build would not see, or "".
func (w *workspace) pastOverlay(files []string) string {
	usesCgo := slices.ContainsFunc(w.linked(true), func(pkg *gotool.Package) bool { return len(pkg.CgoFiles) > 0 })
	for _, file := range files {
		inPackage := slices.ContainsFunc(w.packages, func(pkg *gotool.Package) bool { return pkg.Dir == filepath.Dir(file) })
		if usesCgo && gotool.ForCCompiler(file) && !inPackage || strings.HasSuffix(filepath.ToSlash(file), "/vendor/modules.txt") {
			return file
		}
	}
	return ""
}

// changed returns the import paths of the packages whose files p changes.
func (w *workspace) changed(p rewrite.Patch) []string {
	var paths []string
	for _, pkg := range w.packages {
		if slices.ContainsFunc(p.Files(), func(file string) bool {
			// A new requirement, or a file outside the workspace, can affect anything.
			owner := w.owner(file)
			outside := owner == nil || owner.Dir != filepath.Dir(file) // as a vendored file is
			return owner == pkg || outside && filepath.Ext(file) == ".go" || filepath.Base(file) == "go.mod"
		}) {
			paths = append(paths, pkg.ImportPath)
		}
	}
	return paths
}

// dependents returns the packages that p changes, and those that import them.
func (w *workspace) dependents(p rewrite.Patch) []string {
	paths := w.changed(p)
	for i := 0; i < len(paths); i++ {
		for _, pkg := range w.packages {
			if slices.Contains(pkg.Imports, paths[i]) && !slices.Contains(paths, pkg.ImportPath) {
				paths = append(paths, pkg.ImportPath)
			}
		}
	}
	return paths
}

// tested returns the packages that have tests which p can affect.
func (w *workspace) tested(p rewrite.Patch) []string {
	dependents := w.dependents(p)
	var paths []string
	for _, pkg := range w.packages {
		reaches := slices.Concat([]string{pkg.ImportPath}, pkg.TestImports, pkg.XTestImports)
		if pkg.HasTests() && slices.ContainsFunc(reaches, func(path string) bool { return slices.Contains(dependents, path) }) {
			paths = append(paths, pkg.ImportPath)
		}
	}
	return paths
}
