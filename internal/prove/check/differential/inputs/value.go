package inputs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// Limits on one generated input.
const (
	maxValueDepth = 5
	elementCost   = 8 // of the input's room, which is counted in bytes of text
	spareCapacity = 64
)

// value returns a new value of a shape. It may first add calls that make objects.
func (b *builder) value(s *catalog.Shape, depth int) harness.Value {
	if s.Kind > catalog.String && depth > 0 && (depth > maxValueDepth || b.room <= 0) {
		return harness.Value{}
	}
	switch s.Kind {
	case catalog.Bool:
		return harness.Value{Kind: harness.Integer, Bits: b.Uint64N(2)}
	case catalog.Int:
		return b.integer(s)
	case catalog.Float:
		return b.float()
	case catalog.String:
		return harness.Value{Kind: harness.Text, Text: b.text()}
	case catalog.Bytes, catalog.Slice, catalog.Map:
		if b.chance(0.04) {
			return harness.Value{}
		}
		return b.collection(s, depth)
	case catalog.Array:
		return b.list(s.Elem, s.Len, depth)
	case catalog.Struct:
		return b.structure(s, depth)
	case catalog.Pointer:
		if b.chance(0.03 + 0.15*float64(depth)) {
			return harness.Value{}
		}
		return harness.Value{Kind: harness.Pointer, Elems: []harness.Value{b.value(s.Elem, depth+1)}}
	case catalog.Interface:
		return b.dynamic(s, depth)
	case catalog.Made:
		if depth > 0 && b.chance(0.3) {
			return harness.Value{}
		}
		return b.object(s.Object)
	}
	return b.standIn(s, depth)
}

func (b *builder) collection(s *catalog.Shape, depth int) harness.Value {
	if s.Kind == catalog.Bytes {
		return harness.Value{Kind: harness.Text, Text: b.text()}
	}
	if earlier, ok := b.lists[s]; ok && len(earlier.Elems)*elementCost < b.room && b.chance(0.3) {
		return b.nearCopy(s, earlier, depth)
	}
	n := b.length(b.room / elementCost >> (2 * depth))
	if s.Elem == nil || s.Kind == catalog.Map && s.Key == nil {
		n = 0
	}
	if s.Kind == catalog.Slice {
		list := b.list(s.Elem, n, depth)
		if b.chance(0.1) {
			sortValues(list.Elems)
		}
		b.lists[s] = list
		return list
	}
	keys, values := b.list(s.Key, n, depth), b.list(s.Elem, n, depth)
	out := harness.Value{Kind: harness.Map}
	for i := range n {
		out.Elems = append(out.Elems, keys.Elems[i], values.Elems[i])
	}
	return out
}

// nearCopy returns an earlier list again, or with one element changed. Two lists
// that are made apart differ at once, so a comparison never gets far into them.
func (b *builder) nearCopy(s *catalog.Shape, earlier harness.Value, depth int) harness.Value {
	list := earlier.Clone()
	b.room -= len(list.Elems) * elementCost
	if len(list.Elems) > 0 && b.chance(0.6) {
		elem := &list.Elems[b.IntN(len(list.Elems))]
		*elem = b.mutateValue(node{s.Elem, elem, depth + 1})
	}
	return list
}

// list returns n elements, with duplicates among them more often than chance would give.
func (b *builder) list(elem *catalog.Shape, n, depth int) harness.Value {
	out := harness.Value{Kind: harness.List}
	repeat := pick(b, []float64{0, 0, 0.2, 0.7})
	for i := range n {
		if b.room -= elementCost; i > 0 && b.chance(repeat) {
			out.Elems = append(out.Elems, pick(b, out.Elems).Clone())
		} else {
			out.Elems = append(out.Elems, b.value(elem, depth+1))
		}
	}
	b.numbers = append(b.numbers, uint64(n))
	return out
}

func sortValues(values []harness.Value) {
	slices.SortStableFunc(values, func(a, b harness.Value) int {
		return cmp.Or(cmp.Compare(a.Text, b.Text), cmp.Compare(int64(a.Bits), int64(b.Bits)))
	})
}

func (b *builder) structure(s *catalog.Shape, depth int) harness.Value {
	out := harness.Value{Kind: harness.Struct}
	// A large struct is mostly options, of which a caller sets a few.
	const usualFields = 6
	share := min(0.95, usualFields/float64(len(s.Fields)))
	for _, field := range s.Fields {
		if b.chance(share) {
			out.Fields, out.Elems = append(out.Fields, field.Name), append(out.Elems, b.value(field.Shape, depth+1))
		}
	}
	return out
}

