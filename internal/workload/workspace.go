package workload

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

// A Workspace holds the packages that the user may edit: those of the main
// modules and of modules replaced by a directory, and the workload's own.
type Workspace struct {
	packages []*gotool.Package
	targets  []*gotool.Package
	modules  []string // their directories

	byPath, byDir map[string]*gotool.Package
	embeds        map[*gotool.Package]bool
}

// LoadWorkspace lists the working tree's packages, around those of a target.
func LoadWorkspace(ctx context.Context, tool gotool.Tool, target gotool.Target, targets []*gotool.Package) (*Workspace, error) {
	w := &Workspace{
		targets: targets, byPath: map[string]*gotool.Package{}, byDir: map[string]*gotool.Package{}, embeds: map[*gotool.Package]bool{},
	}
	for _, pkg := range targets {
		if source.Within(tool.Env.GOMODCACHE, pkg.Dir) {
			return nil, fmt.Errorf("%s is in the module cache, which cannot be changed; run whet in a clone of it", pkg.ImportPath)
		}
		w.add(pkg)
	}
	if !slices.ContainsFunc(targets, (*gotool.Package).Local) && !targets[0].NamedByFiles() {
		return w, nil
	}
	modules, err := localModules(ctx, tool, target)
	if err != nil || len(modules) == 0 {
		return w, err
	}
	w.modules = modules
	// With -e, a broken package elsewhere in the module does not stop the job.
	args := []string{"-e", "-json=ImportPath,Name,Dir,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Imports,TestImports,XTestImports,EmbedPatterns"}
	for _, dir := range modules {
		args = append(args, filepath.Join(dir, "..."))
	}
	out, err := tool.Output(ctx, "list", args...)
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var listed struct {
			gotool.Package
			EmbedPatterns []string
		}
		if err := decoder.Decode(&listed); err != nil {
			return nil, fmt.Errorf("reading go list's output: %w", err)
		}
		w.add(&listed.Package)
		w.embeds[w.byPath[listed.ImportPath]] = len(listed.EmbedPatterns) > 0
	}
	return w, nil
}

func (w *Workspace) add(pkg *gotool.Package) {
	if w.byPath[pkg.ImportPath] == nil {
		w.packages, w.byPath[pkg.ImportPath], w.byDir[pkg.Dir] = append(w.packages, pkg), pkg, pkg
	}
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

// Modules returns the directories of the workspace's modules.
func (w *Workspace) Modules() []string { return slices.Clone(w.modules) }

// Vendored reports whether a file is in a vendor directory.
func (w *Workspace) Vendored(file string) bool {
	// The path to the user's own packages may lead through a directory of that name.
	if owner := w.Owner(file); owner != nil {
		file = strings.TrimPrefix(file, owner.Dir)
	}
	return strings.Contains(filepath.ToSlash(file), "/vendor/")
}

// Linked returns the packages that are built into the target.
func (w *Workspace) Linked(withTests bool) []*gotool.Package {
	linked := slices.Clone(w.targets)
	for i := 0; i < len(linked); i++ {
		imports := linked[i].Imports
		if withTests && i < len(w.targets) {
			imports = slices.Concat(imports, linked[i].TestImports, linked[i].XTestImports)
		}
		for _, path := range imports {
			if pkg := w.byPath[path]; pkg != nil && !slices.Contains(linked, pkg) {
				linked = append(linked, pkg)
			}
		}
	}
	return linked
}

// PastOverlay returns the first of the files whose change a build would not see
// through an overlay, or "".
func (w *Workspace) PastOverlay(files []string) string {
	usesCgo := slices.ContainsFunc(w.Linked(true), func(pkg *gotool.Package) bool { return len(pkg.CgoFiles) > 0 })
	for _, file := range files {
		// The C compiler opens what it includes for itself.
		if usesCgo && gotool.ForCCompiler(file) && w.byDir[filepath.Dir(file)] == nil {
			return file
		}
		if strings.HasSuffix(filepath.ToSlash(file), "/vendor/modules.txt") {
			return file
		}
	}
	return ""
}

// Owner returns the package nearest above a file, which may embed or read it, or nil.
func (w *Workspace) Owner(file string) *gotool.Package {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if pkg := w.byDir[dir]; pkg != nil {
			return pkg
		}
	}
	return nil
}

// IsTest reports whether a file is a test, or is in a testdata directory.
func (w *Workspace) IsTest(file string) bool {
	if strings.HasSuffix(file, "_test.go") {
		return true
	}
	owner := w.Owner(file)
	if owner == nil {
		return strings.Contains(filepath.ToSlash(file), "/testdata/") && !strings.Contains(filepath.ToSlash(w.targets[0].Dir), "/testdata/")
	}
	return strings.Contains(filepath.ToSlash(strings.TrimPrefix(file, owner.Dir)), "/testdata/")
}

// Affected returns the packages whose code or tests can behave otherwise when
// the files change.
func (w *Workspace) Affected(files []string) []*gotool.Package {
	code, tests := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		switch owner := w.Owner(file); {
		case w.IsTest(file):
			if owner != nil {
				tests[owner.ImportPath] = true
			}
		case slices.Contains([]string{"go.mod", "go.work"}, filepath.Base(file)):
			return w.packages // a new requirement can affect anything
		case filepath.Ext(file) == ".go" && w.byDir[filepath.Dir(file)] == nil:
			return w.packages // and so can a vendored file
		case owner == nil, filepath.Ext(file) == ".md" && !w.embeds[owner]:
		default:
			code[owner.ImportPath] = true
		}
	}
	changes := func(imports []string) bool {
		return slices.ContainsFunc(imports, func(path string) bool { return code[path] })
	}
	for grown := true; grown; {
		grown = false
		for _, pkg := range w.packages {
			if !code[pkg.ImportPath] && changes(pkg.Imports) {
				code[pkg.ImportPath], grown = true, true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(w.packages), func(pkg *gotool.Package) bool {
		return !code[pkg.ImportPath] && !tests[pkg.ImportPath] && !changes(pkg.TestImports) && !changes(pkg.XTestImports)
	})
}
