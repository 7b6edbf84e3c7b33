package extract

import (
	"cmp"
	"fmt"
	"go/format"
	"go/types"
	goversion "go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/workload/extract/recorder"
)

// The files of a benchmark's test data, beside its copies of open files.
const (
	callsFile = "calls.json"
	textFile  = "text"
)

// A writer makes the source and the test data of one benchmark.
type writer struct {
	scope
	sample *sample
	text   textIndex
	origin string // the target, as it is typed
	total  int64  // its calls

	fields []string // of a call: the receiver and the parameters
	// changed lists the fields and package variables that the function changes. If
	// there are any, each round of the calls needs fresh ones.
	changed []string
	resets  bool
	losses  []Loss

	benchmark, callType, callsFunc, loaderType string
	b, err, dataName, textName                 string // variables; the last two are "" until they are needed

	files  map[string][]byte // by name in its directory of test data
	copies map[string]string // the names there of the recorder's copies
}

func newWriter(a *analysis, s *sample, origin string, total int64) *writer {
	w := &writer{
		scope: scope{a, map[string]bool{}}, sample: s, text: s.indexText(), origin: origin, total: total,
		files: map[string][]byte{}, copies: map[string]string{},
	}
	for i, p := range a.parameters() {
		name := p.Name()
		if name == "" || name == "_" {
			name = fmt.Sprint("arg", i)
		}
		w.fields, w.losses = append(w.fields, name), append(w.losses, s.losses(name, s.column(i)...)...)
		if s.changes(s.column(i)...) {
			w.changed = append(w.changed, name)
		}
	}
	for _, global := range s.globals {
		if a.writes(global.Field) {
			w.changed = append(w.changed, global.Field)
		}
	}
	w.resets = len(w.changed) > 0

	w.benchmark = "Benchmark" + a.title()
	if a.inTests[w.benchmark] {
		w.benchmark += "Extracted"
	}
	first := string([]rune(a.title())[0])
	prefix := strings.ToLower(first) + a.title()[len(first):]
	w.benchmark, w.b, w.err = w.fresh(w.benchmark), w.fresh("b"), w.fresh("err")
	w.callType, w.callsFunc, w.loaderType = w.fresh(prefix+"Call"), w.fresh(prefix+"Calls"), w.fresh(prefix+"Loader")
	return w
}

// dataDir is where the benchmark's test data goes.
func (w *writer) dataDir() string { return filepath.Join(w.Package.Dir, "testdata", w.benchmark) }

// testdata returns the expression for the name of one of the benchmark's files.
func (w *writer) testdata(name string) string { return quote(path.Join("testdata", w.benchmark, name)) }

// copyOf returns the name in the test data of an open file.
func (w *writer) copyOf(o recorder.Value) string {
	if w.copies[o.Text] == "" {
		w.copies[o.Text] = fmt.Sprint("file", len(w.copies)+1)
	}
	return w.copies[o.Text]
}

// checked returns statements that declare a variable from a call that can fail.
func (w *writer) checked(name, call string) string {
	return fmt.Sprintf("%s, %s := %s\nif %[2]s != nil {\n%[4]s.Fatal(%[2]s)\n}", name, w.err, call, w.b)
}

// opened is like checked, for a file that is closed with the benchmark.
func (w *writer) opened(name, call string) string {
	return fmt.Sprintf("%s\n%s.Cleanup(func() { _ = %s.Close() })", w.checked(name, call), w.b, name)
}

// write returns all of the benchmark's files.
func (w *writer) write() (gotool.Overlay, error) {
	function := w.benchmarkFunc()
	body, ok := w.literals()
	loader := ""
	if !ok {
		var err error
		clear(w.copies)
		if body, loader, err = w.loaded(); err != nil {
			return nil, err
		}
	}
	code, imports := w.resolve(function + w.callDeclarations(body) + loader)
	source, err := format.Source(fmt.Appendf(nil, "%spackage %s\n\n%s\n\n%s", w.buildLine(), w.pkg.Name, imports, code))
	if err != nil {
		return nil, fmt.Errorf("the benchmark of %s is not valid Go, which is a bug in whet: %w", w.Function, err)
	}

	if len(w.text.text) > 0 {
		w.files[textFile] = w.text.text
	}
	for copied, name := range w.copies {
		if w.files[name], err = os.ReadFile(filepath.Join(w.sample.dir, copied)); err != nil {
			return nil, err
		}
	}
	files := gotool.Overlay{w.BenchmarkFile(): source}
	for name, data := range w.files {
		files[filepath.Join(w.dataDir(), name)] = data
	}
	return files, nil
}

// buildLine gives the file b.Loop in an older module, and the constraint of the function's own file.
func (w *writer) buildLine() string {
	terms := []string{"(" + w.constraint + ")"}
	if w.constraint == "" {
		terms = nil
	}
	if goversion.Compare("go"+w.module.GoVersion, "go1.24") < 0 {
		terms = append(terms, "go1.24")
	}
	if terms == nil {
		return ""
	}
	return "//go:build " + strings.Join(terms, " && ") + "\n\n"
}

// comment wraps sentences into a comment.
func comment(format string, args ...any) string {
	const width = 80
	var lines []string
	line := "//"
	for word := range strings.FieldsSeq(strings.ReplaceAll(fmt.Sprintf(format, args...), recorder.PathStart, "")) {
		if len(line)+len(word) >= width && line != "//" {
			lines, line = append(lines, line), "//"
		}
		line += " " + word
	}
	return strings.Join(append(lines, line), "\n") + "\n"
}

