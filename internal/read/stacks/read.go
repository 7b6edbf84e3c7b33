package stacks

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/whet/whet/internal/plaintext"
)

// Limits on one profile. A million distinct samples, each 27 frames deep, take
// about an eighth of MaxBytes.
const (
	MaxBytes       = 512 << 20 // after decompression
	MaxEntries     = 1 << 23   // samples, locations, functions and strings together
	MaxFrames      = 1 << 21   // that differ
	MaxDepth       = 100_000   // of one stack; Go records at most 1024 frames
	MaxStackFrames = 1 << 27   // over all samples, with inlined calls expanded
	MaxLegacyBytes = 32 << 20  // in a format that is read whole
	MaxLine        = 4 << 20   // bytes, in a text format

	// A gzipped file may expand MaxRatio times, once it is past ratioFreeBytes.
	// Real profiles expand 2 to 10 times.
	MaxRatio       = 100
	ratioFreeBytes = 32 << 20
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
	stored := &countingReader{r: r}
	in := bufio.NewReaderSize(stored, bufferSize)
	r = in
	if magic, _ := in.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		r = unzipped
	}
	in = bufio.NewReaderSize(&limitedReader{countingReader{r: r}, stored, limit}, bufferSize)
	head, err := in.Peek(bufferSize)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(head) == 0:
		return nil, ErrEmpty
	case looksLikeProto(head):
		return readProto(in, limit)
	case looksLikeLegacyCPU(head):
		return readLegacy(in)
	}
	return readText(in)
}

// readText reads any of the text formats, in UTF-8 or, after a byte-order
// mark, UTF-16.
func readText(r io.Reader) (*Profile, error) {
	in := bufio.NewReaderSize(plaintext.NewReader(r), bufferSize)
	head, err := in.Peek(bufferSize)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(bytes.TrimSpace(head)) == 0:
		return nil, ErrEmpty
	case bytes.IndexByte(head, 0) >= 0 && !bytes.Contains(head, []byte("goroutine ")): // a log may hold anything
		return nil, ErrNotProfile
	case bytes.Count(head, []byte("\r")) > 1 && !bytes.Contains(head, []byte("\n")):
		return nil, errors.New("its lines end in carriage returns alone: save it with LF or CRLF")
	case looksLikeLegacyText(head):
		return readLegacy(in)
	case looksFolded(head):
		return readFolded(in)
	}
	// A dump may come after any amount of the program's own output.
	return readDump(in)
}

// eachLine calls visit with each line and its number, until visit fails.
func eachLine(r io.Reader, visit func(number int, line string) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxLine)
	for number := 1; lines.Scan(); number++ {
		// A failed read is preceded by the part of a line that came before it.
		if err := visit(number, lines.Text()); err != nil {
			return cmp.Or(lines.Err(), err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%w: a line is longer than the limit of %d MiB", ErrTooLarge, MaxLine>>20)
	}
	return lines.Err()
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

// A limitedReader fails, rather than ends, when its input expands too far.
type limitedReader struct {
	expanded countingReader
	stored   *countingReader
	limit    int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.expanded.Read(p)
	switch size := l.expanded.count; {
	case size > l.limit:
		return 0, errPastBytes(l.limit)
	case size > ratioFreeBytes && size > MaxRatio*l.stored.count:
		return 0, fmt.Errorf("%w: it expands past the limit of %d times its size; if it is genuine, decompress it first", ErrTooLarge, MaxRatio)
	}
	return n, err
}

func errPastBytes(limit int64) error {
	return fmt.Errorf("%w: it is past the limit of %d MiB", ErrTooLarge, limit>>20)
}

// checkLimits is for the text formats, before a stack is added.
func (b *Builder) checkLimits(stack []FrameID) error {
	switch {
	case len(stack) > MaxDepth:
		return errPastCount(MaxDepth, "frames in one stack")
	case len(b.profile.frames) > MaxFrames:
		return errPastCount(MaxFrames, "distinct frames")
	case b.stacks.taken > MaxStackFrames:
		return errPastCount(MaxStackFrames, "stack frames")
	}
	return nil
}

func errPastCount(limit int, what string) error {
	return fmt.Errorf("%w: it has more than the limit of %d %s", ErrTooLarge, limit, what)
}