func (b *builder) dynamic(s *catalog.Shape, depth int) harness.Value {
	if len(s.Options) == 0 || b.chance(0.04) {
		return harness.Value{}
	}
	// The first options are those that the changed code looks for.
	return b.option(s.Options[min(b.IntN(len(s.Options)), b.IntN(len(s.Options)))], depth)
}

func (b *builder) option(s *catalog.Shape, depth int) harness.Value {
	if s.Kind == catalog.Made && !isConcrete(s) {
		return b.object(s.Object)
	}
	inner := b.value(s, min(depth+1, maxValueDepth))
	// A nil pointer in an interface is a mistake of the caller's.
	if inner.Kind == harness.Zero && (s.Kind == catalog.Pointer || s.Kind == catalog.Made) {
		return inner
	}
	return harness.Value{Kind: harness.Dynamic, Text: catalog.TypeName(s.Type), Elems: []harness.Value{inner}}
}

// standIn returns a reader, a writer, a function or the like, which the harness provides.
func (b *builder) standIn(s *catalog.Shape, depth int) harness.Value {
	var manner uint64
	if len(s.Manners) > 0 {
		manner = pick(b, s.Manners)
	}
	switch s.Kind {
	case catalog.Reader:
		return harness.Value{Kind: harness.Reader, Bits: manner, Text: b.text()}
	case catalog.Writer:
		accepted := harness.Value{Kind: harness.Integer, Bits: uint64(b.length(maxLength)), Limit: maxLength}
		return harness.Value{Kind: harness.Writer, Bits: manner, Elems: []harness.Value{accepted}}
	case catalog.Context:
		return harness.Value{Kind: harness.Context, Bits: b.Uint64N(5) / 4}
	case catalog.Error:
		if b.chance(0.5) {
			return harness.Value{}
		}
		return harness.Value{Kind: harness.Error, Text: b.letters(1 + b.IntN(5))}
	case catalog.Sequence:
		return harness.Value{Kind: harness.Sequence, Elems: b.tuples(s.Results, b.length(b.room/elementCost), depth)}
	}
	out := harness.Value{Kind: harness.Callback, Bits: manner, Text: s.Printable}
	if manner == harness.CallPick {
		out.Elems = b.tuples(s.Results, 1+b.IntN(5), depth)
	}
	return out
}

func (b *builder) tuples(shapes []*catalog.Shape, n, depth int) []harness.Value {
	tuples := make([]harness.Value, n)
	for i := range tuples {
		tuples[i].Kind = harness.List
		for _, s := range shapes {
			tuples[i].Elems = append(tuples[i].Elems, b.value(s, depth+1))
		}
	}
	return tuples
}

// argument adds to a value what depends on the function that gets it.
func (b *builder) argument(f *catalog.Func, i int, v harness.Value) harness.Value {
	param := f.Params[i]
	switch {
	case v.Kind == harness.Callback && callsAreOutput(f, param.Shape):
		v.Bits |= harness.CallLogged
	case param.Shape.Kind == catalog.Slice || param.Shape.Kind == catalog.Bytes:
		if v.Bits = 0; v.Kind != harness.Zero && !isDestination(f, param) && b.chance(0.2) {
			v.Bits = spareCapacity
		}
	}
	return v
}

// callsAreOutput reports whether a callback is a visitor: either it or the
// function that takes it has nothing to return but an error.
func callsAreOutput(f *catalog.Func, callback *catalog.Shape) bool {
	if !slices.ContainsFunc(callback.Results, func(s *catalog.Shape) bool { return s.Kind != catalog.Error }) {
		return true
	}
	// A function that returns nothing may also sort or filter its argument in place.
	return len(callback.Results) == 1 && callback.Results[0].Kind == catalog.Bool && callback.Manners[0] == harness.CallPick &&
		!slices.ContainsFunc(f.Results, func(r catalog.Result) bool { return r.Type.String() != "error" })
}

// isDestination reports whether a slice is there to be appended to, so that what
// becomes of its spare capacity is up to the callee.
func isDestination(f *catalog.Func, param catalog.Param) bool {
	return strings.Contains(strings.ToLower(f.Name), "append") || slices.Contains([]string{"dst", "buf", "out"}, param.Name)
}

