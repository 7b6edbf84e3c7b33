package analyzers

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files in testdata/rewrite")
	only   = flag.String("rules", "", "test only the rewrites of these rules, separated by commas")
)

func testedRules(rules []*analysis.Analyzer) []*analysis.Analyzer {
	return slices.DeleteFunc(rules[:len(rewriteRules())], func(rule *analysis.Analyzer) bool {
		return *only != "" && !slices.Contains(strings.Split(*only, ","), rule.Name)
	})
}

// TestRewrites runs each rule on testdata/rewrite/RULE.txtar, which holds:
//
//	change.go   what the rule must rewrite: every exported function
//	suggest.go  the same, where it must state an assumption
//	change_*.go more files that those rewrites may edit
//	decline.go  the traps, where it must change nothing
//	old/*.go    the same, in a module that says go 1.17
//	observed    what a run showed, as the JSON of [Observations]; optional
//	reasons     golden: the obstacle of each decline, and each assumption
//	diff        golden: the result
//
// Then it runs the exported functions before and after, on generated inputs.
func TestRewrites(t *testing.T) {
	t.Parallel()
	w := workspace{t: t, dir: t.TempDir(), observed: Observations{}, reasons: map[string][]string{}}
	archives := map[string]*txtar.Archive{}
	for _, rule := range testedRules(All()) {
		archive, err := txtar.ParseFile(archiveName(rule.Name))
		if err != nil {
			t.Fatal(err)
		}
		archives[rule.Name] = archive
		if err := json.Unmarshal(section(archive, "observed", "{}").Data, &w.observed); err != nil {
			t.Fatal(err)
		}
	}
	w.create(archives)
	edited := w.rewrite(true)
	for round := 0; len(edited) > 0; round++ {
		if edited = w.rewrite(false); round == 4 && len(edited) > 0 {
			t.Errorf("the rewrites do not come to an end in %s", edited)
			break
		}
	}
	for rule, archive := range archives {
		t.Run(rule, func(t *testing.T) { w.compareGolden(t, rule, archive) })
	}
	t.Run("differential", func(t *testing.T) { w.compareBehaviour(t, archives) })
}

func archiveName(rule string) string { return filepath.Join("testdata", "rewrite", rule+".txtar") }

// section returns a file of an archive, or else one with the given content.
func section(archive *txtar.Archive, name, otherwise string) txtar.File {
	if i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == name }); i >= 0 {
		return archive.Files[i]
	}
	return txtar.File{Name: name, Data: []byte(otherwise)}
}

// isRewritten reports whether the exported functions of a file must all change.
func isRewritten(name string) bool {
	return path.Base(name) == "change.go" || path.Base(name) == "suggest.go"
}

// A workspace holds each rule's files twice: in modules that are rewritten, and
// in modules that are not.
type workspace struct {
	t        *testing.T
	dir      string
	observed Observations
	reasons  map[string][]string // by rule
}

// place returns where a file of a rule's archive lies on one side.
func place(side, rule, name string) string {
	if name, old := strings.CutPrefix(name, "old/"); old {
		return path.Join(side+"old", rule, name)
	}
	return path.Join(side, rule, name)
}

func (w workspace) write(name, content string) {
	name = filepath.Join(w.dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666)); err != nil {
		w.t.Fatal(err)
	}
}

func (w workspace) read(name string) string {
	content, err := os.ReadFile(filepath.Join(w.dir, name))
	if err != nil {
		w.t.Fatal(err)
	}
	return string(content)
}

func (w workspace) create(archives map[string]*txtar.Archive) {
	w.write("go.work", "go 1.24\nuse (\n./before\n./beforeold\n./after\n./afterold\n./differ\n)\n")
	w.write("differ/go.mod", "module differ\ngo 1.24\n")
	for _, side := range []string{"before", "after"} {
		w.write(side+"/go.mod", "module "+side+"\ngo 1.24\n")
		w.write(side+"old/go.mod", "module "+side+"old\ngo 1.17\n")
		for rule, archive := range archives {
			for _, file := range archive.Files {
				w.write(place(side, rule, file.Name), strings.ReplaceAll(string(file.Data), `"before/`, `"`+side+"/"))
			}
		}
	}
}

func (w workspace) env() []string {
	return append(os.Environ(), "GOWORK="+filepath.Join(w.dir, "go.work"), "GOFLAGS=-trimpath")
}

