// Package plaintext turns the bytes of a file that a person saved into text,
// in the same way for every format.
package plaintext

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns r as UTF-8. It drops a byte-order mark, and decodes UTF-16
// after one. Anything else passes unchanged.
func NewReader(r io.Reader) io.Reader {
	return filler{transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
}

// A filler reads as much as is asked for. The decoder gives 4 KiB at a time,
// and a bufio.Scanner searches a long line from its start after each read.
type filler struct{ r io.Reader }

func (f filler) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = f.r.Read(p[n:])
		n += more
	}
	return n, err
}
