package proc

import "strings"

// A Transcript keeps the end of a child's output, to explain a failure. Its
// zero value is ready to be written to.
type Transcript struct{ data []byte }

const (
	transcriptBytes = 64 << 10
	transcriptLines = 12
)

func (t *Transcript) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if len(t.data) > 2*transcriptBytes {
		t.data = append(t.data[:0], t.data[len(t.data)-transcriptBytes:]...)
	}
	return len(p), nil
}

// Reset forgets what was written.
func (t *Transcript) Reset() { t.data = t.data[:0] }

// String returns a few lines: the start of a Go crash report if there is one,
// and otherwise the last.
func (t *Transcript) String() string {
	lines := strings.Split(strings.TrimSpace(string(t.data)), "\n")
	start := max(0, len(lines)-transcriptLines)
	for i, line := range lines {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			start = i
			break
		}
	}
	return strings.Join(lines[start:min(len(lines), start+transcriptLines)], "\n")
}