// rewrite applies each package's own rule once, and returns the files that changed.
func (w workspace) rewrite(first bool) []string {
	config := &packages.Config{Mode: packages.LoadSyntax | packages.NeedModule, Dir: w.dir, Env: w.env()}
	pkgs, err := packages.Load(config, "./after/...", "./afterold/...")
	if err != nil {
		w.t.Fatal(err)
	} else if packages.PrintErrors(pkgs) > 0 {
		w.t.Fatal("the code above does not compile")
	}
	for _, pkg := range pkgs {
		maps.DeleteFunc(pkg.Imports, func(_ string, dep *packages.Package) bool { return dep.Syntax == nil })
	}
	graph, err := checker.Analyze(testedRules(WithObservations(w.observed)), pkgs, nil) // on every package, to show that no rule panics
	if err != nil {
		w.t.Fatal(err)
	}
	edits := map[string][]udiff.Edit{}
	for _, action := range graph.Roots {
		if action.Err != nil {
			w.t.Error(action.Err)
			continue
		}
		if action.Analyzer.Name != strings.Split(action.Package.PkgPath, "/")[1] {
			continue
		}
		fset, result := action.Package.Fset, action.Result.(*Result)
		offered := slices.Clone(result.Suggestions)
		for _, d := range action.Diagnostics {
			offered = append(offered, Suggestion{Diagnostic: d})
		}
		for _, s := range offered {
			if at := fset.Position(s.Pos); (s.Assumption != "") != (filepath.Base(at.Filename) == "suggest.go") {
				w.t.Errorf("%s: the assumption is %q, but suggestions and only they belong in suggest.go", at, s.Assumption)
			}
			w.merge(edits, fset, s.Diagnostic)
		}
		if first {
			w.noteReasons(action, result)
		}
	}
	for name, list := range edits {
		name, _ = filepath.Rel(w.dir, name)
		edited, err := udiff.Apply(w.read(name), list)
		if err != nil {
			w.t.Fatal(err)
		}
		w.write(name, w.tidy(edited))
	}
	return slices.Sorted(maps.Keys(edits))
}

// noteReasons lists the declines and the assumptions, each with its function and its line of source.
func (w workspace) noteReasons(action *checker.Action, result *Result) {
	note := func(pos token.Pos, reason string) {
		at, function := action.Package.Fset.Position(pos), "package"
		for _, file := range action.Package.Syntax {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && fn.Pos() <= pos && pos < fn.End() {
					function = fn.Name.Name
				}
			}
		}
		name, _ := filepath.Rel(w.dir, at.Filename)
		line := strings.TrimSpace(strings.Split(w.read(name), "\n")[at.Line-1])
		w.reasons[action.Analyzer.Name] = append(w.reasons[action.Analyzer.Name], fmt.Sprintf("%s: %s <- %s\n", function, reason, line))
	}
	for _, d := range result.Declines {
		note(d.Pos, fmt.Sprintf("%s(%s)", d.Obstacle.Kind, d.Obstacle.Name))
	}
	for _, s := range result.Suggestions {
		note(s.Pos, strconv.Quote(s.Assumption))
	}
}

// merge adds a diagnostic's edits, unless one overlaps another's.
func (w workspace) merge(edits map[string][]udiff.Edit, fset *token.FileSet, d analysis.Diagnostic) {
	if len(d.SuggestedFixes) != 1 || len(d.Related) == 0 || d.Category == "" {
		w.t.Fatalf("%s: %q lacks a fix, a cost or a kind", fset.Position(d.Pos), d.Message)
	}
	added := map[string][]udiff.Edit{}
	for _, e := range d.SuggestedFixes[0].TextEdits {
		file := fset.File(e.Pos)
		edit := udiff.Edit{Start: file.Offset(e.Pos), End: file.Offset(e.End), New: string(e.NewText)}
		if slices.Contains(edits[file.Name()], edit) {
			continue
		}
		if slices.ContainsFunc(edits[file.Name()], func(other udiff.Edit) bool { return other.Start < edit.End && edit.Start < other.End }) {
			return
		}
		added[file.Name()] = append(added[file.Name()], edit)
	}
	for name, list := range added {
		edits[name] = append(edits[name], list...)
	}
}

