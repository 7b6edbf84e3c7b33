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
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
