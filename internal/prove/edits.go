package prove

import (
	"bytes"
	"context"
	"errors"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/build"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// An Edit is the change to one function, measured by taking it out of the whole.
type Edit struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	// Check is the speed check of the whole change against the change without this
	// edit. If the rest does not compile without it, it is that failed build.
	Check check.Result `json:"check"`
}

// Edits says which of a change's edits paid, on some of the cases that it was
// measured on. It judges speed alone.
func (p *Prover) Edits(ctx context.Context, head *version.Version, cases []workload.Case, budget time.Duration) ([]Edit, error) {
	c := p.change(head)
	// Both sides have the base's benchmarks if those are all that is asked for.
	if !c.judged.trimmed() && !slices.ContainsFunc(cases, func(k workload.Case) bool { return !slices.Contains(p.Workload.Cases(), k) }) {
		head = c.judged.Version
	} else if benchmarks, ok := p.Workload.(*workload.Benchmarks); ok {
		b, err := p.build(ctx, head)
		if err != nil {
			return nil, err
		}
		own, err := benchmarks.List(ctx, b)
		if err != nil {
			return nil, err
		}
		cases = slices.DeleteFunc(slices.Clone(cases), func(k workload.Case) bool { return !slices.Contains(own, k) })
	}
	var edits []Edit
	for _, file := range c.code {
		before, errBefore := p.opts.Base.ReadFile(file)
		after, errAfter := head.ReadFile(file)
		if filepath.Ext(file) != ".go" || errBefore != nil || errAfter != nil {
			continue
		}
		for _, r := range reversals(before, after) {
			p.opts.Progress.Note("measuring the change without its edit to %s", r.function)
			measured, err := p.Time(ctx, head.With(gotool.Overlay{file: r.text}), head, cases, budget)
			result := p.opts.Criteria.Judge(measured)
			if errors.As(err, new(*gotool.BuildError)) {
				result, err = build.Result(err)
			}
			if err != nil {
				return nil, err
			}
			// The whole change's own measurement has answered for any loss.
			if result.Cause == speed.LossPossible {
				best := slices.IndexFunc(measured, speed.Measurement.Faster)
				result = p.opts.Criteria.Judge(measured[max(0, best):][:1])
			}
			edits = append(edits, Edit{r.function, file, r.line, result})
		}
	}
	return edits, nil
}

// A reversal is a changed file with one function put back as it was.
type reversal struct {
	function string
	line     int
	text     []byte
}

// reversals returns one for each function that both texts have, with other code.
func reversals(before, after []byte) []reversal {
	fset := token.NewFileSet()
	old, errOld := parser.ParseFile(fset, "", before, 0)
	current, errCurrent := parser.ParseFile(fset, "", after, 0)
	if errOld != nil || errCurrent != nil {
		return nil
	}
	offset := func(pos token.Pos) int { return fset.File(pos).Offset(pos) }
	code := func(fn *ast.FuncDecl) []byte {
		var b bytes.Buffer
		_ = format.Node(&b, token.NewFileSet(), fn) // with no positions, layout makes no difference
		return b.Bytes()
	}
	originals := map[string]*ast.FuncDecl{}
	for _, decl := range old.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name != "init" && fn.Name.Name != "_" { // there may be several of these
			originals[source.DeclaredName(fn)] = fn
		}
	}
	var all []reversal
	for _, decl := range current.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok {
			continue
		}
		was := originals[source.DeclaredName(fn)]
		if was == nil || bytes.Equal(code(was), code(fn)) {
			continue
		}
		text := slices.Concat(after[:offset(fn.Pos())], before[offset(was.Pos()):offset(was.End())], after[offset(fn.End()):])
		all = append(all, reversal{source.DeclaredName(fn), fset.Position(fn.Pos()).Line, mendImports(text, old, current)})
	}
	return all
}

// mendImports gives a mixture of two files the imports of either that it uses.
func mendImports(text []byte, files ...*ast.File) []byte {
	fset := token.NewFileSet()
	mixed, err := parser.ParseFile(fset, "", text, parser.ParseComments)
	if err != nil {
		return text // the compiler will say what is wrong
	}
	used := source.Qualifiers(mixed)
	for _, file := range files {
		for _, spec := range file.Imports {
			importPath, _ := strconv.Unquote(spec.Path.Value) // the parser checked it
			name, alias := path.Base(importPath), ""
			if spec.Name != nil {
				name, alias = spec.Name.Name, spec.Name.Name
			}
			if used[name] {
				astutil.AddNamedImport(fset, mixed, alias, importPath)
			} else if source.Qualifiers(file)[name] {
				astutil.DeleteNamedImport(fset, mixed, alias, importPath)
			}
		}
	}
	var out bytes.Buffer
	if format.Node(&out, fset, mixed) != nil {
		return text
	}
	return out.Bytes()
}