// conform makes a recorded value fit a shape, generating the parts that could
// not be recorded.
func (b *builder) conform(s *catalog.Shape, recorded harness.Value, depth int) harness.Value {
	if recorded.Kind == harness.Zero && s.Kind < catalog.Made {
		return recorded
	}
	switch kinds := [2]int{int(s.Kind), int(recorded.Kind)}; kinds {
	case pair(catalog.Int, harness.Integer):
		m := b.magnitude(s)
		m.quick = max(m.quick, size(recorded.Bits, s))
		return recorded
	case pair(catalog.Bool, harness.Integer), pair(catalog.Float, harness.Float), pair(catalog.Reader, harness.Reader):
		return recorded
	case pair(catalog.String, harness.Text), pair(catalog.Bytes, harness.Text):
		b.texts = append(b.texts, recorded.Text)
		return recorded
	case pair(catalog.Interface, harness.Dynamic):
		if i := slices.IndexFunc(s.Options, func(o *catalog.Shape) bool { return catalog.TypeName(o.Type) == recorded.Text }); i < 0 || s.Options[i].Kind == catalog.Made {
			return b.value(s, depth)
		}
	case pair(catalog.Slice, harness.List), pair(catalog.Array, harness.List), pair(catalog.Map, harness.Map):
		if s.Elem == nil || s.Kind == catalog.Map && s.Key == nil {
			return harness.Value{}
		}
	case pair(catalog.Pointer, harness.Pointer), pair(catalog.Struct, harness.Struct):
	default:
		if s.Kind == catalog.Made {
			return b.recordedObject(s, recorded, depth)
		}
		return b.value(s, depth)
	}
	out := harness.Value{Kind: recorded.Kind, Text: recorded.Text}
	for i, elem := range recorded.Elems {
		if part := partShape(s, recorded, i); part != nil {
			out.Elems = append(out.Elems, b.conform(part, elem, depth+1))
			if recorded.Kind == harness.Struct {
				out.Fields = append(out.Fields, recorded.Fields[i])
			}
		}
	}
	return out
}

func pair(s catalog.Kind, v harness.Kind) [2]int { return [2]int{int(s), int(v)} }

// recordedObject rebuilds a receiver that a caller could have written as a literal.
func (b *builder) recordedObject(s *catalog.Shape, recorded harness.Value, depth int) harness.Value {
	i := slices.IndexFunc(s.Object.Makers, func(m catalog.Maker) bool { return m.Func.Form == catalog.Address })
	switch {
	case recorded.Kind == harness.Zero && depth > 0:
		return recorded
	case i < 0:
		return b.object(s.Object)
	case recorded.Kind == harness.Pointer:
		recorded = recorded.Elems[0]
	}
	f := s.Object.Makers[i].Func
	return resultOf(b.add(f, []harness.Value{b.conform(f.Params[0].Shape, recorded, depth+1)}), 0)
}

// partShape returns the shape of v's ith element, or nil if it has none.
func partShape(s *catalog.Shape, v harness.Value, i int) *catalog.Shape {
	switch v.Kind {
	case harness.List, harness.Pointer:
		return s.Elem
	case harness.Map:
		return [2]*catalog.Shape{s.Key, s.Elem}[i%2]
	case harness.Struct:
		if j := slices.IndexFunc(s.Fields, func(f catalog.Param) bool { return f.Name == v.Fields[i] }); j >= 0 {
			return s.Fields[j].Shape
		}
	case harness.Dynamic:
		if j := slices.IndexFunc(s.Options, func(o *catalog.Shape) bool { return catalog.TypeName(o.Type) == v.Text }); j >= 0 {
			return s.Options[j]
		}
	}
	return nil
}

// A node is a value inside an input, with its shape.
type node struct {
	shape *catalog.Shape
	value *harness.Value
	depth int
}

// appendNodes appends a value and all that it holds.
func appendNodes(nodes []node, n node) []node {
	nodes = append(nodes, n)
	for i := range n.value.Elems {
		elem := &n.value.Elems[i]
		if n.value.Kind == harness.Callback || n.value.Kind == harness.Sequence {
			for j := range elem.Elems {
				nodes = appendNodes(nodes, node{n.shape.Results[j], &elem.Elems[j], n.depth + 1})
			}
		} else if part := partShape(n.shape, *n.value, i); part != nil {
			nodes = appendNodes(nodes, node{part, elem, n.depth + 1})
		}
	}
	return nodes
}

// nodesOf returns every value in some calls.
func nodesOf(c *catalog.Catalog, calls harness.Input) (nodes []node) {
	for _, call := range calls {
		for i := range call.Args {
			nodes = appendNodes(nodes, node{c.Funcs[call.Func].Params[i].Shape, &call.Args[i], 0})
		}
	}
	return nodes
}
