package compiler

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
)

// preamble writes what the compiler's messages take for granted.
func preamble(tool gotool.Tool, packages []*gotool.Package) []byte {
	text := fmt.Appendf(nil, "#dir %s\n", tool.Dir)
	lines, files := map[string]bool{}, map[string]bool{}
	for _, p := range packages {
		lines["#import "+p.Name] = true
		if p.DepOnly || p.Name == "main" && strings.HasSuffix(p.ImportPath, ".test") {
			continue
		}
		if p.ForTest == "" {
			text = fmt.Appendf(text, "#package %s %s %s\n", p.ImportPath, p.Name, p.Dir)
		}
		for _, file := range p.Files() {
			files[file] = true
		}
	}
	for _, name := range fieldNames(tool.Overlay, files) {
		lines["#field "+name] = true
	}
	for _, line := range slices.Sorted(maps.Keys(lines)) {
		text = append(append(text, line...), '\n')
	}
	return text
}

// fieldNames returns the struct fields whose name no interface method shares.
// The compiler prints a call of either as x.F().
func fieldNames(overlay gotool.Overlay, files map[string]bool) []string {
	fields, methods := map[string]bool{}, map[string]bool{}
	collect := func(names map[string]bool, list *ast.FieldList) {
		for _, field := range list.List {
			for _, name := range field.Names {
				names[name.Name] = true
			}
		}
	}
	for name := range files {
		text, err := overlay.ReadFile(name)
		if err != nil {
			continue
		}
		file, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution) // it has just compiled
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.StructType:
				collect(fields, node.Fields)
			case *ast.InterfaceType:
				collect(methods, node.Methods)
			}
		}
	}
	maps.DeleteFunc(fields, func(name string, _ bool) bool { return methods[name] })
	return slices.Collect(maps.Keys(fields))
}
