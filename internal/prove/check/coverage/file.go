package coverage

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A file is a parsed Go file of either version.
type file struct {
	path   string // in the working tree
	text   []byte
	syntax *ast.File
	lines  *token.File
	tokens []lexeme
	decls  []*declaration

	// optional is set for a file in a directory that "./..." leaves out. Its
	// lines count only if a process was built from it.
	optional bool
}

// A lexeme is a token, spelt so that equal spellings mean the same.
type lexeme struct {
	offset int
	text   string
	// name is the package-level name that the token may refer to: "Name" for
	// one of this package, or "import/path.Name".
	name string
}

func parseFile(name string, text []byte) (*file, error) {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, name, text, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	f := &file{path: name, text: text, syntax: syntax, lines: fset.File(syntax.Package)}
	f.scan()
	f.resolve()
	f.decls = f.declarations()
	return f, nil
}

func (f *file) offset(pos token.Pos) int { return f.lines.Offset(pos) }

// line ignores //line directives, since it is this file that has changed.
func (f *file) line(pos token.Pos) int { return f.lines.PositionFor(pos, false).Line }

// scan finds the tokens, without those that depend on where lines are broken.
func (f *file) scan() {
	var s scanner.Scanner
	lines := token.NewFileSet().AddFile("", -1, len(f.text))
	s.Init(lines, f.text, nil, 0)
	previous := token.ILLEGAL
	for {
		pos, tok, text := s.Scan()
		if tok == token.EOF {
			return
		}
		closes := tok == token.RPAREN || tok == token.RBRACE || tok == token.RBRACK
		if closes && (previous == token.COMMA || previous == token.SEMICOLON) {
			f.tokens = f.tokens[:len(f.tokens)-1]
		}
		if !tok.IsLiteral() {
			text = tok.String()
		}
		f.tokens = append(f.tokens, lexeme{offset: lines.Offset(pos), text: text})
		previous = tok
	}
}

// resolve finds the tokens that refer to package-level names. It spells an
// imported package as its path, so that a change from math/rand to math/rand/v2
// is a change of each statement that uses it.
//
// The parser's own resolution tells local names from the rest, which is all
// that is needed, and spares loading the types of every dependency.
func (f *file) resolve() {
	imported := f.imports()
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok && x.Obj == nil && imported[x.Name] != "" {
				f.tokens[f.index(x.Pos())].text = imported[x.Name]
				f.tokens[f.index(n.Sel.Pos())].name = imported[x.Name] + "." + n.Sel.Name
			} else {
				ast.Inspect(n.X, visit)
			}
			return false
		case *ast.Ident:
			if n.Obj == nil || n.Obj == f.syntax.Scope.Lookup(n.Name) {
				f.tokens[f.index(n.Pos())].name = n.Name
			}
		}
		return true
	}
	ast.Inspect(f.syntax, visit)
}

// decoration matches what import paths commonly have around a package's name.
var decoration = regexp.MustCompile(`[/.]v\d+$|[-.]go$|\bgo-`)

// imports returns the paths of the file's imports by their names.
func (f *file) imports() map[string]string {
	imported := map[string]string{}
	for _, spec := range f.syntax.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if spec.Name != nil {
			imported[spec.Name.Name] = importPath
			continue
		}
		imported[path.Base(importPath)] = importPath
		imported[path.Base(decoration.ReplaceAllString(importPath, ""))] = importPath
	}
	return imported
}

// index returns the index of the first token at or after pos.
func (f *file) index(pos token.Pos) int {
	i, _ := slices.BinarySearchFunc(f.tokens, f.offset(pos), func(l lexeme, offset int) int { return l.offset - offset })
	return i
}

// A span is a range of a file, without its end.
type span struct{ pos, end token.Pos }

func spanOf(n ast.Node) span { return span{n.Pos(), n.End()} }

// lexemes returns the tokens of s that are outside the holes, which are in order.
func (f *file) lexemes(s span, holes ...span) []lexeme {
	var kept []lexeme
	for _, hole := range holes {
		kept = append(kept, f.tokens[f.index(s.pos):f.index(hole.pos)]...)
		s.pos = hole.end
	}
	return append(kept, f.tokens[f.index(s.pos):f.index(s.end)]...)
}

// spell returns the tokens of s as one string.
func (f *file) spell(s span) string { return join(f.lexemes(s)) }

func join(tokens []lexeme) string {
	var b strings.Builder
	for _, t := range tokens {
		b.WriteString(t.text)
		b.WriteByte(' ')
	}
	return b.String()
}

func namesIn(tokens []lexeme) []string {
	var names []string
	for _, t := range tokens {
		if t.name != "" {
			names = append(names, t.name)
		}
	}
	return names
}

// preamble returns the C code in the file's comments, for cgo.
func (f *file) preamble() string {
	var code strings.Builder
	for _, decl := range f.syntax.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, spec := range group.Specs {
			if spec, ok := spec.(*ast.ImportSpec); ok && spec.Path.Value == `"C"` {
				code.WriteString(group.Doc.Text() + spec.Doc.Text())
			}
		}
	}
	return code.String()
}

// ignored reports whether the file is kept out of every build, as generators are.
func (f *file) ignored() bool {
	for _, group := range f.syntax.Comments {
		for _, c := range group.List {
			if c.Pos() < f.syntax.Package && (c.Text == "//go:build ignore" || c.Text == "// +build ignore") {
				return true
			}
		}
	}
	return false
}
