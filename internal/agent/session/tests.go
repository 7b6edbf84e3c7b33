//go:build go1.21

package session

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/whet/whet/internal/agent/protocol"
)

// testsDump has room for about two thousand goroutines. It is outside the heap,
// and the pages that stay empty cost nothing. The oldest goroutines come first,
// so it is not the tests' own that are cut off.
var testsDump [2 << 20]byte

// A testWatch lists the goroutines again and again, which shows which tests are
// running and what they wait for.
type testWatch struct {
	file *os.File // nil if the program is no test binary
	next time.Duration
}

func (w *testWatch) begin(dir string) {
	w.file, _ = os.Create(filepath.Join(dir, protocol.TestsFile)) // whet finds it missing
}

func (w *testWatch) attend(age time.Duration) {
	if w.file == nil || age < w.next {
		return
	}
	start := time.Now()
	text := append(strconv.AppendInt(append(testsDump[:0], protocol.TestsMark...), int64(age), 10), '\n')
	text = testsDump[:len(text)+runtime.Stack(testsDump[len(text):], true)]
	_, _ = w.file.Write(text)
	// Listing stops the world, so it gets 2% of the time. The file grows by at most
	// a byte a microsecond, and ever more slowly as the tests go on.
	w.next = age + max(50*time.Since(start), time.Duration(len(text))*time.Microsecond, age/500)
}
