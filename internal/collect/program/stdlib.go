package program

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/agent"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

// readStandard returns a file of the standard library, named from GOROOT/src.
func (b *Build) readStandard(name string) ([]byte, error) {
	return b.Tool.Overlay.ReadFile(filepath.Join(b.Tool.Env.GOROOT, "src", filepath.FromSlash(name)))
}

// hasInternals reports whether the toolchain can take the agent's full form.
func (b *Build) hasInternals() bool {
	// This experiment makes the runtime's locks larger, and so moves what follows them.
	if strings.Contains(b.Tool.Env.GOEXPERIMENT, "staticlockranking") {
		return false
	}
	return b.Tool.Env.AtLeast("go1.24") && agent.HasInternals(b.readStandard)
}

// imports reports whether a package is in the build without the agent.
func (b *Build) imports(importPath string) bool {
	return slices.ContainsFunc(b.deps, func(dep *gotool.Package) bool { return dep.ImportPath == importPath })
}

// A linkage says how far the agent reaches into the standard library.
type linkage int

const (
	// plain is the agent's public form, with the standard library as it is.
	plain linkage = iota

	// hooked changes packages that few others import, so little is compiled again.
	hooked

	// execHooked changes package syscall too, and so compiles nearly everything again.
	execHooked
)

// withHooks returns the tool with the standard library calling the agent.
func (b *Build) withHooks(tool gotool.Tool, how linkage) gotool.Tool {
	files := agent.Hooks(b.readStandard, func(importPath string) bool {
		if importPath == "syscall" {
			return how == execHooked
		}
		return how != plain && b.imports(importPath)
	})
	if len(files) == 0 {
		return tool
	}
	// A downloaded toolchain lies in the module cache, where overlays do not apply.
	if source.Within(tool.Env.GOMODCACHE, tool.Env.GOROOT) {
		link, err := b.links.to(tool.Env.GOROOT)
		if err != nil {
			return tool // the run is still worth having, and will say what it lacks
		}
		tool = tool.WithRoot(link)
	}
	overlay := gotool.Overlay{}
	for name, text := range files {
		overlay[filepath.Join(tool.Env.GOROOT, "src", filepath.FromSlash(name))] = text
	}
	return tool.WithOverlay(overlay)
}
