package experiment

import (
	"context"
	"math"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
)

// wholeCalls measures a benchmark that cannot be paused: each turn is a call of
// its own. Calls are short, unless a long one reads differently.
type wholeCalls struct{ *benchmarkSubject }

func (w wholeCalls) round(ctx context.Context, _ time.Duration) []reading {
	return w.trial.inRandomOrder(ctx, func(side int) (reading, error) {
		got, err := w.workers[side].Run(ctx, w.paces[side].next())
		if err != nil {
			return nil, err
		}
		return w.read(side, got), nil
	})
}

// longCallDiffers reports whether a long call has costs that short ones lack,
// or the reverse. The two are not paired, so only a large difference counts,
// and only if a second try shows it too.
func longCallDiffers(ctx context.Context, w sampler, p *pace) (bool, error) {
	const (
		tries      = 2
		tolerance  = 0.2 // as a log ratio
		shortShare = 8   // the short calls together are this many times shorter than the long one
	)
	// There is little to tell between calls so close in length.
	if p.longN < shortShare*p.n {
		return false, nil
	}
	slower, quicker, otherBytes := true, true, true
	for try := 0; try < tries && (slower || quicker || otherBytes); try++ {
		var short benchmark.Sample
		calls, bytes := 0.0, 0.0
		for started := time.Now(); calls == 0 || short.N < p.longN/shortShare && time.Since(started) < longestTurn; calls++ {
			s, err := w.Run(ctx, p.next())
			if err != nil {
				return false, err
			}
			short.N, short.Timed = short.N+s.N, short.Timed+s.Timed
			bytes += amortise(s.Allocated, p.single.Allocated, s.N, p.goTestN)
		}
		long, err := w.Run(ctx, p.longN)
		if err != nil {
			return false, err
		}
		gap := math.Log(long.PerOp() / short.PerOp())
		slower, quicker = slower && gap > tolerance, quicker && gap < -tolerance
		gap = math.Log((1 + amortise(long.Allocated, p.single.Allocated, long.N, p.goTestN)) / (1 + bytes/calls))
		otherBytes = otherBytes && math.Abs(gap) > tolerance
	}
	return slower || quicker || otherBytes, nil
}
