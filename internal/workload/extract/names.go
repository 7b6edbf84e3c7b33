package extract

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/workload/extract/recorder"
)

// A scope chooses the names of a generated file, none of which may hide or
// repeat one of the package's own.
type scope struct {
	*analysis
	taken map[string]bool
}

func (s scope) fresh(hint string) string {
	name := hint
	for n := 2; s.taken[name] || s.inTests[name] || s.pkg.Types.Scope().Lookup(name) != nil || token.IsKeyword(name) || types.Universe.Lookup(name) != nil; n++ {
		name = fmt.Sprint(hint, n)
	}
	s.taken[name] = true
	return name
}

// mark returns the start of a name from another package, as the recorder spells it.
func mark(importPath string) string { return recorder.PathStart + importPath + recorder.PathEnd }

// quote spells a string so that no part of it is taken for a mark.
func quote(text string) string {
	if strconv.CanBackquote(text) && strings.Contains(text, `"`) && !strings.Contains(text, recorder.PathStart) {
		return "`" + text + "`"
	}
	return strings.ReplaceAll(strconv.Quote(text), recorder.PathStart, `\u00ab`)
}

// spell returns a declared type as the recorder would.
func (s scope) spell(t types.Type) string {
	text := types.TypeString(t, func(pkg *types.Package) string {
		if pkg == s.pkg.Types {
			return ""
		}
		return mark(pkg.Path())
	})
	return strings.ReplaceAll(text, recorder.PathEnd+".", recorder.PathEnd)
}

func marks() *regexp.Regexp { return regexp.MustCompile(mark("([^" + recorder.PathEnd + "]+)")) }

// resolve replaces the marks in code by the names of packages, and returns the declaration that imports those.
func (s scope) resolve(code string) (resolved, imports string) {
	names := map[string]string{}
	resolved = marks().ReplaceAllStringFunc(code, func(marked string) string {
		importPath := marked[len(recorder.PathStart) : len(marked)-len(recorder.PathEnd)]
		if names[importPath] == "" {
			names[importPath] = s.fresh(cmp.Or(s.imports[importPath], path.Base(importPath)))
		}
		return names[importPath] + "."
	})
	var standard, others string
	for _, importPath := range slices.Sorted(maps.Keys(names)) {
		line := strconv.Quote(importPath) + "\n"
		if names[importPath] != path.Base(importPath) {
			line = names[importPath] + " " + line
		}
		if first, _, _ := strings.Cut(importPath, "/"); strings.Contains(first, ".") || first == s.module.Path {
			others += line
		} else {
			standard += line
		}
	}
	return resolved, "import (\n" + standard + "\n" + others + ")"
}
