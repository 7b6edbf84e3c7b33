package catalog

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/hook"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// Glue returns the test file that gives the harness the calls of one package.
// It differs between the two sides only in import paths.
func (p *Plan) Glue(side *Side, dir, harnessPath string) []byte {
	own := p.change.Head.packages[dir].Types
	// Every import is renamed, since the package may declare any name.
	aliases := map[string]string{harnessPath: "whet_harness", "reflect": "whet_reflect", "testing": "whet_testing"}
	qualify := func(pkg *types.Package) string {
		path := pkg.Path()
		if same := side.packages[p.change.Head.dir(pkg)]; same != nil {
			path = same.PkgPath
		}
		if pkg != own && aliases[path] == "" {
			aliases[path] = fmt.Sprint("whet_import", len(aliases))
		}
		return aliases[path]
	}
	funcs, named, transparent := map[string]*Func{}, map[string]types.Type{}, map[string]bool{}
	var sentinels []string
	for _, c := range p.Catalogs {
		if c.Dir == dir {
			maps.Copy(funcs, c.Funcs)
			maps.Copy(named, c.Types)
			maps.Copy(transparent, c.Transparent)
			sentinels = c.Sentinels()
		}
	}
	var body strings.Builder
	body.WriteString("Funcs: map[string]interface{}{\n")
	for _, name := range slices.Sorted(maps.Keys(funcs)) {
		fmt.Fprintf(&body, "%q: %s,\n", name, funcs[name].expression(qualify))
	}
	body.WriteString("},\nTypes: map[string]whet_reflect.Type{\n")
	for _, name := range slices.Sorted(maps.Keys(named)) {
		fmt.Fprintf(&body, "%q: whet_reflect.TypeFor[%s](),\n", name, types.TypeString(named[name], qualify))
	}
	body.WriteString("},\nErrors: []whet_harness.NamedError{\n")
	for _, name := range sentinels {
		fmt.Fprintf(&body, "{Name: %q, Err: %[1]s},\n", name)
	}
	fmt.Fprintf(&body, "},\nTransparent: %#v,\n", transparent)

	var imports strings.Builder
	for _, path := range slices.Sorted(maps.Keys(aliases)) {
		fmt.Fprintf(&imports, "import %s %q\n", aliases[path], path)
	}
	return fmt.Appendf(nil, glueFormat, own.Name(), &imports, &body, harness.ServeTest, harness.FuzzTest)
}

const glueFormat = `//go:build go1.24

package %s

%s
func whet_package() *whet_harness.Package {
	return &whet_harness.Package{
%s	}
}

func %s(*whet_testing.T) { whet_harness.Serve(whet_package()) }

func %s(f *whet_testing.F) {
	fuzzer := whet_harness.NewFuzzer(whet_package(), f.Add)
	defer fuzzer.Save()
	f.Fuzz(func(_ *whet_testing.T, template uint16, texts, numbers []byte) { fuzzer.Try(template, texts, numbers) })
}
`

// expression returns a function value that makes the call.
func (f *Func) expression(qualify types.Qualifier) string {
	param := func(i int) string { return types.TypeString(f.Params[i].Shape.Type, qualify) }
	switch f.Form {
	case Variable:
		return "whet_harness.Getter(&" + f.Callee(qualify) + ")"
	case Setter:
		return fmt.Sprintf("func(whet_r %s, whet_v %s) { whet_r.%s = whet_v }", param(0), param(1), f.Object.Name())
	case Address:
		return "whet_harness.Copy[" + param(0) + "]"
	case Invoke:
		return "nil"
	}
	return f.spell(qualify)
}

// Hooks returns the side's files with a hook at the start of each function,
// numbered as it is in names. It adds no line, so positions stay true.
//
// Text is what to add the hooks to, such as the files with coverage counters.
func (s *Side) Hooks(names []Name, harnessPath string, text func(path string) ([]byte, error)) (gotool.Overlay, error) {
	overlay := gotool.Overlay{}
	for dir, pkg := range s.packages {
		if !slices.ContainsFunc(names, func(name Name) bool { return name.Dir == dir }) {
			continue
		}
		for _, file := range pkg.GoFiles {
			path := s.Version.Origin(file)
			src, err := text(path)
			if err != nil {
				return nil, err
			}
			if hooked := hook.Add(src, "whet_harness", harnessPath, func(name string, args, results []string) string {
				return recordCall(slices.Index(names, Name{dir, name}), args, results)
			}); hooked != nil {
				overlay[path] = hooked
			}
		}
	}
	return overlay, nil
}

// recordCall returns the code of a hook, or "" for the number -1.
func recordCall(number int, args, results []string) string {
	if number < 0 {
		return ""
	}
	copyArgs, argPointers := hook.Copies(args)
	copyResults, resultPointers := hook.Copies(results)
	return fmt.Sprintf("if whet_harness.On(%d) { %s whet_call := whet_harness.Enter(%[1]d, %[3]s); defer func() { %s whet_call.Exit(%s) }() };",
		number, copyArgs, argPointers, copyResults, resultPointers)
}
