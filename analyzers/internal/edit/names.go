package edit

import (
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

// A scopedName is a name that a fix declares within a node, or at package
// level if that is nil.
type scopedName struct {
	scope ast.Node
	name  string
}

// Lookup returns what name means at pos, or nil.
func (e *Editor) Lookup(pos token.Pos, name string) types.Object {
	scope := e.pkg.Info.Scopes[e.pkg.File(pos)]
	if inner := scope.Innermost(pos); inner != nil {
		scope = inner
	}
	_, obj := scope.LookupParent(name, pos)
	return obj
}

// Builtin returns name, a predeclared identifier that must not be shadowed at pos.
func (f *Fix) Builtin(pos token.Pos, name string) string {
	if f.Lookup(pos, name) != types.Universe.Lookup(name) {
		f.Decline(obstacle.Shadowed, name)
	}
	return name
}

// Import returns the text that names a member of a standard package at pos,
// and imports the package if need be.
func (f *Fix) Import(pos token.Pos, pkgPath, member string) string {
	file := f.pkg.File(pos)
	if name, ok := f.imported(pos, pkgPath); ok {
		return name + "." + member
	}
	name := path.Base(pkgPath)
	if f.Lookup(pos, name) != nil || f.pkg.Types.Scope().Lookup(name) != nil || f.importCycle(pkgPath) {
		f.Decline(obstacle.Shadowed, name)
	}
	f.addImport(file, strconv.Quote(pkgPath))
	return name + "." + member
}

func (f *Fix) imported(pos token.Pos, pkgPath string) (string, bool) {
	for _, spec := range f.pkg.File(pos).Imports {
		name := f.pkg.Info.PkgNameOf(spec)
		if name != nil && name.Imported().Path() == pkgPath && f.Lookup(pos, name.Name()) == name {
			return name.Name(), true
		}
	}
	return "", false
}

// importCycle reports whether this package is so low in the standard library
// that it might be a dependency of the one that a rewrite wants.
func (f *Fix) importCycle(pkgPath string) bool {
	const low = " bufio bytes cmp errors io iter math os reflect runtime slices sort strconv strings sync syscall time unicode internal "
	root, _, _ := strings.Cut(f.pkg.Types.Path(), "/")
	return strings.Contains(low, " "+root+" ") &&
		!slices.ContainsFunc(f.pkg.Types.Imports(), func(p *types.Package) bool { return p.Path() == pkgPath })
}

// addImport puts quoted among the file's standard imports. The edits depend on
// nothing but the file, so those of several fixes merge.
func (f *Fix) addImport(file *ast.File, quoted string) {
	var first *ast.GenDecl
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.IMPORT || len(decl.Specs) == 0 || standsForC(decl.Specs[0].(*ast.ImportSpec)) {
			continue
		}
		if first == nil {
			first = decl
		}
		for _, spec := range decl.Specs {
			if root, _, _ := strings.Cut(spec.(*ast.ImportSpec).Path.Value, "/"); !strings.Contains(root, ".") {
				f.addSpec(decl, spec.(*ast.ImportSpec), quoted)
				return
			}
		}
	}
	if first != nil {
		f.addSpec(first, first.Specs[0].(*ast.ImportSpec), quoted)
		return
	}
	// The package clause may be followed by a comment, so start on the next line.
	f.Insert(f.pkg.Fset.File(file.Package).LineStart(f.line(file.Name.End())+1), "\nimport "+quoted+"\n")
}

// standsForC reports whether spec may be what cgo makes of import "C", which
// must stay alone beneath its preamble.
func standsForC(spec *ast.ImportSpec) bool {
	return spec.Name != nil && spec.Name.Name == "_" && spec.Path.Value == `"unsafe"`
}

func (f *Fix) addSpec(decl *ast.GenDecl, before *ast.ImportSpec, quoted string) {
	pos := before.Pos()
	if before.Doc != nil {
		pos = before.Doc.Pos()
	}
	f.Insert(pos, quoted+"\n")
	if !decl.Lparen.IsValid() {
		end := before.End()
		if before.Comment != nil {
			end = before.Comment.End()
		}
		f.Insert(decl.TokPos+token.Pos(len("import")), " (\n")
		f.Insert(end, "\n)")
	}
}

