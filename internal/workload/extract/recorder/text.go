//go:build go1.24

package recorder

import (
	"crypto/sha256"
	"os"
	"strings"
	"unicode/utf8"
	"unsafe"
)

const (
	// maxInline is the longest text that is kept in its Value, to be read on a line of source.
	maxInline = 200
	// A text of largeText bytes is remembered, since later calls often get the rest of it.
	largeText, largeTexts = 4 << 10, 32
)

// A textFile holds long and binary texts, each once.
type textFile struct {
	file   *os.File
	length int
	starts map[[sha256.Size]byte]int
	large  []storedText // the latest last
}

type storedText struct {
	address uintptr // where the program had it
	text    string
	start   int // in the file
}

// textValue encodes a text that may be the program's own memory.
func (e *encoder) textValue(kind Kind, text string) Value {
	if len(text) <= maxInline && utf8.ValidString(text) {
		e.size += len(text) + 8
		return Value{Kind: kind, Text: strings.Clone(text)}
	}
	before := e.text.length
	start := e.text.add(text)
	e.size += e.text.length - before + 24
	return Value{Kind: kind, Low: start, High: start + len(text)}
}

// add returns where a text starts in the file.
func (f *textFile) add(text string) int {
	address := uintptr(unsafe.Pointer(unsafe.StringData(text)))
	for _, stored := range f.large {
		offset := address - stored.address // huge if it lies before
		if offset < uintptr(len(stored.text)) && strings.HasPrefix(stored.text[offset:], text) {
			return stored.start + int(offset)
		}
	}
	sum := sha256.Sum256(unsafe.Slice(unsafe.StringData(text), len(text)))
	start, ok := f.starts[sum]
	if !ok {
		if _, err := f.file.WriteAt([]byte(text), int64(f.length)); err != nil {
			panic(err) // the call is left out
		}
		if f.starts == nil {
			f.starts = map[[sha256.Size]byte]int{}
		}
		start, f.starts[sum], f.length = f.length, f.length, f.length+len(text)
	}
	if len(text) >= largeText {
		f.large = append(f.large[max(0, len(f.large)+1-largeTexts):], storedText{address, strings.Clone(text), start})
	}
	return start
}
