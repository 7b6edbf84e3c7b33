package recorded

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/whet/whet/internal/agent/protocol"
)

// A record is one entry of the agent's journal; [protocol.Kind] describes them.
type record struct {
	kind    protocol.Kind
	numbers []uint64
	texts   []string
}

// longestField is far above any count or length that the agent writes.
const longestField = 1 << 24

var errDamaged = errors.New("a record is damaged; did the program write to a file that it did not open?")

// scan visits each whole record, and reuses its slices for the next. A journal
// that is missing has none, and a sudden death may have cut the last one short.
func scan(name string, visit func(record)) error {
	f, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	d := decoder{in: bufio.NewReader(f)}
	for r := (record{}); ; visit(r) {
		r = record{kind: protocol.Kind(d.number()), numbers: r.numbers[:0], texts: r.texts[:0]}
		for range d.length() {
			r.numbers = append(r.numbers, d.number())
		}
		for range d.length() {
			r.texts = append(r.texts, d.text())
		}
		if d.err == nil && !r.wellFormed() {
			d.err = errDamaged
		}
		if errors.Is(d.err, io.EOF) || errors.Is(d.err, io.ErrUnexpectedEOF) {
			return nil
		} else if d.err != nil {
			return fmt.Errorf("reading the agent's journal: %w", d.err)
		}
	}
}

// wellFormed reports whether the record has the fields that its kind must have.
func (r record) wellFormed() bool {
	has := func(numbers, texts int) bool { return len(r.numbers) >= numbers && len(r.texts) >= texts }
	switch r.kind {
	case protocol.Goroutines:
		return has(3, 0)
	case protocol.Begin:
		return has(7, 0)
	case protocol.State, protocol.Symbol:
		return has(5, 2)
	case protocol.Sample:
		return has(5, 0)
	case protocol.Labels:
		return has(1, 1)
	case protocol.Callers, protocol.Lost, protocol.Tracing:
		return has(1, 0)
	case protocol.Stretch, protocol.Result:
		return has(2, 0)
	case protocol.Pauses, protocol.HeapStack, protocol.End, protocol.Taken, protocol.Reset, protocol.TimedAllocations:
		return true
	}
	return false
}

// A decoder gives zeros after its first error.
type decoder struct {
	in  *bufio.Reader
	err error
}

func (d *decoder) number() (n uint64) {
	if d.err == nil {
		n, d.err = binary.ReadUvarint(d.in)
	}
	return n
}

func (d *decoder) length() uint64 {
	n := d.number()
	if d.err == nil && n > longestField {
		d.err = errDamaged
	}
	if d.err != nil {
		return 0
	}
	return n
}

func (d *decoder) text() string {
	buf := make([]byte, d.length())
	if d.err == nil {
		_, d.err = io.ReadFull(d.in, buf)
	}
	return string(buf)
}
