package inputs

import (
	"slices"

	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// mutate builds a variant of an input, with one call changed, repeated, added or removed.
func (b *builder) mutate(in harness.Input) {
	in = in.Clone()
	for _, call := range in {
		b.lastID = max(b.lastID, call.ID)
	}
	in.Walk(func(v *harness.Value) {
		if v.Kind == harness.Text && len(b.texts) < 20 {
			b.texts, b.numbers = append(b.texts, v.Text), append(b.numbers, uint64(len(v.Text)))
		}
	})
	// Calls without arguments of their own have nothing to change.
	chosen := b.IntN(len(in))
	for tries := 0; tries < 5 && len(in[chosen].Args) <= receivers(b.entry.Catalog.Funcs[in[chosen].Func]); tries++ {
		chosen = b.IntN(len(in))
	}
	for i, call := range in {
		if i != chosen {
			b.keep(call)
			continue
		}
		switch roll := b.IntN(100); {
		case roll < 15:
			b.keep(call)
			b.again(call)
		case roll < 25 && len(b.objects) > 0:
			b.use(pick(b, b.objects), 1+b.IntN(3))
			b.keep(call)
		case roll < 30 && call.Func != b.entry.Func.Name && !isUsed(in, call.ID):
		default:
			b.mutateCall(in[i : i+1])
			b.keep(in[i])
		}
	}
}

// isUsed reports whether some call takes a result of the call with that ID.
func isUsed(in harness.Input, id int) (used bool) {
	in.Walk(func(v *harness.Value) { used = used || v.Kind == harness.Result && v.Bits == uint64(id) })
	return used
}

// mutateCall changes some part of one argument of the call, which is given as a
// slice of one.
func (b *builder) mutateCall(call harness.Input) {
	f := b.entry.Catalog.Funcs[call[0].Func]
	if len(f.Params) <= receivers(f) {
		return
	}
	i := receivers(f) + b.IntN(len(f.Params)-receivers(f))
	nodes := appendNodes(nil, node{f.Params[i].Shape, &call[0].Args[i], 0})
	// Of a long list, the list itself is as worth changing as all its elements.
	n := nodes[0]
	if b.chance(0.7) {
		n = pick(b, nodes)
	}
	*n.value = b.mutateValue(n)
	call[0].Args[i] = b.argument(f, i, call[0].Args[i])
}

func (b *builder) mutateValue(n node) harness.Value {
	v := *n.value
	if b.chance(0.15) {
		return b.value(n.shape, n.depth)
	}
	switch {
	case v.Kind == harness.Text && len(b.texts) > 1 && b.chance(0.2):
		v.Text = b.related(pick(b, b.texts))
	case v.Kind == harness.Text || v.Kind == harness.Reader && b.chance(0.7):
		v.Text = b.mutateText(v.Text)
	case v.Kind == harness.Reader:
		v.Bits = pick(b, n.shape.Manners)
	case v.Kind == harness.Integer && n.shape.Kind == catalog.Int && b.chance(0.5):
		changed := pick(b, []uint64{v.Bits + 1, v.Bits - 1, -v.Bits, v.Bits * 2, v.Bits ^ 1<<b.IntN(n.shape.Bits)})
		return b.integerValue(changed, n.shape)
	case v.Kind == harness.Float && b.chance(0.3):
		v.Bits ^= 1 << 63 // the sign, which zero has too
	case v.Kind == harness.List && n.shape.Kind == catalog.Slice && n.shape.Elem != nil:
		v.Elems = b.mutateList(v.Elems, n)
	default:
		return b.value(n.shape, n.depth)
	}
	return v
}

func (b *builder) mutateList(elems []harness.Value, n node) []harness.Value {
	i := b.IntN(len(elems) + 1)
	switch roll := b.IntN(100); {
	case roll < 30 || i == len(elems):
		return slices.Insert(elems, i, b.value(n.shape.Elem, n.depth+1))
	case roll < 45:
		return slices.Insert(elems, b.IntN(len(elems)+1), elems[i].Clone())
	case roll < 65:
		return slices.Delete(elems, i, i+1)
	case roll < 75:
		return elems[:i]
	case roll < 88:
		j := b.IntN(len(elems))
		elems[i], elems[j] = elems[j], elems[i]
		return elems
	}
	for want := min(b.threshold(), b.longest, b.room/elementCost); len(elems) < want && b.room > 0; {
		b.room -= elementCost
		elems = append(elems, b.value(n.shape.Elem, n.depth+1))
	}
	return elems
}

// moveBoundary moves text from one string of a call to the next, or swaps the
// two. A cache key that joins them then cannot tell the calls apart.
func (b *builder) moveBoundary(call harness.Input) {
	var texts []*harness.Value
	call.Walk(func(v *harness.Value) {
		if v.Kind == harness.Text {
			texts = append(texts, v)
		}
	})
	if len(texts) < 2 {
		b.mutateCall(call)
		return
	}
	i := b.IntN(len(texts) - 1)
	left, right := texts[i], texts[i+1]
	if b.chance(0.2) {
		left.Text, right.Text = right.Text, left.Text
		return
	}
	joined := left.Text + right.Text
	cut := b.position(joined)
	left.Text, right.Text = joined[:cut], joined[cut:]
}
