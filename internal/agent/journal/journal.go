//go:build go1.21

// Package journal appends records to a file without allocating, so that the
// program's own counts of allocations and collections stay its own.
package journal

import (
	"bufio"
	"encoding/binary"
	"os"
	"sync"

	"github.com/whet/whet/internal/agent/protocol"
)

// A Writer may be used by several goroutines. A nil Writer discards its records.
type Writer struct {
	mu      sync.Mutex
	file    countedFile
	out     *bufio.Writer
	scratch [binary.MaxVarintLen64]byte
}

type countedFile struct {
	file    *os.File
	written protocol.IO
}

func (f *countedFile) Write(data []byte) (int, error) {
	f.written.Calls++
	f.written.Bytes += int64(len(data))
	return f.file.Write(data)
}

// Create returns a writer to a new file, or nil if it cannot be made.
func Create(name string) *Writer {
	file, err := os.Create(name)
	if err != nil {
		return nil
	}
	w := &Writer{file: countedFile{file: file}}
	w.out = bufio.NewWriterSize(&w.file, 16<<10)
	return w
}

// Write adds a record. After an error the journal simply ends.
func (w *Writer) Write(kind protocol.Kind, numbers []uint64, texts ...string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.number(uint64(kind))
	w.number(uint64(len(numbers)))
	for _, n := range numbers {
		w.number(n)
	}
	w.number(uint64(len(texts)))
	for _, text := range texts {
		w.number(uint64(len(text)))
		// WriteString would make every text escape to the heap.
		for i := 0; i < len(text); i++ {
			_ = w.out.WriteByte(text[i])
		}
	}
}

func (w *Writer) number(n uint64) {
	_, _ = w.out.Write(binary.AppendUvarint(w.scratch[:0], n))
}

// Flush puts the records so far in the file, and returns the count of all the
// writes to it.
func (w *Writer) Flush() protocol.IO {
	if w == nil {
		return protocol.IO{}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.out.Flush()
	return w.file.written
}

// Close flushes the journal and ends it.
func (w *Writer) Close() {
	if w.Flush(); w != nil {
		_ = w.file.file.Close()
	}
}
