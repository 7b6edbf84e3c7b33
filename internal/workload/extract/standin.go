package extract

import (
	"context"
	"errors"
	"go/ast"
	"go/printer"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/progress"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// SlowRun is the time of one run from which a program is too slow to repeat. An
// extraction costs two runs and some ten seconds, and a measurement twelve runs.
const SlowRun = 3 * time.Second

// StandIns are benchmarks that are timed in place of a slow program.
type StandIns struct {
	Program   workload.Workload // prepared
	Workspace *workload.Workspace
	Options   workload.Options // the program's
	Progress  progress.Reporter

	extracted map[string]*Benchmark // by function; nil for one that has none
}

// A StandIn is a benchmark of the function that holds a change, built on both sides.
type StandIn struct {
	Workload workload.Workload
	Pair     workload.Pair
	Function string
	Share    float64 // of the program's time that the function takes
}

// Remove deletes the builds.
func (s *StandIn) Remove() {
	s.Pair.Base.Remove()
	s.Pair.Head.Remove()
}

// For returns a stand-in that shows the difference between two versions. It
// returns nil if the program is quick, or if no benchmark can be trusted to.
func (s *StandIns) For(ctx context.Context, from, to *version.Version) (*StandIn, error) {
	if _, isProgram := s.Program.(*workload.Program); !isProgram || s.Program.RunTime() < SlowRun || !from.Tool.Env.AtLeast("go1.24") {
		return nil, nil
	}
	f, ok := changedFunction(from, to, s.Workspace.Linked(false))
	if !ok {
		return nil, nil
	}
	b := s.benchmark(ctx, from, f)
	if b == nil {
		return nil, context.Cause(ctx)
	}
	opts := s.Options
	opts.Target = gotool.Target{Patterns: []string{b.Package}, Bench: gotool.ExactPattern(b.Name)}
	w, err := workload.New(ctx, opts)
	if err != nil {
		return nil, err
	}
	standIn := &StandIn{
		Workload: w, Pair: workload.Pair{Case: workload.Case{Package: b.Package, Name: b.Name}}, Function: b.Function,
		Share: min(1, b.RunTime*float64(b.Calls)/float64(s.Program.RunTime())),
	}
	if standIn.Pair.Base, err = w.Build(ctx, from.With(b.Files)); err == nil {
		standIn.Pair.Head, err = w.Build(ctx, to.With(b.Files))
	}
	if _, unbuilt := errors.AsType[*gotool.BuildError](err); unbuilt {
		return nil, nil // the change is to the function's signature or its types
	}
	return standIn, err
}

// benchmark extracts a function's benchmark once. Failing to is no error, since
// the program can still be timed.
func (s *StandIns) benchmark(ctx context.Context, v *version.Version, f Function) *Benchmark {
	key := f.Package.ImportPath + "." + f.Name
	if b, tried := s.extracted[key]; tried {
		return b
	}
	s.Progress.Note("one run takes %s, so the calls of %s will be recorded, and timed as a benchmark", unit.Duration(s.Program.RunTime()), f)
	b, err := Run(ctx, Options{
		Workload: s.Program, Target: s.Options.Target, Version: v, OnlyInMemory: true, Scratch: s.Options.Scratch, Progress: s.Progress,
	}, f)
	// It is used for a ratio, so its own time may be further off than that of one to keep.
	const mostOff, slowReset = 2, 10
	if err != nil || len(b.Losses) > 0 || b.ResetRatio > slowReset || b.ReplayTime > mostOff*b.RunTime || b.RunTime > mostOff*b.ReplayTime {
		s.Progress.Note("no benchmark is true enough to those calls, so the whole program is timed")
		b = nil
	}
	if s.extracted == nil {
		s.extracted = map[string]*Benchmark{}
	}
	s.extracted[key] = b
	return b
}

// changedFunction returns the one function through which a change takes effect:
// any other that has changed is mentioned by a changed one.
func changedFunction(from, to *version.Version, among []*gotool.Package) (root Function, ok bool) {
	var changed []Function
	mentioned := map[string]bool{}
	for _, name := range version.Changed(from, to) {
		i := slices.IndexFunc(among, func(pkg *gotool.Package) bool { return pkg.Dir == filepath.Dir(name) })
		if i < 0 || filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file := parse(from, name)
		before, after := functionsOf(file), functionsOf(parse(to, name))
		for function, decl := range after {
			if before[function] != nil && textOf(before[function]) == textOf(decl) {
				continue
			}
			if before[function] != nil {
				changed = append(changed, Function{among[i], function, name, constraintOf(file)})
			}
			for node := range ast.Preorder(decl) {
				if id, ok := node.(*ast.Ident); ok && id.Name != decl.Name.Name {
					mentioned[id.Name] = true
				}
			}
		}
	}
	changed = slices.DeleteFunc(changed, func(f Function) bool { return mentioned[f.Name[strings.LastIndexByte(f.Name, '.')+1:]] })
	if len(changed) != 1 || !changed[0].callable() {
		return Function{}, false
	}
	return changed[0], true
}

func functionsOf(file *ast.File) map[string]*ast.FuncDecl {
	functions := map[string]*ast.FuncDecl{}
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
			functions[source.DeclaredName(decl)] = decl
		}
	}
	return functions
}

// textOf spells a function without its layout.
func textOf(decl *ast.FuncDecl) string {
	var text strings.Builder
	_ = printer.Fprint(&text, token.NewFileSet(), &ast.FuncDecl{Recv: decl.Recv, Name: decl.Name, Type: decl.Type, Body: decl.Body}) // it was parsed
	return text.String()
}
