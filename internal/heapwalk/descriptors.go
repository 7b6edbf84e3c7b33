package heapwalk

import (
	"cmp"
	"reflect"

	"github.com/whet/whet/internal/heapwalk/debuginfo"
)

// A descriptor is the runtime's own record of a type, an abi.Type. Interfaces
// and all but small objects refer to one.
type descriptor struct {
	size, pointerWords uint64 // pointers lie within the first pointerWords
	direct             bool   // an interface holds the value itself, and not its address
	address            uint64
	mask               bitmap // made when first wanted

	// typ is nil if DWARF lacks the type, as it does one that reflection made.
	typ *debuginfo.Type

	// boxed is a pointer to typ, as an interface holds it unless direct.
	boxed *debuginfo.Type
	step  string

	// collection names the slice or the map of which an array of typ is a part.
	collection *debuginfo.Type
}

func (w *walker) descriptor(address uint64) *descriptor {
	if d := w.descriptors[address]; d != nil {
		return d
	}
	f := &w.layout.rtype
	d := &descriptor{address: address, size: f.size.read(w, address), pointerWords: f.ptrBytes.read(w, address) / wordSize}
	// Go 1.26 moved this bit from the kind to the flags, and the other field does not use it.
	d.direct = (f.kind.read(w, address)|f.tflag.read(w, address))&f.directInterface != 0
	if t := w.info.RuntimeType(address - w.module.types); t != nil && t.Size == d.size {
		d.typ, d.boxed, d.step = t, t, assertion(t.Name)
		d.collection = &debuginfo.Type{Name: cmp.Or(t.Map, "[]"+t.Name)}
		if !d.direct {
			d.boxed = debuginfo.PointerTo(t)
			d.boxed.Name = t.Name
		}
	}
	w.descriptors[address] = d
	return d
}

// pointerMask returns a bit for each word of the type that is a pointer.
func (w *walker) pointerMask(d *descriptor) bitmap {
	if d.mask != nil {
		return d.mask
	}
	f := &w.layout.rtype
	if f.tflag.read(w, d.address)&f.maskOnDemand == 0 {
		if d.mask = w.from(f.gcData.read(w, d.address)); d.mask != nil {
			return d.mask
		}
	}
	// The runtime builds the mask of a very large type when it needs it, and
	// reflection keeps masks in memory that is not copied. Both are made of parts.
	d.mask = newBitmap(d.pointerWords)
	const kindMask = 1<<5 - 1
	switch reflect.Kind(f.kind.read(w, d.address) & kindMask) {
	case reflect.Array:
		if elem := w.descriptor(f.elem.read(w, d.address)); elem.fits(d.size) {
			w.repeatMask(d.mask, 0, d.pointerWords, elem)
		}
	case reflect.Struct:
		fields, n := f.fields.slice(w, d.address)
		for record := fields; n > 0 && w.from(record) != nil; record, n = record+f.fieldSize, n-1 {
			if part := w.descriptor(f.fieldType.read(w, record)); part.fits(d.size) {
				d.mask.include(f.fieldOffset.read(w, record)/wordSize, w.pointerMask(part), part.pointerWords)
			}
		}
	}
	return d.mask
}

// repeatMask sets the bits from start to end as for an array of a type.
func (w *walker) repeatMask(m bitmap, start, end uint64, elem *descriptor) {
	mask := w.pointerMask(elem)
	for i := start; i+elem.pointerWords <= end; i += elem.size / wordSize {
		m.include(i, mask, elem.pointerWords)
	}
}

// objectType returns the type of an object's elements and where they start. It
// returns nil for a small object, and for one that is still being allocated.
func (w *walker) objectType(s *span, start uint64) (*descriptor, uint64) {
	address := s.largeType
	if !s.large {
		address, start = s.word(start), start+w.layout.span.header
	}
	if s.bitmapOffset != 0 || address == 0 {
		return nil, 0
	}
	// A word that only looked like a pointer can lead to a slot that was never filled.
	if d := w.descriptor(address); d.fits(s.objectSize) {
		return d, start
	}
	return nil, 0
}

// fits reports whether d is plausible as a type that has pointers, within so many bytes.
func (d *descriptor) fits(size uint64) bool {
	return d.size <= size && d.pointerWords > 0 && d.pointerWords <= d.size/wordSize
}
