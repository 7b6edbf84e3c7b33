package stacks

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// folded describes a profile as its sorted stacks, root first, with their labels.
func folded(p *Profile) string {
	var lines []string
	p, _ = Merge(p, p.Keep(func(Sample) bool { return false })) // to sum equal stacks
	for s := range p.Samples() {
		var names []string
		for _, id := range slices.Backward(s.Stack) {
			names = append(names, p.Frame(id).Function)
		}
		line := fmt.Sprint(strings.Join(names, ";"), " ", s.Values)
		for _, label := range s.Labels {
			line += fmt.Sprint(" ", label)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

const dumpText = `panic: boom

goroutine 1 gp=0xc000002380 m=0 mp=0x5a0 [running]:
panic({0x4a0, 0x4d0?})
	/go/src/runtime/panic.go:811 +0x168 fp=0xc0 sp=0xc0 pc=0x46
main.fail(...)
	C:/my src/größe.go:9
main.main()
	/src/main.go:30 +0x25

goroutine 7 [chan receive, 5 minutes, locked to thread]:
main.(*Pool[...]).wait(0xc000012345, {0x1, 0x2})
2026/01/02 10:00:00 listening on :8080
	/src/main.go:12 +0x1d
created by main.main in goroutine 1
	/src/main.go:28 +0x25
exit status 2
`

const dumpStacks = `main.(*Pool[...]).wait [1] {created_at /src/main.go:28 0 } {created_by main.main 0 } {state chan receive 0 } {waited  300 seconds}
main.main;main.fail;runtime.gopanic [1] {state running 0 }`

// eachLine returns a function that formats each line of a text.
func eachLine(format string) func(string) string {
	return func(text string) (wrapped string) {
		for line := range strings.Lines(text) {
			wrapped += fmt.Sprintf(format, strings.TrimSuffix(line, "\n"))
		}
		return wrapped
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	savings := map[string]func(string) string{
		"clean":              func(s string) string { return s },
		"CRLF":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"byte-order mark":    func(s string) string { return "\ufeff" + s },
		"UTF-16":             utf16,
		"no final newline":   strings.TrimSpace,
		"trailing spaces":    func(s string) string { return strings.ReplaceAll(s, "\n", " \n") },
		"CR alone":           func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"Compose, in colour": eachLine("\x1b[36mapp-1  | \x1b[0m%s\n"),
		"GitHub":             eachLine("2026-03-02T10:00:00.1234567Z %s\n"),
		"indented":           eachLine("    %s\n"),
		"Docker": func(s string) string {
			return eachLine(`{"log":%q,"stream":"stderr"}` + "\n")(strings.ReplaceAll(s, "\x00", ""))
		},
		"one slog record": func(s string) string { return fmt.Sprintf(`{"level":"ERROR","dump":%q}`, s) },
		"tabs expanded":   func(s string) string { return strings.ReplaceAll(s, "\t", "    ") },
	}
	for text, want := range map[string]string{
		dumpText:                             dumpStacks,
		"a log with \x00 in it\n" + dumpText: dumpStacks,
		"# perf\nmain;operator new(unsigned long) 3\n\nmain;größe 2\nmain;größe 5\n":                                      "main;größe [7]\nmain;operator new(unsigned long) [3]",
		"goroutine profile: total 2\n2 @ 0x11 0x21 0x31\n#\t0x20\tmain.f+0x1\t/a.go:3\n#\t0x30\tmain.main+0x9\t/a.go:9\n": "main.main;main.f [2]",
	} {
		for name, save := range savings {
			if got := folded(mustRead(t, []byte(save(text)))); got != want {
				t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
			}
		}
	}
}

func TestDumpInALog(t *testing.T) {
	var log strings.Builder
	for line := range strings.Lines(dumpText + dumpText) {
		log.WriteString("Jan 2 10:00:00 host app[12]: " + line)
	}
	p := mustRead(t, []byte(log.String()))
	if got := folded(p); got != dumpStacks {
		t.Errorf("got\n%s\nwant\n%s", got, dumpStacks)
	}
	if len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], "2 goroutine dumps") {
		t.Errorf("warnings: %q", p.Warnings)
	}
}

func TestOnlyTheFirstLineOfADumpHasTheLoggersPrefix(t *testing.T) {
	_, goroutines, _ := strings.Cut(dumpText, "\n\n")
	for _, collector := range []string{"", "api-a api ", "[pod/api/app] 2026-03-02T10:00:00Z "} {
		p := mustRead(t, []byte(eachLine(collector+"%s\n")("2026/03/02 10:00:00 goroutine dump: "+goroutines)))
		if got := folded(p); got != dumpStacks || len(p.Warnings) > 0 {
			t.Errorf("behind %q: got\n%s\nwith warnings %q", collector, got, p.Warnings)
		}
	}
}

func TestInterleavedDumpsAreKeptApart(t *testing.T) {
	var log string
	for line := range strings.Lines(dumpText) {
		log += "web-1  | " + strings.ReplaceAll(line, "main.", "other.") + "web-2  | " + line + "db-1   | vacuum(1)\n"
	}
	p := mustRead(t, []byte(log))
	if got := folded(p); got != dumpStacks || len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], "from web-2") {
		t.Errorf("got\n%s\nwith warnings %q", got, p.Warnings)
	}
}

