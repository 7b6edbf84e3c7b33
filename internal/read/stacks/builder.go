package stacks

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"slices"
)

// A Builder makes a profile from stacks. Samples with the same stack and
// labels are summed, so its size depends only on how many differ.
type Builder struct {
	profile   Profile
	frames    map[Frame]FrameID
	labelSets map[string]uint32
	samples   map[uint64]int // by hash; a collision moves on to the next key
	stacks    slab[FrameID]
	seed      maphash.Seed
	key       []byte
}

// NewBuilder returns a builder for a profile with the given header.
func NewBuilder(header Header) *Builder {
	return &Builder{
		profile:   Profile{Header: header, labelSets: [][]Label{nil}},
		frames:    map[Frame]FrameID{},
		labelSets: map[string]uint32{"": 0},
		samples:   map[uint64]int{},
		seed:      maphash.MakeSeed(),
	}
}

// Frame returns the id of f, adding it if it is new.
func (b *Builder) Frame(f Frame) FrameID {
	id, ok := b.frames[f]
	if !ok {
		p := &b.profile
		id = FrameID(len(p.frames))
		b.frames[f] = id
		p.frames = append(p.frames, f)
		if f.Mapping != nil && !slices.Contains(p.mappings, f.Mapping) {
			p.mappings = append(p.mappings, f.Mapping)
		}
	}
	return id
}

// Add adds a sample, with its stack leaf first and one value for each sample
// type. It keeps none of its arguments.
func (b *Builder) Add(stack []FrameID, values []int64, labels ...Label) {
	b.add(record{stack, b.labelSet(labels)}, values)
}

func (b *Builder) add(r record, values []int64) {
	p := &b.profile
	if len(values) != len(p.Types) {
		panic(fmt.Sprintf("stacks: %d values for %d sample types", len(values), len(p.Types)))
	}
	b.key = binary.LittleEndian.AppendUint32(b.key[:0], r.labels)
	for _, id := range r.stack {
		b.key = binary.LittleEndian.AppendUint32(b.key, uint32(id))
	}
	for hash := maphash.Bytes(b.seed, b.key); ; hash++ {
		i, taken := b.samples[hash]
		if !taken {
			b.samples[hash] = len(p.records)
			p.records = append(p.records, record{b.stacks.clone(r.stack), r.labels})
			p.values = append(p.values, values...)
			return
		}
		if old := p.records[i]; old.labels == r.labels && slices.Equal(old.stack, r.stack) {
			for j, value := range values {
				p.values[i*len(values)+j] += value
			}
			return
		}
	}
}

// labelSet interns labels, disregarding the order of their keys.
func (b *Builder) labelSet(labels []Label) uint32 {
	if len(labels) == 0 {
		return 0
	}
	sorted := slices.Clone(labels)
	slices.SortStableFunc(sorted, func(x, y Label) int { return cmp.Compare(x.Key, y.Key) })
	b.key = b.key[:0]
	for _, label := range sorted {
		for _, text := range [...]string{label.Key, label.Text, label.Unit} {
			b.key = append(binary.AppendUvarint(b.key, uint64(len(text))), text...)
		}
		b.key = binary.AppendVarint(b.key, label.Number)
	}
	id, ok := b.labelSets[string(b.key)]
	if !ok {
		id = uint32(len(b.profile.labelSets))
		b.labelSets[string(b.key)] = id
		b.profile.labelSets = append(b.profile.labelSets, sorted)
	}
	return id
}

// Profile returns what was built. The builder must not be used afterwards.
func (b *Builder) Profile() *Profile {
	built := b.profile
	*b = Builder{}
	return &built
}
