package profiler

import (
	"bytes"
	"io"
	"slices"
)

// A benchmarkOutput passes on what a benchmark's process prints, without the
// lines that every such process repeats.
type benchmarkOutput struct {
	w       io.Writer
	pending []byte // the start of a line
}

func (o *benchmarkOutput) Write(data []byte) (int, error) {
	const longestHeld = 4096
	for piece := range bytes.Lines(data) {
		if o.pending = append(o.pending, piece...); bytes.HasSuffix(piece, []byte("\n")) || len(o.pending) > longestHeld {
			o.flush()
		}
	}
	return len(data), nil
}

func (o *benchmarkOutput) flush() {
	repeated := []string{"goos: ", "goarch: ", "pkg: ", "cpu: ", "PASS\n"}
	if !slices.ContainsFunc(repeated, func(start string) bool { return bytes.HasPrefix(o.pending, []byte(start)) }) {
		_, _ = o.w.Write(o.pending) // the profile is still worth finishing
	}
	o.pending = o.pending[:0]
}