func TestSemicolonsInFoldedNames(t *testing.T) {
	for line, want := range map[string][]string{
		"main;Sum[go.shape.struct { A [2]int; B string }];add 1": {"add", "Sum[go.shape.struct { A [2]int; B string }]", "main"},
		"Sum[go.shape.struct { A []int; B string }] 1":           {"Sum[go.shape.struct { A []int; B string }]"},
		"main;<[u8; 4] as Hash>::hash 1":                         {"<[u8; 4] as Hash>::hash", "main"},
		"run;sort([I;merge_[j] 1":                                {"merge_[j]", "sort([I", "run"},
		"GC thread 1;mark; 1":                                    {"mark", "GC thread 1"},
		"main; parse 1":                                          {"parse", "main"},
	} {
		p := mustRead(t, []byte(line))
		var got []string
		for _, id := range p.Sample(0).Stack {
			got = append(got, p.Frame(id).Function)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func TestMutexTextIsScaledOnce(t *testing.T) {
	const stack = "3000 10 @ 0x21\n#\t0x20\tmain.f[go.shape.struct { A int }]+0x1\t/a.go:3\n"
	p := mustRead(t, []byte("starting\n--- mutex:\ncycles/second=2000000000\nsampling period=5\n"+stack+"job done\n"))
	if got, want := folded(p), "main.f[go.shape.struct { A int }] [10 1500]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	// C++ leaves the scaling to the reader.
	p = mustRead(t, []byte("--- contention:\ncycles/second = 2000000000\nsampling period = 5\n"+stack))
	if p.Total(0) != 50 {
		t.Errorf("got %d contentions from C++, want 50", p.Total(0))
	}
}

func TestRuntimeTextNamesThisTest(t *testing.T) {
	for debug := range 3 {
		p := mustRead(t, runtimeProfile(t, "goroutine", debug))
		if got := folded(p); !strings.Contains(got, "testing.tRunner;github.com/whet/whet/internal/read/stacks.TestRuntimeTextNamesThisTest") {
			t.Errorf("debug=%d: this test is missing from\n%s", debug, got)
		}
	}
	if p := mustRead(t, runtimeProfile(t, "heap", 1)); p.TypeIndex("inuse_space") < 0 && p.TypeIndex("space") < 0 {
		t.Errorf("a heap profile in text has the types %s", p.TypeNames())
	}
}

func TestTextRefused(t *testing.T) {
	for text, want := range map[string]string{
		"a;b 1\na;c 2\na;d": "line 3 is not a folded stack",
		"a;b 1\n2026/01/02 10:00:00 on port 80\na;c 2\n":     "line 2 is not a folded stack",
		"\n<html>502 Bad Gateway\n</html>":                   `not a profile: expected a pprof file, folded stacks or a goroutine dump, but it begins "<html>502 Bad Gateway"`,
		"\t/a.go:1 +0x1\nmain.f()\ngoroutine 1 [running]:\n": "newest first",
		"--- mutex:\ncycles/second=1\n--- mutex:\n":          "line 3 begins a second profile",
		"a;b 1,200\n":                                      `"1,200" is not a plain whole number`,
		"a;b 1 2\na;c 3 4\n":                               "two counts",
		"goroutine profile: total 5\n2 @ 0x11\n":           "truncated",
		"BenchmarkA-2 100 12 ns/op\nFAIL\nexit status 1\n": "not a profile",
		strings.Repeat("a;", MaxDepth) + "b 1":             "frames in one stack",
		"a 9000000000000000000\nb 9000000000000000000":     "line 2: the counts add up",
		strings.Repeat("a;", MaxLine):                      "longer than the limit",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestMerge(t *testing.T) {
	build := func(types []ValueType, start uint64, values ...int64) *Profile {
		b := NewBuilder(Header{Types: types})
		binary := &Mapping{BuildID: "x", Start: start, Limit: start + 0x1000}
		b.Add([]FrameID{b.Frame(Frame{Function: "f", Address: start + 8, Mapping: binary})}, values)
		return b.Profile()
	}
	a := build([]ValueType{{"samples", "count"}, {"cpu", "milliseconds"}}, 0x1000, 1, 2)
	b := build([]ValueType{{"cpu", "microseconds"}}, 0x9000, 5)
	before := sumsOf(a)
	merged, err := Merge(a, b)
	if err != nil {
		t.Fatal(err)
	}
	if got := folded(merged); got != "f [2005]" || merged.Types[0].Unit != "microseconds" {
		t.Errorf("got %s in %v, want one sample of 2005 microseconds", got, merged.Types)
	}
	if !maps.Equal(sumsOf(a), before) {
		t.Error("merging changed its argument")
	}
	if _, err := Merge(a, build([]ValueType{{"delay", "nanoseconds"}}, 0, 1)); err == nil {
		t.Error("a CPU profile merged with a block profile")
	}
}
