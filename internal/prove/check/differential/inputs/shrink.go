package inputs

import (
	"math"
	"slices"
	"strings"

	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// Shrink returns the simplest input that it finds for which fails is true, as it
// is for the one given. To stop it early, have fails return false from then on.
func Shrink(c *catalog.Catalog, in harness.Input, fails func(harness.Input) bool) harness.Input {
	s := shrinker{catalog: c, best: in.Clone(), fails: fails}
	for s.improved = true; s.improved; {
		s.improved = false
		s.best = Reduce(s.best, func(fewer harness.Input) bool {
			fewer = withoutOrphans(fewer)
			return len(fewer) > 0 && fails(fewer)
		})
		s.best = withoutOrphans(s.best)
		for i := range s.best {
			if s.best[i].Reuse {
				s.best[i].Reuse = false
				s.best[i].Reuse = !fails(s.best)
			}
			s.unalias(i)
		}
		// A change to one value can add or remove the ones after it.
		for i := 0; i < len(nodesOf(c, s.best)); i++ {
			s.value(nodesOf(c, s.best)[i])
			if i > maxShrunkValues {
				break
			}
		}
	}
	return s.best
}

// maxShrunkValues bounds the work on an input that has to stay large.
const maxShrunkValues = 500

// Reduce removes as many items as it can while keep is true of the rest: large
// runs first, and at last single items.
func Reduce[S ~[]E, E any](items S, keep func(S) bool) S {
	// Where length itself matters no removal works, and trying each would be slow.
	const mostRuns = 32
	for run := len(items); run > 0 && len(items) <= run*mostRuns; run /= 2 {
		for start := len(items) - run; start > -run && len(items) > 0; start -= run {
			if fewer := slices.Concat(items[:max(0, start)], items[min(len(items), start+run):]); len(fewer) < len(items) && keep(fewer) {
				items = fewer
			}
		}
	}
	return items
}

// withoutOrphans removes the calls that use a result of a call that is gone.
func withoutOrphans(in harness.Input) (kept harness.Input) {
	present := map[uint64]bool{}
	for i, call := range in {
		orphan := false
		in[i : i+1].Walk(func(v *harness.Value) { orphan = orphan || v.Kind == harness.Result && !present[v.Bits] })
		if !orphan {
			kept, present[uint64(call.ID)] = append(kept, call), true
		}
	}
	return kept
}

type shrinker struct {
	catalog  *catalog.Catalog
	best     harness.Input
	fails    func(harness.Input) bool
	improved bool
}

// unalias passes a copy in place of an argument that is passed twice, if that fails too.
func (s *shrinker) unalias(i int) {
	call := &s.best[i]
	if alias := call.Alias; alias != [2]int{} {
		call.Args[alias[1]], call.Alias = call.Args[alias[0]].Clone(), [2]int{}
		if !s.fails(s.best) {
			call.Alias = alias
		}
	}
}

// try puts a simpler value in place, and keeps it if the input still fails.
func (s *shrinker) try(at *harness.Value, edit func(*harness.Value)) bool {
	old := *at
	if edit(at); s.fails(s.best) {
		s.improved = true
		return true
	}
	*at = old
	return false
}

func (s *shrinker) setBits(v *harness.Value, bits uint64) bool {
	return v.Bits != bits && s.try(v, func(v *harness.Value) { v.Bits = bits })
}

func (s *shrinker) value(n node) {
	switch v := n.value; v.Kind {
	case harness.Integer:
		s.integer(v, n.shape)
	case harness.Float:
		f := math.Float64frombits(v.Bits)
		for _, simpler := range []float64{0, 1, math.Trunc(f), math.Round(f*100) / 100} {
			if v.Bits == math.Float64bits(simpler) || s.setBits(v, math.Float64bits(simpler)) {
				break
			}
		}
	case harness.Text, harness.Reader:
		s.setBits(v, 0)
		s.text(v)
	case harness.Writer:
		s.setBits(v, harness.WriteBuffer)
		s.integer(&v.Elems[0], &catalog.Shape{Bits: 64})
	case harness.Context:
		s.setBits(v, 0)
	case harness.List:
		if s.setBits(v, 0); n.shape.Kind == catalog.Slice {
			s.elements(v, 1, 0)
			s.uniform(v)
		}
	case harness.Map:
		s.elements(v, 2, 0)
	case harness.Sequence:
		s.elements(v, 1, 0)
	case harness.Callback:
		s.elements(v, 1, 1)
	case harness.Struct:
		for i := range slices.Backward(v.Elems) {
			s.try(v, func(v *harness.Value) {
				v.Elems, v.Fields = slices.Concat(v.Elems[:i], v.Elems[i+1:]), slices.Concat(v.Fields[:i], v.Fields[i+1:])
			})
		}
	}
}

// integer searches for the smallest magnitude that fails.
func (s *shrinker) integer(v *harness.Value, shape *catalog.Shape) {
	if v.Bits == 0 || s.setBits(v, 0) || shape.Kind == catalog.Bool && shape.Bits == 0 {
		return
	}
	sign := uint64(1)
	if shape.Signed && int64(wrap(v.Bits, shape)) < 0 {
		sign = math.MaxUint64
	}
	passes, fails := uint64(0), size(v.Bits, shape)
	for small := uint64(1); small < min(fails, smallNumber); small++ {
		if s.setBits(v, sign*small) {
			return
		}
	}
	for fails-passes > 1 {
		if middle := passes + (fails-passes)/2; s.setBits(v, sign*middle) {
			fails = middle
		} else {
			passes = middle
		}
	}
}

func (s *shrinker) text(v *harness.Value) {
	set := func(text string) bool { return text != v.Text && s.try(v, func(v *harness.Value) { v.Text = text }) }
	// By characters first, so that a valid string stays valid if it can.
	Reduce(strings.Split(v.Text, ""), func(fewer []string) bool { return set(strings.Join(fewer, "")) })
	// What has to be there but can be anything becomes "a", and a long run of
	// that prints as one call.
	const mostRuns = 32
	for run := len(v.Text); run > 0 && len(v.Text) <= run*mostRuns*8; run /= 2 {
		for start := 0; start < len(v.Text); start += run {
			end := min(start+run, len(v.Text))
			set(v.Text[:start] + strings.Repeat("a", end-start) + v.Text[end:])
		}
	}
	// A run of them that must be long is cut to the least length.
	for cut := len(v.Text) / 2; cut > 0; cut /= 2 {
		for strings.Contains(v.Text, strings.Repeat("a", cut)) && set(strings.Replace(v.Text, strings.Repeat("a", cut), "", 1)) {
		}
	}
}

// elements removes groups of elements, and leaves at least some groups.
func (s *shrinker) elements(v *harness.Value, group, least int) {
	set := func(fewer [][]harness.Value) bool {
		return len(fewer) >= least && s.try(v, func(v *harness.Value) { v.Elems = slices.Concat(fewer...) })
	}
	groups := Reduce(slices.Collect(slices.Chunk(v.Elems, group)), set)
	for cut := len(groups) / 2; cut > 0; cut /= 2 {
		for cut < len(groups) && set(groups[cut:]) {
			groups = groups[cut:]
		}
	}
}

// uniform zeroes runs of a long list, whose elements may only have to be there.
func (s *shrinker) uniform(v *harness.Value) {
	const long, mostRuns = 16, 32
	isSet := func(elem harness.Value) bool { return elem.Kind != harness.Zero }
	for run := len(v.Elems); len(v.Elems) > long && run > 0 && len(v.Elems) <= run*mostRuns; run /= 2 {
		for start := 0; start < len(v.Elems); start += run {
			if end := min(start+run, len(v.Elems)); slices.ContainsFunc(v.Elems[start:end], isSet) {
				s.try(v, func(v *harness.Value) {
					v.Elems = slices.Clone(v.Elems)
					clear(v.Elems[start:end])
				})
			}
		}
	}
}
