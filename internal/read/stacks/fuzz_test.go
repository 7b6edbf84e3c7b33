package stacks

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/pprof/profile"

	"github.com/whet/whet/internal/read/stacks/synthetic"
)

// FuzzProto holds the walk to pprof's parser, on every message that both take.
func FuzzProto(f *testing.F) {
	for samples := range 3 {
		var seed bytes.Buffer
		if err := (synthetic.Program{Functions: 3, MaxDepth: 4}).Profile(3*samples, 1).WriteUncompressed(&seed); err != nil {
			f.Fatal(err)
		}
		f.Add(seed.Bytes())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := readProto(bytes.NewReader(data), 1<<20)
		if err != nil {
			return
		}
		checkWrittenCopy(t, got)
		want, err := profile.ParseUncompressed(data)
		if err != nil || want.CheckValid() != nil || want.DropFrames != "" {
			return
		}
		if got.Len() != len(want.Sample) || len(got.Types) != len(want.SampleType) || got.Period != want.Period {
			t.Fatalf("read %d samples under %+v, want\n%v", got.Len(), got.Header, want)
		}
		for i, w := range want.Sample {
			var gotFrames, wantFrames []string
			for _, id := range got.Sample(i).Stack {
				frame := got.Frame(id)
				gotFrames = append(gotFrames, fmt.Sprint(frame.Address, frame.File, frame.Line))
			}
			for _, location := range w.Location {
				if len(location.Line) == 0 {
					wantFrames = append(wantFrames, fmt.Sprint(location.Address, "", 0))
				}
				for _, line := range location.Line {
					wantFrames = append(wantFrames, fmt.Sprint(location.Address, line.Function.Filename, line.Line))
				}
			}
			if values := got.Sample(i).Values; !slices.Equal(values, w.Value) || !slices.Equal(gotFrames, wantFrames) {
				t.Fatalf("sample %d is %v at %q, want %v at %q", i, values, gotFrames, w.Value, wantFrames)
			}
		}
	})
}

// checkWrittenCopy checks that pprof opens what whet writes, with the same totals.
func checkWrittenCopy(t *testing.T, p *Profile) {
	t.Helper()
	var written bytes.Buffer
	if err := p.Write(&written); err != nil {
		t.Fatal(err)
	}
	copied, err := profile.Parse(&written)
	if err != nil {
		t.Fatalf("pprof refuses the written copy: %v", err)
	}
	for index := range p.Types {
		var total int64
		for _, s := range copied.Sample {
			total += s.Value[index]
		}
		if total != p.Total(index) {
			t.Fatalf("the written copy has a total of %d, want %d", total, p.Total(index))
		}
	}
}

// FuzzFolded checks that each stack gets the sum of its lines.
func FuzzFolded(f *testing.F) {
	f.Add("main;operator new(unsigned long) 3\n\nmain;größe 2\nmain;größe;\t5\n")
	f.Add("a;b 9000000000000000000\na;b 9000000000000000000\n")
	f.Fuzz(func(t *testing.T, text string) {
		// Prefixes, records and semicolons in names have tests of their own.
		if strings.ContainsAny(text, "\"#:|]\r\x1b\u00a0\ufeff") || strings.Contains(text, "; ") || !utf8.ValidString(text) {
			return
		}
		p, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		got, want := map[string]float64{}, map[string]float64{}
		for line := range strings.Lines(text) {
			if words := strings.Fields(line); len(words) > 0 {
				var count int64
				last := words[len(words)-1]
				_, _ = fmt.Sscanf(last, "%d", &count)
				want[strings.TrimRight(strings.TrimSpace(line[:strings.LastIndex(line, last)]), ";")] += float64(count)
			}
		}
		for s := range p.Samples() {
			var names []string
			for _, id := range slices.Backward(s.Stack) {
				names = append(names, p.Frame(id).Function)
			}
			got[strings.TrimRight(strings.Join(names, ";"), ";")] += float64(s.Values[0])
		}
		if !maps.EqualFunc(got, want, func(a, b float64) bool { return float32(a) == float32(b) }) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// FuzzDump checks that no goroutine is invented, and that a log's prefix on
// each line changes nothing.
func FuzzDump(f *testing.F) {
	f.Add(dumpText)
	f.Add("goroutine 0 [idle]:\nruntime.futex()\n\t/a.s:1\n\ngoroutine 2 [select labels:{\"a\": \"b\"}]:\nf()\n\t/a.go:1\n")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Read(strings.NewReader(text))
		if err != nil || !p.IsDump() || strings.ContainsAny(text, "\r\x1b") {
			return
		}
		if n := p.Total(0); n < 1 || n > int64(strings.Count(text, "]:")+strings.Count(text, "}:")) {
			t.Fatalf("%d goroutines", n)
		}
		if strings.Count("\n"+text, "\ngoroutine ") != strings.Count(text, "goroutine ")-strings.Count(text, " in goroutine ") {
			return // it has prefixes of its own
		}
		var log strings.Builder
		for line := range strings.Lines(text) {
			log.WriteString("10:00:00 app[12]: " + line)
		}
		logged, err := Read(strings.NewReader(log.String()))
		if err != nil {
			t.Fatal(err)
		}
		if got, want := folded(logged), folded(p); got != want {
			t.Fatalf("in a log it is\n%s\nand alone\n%s", got, want)
		}
	})
}

// FuzzRead covers the choice of format and the debug=1 texts.
func FuzzRead(f *testing.F) {
	const frames = "#\t0x20\tmain.f+0x1\t/a.go:3\n#\t0x30\tmain.main+0x9\t/a.go:9\n\n"
	f.Add([]byte("goroutine profile: total 2\n2 @ 0x21 0x31\n" + frames))
	f.Add([]byte("heap profile: 1: 64 [2: 128] @ heap/1048576\n1: 64 [2: 128] @ 0x21 0x31\n" + frames))
	f.Add([]byte("--- mutex:\ncycles/second=1000000000\nsampling period=1\n500 2 @ 0x21 0x31\n" + frames))
	f.Add([]byte("--- heapz 1 ---\nformat = java\nresolution = bytes\n64 2 @ 0x3\n0x3 a.B.c (B.java:1)\n"))
	f.Add([]byte("\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00\x10\x27\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x21\x00\x00\x00"))
	f.Add([]byte("\xff\xfea\x00;\x00b\x00 \x001\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := Read(bytes.NewReader(data)); err == nil {
			checkWrittenCopy(t, p)
		}
	})
}
