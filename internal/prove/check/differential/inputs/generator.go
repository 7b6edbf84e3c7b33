// Package inputs generates, mutates, shrinks and prints the inputs on which two
// versions of a function are compared.
package inputs

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// Seeds holds the arguments of real calls, by function.
type Seeds map[catalog.Name][][]harness.Value

// Limits on the corpus, the inputs that are kept to be mutated.
const (
	maxCorpus   = 1000
	maxPerClass = 8 // inputs with one kind of outcome
)

// A Generator makes inputs for one entry: first the real calls, and then a mix
// of new inputs and mutations of earlier ones that reached the change.
type Generator struct {
	*rand.Rand
	entry *catalog.Entry
	words *Dictionary
	seeds Seeds

	replays [][]harness.Value // the real calls that have yet to be made
	made    int
	corpus  []harness.Input
	classes map[uint64]int

	magnitudes map[*catalog.Shape]*magnitude
	longest    int // string or collection to try
}

// NewGenerator returns a generator whose inputs depend on the seed and on what it is told.
func NewGenerator(entry *catalog.Entry, words *Dictionary, seeds Seeds, seed uint64) *Generator {
	g := &Generator{
		Rand: rand.New(rand.NewPCG(seed, 0)), entry: entry, words: words, seeds: seeds,
		classes: map[uint64]int{}, magnitudes: map[*catalog.Shape]*magnitude{}, longest: 2 * maxLength,
	}
	for _, target := range entry.Func.Targets {
		g.replays = append(g.replays, seeds[target]...)
	}
	return g
}

func (g *Generator) builder() *builder {
	b := &builder{Generator: g, room: 2 * maxLength, lists: map[*catalog.Shape]harness.Value{}}
	// The first inputs are small, since a small counter-example needs least shrinking.
	b.size = min(2+g.made/50, pick(b, []int{3, 4, 6, 10, 20}))
	b.tame = pick(b, []int{0, 0, 50, 90})
	return b
}

// Next returns an input.
func (g *Generator) Next() harness.Input {
	b := g.builder()
	switch g.made++; {
	case len(g.replays) > 0 && g.made%2 == 1:
		b.target(g.replays[0])
		g.replays = g.replays[1:]
	case len(g.corpus) > 0 && b.chance(0.6):
		b.mutate(pick(b, g.corpus))
		if b.chance(0.3) {
			first := b.calls
			b = g.builder()
			b.mutate(first)
		}
	default:
		b.target(nil)
	}
	return b.calls
}

// Learn tells the generator that an input ran quickly, and with what outcome.
func (g *Generator) Learn(in harness.Input, reply harness.Reply, reached bool) {
	if !reached {
		return
	}
	nodes := nodesOf(g.entry.Catalog, in)
	total := 0
	for _, n := range nodes {
		if total += elementCost + len(n.value.Text); n.shape.Kind == catalog.Int {
			m := g.magnitude(n.shape)
			m.quick = max(m.quick, size(n.value.Bits, n.shape))
		}
	}
	// Mutants of a large input would be slow, and say little more.
	const largest = 8 << 10
	if total > largest && g.classes[reply.Class] > 0 {
		return
	}
	// An input that succeeds has got past the validation, which most do not.
	quota := maxPerClass
	if !reply.Failed {
		quota *= 8
	}
	if g.classes[reply.Class] < quota && len(g.corpus) < maxCorpus {
		g.classes[reply.Class]++
		g.corpus = append(g.corpus, in)
	} else if !reply.Failed && len(g.corpus) > 0 && g.IntN(50) == 0 {
		g.corpus[g.IntN(len(g.corpus))] = in
	}
}

// Costly tells the generator that the base was slow on an input, or passed a cap.
// It lowers the limit of whatever is most likely to blame.
func (g *Generator) Costly(in harness.Input) {
	var numbers, untried []node
	longest := 0
	for _, n := range nodesOf(g.entry.Catalog, in) {
		longest = max(longest, len(n.value.Text), len(n.value.Elems))
		if n.shape.Kind != catalog.Int || size(n.value.Bits, n.shape) <= smallNumber {
			continue
		}
		if numbers = append(numbers, n); size(n.value.Bits, n.shape) > g.magnitude(n.shape).quick {
			untried = append(untried, n)
		}
	}
	if len(untried) > 0 {
		numbers = untried
	}
	const long = 1000
	if len(numbers) == 0 || longest >= long && len(untried) == 0 {
		g.longest = min(g.longest, max(smallNumber, longest*3/4))
		return
	}
	n := slices.MaxFunc(numbers, func(a, b node) int {
		return bits.Len64(size(a.value.Bits, a.shape)) - bits.Len64(size(b.value.Bits, b.shape))
	})
	// A quarter of the bits go at once, so that few inputs wait for the time-out.
	costly, m := size(n.value.Bits, n.shape), g.magnitude(n.shape)
	m.ceiling = min(m.allowed(), max(smallNumber, costly>>max(1, bits.Len64(costly)/4)))
}

// Corpus returns up to n inputs that reached the change, of many kinds. Their
// numbers carry the limits that have been learnt since.
func (g *Generator) Corpus(n int) []harness.Input {
	var sample []harness.Input
	for _, i := range g.Perm(len(g.corpus))[:min(n, len(g.corpus))] {
		in := g.corpus[i].Clone()
		for _, n := range nodesOf(g.entry.Catalog, in) {
			if n.shape.Kind == catalog.Int {
				n.value.Limit = g.magnitude(n.shape).ceiling
			}
		}
		sample = append(sample, in)
	}
	return sample
}

// A Sharing says what concurrent calls have in common.
type Sharing int

// The kinds of sharing. A type may be safe for some and not for the next.
const (
	SharePackage  Sharing = iota // only package-level variables
	ShareReceiver                // the objects of one call, repeated
	ShareMethods                 // those objects, with calls of their other methods too
)

// Concurrent returns calls to make first, and inputs to run at once after them.
// It returns none if the entry cannot be called with that sharing.
func (g *Generator) Concurrent(sharing Sharing) (first harness.Input, concurrent []harness.Input) {
	const goroutines = 4
	if len(g.corpus) == 0 {
		return nil, nil
	}
	b := g.builder()
	in := pick(b, g.corpus)
	if sharing == SharePackage {
		return nil, []harness.Input{in, in, pick(b, g.corpus), pick(b, g.corpus)}
	}
	i := slices.IndexFunc(in, func(call harness.Call) bool { return call.Func == g.entry.Func.Name })
	if i < 0 || len(in[i].Args) == 0 || in[i].Args[0].Kind != harness.Result {
		return nil, nil
	}
	receiver := held{object: g.entry.Func.Params[0].Shape.Object, value: in[i].Args[0]}
	for range goroutines {
		b.calls, b.objects, b.lastID = nil, nil, max(b.lastID, in[i].ID)+maxCalls*10
		b.add(g.entry.Func, in[i].Args)
		if sharing == ShareMethods && receiver.object != nil {
			b.use(receiver, 3)
		}
		concurrent = append(concurrent, b.calls)
	}
	return in[:i], concurrent
}

// Join returns the calls of several inputs as one.
func Join(all []harness.Input) (joined harness.Input) {
	offset := 0
	for _, in := range all {
		in = in.Clone()
		in.Walk(func(v *harness.Value) {
			if v.Kind == harness.Result && v.Bits != 0 {
				v.Bits += uint64(offset)
			}
		})
		highest := offset
		for i := range in {
			in[i].ID += offset
			highest = max(highest, in[i].ID)
		}
		joined, offset = append(joined, in...), highest
	}
	return joined
}
