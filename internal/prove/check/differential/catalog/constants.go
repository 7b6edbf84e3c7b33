package catalog

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
)

// Constants returns the constants that either version of the changed functions
// uses, then those of the functions and variables that they name, then those of
// their callers. They hold the thresholds and the magic values that a random
// input would not hit.
func (c *Change) Constants(changed, callers []Name) []constant.Value {
	const most = 1000 // a large table must not drown the others
	var values []constant.Value
	seen := map[string]bool{}
	for _, from := range []struct {
		names []Name
		near  bool
	}{{changed, true}, {changed, false}, {callers, true}} {
		for _, side := range []*Side{c.Head, c.Base} {
			side.eachExpression(from.names, from.near, func(info *types.Info, e ast.Expr) {
				if v := info.Types[e].Value; v != nil && !seen[v.ExactString()] && len(values) < most {
					seen[v.ExactString()] = true
					values = append(values, v)
				}
			})
		}
	}
	return values
}

// assertedTypes returns the types that the head's functions look for in an interface.
func (c *Change) assertedTypes(names []Name) []types.Type {
	var asserted []types.Type
	for _, near := range []bool{true, false} {
		c.Head.eachNode(names, near, func(info *types.Info, node ast.Node) {
			var candidates []ast.Expr
			switch n := node.(type) {
			case *ast.TypeAssertExpr:
				candidates = append(candidates, n.Type)
			case *ast.CaseClause:
				candidates = n.List
			}
			for _, e := range candidates {
				if info.Types[e].IsType() {
					asserted = append(asserted, info.Types[e].Type)
				}
			}
		})
	}
	return asserted
}

func (s *Side) eachExpression(names []Name, near bool, visit func(*types.Info, ast.Expr)) {
	s.eachNode(names, near, func(info *types.Info, node ast.Node) {
		if e, ok := node.(ast.Expr); ok {
			visit(info, e)
		}
	})
}

// eachNode visits the code of the functions if near is set, and otherwise that
// of the functions and variables of the same package that they name.
func (s *Side) eachNode(names []Name, near bool, visit func(*types.Info, ast.Node)) {
	var dirs []string
	for _, name := range names {
		if !slices.Contains(dirs, name.Dir) && s.packages[name.Dir] != nil {
			dirs = append(dirs, name.Dir)
		}
	}
	for _, dir := range dirs {
		pkg := s.packages[dir]
		var code []ast.Node
		defined := definitions(pkg)
		for fn, decl := range declarations(pkg) {
			defined[fn] = []ast.Node{decl}
			if slices.Contains(names, s.NameOf(fn)) {
				code = append(code, decl)
			}
		}
		if !near {
			used := uses(pkg.TypesInfo, code...)
			code = nil
			for _, object := range used {
				code = append(code, defined[object]...)
			}
		}
		for _, root := range code {
			for node := range ast.Preorder(root) {
				visit(pkg.TypesInfo, node)
			}
		}
	}
}