// Type spells t as the code at pos must.
func (f *Fix) Type(pos token.Pos, t types.Type) string {
	f.checkVisible(pos, t)
	text := types.TypeString(t, func(pkg *types.Package) string {
		if pkg == f.pkg.Types {
			return ""
		}
		name, ok := f.imported(pos, pkg.Path())
		if !ok {
			f.Decline(obstacle.Shadowed, pkg.Name())
		}
		return name
	})
	if !f.pkg.Allows(pos, "go1.18") { // the standard library's signatures say "any"
		return regexp.MustCompile(`\bany\b`).ReplaceAllLiteralString(text, "interface{}")
	}
	return text
}

func (f *Fix) checkVisible(pos token.Pos, t types.Type) {
	switch t := t.(type) {
	case *types.Basic:
		f.Builtin(pos, t.Name())
	case interface{ Obj() *types.TypeName }:
		obj := t.Obj()
		local := obj.Pkg() == nil || obj.Pkg() == f.pkg.Types
		if local && f.Lookup(pos, obj.Name()) != obj || !local && !obj.Exported() {
			f.Decline(obstacle.Shadowed, obj.Name())
		}
		if generic, ok := t.(interface{ TypeArgs() *types.TypeList }); ok {
			for arg := range generic.TypeArgs().Types() {
				f.checkVisible(pos, arg)
			}
		}
	case *types.Map:
		f.checkVisible(pos, t.Key())
		f.checkVisible(pos, t.Elem())
	case interface{ Elem() types.Type }:
		f.checkVisible(pos, t.Elem())
	case *types.Interface:
		if !t.Empty() {
			f.Abandon()
		}
	default:
		f.Abandon() // a careful person would not spell out a struct or a signature again
	}
}

// Zero spells the zero value of t as the code at pos must.
func (f *Fix) Zero(pos token.Pos, t types.Type) string {
	if _, generic := types.Unalias(t).(*types.TypeParam); generic {
		return "*" + f.Builtin(pos, "new") + "(" + f.Type(pos, t) + ")"
	}
	switch under := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return f.Type(pos, t) + "{}"
	case *types.Basic:
		switch {
		case under.Info()&types.IsString != 0:
			return `""`
		case under.Info()&types.IsBoolean != 0:
			return f.Builtin(pos, "false")
		case under.Info()&types.IsNumeric != 0:
			return "0"
		}
	}
	return f.Builtin(pos, "nil")
}

// Movable reports whether the names in n would mean the same at pos. Names that
// n declares itself, and those of the given objects, are left out.
func (e *Editor) Movable(n ast.Node, pos token.Pos, except ...types.Object) bool {
	movable := true
	var visit func(ast.Node) bool
	visit = func(child ast.Node) bool {
		switch child := child.(type) {
		case *ast.SelectorExpr:
			ast.Inspect(child.X, visit)
			return false
		case *ast.Ident:
			obj := e.pkg.Info.Uses[child]
			if obj != nil && obj.Parent() != nil && !slices.Contains(except, obj) && (obj.Pos() < n.Pos() || obj.Pos() >= n.End()) {
				movable = movable && e.Lookup(pos, child.Name) == obj
			}
		}
		return true
	}
	ast.Inspect(n, visit)
	return movable
}

// Local returns a name for a variable declared at or around scope: the first
// candidate that is not visible there, and that nothing within scope uses.
func (f *Fix) Local(scope inspector.Cursor, candidates ...string) string {
	used := map[string]bool{}
	for c := range scope.Preorder((*ast.Ident)(nil)) {
		used[c.Node().(*ast.Ident).Name] = true
	}
	f.refuseGoto(scope)
	node := scope.Node()
	return f.fresh(node, candidates, func(name string) bool {
		for other := range f.taken {
			if other.name == name && other.scope != nil && other.scope.Pos() < node.End() && node.Pos() < other.scope.End() {
				return false
			}
		}
		return !used[name] && f.Lookup(node.Pos(), name) == nil
	})
}

// Claim reserves an existing name for a declaration that moves to block, and
// reports whether no other fix has.
func (f *Fix) Claim(block inspector.Cursor, name string) bool {
	f.refuseGoto(block)
	scoped := scopedName{block.Node(), name}
	f.names = append(f.names, scoped)
	return !f.taken[scoped]
}

// refuseGoto abandons the fix if a goto might jump over a new declaration.
func (f *Fix) refuseGoto(scope inspector.Cursor) {
	if index.HasGoto(scope) {
		f.Decline(obstacle.ControlFlow, "goto")
	}
}

