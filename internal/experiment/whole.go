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
// and only if a second try shows it too. Where the long call has turns, a small
// cost is found as well, by the slow turns that both tries have.
func longCallDiffers(ctx context.Context, w worker, p *pace) (bool, error) {
	const (
		tries      = 2
		tolerance  = 0.2 // as a log ratio
		shortShare = 8   // the short calls together are this many times shorter than the long one
	)
	// There is little to tell between calls so close in length.
	if p.longN < shortShare*p.n {
		return false, nil
	}
	slower, quicker, otherBytes, lumpy := true, true, true, true
	var turns []longCalls
	for try := 0; try < tries && (slower || quicker || otherBytes || lumpy); try++ {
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
		long, err := longCall(ctx, w, p)
		if err != nil {
			return false, err
		}
		// Collections make slow turns too, and a few of them stand for the rest.
		period, _ := p.collection()
		start := max(float64(p.n), collectionsPerCall*float64(period)/p.perOp) / float64(p.longN)
		turns = append(turns, longCalls{long.Turns})
		lumpy = !newFaithfulness(turns).hasShareOfSlowTurns(0, start)
		gap := math.Log(long.PerOp() / short.PerOp())
		slower, quicker = slower && gap > tolerance, quicker && gap < -tolerance
		gap = math.Log((1 + amortise(long.Allocated, p.single.Allocated, long.N, p.goTestN)) / (1 + bytes/calls))
		otherBytes = otherBytes && math.Abs(gap) > tolerance
	}
	return slower || quicker || otherBytes || lumpy, nil
}

// longCall makes a long call, in turns if it has them. No other side runs in
// between, so a pause is too short to matter.
func longCall(ctx context.Context, w worker, p *pace) (benchmark.Sample, error) {
	if !p.hasTurns() {
		return w.Run(ctx, p.longN)
	}
	at, err := w.Begin(p.longN, iterations(shortestTurn, max(p.perOp, p.wallPerOp)))
	for err == nil && at.Sample == nil {
		at, err = w.Resume()
	}
	if err != nil {
		return benchmark.Sample{}, err
	}
	return *at.Sample, nil
}
