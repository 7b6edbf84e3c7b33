package program

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/whet/whet/internal/agent"
	"github.com/whet/whet/internal/gotool"
)

// withAgent returns the tool and the go build arguments that link the agent
// into pkg or its tests.
func (b *Build) withAgent(pkg *gotool.Package, how linkage) (gotool.Tool, []string, error) {
	tool, dir, root, err := b.agentHome(pkg)
	if err != nil {
		return tool, nil, err
	}
	dir, root = filepath.Join(dir, agent.Dir), path.Join(root, agent.Dir)
	files, err := agent.Files(root, how == plain || !b.hasInternals())
	if err != nil {
		return tool, nil, err
	}
	overlay := gotool.Overlay{}
	for name, text := range files {
		overlay[filepath.Join(dir, filepath.FromSlash(name))] = text
	}
	if b.target.IsProgram() {
		b.deferInMain(overlay, pkg, root+"/session")
		b.startEarly(overlay, root+"/early")
	} else {
		overlay[filepath.Join(pkg.Dir, "whet_agent_test.go")] = blankImport(pkg.Name+"_test", root+"/session")
	}
	tool = b.withHooks(tool, how)
	if tool.Env.AtLeast("go1.23") {
		tool = tool.WithLinkFlags("-checklinkname=0")
	}
	return tool.WithOverlay(overlay), pkg.BuildArgs(), nil
}

// agentHome returns a directory, with its import path, in which the build will
// find new packages that pkg may import.
func (b *Build) agentHome(pkg *gotool.Package) (tool gotool.Tool, dir, importPath string, err error) {
	tool = b.Tool
	switch {
	case pkg.Goroot:
		return tool, filepath.Join(tool.Env.GOROOT, "src"), "", nil
	case pkg.Module != nil && pkg.Module.Main:
		return tool, pkg.Module.Dir, pkg.Module.Path, nil
	case tool.Env.GOMOD == "": // GOPATH mode
		return tool, pkg.Dir, pkg.ImportPath, nil
	case tool.Env.GOMOD != os.DevNull:
		text, err := tool.Overlay.ReadFile(tool.Env.GOMOD)
		return tool, filepath.Dir(tool.Env.GOMOD), modfile.ModulePath(text), err
	case pkg.Module != nil && pkg.Module.Dir != "": // seen from the root of a workspace
		return tool, pkg.Module.Dir, pkg.Module.Path, nil
	}
	// Files outside any module.
	tool, err = b.scratchModule(strings.TrimPrefix(tool.Env.Release(), "go"))
	return tool, tool.Dir, scratchPath, err
}

// deferInMain makes main defer the agent. Each addition shares a line with what
// is there, so that line numbers stay true.
func (b *Build) deferInMain(overlay gotool.Overlay, pkg *gotool.Package, session string) {
	for _, name := range pkg.Files() {
		text, err := b.Tool.Overlay.ReadFile(name)
		if err != nil {
			continue // the build will say what is wrong
		}
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, name, text, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name == "main" && fn.Recv == nil && fn.Body != nil {
				clause, body := fset.File(file.Pos()).Offset(file.Name.End()), fset.File(file.Pos()).Offset(fn.Body.Lbrace)+1
				overlay[name] = slices.Concat(
					text[:clause], fmt.Appendf(nil, "; import _whetagent %q", session),
					text[clause:body], []byte("defer _whetagent.MainEnded();"), text[body:])
				return
			}
		}
	}
}

// startEarly makes those of the user's packages that sort before the agent wait
// for it, so that their init functions are sampled.
func (b *Build) startEarly(overlay gotool.Overlay, early string) {
	for _, dep := range b.deps {
		if dep.DepOnly && dep.Module != nil && dep.Module.Main && dep.ImportPath < early {
			overlay[filepath.Join(dep.Dir, "whet_agent.go")] = blankImport(dep.Name, early)
		}
	}
}

func blankImport(pkg, imported string) []byte {
	return fmt.Appendf(nil, "package %s\n\nimport _ %q\n", pkg, imported)
}
