package benchmark

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/whet/whet/internal/gotool"
)

// Salvage is like [Tests], for tests that were written against newer code. It
// leaves out each declaration that the compiler rejects, and then those that
// depended on it, and also returns the files that it trimmed. It returns nil if
// no build is left.
func Salvage(ctx context.Context, tool gotool.Tool, pkg *gotool.Package, scratch string) (*Build, gotool.Overlay) {
	all := gotool.Overlay{}
	const attempts = 20 // the compiler gives up after ten errors
	for range attempts {
		build := Tests(tool, pkg, scratch)
		_, err := build.Layout(ctx, 0)
		if err == nil {
			return build, all
		}
		rejected, ok := errors.AsType[*gotool.BuildError](err)
		if !ok {
			return nil, nil
		}
		trimmed := gotool.Overlay{}
		for _, name := range pkg.TestFiles() {
			text, _ := tool.Overlay.ReadFile(name) // if it cannot be read, nothing is trimmed
			if text, ok := without(text, faultyLines(rejected.Output, name)); ok {
				trimmed[name], all[name] = text, text
			}
		}
		if len(trimmed) == 0 {
			return nil, nil
		}
		tool = tool.WithOverlay(trimmed)
	}
	return nil, nil
}

// faultyLines returns the lines of a file that the compiler complains of. It
// may call the file by its name in an overlay, which has a number in front.
func faultyLines(output, file string) (lines []int) {
	message := regexp.MustCompile(`(?m)^(?:\S.*[/\\])?(?:\d+_)?` + regexp.QuoteMeta(filepath.Base(file)) + `:(\d+):`)
	for _, m := range message.FindAllStringSubmatch(output, -1) {
		line, _ := strconv.Atoi(m[1])
		lines = append(lines, line)
	}
	return lines
}

// without blanks the declarations that hold any of the lines. It spares init
// and TestMain, since the benchmarks would still compile and do something else.
func without(text []byte, lines []int) (trimmed []byte, changed bool) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil, false
	}
	trimmed = slices.Clone(text)
	blankIfFaulty := func(node ast.Node) {
		from, to := files.PositionFor(node.Pos(), false), files.PositionFor(node.End(), false)
		if !slices.ContainsFunc(lines, func(line int) bool { return from.Line <= line && line <= to.Line }) {
			return
		}
		for i := from.Offset; i < to.Offset; i++ {
			if trimmed[i] != '\n' {
				trimmed[i], changed = ' ', true
			}
		}
	}
	for _, decl := range file.Decls {
		switch d := decl.(type) {
		case *ast.FuncDecl:
			if d.Name.Name != "init" && d.Name.Name != "TestMain" {
				blankIfFaulty(d)
			}
		case *ast.GenDecl:
			if !d.Lparen.IsValid() || d.Tok == token.CONST { // removing one constant would renumber the rest
				blankIfFaulty(d)
				continue
			}
			for _, spec := range d.Specs {
				blankIfFaulty(spec)
			}
		}
	}
	return trimmed, changed
}
