package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func describe(loops []*loop) (lines []string) {
	for _, l := range loops {
		var ids []int
		for _, b := range l.blocks {
			ids = append(ids, b.id)
		}
		slices.Sort(ids)
		parent := -1
		if l.parent != nil {
			parent = l.parent.header.id
		}
		lines = append(lines, fmt.Sprint(l.header.id, ids, parent, l.irreducible))
	}
	return lines
}

func TestTheFullGraphHas76000Loops(t *testing.T) {
	g := buildGraph(100)
	if slow, fast := len(findLoops(g)), len(new(finder).findLoops(g)); slow != 76_000 || fast != 76_000 {
		t.Errorf("the slow form found %d and the fast form %d", slow, fast)
	}
}

func TestBothFormsAgreeOnRandomGraphs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var f finder
	for range 500 {
		g := new(graph)
		for range 12 {
			g.after()
		}
		for range 22 {
			connect(g.blocks[random.IntN(12)], g.blocks[random.IntN(12)])
		}
		if slow, fast := describe(findLoops(g)), describe(f.findLoops(g)); !slices.Equal(slow, fast) {
			t.Fatalf("slow: %q\nfast: %q", slow, fast)
		}
	}
}
