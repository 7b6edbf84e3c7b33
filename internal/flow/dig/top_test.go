package dig

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/stacks/synthetic"
	"github.com/whet/whet/internal/store"
)

// BenchmarkTop is all that whet top does but start and print, for whet run and whet prove.
func BenchmarkTop(b *testing.B) {
	var data bytes.Buffer
	if err := (synthetic.Program{Functions: 200, MaxDepth: 32}).Profile(100_000, 1).Write(&data); err != nil {
		b.Fatal(err)
	}
	file := filepath.Join(b.TempDir(), "cpu.pprof")
	if err := os.WriteFile(file, data.Bytes(), 0o666); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		s, err := Open(store.Store{}, Request{Sources: []string{file}, FunctionsOnly: true}, nil)
		if err != nil {
			b.Fatal(err)
		}
		s.Top(query.Functions, false, query.Trim{Count: 25})
	}
}
