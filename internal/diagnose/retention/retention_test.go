package retention

import (
	"maps"
	"testing"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/holders"
)

type node = holders.Node

// with completes a node that has its own bytes, in one object, with its children.
func with(n node, children ...*node) *node {
	n.Objects, n.Children = 1, children
	for _, child := range children {
		n.Bytes, n.Objects = n.Bytes+child.Bytes, n.Objects+child.Objects
	}
	return &n
}

func diagnose(now, earlier *node) *Report {
	var before *holders.Snapshot
	if earlier != nil {
		before = &holders.Snapshot{Heap: earlier}
	}
	return Diagnose(&holders.Snapshot{Heap: now}, before, func(file string) string { return "/src/" + file })
}

func site(line int, bytes int64) []holders.Site {
	return []holders.Site{{Position: holders.Position{File: "main.go", Line: line}, Bytes: bytes}}
}

// heap has a map of so many sessions, among other things.
func heap(sessions int64) *node {
	return with(node{},
		with(node{Step: "main.app", Root: holders.Global, Bytes: 50},
			with(node{Step: ".sessions", Bytes: sessions, Elements: sessions},
				with(node{Step: "[value]"}, with(node{Step: ".history", Bytes: 9 * sessions, Elements: 1e6, Allocated: site(10, 9*sessions)}))),
			with(node{Step: ".shards", Bytes: 10, Elements: 16},
				with(node{Step: "[]"}, with(node{Step: ".items", Bytes: 3000, Elements: 5000, Allocated: site(20, 3000)}))),
			with(node{Step: ".pages", Bytes: 10, Elements: 16}, with(node{Step: "[]", Bytes: 2000, Unused: 1900}))),
		with(node{Step: "main.list", Root: holders.Global, Bytes: 100, Elements: 99, Recursive: true}, with(node{Step: ".data", Bytes: 900})),
		with(node{Step: "(objects with finalizers)", Root: holders.Unnamed, Bytes: 70}))
}

func TestHoldersEndAtWhatAddsUp(t *testing.T) {
	r := diagnose(heap(1000), nil)
	got := map[string]int64{}
	for i, h := range r.Holders {
		if got[h.Path] = h.Bytes; i > 0 && h.Bytes > r.Holders[i-1].Bytes {
			t.Errorf("%s is out of order", h.Path)
		}
	}
	want := map[string]int64{"main.app.sessions": 10000, "main.app.shards[].items": 3000, "main.app.pages": 2010, "main.list": 1000,
		"(objects with finalizers)": 70, "main.app": 50, "main.app.shards": 10}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if s := r.Snapshot; s.Bytes-s.Attributed != 70 {
		t.Errorf("%d of %d bytes are attributed, want all but the finalizers'", s.Attributed, s.Bytes)
	}
	if m := r.Holders[0].Mostly; m == nil || m.Path != "[value].history" {
		t.Errorf("the sessions are mostly %+v", m)
	}
	if got := r.Holders[2].Unused; got != 1900 {
		t.Errorf("the pages have %d bytes unused", got)
	}
}

func TestGrowth(t *testing.T) {
	r := diagnose(heap(150), heap(100))
	if len(r.Grown) != 1 || r.Grown[0].Path != "main.app.sessions" || r.Grown[0].Growth.Bytes != 500 || r.Snapshot.Growth.Bytes != 500 {
		t.Errorf("got %+v, want the sessions alone, though they are not the largest", r.Grown)
	}
	if r := diagnose(heap(100), with(node{})); len(r.Grown) != len(r.Holders) {
		t.Errorf("of %d new holders, %d grew", len(r.Holders), len(r.Grown))
	}
}

func TestFindingsGetTheHolderOfTheirOwnLine(t *testing.T) {
	findings := []finding.Finding{
		{Kind: finding.RetainedMemory, File: "/src/main.go", Line: 20},
		{Kind: finding.RetainedMemory, File: "/src/main.go", Line: 30},
		{Kind: finding.RetainedMemory},
		{Kind: finding.Allocation, File: "/src/main.go", Line: 10},
	}
	diagnose(heap(1000), nil).Name(findings)
	for i, want := range []string{"main.app.shards[].items", "", "main.app.sessions", ""} {
		if got := findings[i].Holder; got != want {
			t.Errorf("finding %d is held by %q, want %q", i, got, want)
		}
	}
}
