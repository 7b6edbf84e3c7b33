package query

import (
	"fmt"
	"strings"
	"testing"

	"github.com/whet/whet/internal/read/stacks"
)

func fromFolded(t *testing.T, lines ...string) *stacks.Profile {
	t.Helper()
	p, err := stacks.Read(strings.NewReader(strings.Join(lines, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestOwnLosesNoCost(t *testing.T) {
	p := fromFolded(t,
		"runtime.main;main.main;sort.Slice;main.less;strings.Compare 5",
		"runtime.main;main.main;sort.Slice 3",
		"runtime.systemstack;runtime.gcBgMarkWorker;runtime.scanobject 2")
	v := mustView(t, p, Options{Own: func(f stacks.Frame) bool { return strings.HasPrefix(f.Function, "main.") }})
	var got []string
	for _, row := range v.Top(Functions, false, Trim{}).Rows {
		got = append(got, fmt.Sprint(row.Function, " ", row.Flat, " ", row.Cum))
	}
	if got, want := strings.Join(got, ", "), "main.less 5 5, main.main 3 8, runtime.gcBgMarkWorker 2 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPastedNameMatches(t *testing.T) {
	v := mustView(t, fromFolded(t, "main.main;main.(*T).M 1", "main.main;main.F[go.shape.int] 1"), Options{})
	for _, name := range []string{"main.(*T).M", "main.F[go.shape.int]"} {
		if peek, err := v.Peek(name, Functions); err != nil || len(peek.Functions) != 1 || peek.Functions[0].Function != name {
			t.Errorf("Peek(%s) = %v, %v", name, peek.Functions, err)
		}
	}
}

func TestFlame(t *testing.T) {
	v := mustView(t, fromFolded(t, "a;c 30", "a 20", "a;b;d 39", "a;b;tiny 1", "e 10"), Options{})
	var got []string
	for _, box := range v.Fold(Functions).Flame(0.05).Boxes {
		got = append(got, fmt.Sprintf("%d %s %.2f+%.2f", box.Depth, box.Name, box.Left, box.Width))
	}
	want := "0 all 0.00+1.00, 1 a 0.00+0.90, 2 b 0.20+0.40, 3 d 0.20+0.39, 2 c 0.60+0.30, 1 e 0.90+0.10"
	if got := strings.Join(got, ", "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCallGraphBridgesTrimmedNodes(t *testing.T) {
	v := mustView(t, fromFolded(t, "a;x;b 5", "a;y;b 5"), Options{})
	g := v.CallGraph(Functions, Trim{Count: 2}, 0)
	if want := (Edge{Caller: 0, Callee: 1, Value: 10, Share: 1, Indirect: true}); len(g.Edges) != 1 || g.Edges[0] != want || g.Omitted != 2 {
		t.Errorf("got %+v", g)
	}
}
