package source

import "go/ast"

// Qualifiers returns each x of a selector x.y that the file does not declare:
// the names of the packages that it uses. The file must have been parsed with
// its objects resolved.
func Qualifiers(file *ast.File) map[string]bool {
	names := make(map[string]bool)
	for n := range ast.Preorder(file) {
		if sel, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := sel.X.(*ast.Ident); ok && id.Obj == nil {
				names[id.Name] = true
			}
		}
	}
	return names
}