// ClaimMethod reserves the name of a new method of a type, and reports whether no fix has.
func (f *Fix) ClaimMethod(receiver types.Type, name string) bool {
	scoped := scopedName{nil, strings.TrimPrefix(index.TypeName(receiver), "*") + "." + name}
	free := !f.taken[scoped] && !slices.Contains(f.names, scoped)
	f.names = append(f.names, scoped)
	return free
}

// Global returns a name for a package-level declaration that the code at user
// refers to: the first candidate that is free in every file of the package.
func (f *Fix) Global(user inspector.Cursor, candidates ...string) string {
	used := map[string]bool{}
	for c := range index.Decl(user).Preorder((*ast.Ident)(nil)) {
		used[c.Node().(*ast.Ident).Name] = true
	}
	return f.fresh(nil, candidates, func(name string) bool {
		for file := range f.pkg.Types.Scope().Children() {
			if _, obj := file.LookupParent(name, token.NoPos); obj != nil {
				return false
			}
		}
		return !used[name] && !f.pkg.Unseen(name)
	})
}

// Helper returns the name of a package-level function or type that the code at
// user needs, and adds it to the end of user's file unless an earlier rewrite
// has. In source, $name stands for the name, ${path.Member} for a member of a
// standard package, and $$ for a dollar sign.
func (f *Fix) Helper(user inspector.Cursor, name, source string) string {
	file := f.pkg.File(user.Node().Pos())
	if obj := f.pkg.Types.Scope().Lookup(name); obj != nil && f.Lookup(user.Node().Pos(), name) == obj {
		def, _ := f.pkg.Def(obj)
		doc, _, _ := strings.Cut(strings.NewReplacer("$$", "$", "$name", name).Replace(source), "\n")
		if own := f.Leading(index.Decl(def)); own != nil && own.List[0].Text == doc && (f.pkg.File(obj.Pos()) == file || f.pkg.InEveryBuild(obj.Pos())) {
			return name
		}
	}
	key := scopedName{file, source}
	if f.pkg.InEveryBuild(file.Pos()) {
		key.scope = nil
	}
	if _, ok := f.helpers[key]; !ok {
		f.helpers[key] = helper{f.Global(user, name), file}
	}
	name, file = f.helpers[key].name, f.helpers[key].file
	if f.Lookup(user.Node().Pos(), name) != nil {
		f.Decline(obstacle.Shadowed, name)
	}
	f.names = append(f.names, scopedName{nil, name})
	// The package may have a len or a min of its own.
	for _, word := range strings.FieldsFunc(withoutComments(source), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if types.Universe.Lookup(word) != nil {
			f.Builtin(file.Name.Pos(), word)
		}
	}
	end := file.FileEnd
	f.Insert(end, "\n"+os.Expand(source, func(ref string) string {
		if pkgPath, member, ok := strings.Cut(ref, "."); ok {
			return f.Import(file.Name.Pos(), pkgPath, member)
		}
		if ref == "$" {
			return ref
		}
		return name
	})+"\n")
	return name
}

func withoutComments(source string) string {
	var code strings.Builder
	for line := range strings.Lines(source) {
		line, _, _ = strings.Cut(line, "//")
		code.WriteString(line + "\n")
	}
	return code.String()
}

func (f *Fix) fresh(scope ast.Node, candidates []string, free func(string) bool) string {
	for i := 0; ; i++ {
		name := candidates[min(i, len(candidates)-1)]
		if i >= len(candidates) {
			name += strconv.Itoa(i - len(candidates) + 2)
		}
		scoped := scopedName{scope, name}
		if token.IsIdentifier(name) && !f.taken[scoped] && !slices.Contains(f.names, scoped) && free(name) {
			f.names = append(f.names, scoped)
			return name
		}
	}
}

// Join makes one unexported, mixed-case name of several: "ParseURL" and "re"
// give "parseURLRe".
func Join(words ...string) string {
	var name strings.Builder
	for _, word := range words {
		first, size := utf8.DecodeRuneInString(word)
		switch {
		case word == "" || word == "_":
		case name.Len() > 0:
			name.WriteString(string(unicode.ToUpper(first)) + word[size:])
		default:
			name.WriteString(lowerInitial(word))
		}
	}
	return name.String()
}

// lowerInitial lowers a word's first letter, or all of a leading initialism.
func lowerInitial(word string) string {
	runes := []rune(word)
	for i, r := range runes {
		if !unicode.IsUpper(r) || i > 0 && i+1 < len(runes) && unicode.IsLower(runes[i+1]) {
			break
		}
		runes[i] = unicode.ToLower(r)
	}
	return string(runes)
}
