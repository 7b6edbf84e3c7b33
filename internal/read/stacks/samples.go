package stacks

import (
	"encoding/binary"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	maxValues = 8 * MaxEntries // twice the four of a heap profile, for every sample
	maxLabels = 1000
)

// samples decodes the blocks on all processors. It is the only part of reading,
// decompression aside, whose time grows with the number of samples.
func (d *decoder) samples(raw *rawProfile) error {
	p := &d.profile
	if raw.samples > maxValues/len(p.Types) {
		return errPastCount(maxValues, "values")
	}
	if raw.hasTooManyLocations() {
		return errPastCount(MaxStackFrames, "stack frames")
	}
	p.records = make([]record, raw.samples)
	p.values = make([]int64, raw.samples*len(p.Types))

	var workers errgroup.Group
	var labelLock sync.Mutex
	var nextBlock, frames atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(raw.blocks)) {
		workers.Go(func() error {
			w := sampleDecoder{decoder: d, labelLock: &labelLock, knownLabels: map[string]uint32{}, frames: &frames}
			for i := nextBlock.Add(1) - 1; int(i) < len(raw.blocks); i = nextBlock.Add(1) - 1 {
				if err := w.block(raw.blocks[i]); err != nil {
					return err
				}
				raw.blocks[i].fields = nil
			}
			return nil
		})
	}
	return workers.Wait()
}

// hasTooManyLocations reports whether the stacks are past MaxStackFrames even
// before inlined calls are expanded. Counting is much quicker than storing them.
func (raw *rawProfile) hasTooManyLocations() bool {
	size := 0
	for _, b := range raw.blocks {
		size += len(b.fields)
	}
	if size <= MaxStackFrames { // each takes a byte or more
		return false
	}
	const locations = 1
	count := 0
	for _, b := range raw.blocks {
		for sample := range fieldsNumbered(b.fields, fieldSample) {
			for packed := range fieldsNumbered(sample, locations) {
				for _, c := range packed {
					count += int(^c >> 7) // the last byte of a varint has its top bit clear
				}
			}
		}
	}
	return count > MaxStackFrames
}

// fieldsNumbered yields the contents of some of a message's fields, as far as it is well formed.
func fieldsNumbered(message []byte, number protowire.Number) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(message) > 0 {
			f, rest, ok := nextField(message)
			if message = rest; !ok || f.number == number && !yield(f.bytes) {
				return
			}
		}
	}
}

// A sampleDecoder is one processor's state. It only reads the shared decoder,
// unless it holds labelLock.
type sampleDecoder struct {
	*decoder
	labelLock   *sync.Mutex
	knownLabels map[string]uint32 // by their encoding
	frames      *atomic.Int64     // decoded by all processors
	unreported  int               // of this one's, those not yet added to frames
	store       slab[FrameID]

	// Buffers for one sample.
	stack         []FrameID
	values        []int64
	encodedLabels []byte
}

func (w *sampleDecoder) block(b block) error {
	for i, fields := b.firstSample, b.fields; len(fields) > 0; {
		f, rest, ok := nextField(fields)
		if fields = rest; !ok {
			return errMalformed("a field's number is out of range")
		}
		if f.number == fieldSample {
			if err := w.sample(i, f.bytes); err != nil {
				return err
			}
			i++
		}
	}
	return nil
}

func (w *sampleDecoder) sample(i int, message []byte) error {
	const locations, values, label = 1, 2, 3
	w.stack, w.values, w.encodedLabels = w.stack[:0], w.values[:0], w.encodedLabels[:0]
	for labelCount := 0; len(message) > 0; {
		f, rest, ok := nextField(message)
		switch message = rest; f.number {
		case locations:
			if err := w.appendFrames(f.bytes); err != nil {
				return err
			}
		case values:
			if len(w.values)+len(f.bytes)/binary.MaxVarintLen64 > len(w.profile.Types) {
				return errMalformed("sample %d has more values than there are sample types", i+1)
			}
			if ok {
				w.values, ok = unpack(w.values, f.bytes)
			}
		case label:
			if labelCount++; labelCount > maxLabels {
				return errPastCount(maxLabels, "labels on one sample")
			}
			w.encodedLabels = protowire.AppendBytes(w.encodedLabels, f.bytes)
		}
		if !ok {
			return errMalformed("sample %d ends in the middle of a field", i+1)
		}
	}
	p := &w.profile
	if len(w.values) != len(p.Types) {
		return errMalformed("sample %d has %d values for %d sample types", i+1, len(w.values), len(p.Types))
	}
	labels, err := w.labelSetID()
	if w.unreported += len(w.stack); w.unreported > MaxDepth {
		w.frames.Add(int64(w.unreported))
		w.unreported = 0
	}
	p.records[i] = record{w.store.clone(w.stack), labels}
	copy(p.values[i*len(p.Types):], w.values)
	return err
}

// labelSetID returns the id of the sample's labels.
func (w *sampleDecoder) labelSetID() (uint32, error) {
	if len(w.encodedLabels) == 0 {
		return 0, nil
	}
	if id, known := w.knownLabels[string(w.encodedLabels)]; known {
		return id, nil
	}
	w.labelLock.Lock()
	defer w.labelLock.Unlock()
	id := w.labelSet(w.labels(w.encodedLabels))
	w.knownLabels[string(w.encodedLabels)] = id
	return id, w.err
}

// usualFrames is as many frames as nearly any location has.
const usualFrames = 4

// appendFrames adds the frames of a packed list of locations to the stack. It is
// the innermost loop of reading. No processor can predict the length of an id or
// the number of inlined calls, so the usual cases take no branch on either.
func (w *sampleDecoder) appendFrames(packed []byte) error {
	stack, room := w.stack, min(MaxDepth, MaxStackFrames-int(w.frames.Load())-w.unreported)
	for at := 0; at < len(packed); {
		var id uint64
		if at+1 < len(packed) && packed[at]&packed[at+1] < 0x80 { // one byte or two
			more := uint64(packed[at] >> 7)
			id = uint64(packed[at]&0x7f) | uint64(packed[at+1])<<7&-more
			at += 1 + int(more)
		} else {
			var size int
			if id, size = protowire.ConsumeVarint(packed[at:]); size < 0 {
				return errMalformed("a sample's list of locations ends in the middle of one")
			}
			at += size
		}
		frames := w.locations.frames(id)
		depth := len(stack) + int(frames.count)
		switch {
		case frames.count == 0:
			return errMalformed("a sample refers to location %d, which is missing", id)
		case depth > MaxDepth:
			return errPastCount(MaxDepth, "frames in one stack")
		case depth > room:
			return errPastCount(MaxStackFrames, "stack frames")
		}
		// Write the most that is usual, and then cut off any that were too many.
		stack = append(stack, frames.first, frames.first+1, frames.first+2, frames.first+3)
		for offset := FrameID(usualFrames); offset < frames.count; offset++ {
			stack = append(stack, frames.first+offset)
		}
		stack = stack[:depth]
	}
	w.stack = stack
	return nil
}
