package stacks

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
)

// Limits on one profile. A million distinct samples of a large server take
// about a fifth of MaxBytes.
const (
	MaxBytes       = 512 << 20 // after decompression
	MaxEntries     = 1 << 24   // samples, locations, functions or strings, each
	MaxStackFrames = 1 << 29   // over all samples, with inlined calls expanded
)

// Causes of failure that callers may tell apart with [errors.Is].
var (
	ErrEmpty      = errors.New("the file is empty: the program may have exited before it stopped the profile")
	ErrTruncated  = errors.New("the profile is truncated: record or copy it again")
	ErrNotProfile = errors.New("not a profile: expected a pprof file, folded stacks or a goroutine dump")
	ErrTooLarge   = errors.New("the profile is too large")
)

// ReadFile reads the profile in a file. Its errors name the file.
func ReadFile(name string) (*Profile, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	p, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return p, nil
}

// Read reads a profile, gzipped or not, and tells its format by its content.
func Read(r io.Reader) (*Profile, error) {
	p, err := read(r, MaxBytes)
	var corrupt flate.CorruptInputError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, ErrTruncated
	case errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader), errors.As(err, &corrupt):
		return nil, fmt.Errorf("the file is damaged (%w): record or copy it again", err)
	}
	return p, err
}

const bufferSize = 64 << 10

func read(r io.Reader, limit int64) (*Profile, error) {
	in := bufio.NewReaderSize(r, bufferSize)
	r = in
	if magic, _ := in.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		r = unzipped
	}
	in = bufio.NewReaderSize(&limitedReader{r: r, limit: limit}, bufferSize)
	head, err := in.Peek(bufferSize)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(head) == 0:
		return nil, ErrEmpty
	case looksLikeProto(head):
		return readProto(in, limit)
	}
	return nil, ErrNotProfile
}

// A limitedReader fails, rather than ends, when its input passes the limit.
type limitedReader struct {
	r           io.Reader
	limit, read int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.read += int64(n); l.read > l.limit {
		return 0, errPastBytes(l.limit)
	}
	return n, err
}

func errPastBytes(limit int64) error {
	return fmt.Errorf("%w: it expands past the limit of %d MiB", ErrTooLarge, limit>>20)
}

func errPastCount(limit int, what string) error {
	return fmt.Errorf("%w: it has more than the limit of %d %s", ErrTooLarge, limit, what)
}
