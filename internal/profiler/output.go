package profiler

import (
	"bytes"
	"io"
	"slices"
	"strconv"
)

// A benchmarkOutput passes on what a benchmark's process prints, without the
// lines that every such process repeats, and notes the time that it reports.
type benchmarkOutput struct {
	w       io.Writer
	pending []byte // the start of a line

	total, results float64 // of ns/op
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

// nsPerOp returns the mean of the reported times, or 0 if there is none.
func (o *benchmarkOutput) nsPerOp() float64 { return o.total / max(o.results, 1) }

func (o *benchmarkOutput) flush() {
	if before, _, ok := bytes.Cut(o.pending, []byte(" ns/op")); ok {
		if ns, err := strconv.ParseFloat(string(before[bytes.LastIndexAny(before, " \t")+1:]), 64); err == nil {
			o.total, o.results = o.total+ns, o.results+1
		}
	}
	repeated := []string{"goos: ", "goarch: ", "pkg: ", "cpu: ", "PASS\n"}
	if !slices.ContainsFunc(repeated, func(start string) bool { return bytes.HasPrefix(o.pending, []byte(start)) }) {
		_, _ = o.w.Write(o.pending) // the profile is still worth finishing
	}
	o.pending = o.pending[:0]
}
