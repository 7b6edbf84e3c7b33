package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A declaration is a function, a type or a variable, as text.
type declaration struct {
	key  string // "Name", or "Receiver.Name"
	file string
	text string
	body string // inside the braces of a function or a struct
}

// original stands, in a case, for the body of the declaration that is replaced,
// and ORIGINAL_Name for that of the function Name.
var original = regexp.MustCompile(`\bORIGINAL(?:_(\w+))?`)

// edit replaces the declarations of the package in dir with those in code that
// have the same names, and adds the rest to the last file that it changed.
func edit(dir, code string) error {
	files, existing, err := readPackage(dir)
	if err != nil {
		return err
	}
	replacements, err := declarations("case", "package p\n"+code)
	if err != nil {
		return err
	}
	changed := map[string]bool{}
	var last, added string
	for _, d := range replacements {
		text := original.ReplaceAllStringFunc(d.text, func(word string) string {
			if name, ok := strings.CutPrefix(word, "ORIGINAL_"); ok {
				return existing[name].body
			}
			return existing[d.key].body
		})
		old, ok := existing[d.key]
		if !ok {
			added += "\n" + text + "\n"
			continue
		}
		files[old.file] = strings.Replace(files[old.file], "\n"+old.text, "\n"+text, 1)
		changed[old.file], last = true, old.file
	}
	if last == "" {
		return errors.New("the case replaces nothing")
	}
	files[last] += added
	for name := range changed {
		if err := writeGo(name, files[name]); err != nil {
			return err
		}
	}
	return nil
}

// readPackage returns a package's files by name, and its declarations by key.
func readPackage(dir string) (map[string]string, map[string]declaration, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	files, byKey := map[string]string{}, map[string]declaration{}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, nil, err
		}
		files[name] = string(text)
		if strings.Contains(files[name], "\n//go:build ignore") {
			continue
		}
		decls, err := declarations(name, files[name])
		if err != nil {
			return nil, nil, err
		}
		for _, d := range decls {
			byKey[d.key] = d
		}
	}
	return files, byKey, nil
}

func declarations(name, text string) ([]declaration, error) {
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	between := func(pos, end token.Pos) string {
		return strings.TrimSpace(text[pos-file.FileStart : end-file.FileStart])
	}
	var decls []declaration
	for _, decl := range file.Decls {
		d := declaration{file: name, text: between(decl.Pos(), decl.End())}
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			d.key = decl.Name.Name
			if decl.Recv != nil {
				d.key = strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*") + "." + d.key
			}
			if decl.Body != nil {
				d.body = between(decl.Body.Lbrace+1, decl.Body.Rbrace)
			}
		case *ast.GenDecl:
			switch spec := decl.Specs[0].(type) {
			case *ast.ImportSpec:
				continue
			case *ast.ValueSpec:
				d.key = spec.Names[0].Name
			case *ast.TypeSpec:
				d.key = spec.Name.Name
				if fields, ok := spec.Type.(*ast.StructType); ok {
					d.body = between(fields.Fields.Opening+1, fields.Fields.Closing)
				}
			}
		}
		decls = append(decls, d)
	}
	return decls, nil
}
