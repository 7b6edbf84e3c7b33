package lanes

import (
	"encoding/binary"
	"iter"
	"slices"
	"time"
)

// A Span is one interval of a lane.
type Span struct {
	Start time.Duration `json:"start"`
	End   time.Duration `json:"end"`
	Site  int           `json:"site"`            // for [Index.Site]
	ID    uint64        `json:"id,omitempty"`    // of the goroutine or task
	Waker uint64        `json:"waker,omitempty"` // the goroutine that ended the wait
}

func (s Span) length() time.Duration { return s.End - s.Start }

// A track holds spans in the order in which they ended. A large trace has tens
// of millions, so they are kept as varints, at about ten bytes each.
type track struct {
	blocks []block // the last may be open, with its data in buffer
	buffer []byte
	count  int
	last   Span

	// overview answers for windows that hold too many spans to decode.
	overview *load
}

const blockSpans = 128

type block struct {
	start, end          time.Duration // the earliest and the latest of its spans
	lowestID, highestID uint64
	data                []byte
}

func (t *track) add(s Span) {
	if t.count%blockSpans == 0 {
		t.seal()
		t.blocks = append(t.blocks, block{start: s.Start, lowestID: s.ID})
		t.last = Span{}
	}
	t.buffer = binary.AppendUvarint(t.buffer, uint64(s.End-t.last.End))
	t.buffer = binary.AppendUvarint(t.buffer, uint64(s.length()))
	t.buffer = binary.AppendUvarint(t.buffer, uint64(s.Site))
	t.buffer = binary.AppendVarint(t.buffer, int64(s.ID-t.last.ID))
	t.buffer = binary.AppendVarint(t.buffer, int64(s.Waker-t.last.Waker))
	b := &t.blocks[len(t.blocks)-1]
	b.start, b.end = min(b.start, s.Start), max(b.end, s.End)
	b.lowestID, b.highestID = min(b.lowestID, s.ID), max(b.highestID, s.ID)
	t.last = s
	t.count++
}

func (t *track) seal() {
	if len(t.buffer) > 0 {
		t.blocks[len(t.blocks)-1].data = slices.Clone(t.buffer)
		t.buffer = t.buffer[:0]
	}
}

// spans yields those that overlap or touch an interval.
func (t *track) spans(from, to time.Duration) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for i := range t.blocks {
			b := &t.blocks[i]
			if b.end < from || b.start > to {
				continue
			}
			for s := range b.spans {
				if s.End >= from && s.Start <= to && !yield(s) {
					return
				}
			}
		}
	}
}

func (b *block) spans(yield func(Span) bool) {
	var s Span
	for in := varints(b.data); len(in) > 0; {
		s.End += time.Duration(in.unsigned())
		s.Start = s.End - time.Duration(in.unsigned())
		s.Site = int(in.unsigned())
		s.ID += in.signed()
		s.Waker += in.signed()
		if !yield(s) {
			return
		}
	}
}

type varints []byte

func (v *varints) unsigned() uint64 {
	value, n := binary.Uvarint(*v)
	*v = (*v)[n:]
	return value
}

// signed returns a difference, to be added with wraparound.
func (v *varints) signed() uint64 {
	zigzag := v.unsigned()
	return zigzag>>1 ^ -(zigzag & 1)
}

// A gauge is a quantity that changes in steps.
type gauge struct {
	times  []time.Duration
	values []uint64
}

func (g *gauge) set(at time.Duration, value uint64) {
	g.times, g.values = append(g.times, at), append(g.values, value)
}

// peaks returns the largest value in each column.
func (g *gauge) peaks(w Window) []uint64 {
	peaks := make([]uint64, w.Columns)
	for i := range peaks {
		first, _ := slices.BinarySearch(g.times, w.edge(i)+1)
		end, _ := slices.BinarySearch(g.times, w.edge(i+1)+1)
		if end > 0 {
			peaks[i] = slices.Max(g.values[max(first-1, 0):end])
		}
	}
	return peaks
}