func (w *writer) benchmarkFunc() string {
	calls, c, i := w.fresh("calls"), w.fresh("c"), w.fresh("i")
	var code strings.Builder
	which := fmt.Sprintf("%d of the %d calls", len(w.sample.calls), w.total)
	if w.total == 1 {
		which = "the call"
	} else if w.sample.complete {
		which = fmt.Sprintf("the %d calls", w.total)
	}
	code.WriteString(comment("%s replays %s of %s that whet extract recorded in a run of %q. One operation is one call.", w.benchmark, which, w.Name, w.origin))
	fmt.Fprintf(&code, "func %s(%s *%sB) {\n", w.benchmark, w.b, mark("testing"))
	restart := ""
	if w.resets {
		fresh := w.fresh("fresh")
		fmt.Fprintf(&code, "%s := %s(%s)\n%s := %[1]s()\n", fresh, w.callsFunc, w.b, calls)
		restart = comment("The calls change %s.", strings.Join(w.changed, ", ")) + fmt.Sprintf("%s.StopTimer()\n%s = %s()\n%[1]s.StartTimer()\n", w.b, calls, fresh)
	} else {
		fmt.Fprintf(&code, "%s := %s(%s)\n", calls, w.callsFunc, w.b)
	}
	fmt.Fprintf(&code, "%s.ReportAllocs()\n%s := 0\nfor %[1]s.Loop() {\nif %[2]s == len(%[3]s) {\n%[4]s%[2]s = 0\n}\n", w.b, i, calls, restart)
	if len(w.fields) > 0 {
		fmt.Fprintf(&code, "%s := &%s[%s]\n", c, calls, i)
	}
	fmt.Fprintf(&code, "%s++\n%s}\n}\n\n", i, w.callStatements(c))
	return code.String()
}

// callStatements calls the function with the fields of c, and keeps its results alive.
func (w *writer) callStatements(c string) string {
	signature, callee := w.object.Signature(), w.object.Name()
	var args, results []string
	for _, field := range w.fields {
		args = append(args, c+"."+field)
	}
	if signature.Recv() != nil {
		callee, args = args[0]+"."+callee, args[1:]
	}
	if signature.Variadic() {
		args[len(args)-1] += "..."
	}
	call, keep := callee+"("+strings.Join(args, ", ")+")\n", ""
	for result := range signature.Results().Variables() {
		name := w.err
		if !types.Identical(result.Type(), types.Universe.Lookup("error").Type()) || slices.Contains(results, name) {
			name = w.fresh(cmp.Or(strings.TrimLeft(result.Name(), "_"), "result"))
		}
		results, keep = append(results, name), keep+mark("runtime")+"KeepAlive("+name+")\n"
	}
	if results == nil {
		return call
	}
	return strings.Join(results, ", ") + " := " + call + keep
}

// callDeclarations returns the type of a call, and the function that makes the calls with a body.
func (w *writer) callDeclarations(body string) string {
	var code strings.Builder
	fmt.Fprintf(&code, "%stype %s struct {\n", comment("A %s holds the arguments of one call.", w.callType), w.callType)
	for i, p := range w.parameters() {
		typ := w.spell(p.Type())
		if w.generic() {
			typ = w.sample.calls[0].types[i]
		}
		fmt.Fprintf(&code, "%s %s\n", w.fields[i], typ)
	}
	doc, result := "returns the recorded calls", "[]"+w.callType
	if w.resets {
		doc, result = "returns a function that gives the calls as they were recorded", "func() "+result
	}
	code.WriteString("}\n\n" + comment("%s %s.", w.callsFunc, doc))
	if len(w.losses) > 0 {
		code.WriteString("//\n// These could not be recorded, and are zero or do nothing:\n")
	}
	for _, loss := range w.losses {
		fmt.Fprintf(&code, "//   - %s (%s)\n", loss.Name, loss.Type)
	}
	fmt.Fprintf(&code, "func %s(%s *%sB) %s {\n%s\n}\n", w.callsFunc, w.b, mark("testing"), result, w.withSetUp(body))
	return code.String()
}

// withSetUp puts before a body what changes the process for the length of the benchmark.
func (w *writer) withSetUp(body string) string {
	var code strings.Builder
	null := w.fresh("discard")
	if w.effects.Prints || strings.Contains(body, recorder.NullDevice) {
		code.WriteString(w.opened(null, fmt.Sprintf("%sOpenFile(%[1]sDevNull, %[1]sO_WRONLY, 0)", mark("os"))) + "\n")
	}
	var variables []string
	for _, global := range w.sample.globals {
		variables = append(variables, global.Field)
	}
	if w.effects.Prints {
		variables = append(variables, mark("os")+"Stdout")
	}
	for _, name := range variables {
		base := []rune(strings.TrimPrefix(name, mark("os")))
		saved := w.fresh("old" + strings.ToUpper(string(base[0])) + string(base[1:]))
		fmt.Fprintf(&code, "%s := %s\n%s.Cleanup(func() { %[2]s = %[1]s })\n", saved, name, w.b)
	}
	if w.effects.Prints {
		fmt.Fprintf(&code, "%sStdout = %s\n", mark("os"), null)
	}
	return code.String() + strings.ReplaceAll(body, recorder.NullDevice, null)
}
