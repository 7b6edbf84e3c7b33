package coverage

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// A declaration is a function, or one specification of constants, variables or
// a type at package level. Its statement has the function's body or the
// function literals as blocks.
type declaration struct {
	*statement
	file *file

	key      string   // what it is known by in both versions
	declares []string // the names that it declares, unless it has a body
	receiver string
}

func (d *declaration) hasBody() bool { return d.declares == nil }

func (f *file) declarations() []*declaration {
	var decls []*declaration
	for _, decl := range f.syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			decls = append(decls, f.function(decl))
		case *ast.GenDecl:
			decls = append(decls, f.specifications(decl)...)
		}
	}
	return decls
}

// newDeclaration completes what b has collected of n. Implied is whatever
// decides the declaration's meaning and is not among its tokens.
func (b *statementBuilder) newDeclaration(n ast.Node, implied string) *declaration {
	own := b.finish(n, spanOf(n))
	b.statement.line = b.file.line(n.Pos())
	b.whole, b.own, b.names = implied+b.spell(spanOf(n)), implied+join(own), namesIn(own)
	return &declaration{statement: b.statement, file: b.file}
}

func (f *file) function(n *ast.FuncDecl) *declaration {
	b := &statementBuilder{file: f, statement: &statement{}}
	if n.Body != nil {
		b.addBlock(body, n.Pos(), directives(n.Doc)+f.spell(span{n.Pos(), n.Body.Pos()}), n.Body)
		b.reached = b.blocks[0].entry
	}
	d := b.newDeclaration(n, directives(n.Doc))
	if n.Body == nil {
		d.declares = []string{n.Name.Name}
	}
	if n.Recv.NumFields() > 0 {
		if names := namesIn(f.lexemes(spanOf(n.Recv.List[0].Type))); len(names) > 0 {
			d.receiver = names[0]
		}
	}
	d.key = d.receiver + "." + n.Name.Name
	return d
}

func (f *file) specifications(group *ast.GenDecl) []*declaration {
	var decls []*declaration
	var repeated []lexeme // the type and values that a constant takes from an earlier one
	for i, spec := range group.Specs {
		implied := group.Tok.String() + " " + directives(group.Doc)
		var names []string
		switch spec := spec.(type) {
		case *ast.ImportSpec:
			continue
		case *ast.TypeSpec:
			names = []string{spec.Name.Name}
		case *ast.ValueSpec:
			implied += directives(spec.Doc)
			for _, name := range spec.Names {
				names = append(names, name.Name)
			}
			if group.Tok == token.CONST && spec.Values != nil {
				repeated = f.lexemes(span{spec.Names[len(names)-1].End(), spec.End()})
			}
		}
		implied += join(repeated)
		if slices.Contains(namesIn(repeated), "iota") {
			implied += fmt.Sprintln(i)
		}
		d := (&statementBuilder{file: f, statement: &statement{}}).newDeclaration(spec, implied)
		d.names = append(d.names, namesIn(repeated)...)
		d.key, d.declares = strings.Join(names, ","), names
		decls = append(decls, d)
	}
	return decls
}

// directives returns the comments that instruct the compiler, such as //go:embed.
func directives(doc *ast.CommentGroup) string {
	if doc == nil {
		return ""
	}
	var text strings.Builder
	for _, c := range doc.List {
		if strings.HasPrefix(c.Text, "//go:") && !strings.HasPrefix(c.Text, "//go:generate") {
			fmt.Fprintln(&text, c.Text)
		}
	}
	return text.String()
}

// users returns the sites of the statements in files that refer to any of the
// names, either directly or through other declarations, as a statement refers
// to size through "var table [size]int". A function whose signature refers to
// one counts when it is entered. It also returns the names so reached.
func users(files []*file, names []string) (sites []site, reached map[string]bool) {
	reached = map[string]bool{}
	refers := func(s *statement) bool {
		return slices.ContainsFunc(s.names, func(name string) bool { return reached[name] })
	}
	for len(names) > 0 {
		for _, name := range names {
			reached[name] = name != "_"
		}
		names = nil
		for _, f := range files {
			for _, d := range f.decls {
				if refers(d.statement) {
					names = append(names, d.declares...)
				}
			}
		}
		names = slices.DeleteFunc(names, func(name string) bool { return reached[name] || name == "_" })
	}

	var visit func(blocks []*block)
	visit = func(blocks []*block) {
		for _, list := range blocks {
			for _, s := range list.statements {
				if refers(s) {
					sites = append(sites, s.reached)
				}
				visit(s.blocks)
			}
		}
	}
	for _, f := range files {
		for _, d := range f.decls {
			if d.hasBody() && refers(d.statement) {
				sites = append(sites, d.reached)
			}
			visit(d.blocks)
		}
	}
	return sites, reached
}
