package optlog

import (
	"path"
	"slices"
	"strings"
	"testing"
)

// FuzzRead checks that decisions are in order, in words, and of wanted packages.
func FuzzRead(f *testing.F) {
	const head = "#dir /m\n#package m/p p /m/p\n#import io\n#field f\n# m/p\n"
	f.Add(head + `p/a.go:3:6: can inline F[go.shape.int] with cost 4 as: func() {}
p/a.go:9:6: cannot inline G: function too complex: cost 90 exceeds budget 80
p/a.go:10:3: inlining call to F
p/a.go:11:2: x escapes to heap in G:
p/a.go:11:2:   flow: {heap} ← &x:
p/a.go:11:2:     from w.Write("(", &x) (call parameter) at p/a.go:12:9
p/a.go:11:2: moved to heap: x
p/a.go:13:7: make([]int, 4) does not escape
p/a.go:14:7: devirtualizing w.Write to *T
p/a.go:15:3: Found IsInBounds
p/a.go:9:8: parameter w leaks to {heap} with derefs=0:
p/a.go:9:8: leaking param: w
`)
	f.Add(head + `{"file":"/m/p/a.go"}
{"code":"copy","message":"256 bytes","range":{"start":{"line":4,"character":2}}}
m/p.F STEXT size=8 args=0x0
	0x0000 00000 (/m/p/a.go:3)	TEXT	m/p.F(SB)
	0x0000 00000 (/m/p/a.go:4)	RET
`)
	f.Fuzz(func(t *testing.T, text string) {
		log, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		if !slices.IsSortedFunc(log.decisions, func(a, b Decision) int { return a.Compare(b.Position) }) {
			t.Fatalf("out of order: %+v", log.decisions)
		}
		for _, d := range log.decisions {
			if d.Kind == "" || d.Detail == "" || !strings.Contains(text, "#package "+d.Package+" ") || path.Clean(d.File) != d.File && d.File != "" {
				t.Fatalf("an incomplete decision: %+v", d)
			}
		}
	})
}
