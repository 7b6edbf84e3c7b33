package stacks

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/whet/whet/internal/logtext"
)

// Limits on one profile. A million distinct samples, each 27 frames deep, take
// about an eighth of MaxBytes.
const (
	MaxBytes       = 512 << 20 // after decompression
	MaxEntries     = 1 << 23   // samples, locations, functions and strings together
	MaxFrames      = 1 << 21   // that differ
	MaxTextFrames  = 1 << 19   // the same in a text format, where no address tells them apart
	MaxFoldedLines = 1 << 22
	MaxDepth       = 100_000  // of one stack; Go records at most 1024 frames
	MaxStackFrames = 1 << 27  // over all samples, with inlined calls expanded
	MaxLegacyBytes = 32 << 20 // in a format that is read whole
	MaxLine        = 4 << 20  // bytes, in a text format
)

// Causes of failure that callers may tell apart with [errors.Is].
var (
	ErrEmpty      = errors.New("the file is empty: the program may have exited before it stopped the profile")
	ErrTruncated  = errors.New("the profile is truncated: record or copy it again")
	ErrNotProfile = errors.New("not a profile: expected a pprof file, folded stacks or a goroutine dump")
	ErrTooLarge   = errors.New("the profile is too large")
	ErrTooMany    = fmt.Errorf("%w: it has more than the limit", ErrTooLarge) // of things, not of bytes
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
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, ErrTruncated
	case errors.Is(err, logtext.ErrExpands), errors.Is(err, logtext.ErrLongLine):
		return nil, fmt.Errorf("%w: %w", ErrTooLarge, err)
	case err != nil:
		return nil, err
	case p.overflows():
		return nil, errMalformed("its values add up to more than 64 bits can hold")
	}
	return p, nil
}

// overflows reports whether some sum of a profile's values might.
func (p *Profile) overflows() bool {
	for index := range p.Types {
		var sum float64
		for i := index; i < len(p.values); i += len(p.Types) {
			sum += math.Abs(float64(p.values[i]))
		}
		if sum >= math.MaxInt64 {
			return true
		}
	}
	return false
}

const bufferSize = 64 << 10

func read(r io.Reader, limit int64) (*Profile, error) {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > limit {
			return nil, errPastBytes(limit)
		}
	}
	r, err := logtext.Decompress(r)
	if err != nil {
		return nil, err
	}
	in := bufio.NewReaderSize(&limitedReader{r: r, limit: limit}, bufferSize)
	head, err := in.Peek(bufferSize)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(head) == 0:
		return nil, ErrEmpty
	case looksLikeProto(head):
		return readProto(in, limit)
	case looksLikeLegacyCPU(head):
		return readLegacyCPU(in)
	}
	return readText(in, firstLine(head))
}

// A limitedReader fails, rather than ends, when its input is too long.
type limitedReader struct {
	r           io.Reader
	size, limit int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.size += int64(n); l.size > l.limit {
		return 0, errPastBytes(l.limit)
	}
	return n, err
}

func errPastBytes(limit int64) error {
	return fmt.Errorf("%w: it is past the limit of %d MiB", ErrTooLarge, limit>>20)
}

// checkLimits is for the text formats, before a stack is added.
func checkLimits(depth, frames, stackFrames int) error {
	switch {
	case depth > MaxDepth:
		return errPastCount(MaxDepth, "frames in one stack")
	case frames > MaxTextFrames:
		return errPastCount(MaxTextFrames, "distinct frames")
	case stackFrames > MaxStackFrames:
		return errPastCount(MaxStackFrames, "stack frames")
	}
	return nil
}

func errPastCount(limit int, what string) error {
	return fmt.Errorf("%w of %d %s", ErrTooMany, limit, what)
}
