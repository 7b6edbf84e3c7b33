package version

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

// TypeCheck reads the packages in dirs, and all that they import outside the
// standard library. It leaves out a directory in which v builds no package.
// The packages' own paths are as [Version.Place] gives them.
func (v *Version) TypeCheck(ctx context.Context, dirs ...string) ([]*packages.Package, error) {
	args := []string{"-e", "-deps", "-f={{if not (or .Error (and .Standard .DepOnly))}}{{.ImportPath}}{{end}}"}
	for _, dir := range dirs {
		args = append(args, v.Place(dir))
	}
	listed, err := v.Tool.Output(ctx, "list", args...)
	paths := strings.Fields(string(listed))
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	// Config.Overlay would have the standard library type-checked from source.
	// Given to the go command instead, the overlay leaves its export data in use.
	list, done, err := v.Tool.Invocation("list")
	if err != nil {
		return nil, err
	}
	defer done()
	loaded, err := packages.Load(&packages.Config{
		Context:    ctx,
		Mode:       packages.LoadSyntax | packages.NeedModule,
		Dir:        list.Dir,
		Env:        append(os.Environ(), list.Env...),
		BuildFlags: list.Args[1:],
		ParseFile: func(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
			if laid, ok := v.Tool.Overlay[name]; ok {
				src = laid
			}
			return parser.ParseFile(fset, name, src, parser.ParseComments|parser.SkipObjectResolution)
		},
	}, paths...)
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, fmt.Errorf("cannot read %s: %w", pkg.PkgPath, pkg.Errors[0])
		}
	}
	return loaded, err
}
