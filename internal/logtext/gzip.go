package logtext

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	// These inflate faster than the standard library's.
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

// A gzipped file may expand maxRatio times, once it is past ratioFreeBytes.
// Real profiles expand 2 to 10 times, and logs 5 to 30.
const (
	maxRatio       = 100
	ratioFreeBytes = 32 << 20
)

// ErrExpands is the cause of failure for a gzipped file that expands too far.
var ErrExpands = fmt.Errorf("it expands past the limit of %d times its size; if it is genuine, decompress it first", maxRatio)

// Decompress returns the contents of r, which may be gzipped.
func Decompress(r io.Reader) (io.Reader, error) {
	stored := &countingReader{r: r}
	in := bufio.NewReaderSize(stored, 64<<10)
	magic, err := in.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return in, nil
	}
	expanded, err := gzip.NewReader(in)
	if err != nil {
		return nil, explainGzip(err)
	}
	return &gzipReader{countingReader{r: expanded}, stored}, nil
}

type countingReader struct {
	r     io.Reader
	count int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.count += int64(n)
	return n, err
}

type gzipReader struct {
	expanded countingReader
	stored   *countingReader
}

func (g *gzipReader) Read(p []byte) (int, error) {
	n, err := g.expanded.Read(p)
	if g.expanded.count > max(ratioFreeBytes, maxRatio*g.stored.count) {
		return 0, ErrExpands
	}
	return n, explainGzip(err)
}

func explainGzip(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the file is truncated (%w): record or copy it again", err)
	case corrupt, errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return fmt.Errorf("the file is damaged (%w): record or copy it again", err)
	}
	return err
}
