package inputs

import (
	"strings"
	"testing"

	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

func newTestBuilder(seed uint64) *builder {
	return NewGenerator(&catalog.Entry{Func: new(catalog.Func)}, NewDictionary(nil), nil, seed).builder()
}

// A long list uses up an input's room before its last elements are made.
func TestValuesAreMadeWhenTheRoomIsOverdrawn(t *testing.T) {
	for seed := range uint64(200) {
		b := newTestBuilder(seed)
		b.room = -8
		if n := b.length(b.room); n != 0 {
			t.Fatalf("seed %d: a length of %d, with no room", seed, n)
		}
		if s := b.text(); len(s) > b.size {
			t.Fatalf("seed %d: a text of %d bytes, with no room", seed, len(s))
		}
	}
}

func TestIntegersFitTheirTypes(t *testing.T) {
	b := newTestBuilder(1)
	signed, unsigned := &catalog.Shape{Kind: catalog.Int, Bits: 8, Signed: true}, &catalog.Shape{Kind: catalog.Int, Bits: 8}
	b.magnitude(signed).quick, b.magnitude(unsigned).quick = 255, 255
	seen := map[int64]bool{}
	for range 5000 {
		n, u := int64(b.integer(signed).Bits), b.integer(unsigned).Bits
		if n != int64(int8(n)) || u > 255 {
			t.Fatalf("an int8 of %d, or a uint8 of %d", n, u)
		}
		seen[n] = true
	}
	for _, boundary := range []int64{-128, -1, 0, 127} {
		if !seen[boundary] {
			t.Errorf("%d never came up", boundary)
		}
	}
}

func TestPiecesMakeUpTheText(t *testing.T) {
	for seed := range uint64(50) {
		text := newTestBuilder(seed).text()
		if got := strings.Join(harness.Pieces(text), ""); got != text {
			t.Errorf("the pieces of %q make %q", text, got)
		}
	}
}
