package timeline

import (
	"bytes"
	"runtime/trace"
	"strings"
	"testing"
	"time"
)

// FuzzWalk checks that whatever is read of a trace has a consistent clock.
func FuzzWalk(f *testing.F) {
	var seed bytes.Buffer
	if err := trace.Start(&seed); err != nil {
		f.Skip(err)
	}
	startMany(3)
	trace.Stop()
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		tl, err := Walk(t.Context(), bytes.NewReader(data), func(s Span) {
			if s.Start < 0 {
				t.Errorf("a span before the start: %+v", s)
			}
		})
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Fatalf("an error of several lines: %v", err)
			}
			return
		}
		var covered time.Duration
		for _, p := range tl.Series.Points {
			covered += p.Length
		}
		if covered != tl.Duration || len(tl.Series.Points) > maxPoints || tl.Quiet > tl.Duration || tl.Saturated > tl.Duration {
			t.Fatalf("%d points cover %v of %v, with %v quiet and %v saturated", len(tl.Series.Points), covered, tl.Duration, tl.Quiet, tl.Saturated)
		}
	})
}