// tidy does a driver's part: it drops unused imports and formats.
func (w workspace) tidy(source string) string {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", source, parser.ParseComments)
	if err != nil {
		w.t.Fatalf("%v in\n%s", err, source)
	}
	for _, spec := range slices.Clone(file.Imports) {
		if name, _ := strconv.Unquote(spec.Path.Value); !astutil.UsesImport(file, name) {
			alias := ""
			if spec.Name != nil {
				alias = spec.Name.Name
			}
			astutil.DeleteNamedImport(fset, file, alias, name)
		}
	}
	var out strings.Builder
	if err := format.Node(&out, fset, file); err != nil {
		w.t.Fatal(err)
	}
	return out.String()
}

// exported returns the source of a file's exported functions, by name.
func (w workspace) exported(name string) map[string]string {
	source, fset := w.read(name), token.NewFileSet()
	file, err := parser.ParseFile(fset, name, source, 0)
	if err != nil {
		w.t.Fatal(err)
	}
	funcs := map[string]string{}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.IsExported() {
			funcs[fn.Name.Name] = source[fn.Pos()-file.FileStart : fn.End()-file.FileStart]
		}
	}
	return funcs
}

func (w workspace) compareGolden(t *testing.T, rule string, archive *txtar.Archive) {
	var got strings.Builder
	for _, file := range archive.Files {
		if path.Ext(file.Name) != ".go" {
			continue
		}
		after := strings.ReplaceAll(w.read(place("after", rule, file.Name)), `"after/`, `"before/`)
		changes := diff.Diff(file.Name, file.Data, file.Name, []byte(after))
		if !isRewritten(file.Name) && !strings.HasPrefix(path.Base(file.Name), "change_") {
			if changes != nil {
				t.Errorf("the rule fell into a trap:\n%s", changes)
			}
			continue
		}
		if got.Write(changes); !isRewritten(file.Name) {
			continue
		}
		rewritten := w.exported(place("after", rule, file.Name))
		for name, source := range w.exported(place("before", rule, file.Name)) {
			// A name that ends in "Elsewhere" says that only its helpers change.
			if source == rewritten[name] && !strings.HasSuffix(name, "Elsewhere") {
				t.Errorf("%s: %s was not rewritten", file.Name, name)
			}
		}
	}
	results := []txtar.File{{Name: "reasons", Data: []byte(strings.Join(w.reasons[rule], ""))}, {Name: "diff", Data: []byte(got.String())}}
	if *update {
		archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == "reasons" || f.Name == "diff" })
		archive.Files = append(archive.Files, results...)
		if err := os.WriteFile(archiveName(rule), txtar.Format(archive), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, result := range results {
		if changes := diff.Diff("golden", section(archive, result.Name, "").Data, "got", result.Data); changes != nil {
			t.Errorf("%q differs from the golden one; if it is better, run with -update:\n%s", result.Name, changes)
		}
	}
}

// compareBehaviour builds testdata/differ with a table of every function in both forms.
func (w workspace) compareBehaviour(t *testing.T, archives map[string]*txtar.Archive) {
	var imports, pairs strings.Builder
	for _, rule := range slices.Sorted(maps.Keys(archives)) {
		for i, file := range archives[rule].Files {
			if !isRewritten(file.Name) {
				continue
			}
			for _, side := range []string{"before", "after"} {
				name := place(side, rule, file.Name) // a command cannot be imported
				w.write(name, strings.Replace(w.read(name), "package main", "package command", 1))
				fmt.Fprintf(&imports, "import %s%s%d %q\n", side, rule, i, path.Dir(place(side, rule, file.Name)))
			}
			for _, name := range slices.Sorted(maps.Keys(w.exported(place("before", rule, file.Name)))) {
				fmt.Fprintf(&pairs, "{\"%[1]s/%[4]s:%[3]s\", before%[1]s%[2]d.%[3]s, after%[1]s%[2]d.%[3]s},\n", rule, i, name, file.Name)
			}
		}
	}
	w.write("differ/pairs.go", fmt.Sprintf("package main\n%s\nvar pairs = []pair{\n%s}\n", &imports, &pairs))
	if err := os.CopyFS(filepath.Join(w.dir, "differ"), os.DirFS("testdata/differ")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", "./differ", t.TempDir())
	cmd.Dir, cmd.Env = w.dir, w.env()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
