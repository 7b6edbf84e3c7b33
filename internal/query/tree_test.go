package query

import (
	"bytes"
	"testing"

	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/read/stacks/synthetic"
)

func syntheticView(t *testing.T, seed uint64) *View {
	t.Helper()
	var data bytes.Buffer
	if err := (synthetic.Program{Functions: 60, MaxDepth: 12}).Profile(3000, seed).Write(&data); err != nil {
		t.Fatal(err)
	}
	p, err := stacks.Read(&data)
	if err != nil {
		t.Fatal(err)
	}
	v, err := NewView(p, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

const everyBox = 1 << 60

func TestTreesHaveTheFiguresOfTop(t *testing.T) {
	v := syntheticView(t, 1)
	tree := NewTree(v.Fold(Functions), nil)
	self, leaves := map[string]int64{}, map[string]int64{}
	whole, inverted := tree.Slice(0, 0, everyBox, everyBox), tree.Inverted().Slice(0, 0, everyBox, everyBox)
	for _, c := range whole.Cells[1:] {
		self[whole.Names[c.Name]] += c.Self
	}
	for _, c := range inverted.Cells {
		if c.Depth == 1 {
			leaves[inverted.Names[c.Name]] = c.Value
		}
	}
	for _, n := range v.Nodes(Functions, true) {
		callers, callees := tree.Callers(n.Function).Slice(0, 0, 1, 1).Cells[0], tree.Callees(n.Function).Slice(0, 0, 1, 1).Cells[0]
		for _, c := range inverted.Cells[1:] {
			if inverted.Names[c.Name] == n.Function && c.Self != n.Flat {
				t.Fatalf("%s has flat %d, and in the inverted tree %d", n.Function, n.Flat, c.Self)
			}
		}
		if self[n.Function] != n.Flat || leaves[n.Function] != n.Flat || callers.Value != n.Cum || callees.Value != n.Cum {
			t.Errorf("%s has %+v; the trees give flat %d and %d, cum %d and %d", n.Function, n.Cost, self[n.Function], leaves[n.Function], callers.Value, callees.Value)
		}
	}
}

func TestSliceFollowsTheViewport(t *testing.T) {
	tree := NewTree(syntheticView(t, 1).Fold(Functions), nil)
	const columns = 50
	from, to := tree.Total/3, tree.Total/2
	remainders := 0
	for _, c := range tree.Slice(from, to, columns, everyBox).Cells {
		if c.Left >= to || c.Left+c.Width <= from || c.Width < (to-from)/columns {
			t.Errorf("%+v does not show between %d and %d", c, from, to)
		}
		remainders += c.Rest
	}
	if remainders == 0 {
		t.Error("no narrow boxes were joined")
	}
	if !tree.Slice(0, 0, everyBox, 10).Capped || tree.Slice(0, 0, everyBox, everyBox).Capped {
		t.Error("Capped does not say whether the limit was met")
	}
}

func TestTreeWithABaseHasBothSides(t *testing.T) {
	current, base := syntheticView(t, 1), syntheticView(t, 2)
	tree := NewTree(current.Fold(Functions), new(base.Fold(Functions)))
	for _, n := range base.Nodes(Functions, true) {
		if root := tree.Callees(n.Function).Slice(0, 0, 1, 1).Cells[0]; root.Base != n.Cum || root.Width != root.Base+root.Value {
			t.Errorf("%s has %d in the base, and the box %+v", n.Function, n.Cum, root)
		}
	}
	if match, err := tree.Search(""); err != nil || match.Value != current.Total-base.Total {
		t.Errorf("everything differs by %d (%v), want %d", match.Value, err, current.Total-base.Total)
	}
}
