package inputs

import (
	"go/types"
	"slices"

	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// Limits on the calls of one input.
const (
	maxCalls   = 600
	maxNesting = 4 // of objects that are made for other objects' constructors
)

// A builder makes one input.
type builder struct {
	*Generator
	size int // the usual length of a string or a collection
	room int // what is left of the input's total size
	// tame is the percentage of ordinary values. An input with many parts gets
	// past the code's validation only if most of them are ordinary.
	tame int

	calls   harness.Input
	lastID  int
	objects []held
	nesting int

	// What the input already has, which later values often repeat.
	texts   []string
	numbers []uint64
	lists   map[*catalog.Shape]harness.Value // the latest of each type
}

// A held object is a result that later calls can use.
type held struct {
	object *catalog.Object
	value  harness.Value
	maker  *catalog.Func
}

func (b *builder) chance(p float64) bool { return b.Float64() < p }

func pick[T any](b *builder, from []T) T { return from[b.IntN(len(from))] }

func resultOf(id, index int) harness.Value {
	return harness.Value{Kind: harness.Result, Bits: uint64(id), Index: index}
}

func isConcrete(s *catalog.Shape) bool { return !types.IsInterface(s.Type) }

// add appends a call, and returns its ID.
func (b *builder) add(f *catalog.Func, args []harness.Value) int {
	b.lastID++
	call := harness.Call{ID: b.lastID, Func: f.Name, Args: args, Reuse: b.chance(0.15)}
	if b.chance(0.15) {
		call.Alias = f.Alias
	}
	b.keep(call)
	return b.lastID
}

// keep appends a call that already has its ID.
func (b *builder) keep(call harness.Call) {
	b.calls = append(b.calls, call)
	f := b.entry.Catalog.Funcs[call.Func]
	for i, result := range f.Results {
		if result.Object != nil {
			b.objects = append(b.objects, held{result.Object, resultOf(call.ID, i), f})
		}
	}
}

// call appends a call of f. Its first arguments may be given; the others are
// generated, or taken from a real call.
func (b *builder) call(f *catalog.Func, args ...harness.Value) int {
	var recorded []harness.Value
	if seeds := b.seedsOf(f); len(seeds) > 0 && b.IntN(100) < 20+b.tame/2 {
		recorded = pick(b, seeds)
	}
	return b.callWith(f, recorded, args...)
}

func (b *builder) callWith(f *catalog.Func, recorded []harness.Value, args ...harness.Value) int {
	for i := len(args); i < len(f.Params); i++ {
		var v harness.Value
		if len(recorded) == len(f.Params) {
			v = b.conform(f.Params[i].Shape, recorded[i].Clone(), 0)
		} else {
			v = b.value(f.Params[i].Shape, 0)
		}
		args = append(args, b.argument(f, i, v))
	}
	return b.add(f, args)
}

func (b *builder) seedsOf(f *catalog.Func) [][]harness.Value {
	if len(f.Targets) == 0 {
		return nil
	}
	return b.seeds[pick(b, f.Targets)]
}

// object returns an object that the input holds, or makes one and uses it a little.
func (b *builder) object(o *catalog.Object) harness.Value {
	var same []held
	for _, h := range b.objects {
		if h.object == o {
			same = append(same, h)
		}
	}
	full := b.nesting >= maxNesting || len(b.calls) >= maxCalls
	if len(same) > 0 && (full || len(o.Makers) == 0 || b.chance(0.6)) {
		return pick(b, same).value
	}
	if full || len(o.Makers) == 0 {
		return resultOf(0, 0) // of no call, so the one that needs it is skipped
	}
	b.nesting++
	defer func() { b.nesting-- }()
	// The usual constructors come first.
	maker := o.Makers[min(b.IntN(len(o.Makers)), b.IntN(len(o.Makers)))]
	made := held{o, resultOf(b.call(maker.Func), maker.Result), maker.Func}
	// Changing a package's own variable would affect every later input.
	if maker.Func.Form == catalog.Variable {
		return made.value
	}
	for _, setter := range o.Setters {
		if b.chance(0.2) {
			b.call(setter, made.value)
		}
	}
	if b.nesting == 1 && b.chance(0.6) {
		b.use(made, b.length(maxCalls/2))
	}
	return made.value
}

// use makes n calls of an object's methods. It favours a few of them, so that a
// container can fill up as well as stay near empty.
func (b *builder) use(h held, n int) {
	if len(h.object.Methods) == 0 {
		return
	}
	favourites := []*catalog.Func{pick(b, h.object.Methods), pick(b, h.object.Methods)}
	if slices.Contains(h.object.Methods, b.entry.Func) {
		favourites = append(favourites, b.entry.Func)
	}
	favourites = append(favourites, favourites[0], favourites[0])
	for range min(n, maxCalls-len(b.calls)) {
		if b.chance(0.6) {
			b.call(pick(b, favourites), h.value)
		} else {
			b.call(pick(b, h.object.Methods), h.value)
		}
	}
}

// inspect calls an object's methods that take no arguments, which show its
// state, as Len, Flush or Next do.
func (b *builder) inspect(h held) {
	const most = 6
	methods := slices.DeleteFunc(slices.Clone(h.object.Methods), func(f *catalog.Func) bool { return len(f.Params) > 1 })
	b.Shuffle(len(methods), func(i, j int) { methods[i], methods[j] = methods[j], methods[i] })
	for _, f := range methods[:min(len(methods), most)] {
		b.call(f, h.value)
	}
}

// target appends a call of the entry, and then calls that show what it did to
// its receiver and what it returned.
func (b *builder) target(recorded []harness.Value) {
	var id int
	if recorded != nil {
		id = b.callWith(b.entry.Func, recorded)
	} else {
		id = b.call(b.entry.Func)
	}
	call := b.calls[len(b.calls)-1]
	if b.chance(0.3) {
		b.again(call)
	}
	for _, h := range slices.Clone(b.objects) {
		isArgument := slices.ContainsFunc(call.Args, func(v harness.Value) bool { return v.Kind == harness.Result && v.Bits == h.value.Bits })
		if !isArgument && h.value.Bits != uint64(id) {
			continue
		}
		if b.chance(0.6) {
			b.use(h, b.length(maxCalls/2))
		}
		b.inspect(h)
	}
}

// again repeats a call, which is how caches and pools go wrong: as it was, with
// one argument a little different, or with new arguments.
func (b *builder) again(call harness.Call) {
	f := b.entry.Catalog.Funcs[call.Func]
	for first := true; first || b.chance(0.3); first = false {
		next := harness.Input{call}.Clone()
		switch b.IntN(5) {
		case 0:
		case 1:
			b.call(f, next[0].Args[:min(len(f.Params), receivers(f))]...)
			continue
		case 2:
			b.moveBoundary(next)
		default:
			b.mutateCall(next)
		}
		b.add(f, next[0].Args)
	}
}

// receivers returns 1 if f's first parameter is its receiver, and otherwise 0.
func receivers(f *catalog.Func) int {
	if f.Form == catalog.Method || f.Form == catalog.Setter || f.Form == catalog.Invoke {
		return 1
	}
	return 0
}
