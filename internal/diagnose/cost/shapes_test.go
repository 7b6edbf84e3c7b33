package cost_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// written is a made-up recording of a program whose source is given.
type written struct {
	madeUp
	text string
}

func (w written) Source(file string) (string, []byte) { return file, []byte(w.text) }

// program returns a recording of some declarations. Each stack is written caller
// first, and ends with its number of samples. In it, @mark is the line that has
// that comment, with "/inlined" if its function was; any other word is a library function.
func program(declarations string, chains ...string) written {
	w := written{text: "package main\n" + declarations}
	outline, lines := source.NewOutline([]byte(w.text)), strings.Split(w.text, "\n")
	b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{{Name: "samples", Unit: "count"}, {Name: "cpu", Unit: "nanoseconds"}}})
	for _, chain := range chains {
		var stack []stacks.FrameID
		var samples int64
		for word := range strings.FieldsSeq(chain) {
			if _, err := fmt.Sscan(word, &samples); err == nil {
				break
			}
			word, inlined := strings.CutSuffix(word, "/inlined")
			frame := stacks.Frame{Function: word, File: source.Symbol(word).Package() + "/file.go", Line: 1, Inlined: inlined}
			if mark, own := strings.CutPrefix(word, "@"); own {
				frame.File, frame.Line = "/app/main.go", 1+slices.IndexFunc(lines, func(l string) bool { return strings.HasSuffix(l, "// "+mark) })
				frame.Function = "main." + outline.DeclarationAt(frame.Line).Name.Name
			}
			stack = slices.Insert(stack, 0, b.Frame(frame))
		}
		b.Add(stack, []int64{samples, samples * 4e6})
	}
	w.madeUp = madeUp{execution.CPU: b}
	return w
}

func TestTheShapeOfTheCodeChoosesTheRemedy(t *testing.T) {
	for _, tt := range []struct{ want, body, beneath string }{
		{"compute f memoise n, xs", "if n < 2 { return n }\nreturn f(n-1, xs) + f(n-2, xs) // hot", ""},
		{"compute f fewer-calls", "if t == nil { return n }\nreturn f(n+1, t.left) + f(n+1, t.right) // hot", ""}, // a tree has no repeats
		{"compute f swap-loops m", "for i := range n {\nfor j := range n {\nsum += m[j][i] // hot\n}}", ""},
		{"compute f fewer-passes.*", "for i := range a.b() {\nfor j := 0; more(); j++ {\nsum += m[i][j] // hot\n}}", ""},
		{"compute f index-by-key users", "for _, u := range users {\nif u.id == n { // hot\nreturn 1 } }", ""},
		{"conversion f append-result xs", "return string(xs) // hot", "runtime.slicebytetostring"},
		{"compute f exit-early found", "for _, u := range users {\nif u.age > n { // hot\nfound = true } }", ""},
		{"compute f index-byte xs", "for i := 0; i < len(xs); i++ {\nif xs[i] == '\\n' { // hot\nn++ } }", ""},
		{"compute f skip-table xs", "for _, c := range xs {\nif c == '<' || c == '&' { // hot\nn++ } }", ""},
		{"compute f avoid-all-pairs ps", "for _, p := range ps {\nfor _, q := range ps {\nn += p.x * q.x // hot\n}}", ""},
		{"compute f avoid-division len\\(ring\\)", "for more() {\ni = (i + 1) % len(ring) // hot\n}", ""},
		{"compute f hoist-call strings.Count\\(s, sep\\)", "for i := range n {\nsum += i * strings.Count(s, sep) // hot\n}", "strings.Count"},
		{"compute f call-less", "for _, w := range strings.Fields(s) { // hot\nuse(w) }", "strings.Fields"},
		{"compute f call-less", "for _, s := range ss {\nsum += strings.Count(s, sep) // hot\n}", "strings.Count"},
		{"slice-growth f preallocate out", "for _, x := range xs {\nout = append(out, x) // hot\n}", "runtime.growslice"},
		{"slice-growth f append-to-kept", "n++\nout = append([]byte(nil), xs...) // hot", "runtime.growslice"},
		{"heap-escape f slab", "n++\nreturn &node{n} // hot", "runtime.newobject"},
		// It is a slab already.
		{"allocation f fewer-bytes free", "if len(free) == 0 {\nfree = make([]node, 64) // hot\n}\np = &free[0]\nfree = free[1:]", "runtime.makeslice"},
	} {
		expect(t, diagnose(t, program("func f(n int, xs []byte) int {\n"+tt.body+"\n}", "@hot "+tt.beneath+" 500")), tt.want)
	}
}

func TestAFlatProfileIsSummedByFunction(t *testing.T) {
	text := `
func isSpace(c byte) bool { return c == ' ' } // space
func classify(c byte) int {
	n := table[c] // classify
	return n
}
func scan(line []byte) {
	for i := range line {
		_ = isSpace(line[i]) // calls space
		_ = classify(line[i]) // calls classify
		w.WriteByte(line[i]) // writes
	}
}
func main() {
	n++
	scan(text) // main
}
`
	text = strings.NewReplacer("calls space", "calls-space", "calls classify", "calls-classify").Replace(text)
	chains := []string{
		"@main @calls-space @space 18",
		"@main @calls-classify @classify/inlined 14",
		"@main @writes bufio.(*Writer).WriteByte 8",
	}
	for i := range 96 {
		text += fmt.Sprintf("func other%d() {\nn++ // other%[1]d\nn++\n}\n", i)
		chains = append(chains, fmt.Sprintf("@other%d 10", i))
	}
	d := diagnose(t, program(text, chains...))
	if len(d.Findings) != 1 {
		t.Fatalf("got %+v", d.Findings)
	}
	f := d.Findings[0]
	if f.Function != "scan" || math.Abs(f.Share-0.04) > 1e-9 || !strings.HasSuffix(f.Source, "// calls-space") {
		t.Errorf("got %+v", f)
	}
	if last := f.Sites[len(f.Sites)-1]; last.Role != finding.CalledFrom || last.Function != "main" || last.Share != 1 {
		t.Errorf("the sites are %+v", f.Sites)
	}
}

func TestALineWithTwoCostsHasOneFinding(t *testing.T) {
	d := diagnose(t, program("func f() {\nn++\nm[k] = append(m[k], v) // hot\n}", "@hot runtime.growslice 300", "@hot runtime.mapaccess1 200"))
	if len(d.Findings) != 1 || d.Findings[0].Kind != finding.SliceGrowth || d.Findings[0].Share != 1 || !slices.Equal(d.Findings[0].Also, []finding.Kind{finding.MapAccess}) {
		t.Errorf("got %+v", d.Findings)
	}
}
