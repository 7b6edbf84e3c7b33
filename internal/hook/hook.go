// Package hook puts code at the start of functions, where it can see their
// arguments and results. It adds no line, so positions stay true.
package hook

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"

	"github.com/whet/whet/internal/source"
)

// Code returns the statements, on one line, that a function is to start with, or
// "" to leave it alone. It is given the function's name, as in "T.M", the variables
// that hold its receiver and parameters, and those that hold its results.
type Code func(name string, args, results []string) string

// A splice replaces the bytes from start to end.
type splice struct {
	start, end token.Pos
	text       string
}

// Add returns a file with its hooks, or nil if it gets none. They can use the
// package with an import path, under an alias.
func Add(src []byte, alias, path string, code Code) []byte {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", src, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil // it has already been compiled
	}
	splices := []splice{{file.Name.End(), file.Name.End(), fmt.Sprintf("; import %s %q", alias, path)}}
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.FuncDecl)
		if !ok || !Possible(decl) {
			continue
		}
		names, args, results := nameVariables(decl)
		if text := code(source.DeclaredName(decl), args, results); text != "" {
			splices = append(append(splices, names...), splice{decl.Body.Lbrace + 1, decl.Body.Lbrace + 1, text})
		}
	}
	if len(splices) == 1 {
		return nil
	}
	var out bytes.Buffer
	copied, offset := 0, fset.File(file.Pos()).Offset
	for _, s := range splices {
		out.Write(src[copied:offset(s.start)])
		out.WriteString(s.text)
		copied = offset(s.end)
	}
	out.Write(src[copied:])
	return out.Bytes()
}

// Possible reports whether a function can have a hook.
func Possible(decl *ast.FuncDecl) bool {
	// The linker refuses such a function if its frame grows.
	noSplit := decl.Doc != nil && slices.ContainsFunc(decl.Doc.List, func(c *ast.Comment) bool { return c.Text == "//go:nosplit" })
	return decl.Body != nil && !noSplit
}

// nameVariables returns the edits, in order, that give a name to each of a
// function's arguments and results, and those names.
func nameVariables(decl *ast.FuncDecl) (splices []splice, args, results []string) {
	unnamed := 0
	variables := func(list *ast.FieldList) (all []string) {
		if list == nil {
			return nil
		}
		for _, field := range list.List {
			names := field.Names
			if names == nil {
				names = []*ast.Ident{{NamePos: field.Pos()}}
			}
			for _, id := range names {
				name := id.Name
				if name == "" || name == "_" {
					unnamed++
					name = fmt.Sprint("whet_v", unnamed)
					splices = append(splices, splice{id.Pos(), id.End(), name + " "})
				}
				all = append(all, name)
			}
		}
		return all
	}
	args = append(variables(decl.Recv), variables(decl.Type.Params)...)
	bare := decl.Type.Results != nil && !decl.Type.Results.Opening.IsValid()
	if bare {
		splices = append(splices, splice{decl.Type.Results.Pos(), decl.Type.Results.Pos(), "("})
	}
	results = variables(decl.Type.Results)
	if bare {
		splices = append(splices, splice{decl.Type.Results.End(), decl.Type.Results.End(), ")"})
	}
	return splices, args, results
}

// Copies returns statements that copy variables, and the addresses of the copies.
// Taking a variable's own address would move it to the heap in every call,
// recorded or not.
func Copies(variables []string) (statements, pointers string) {
	for i, name := range variables {
		statements += fmt.Sprintf("whet_copy%d := %s; ", i, name)
		pointers += fmt.Sprintf("&whet_copy%d, ", i)
	}
	return statements, pointers
}
