// Package tune measures how long whet tune takes on a half-second program, and
// how well its model predicts memory.
//
//	go test ./benchmarks/tune -bench . -benchtime 1x
package tune

import (
	"io"
	"math"
	"testing"

	"github.com/whet/whet/internal/flow/tune"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
)

func BenchmarkHalfSecondProgram(b *testing.B) {
	tool, err := gotool.Find(b.Context(), ".", nil)
	if err != nil {
		b.Fatal(err)
	}
	req := tune.Request{
		Target: gotool.Target{Patterns: []string{"./testdata/decode"}},
		Tool:   tool, Store: store.Store{Dir: b.TempDir()}, Budget: tune.DefaultBudget,
	}
	for b.Loop() {
		r, err := tune.Run(b.Context(), req, render.NewProgress(render.NewPrinter(io.Discard)))
		if err != nil {
			b.Fatal(err)
		}
		var worst float64
		for _, t := range r.Trials {
			if t.Status == tune.Measured {
				worst = max(worst, math.Abs(float64(t.PredictedMemory)/float64(t.PeakMemory)-1))
			}
		}
		b.ReportMetric(r.Trials[0].Time.Seconds(), "program-s")
		b.ReportMetric(float64(len(r.Trials)), "trials")
		b.ReportMetric(100*worst, "worst-memory-error-%")
	}
}
