package heapwalk

import "encoding/binary"

// specials holds what the runtime records about objects outside the heap.
type specials struct {
	roots       []specialRoot
	samples     []sample
	stacks      map[uint64][]uint64 // the return addresses of each sample's bucket
	profileRate uint64              // the mean bytes between samples
}

// A specialRoot is some words that may point to the heap, such as a finalizer's function.
type specialRoot struct {
	name  string
	words []uint64
}

// A sample is an object that is in the runtime's heap profile.
type sample struct{ object, bucket uint64 }

func (l *layout) readSpecials(m *processMemory, spans []span) specials {
	all := specials{stacks: map[uint64][]uint64{}, profileRate: l.memProfileRate.read(m, 0)}
	f := &l.special
	for i := range spans {
		s := &spans[i]
		for record := l.span.specials.read(m, s.record); record != 0 && m.err == nil; record = f.next.read(m, record) {
			object, kind := s.base+f.offset.read(m, record), f.kind.read(m, record)
			if kind == f.profile {
				all.addSample(l, m, sample{object, f.bucket.read(m, record)})
			} else if size := f.sizes[kind]; size > 0 {
				root := specialRoot{"(cleanups and weak pointers)", readWords(m, record+f.size, (size-f.size)/wordSize)}
				// An object lives until its finalizer has run, and in a cycle that is for ever.
				if kind == f.finalizer {
					root = specialRoot{"(objects with finalizers)", append(root.words, object)}
				}
				all.roots = append(all.roots, root)
			}
		}
	}
	for _, q := range l.queues {
		for b := q.first.read(m, 0); b != 0 && m.err == nil; b = q.next.read(m, b) {
			all.roots = append(all.roots, specialRoot{q.name, readWords(m, b, q.size/wordSize)})
		}
	}
	return all
}

func (all *specials) addSample(l *layout, m memory, s sample) {
	const deepest = 1024 // that GODEBUG=profstackdepth allows
	if s.bucket == 0 {
		return
	}
	if all.samples = append(all.samples, s); all.stacks[s.bucket] == nil {
		all.stacks[s.bucket] = readWords(m, s.bucket+l.bucket.size, min(l.bucket.nstk.read(m, s.bucket), deepest))
	}
}

func readWords(m memory, address, n uint64) []uint64 {
	data, words := readBytes(m, address, n*wordSize), make([]uint64, n)
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(data[i*wordSize:])
	}
	return words
}
