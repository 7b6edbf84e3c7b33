package experiment

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
)

// pausedCalls measures a benchmark with one call on each side, and runs the two
// in alternating turns. A call keeps its state from turn to turn, so it pays for
// whatever builds up in it, as it would under go test.
//
// The first call is as long as go test's. Later ones are a fraction of that,
// to leave time for many layouts, but never so short as to read differently.
type pausedCalls struct {
	*benchmarkSubject
	long     []longCalls   // those made so far
	fraction float64       // of a long call; 0 if any short call will do
	decided  bool          // fraction is known
	looping  time.Duration // how long the sides take over the loops of a long call
	setUp    time.Duration // and over the rest of any call
	longest  time.Duration // that a short call may take; 0 for a whole block
	calls    int
}

// round makes one call on each side, for about the given time if it is free to choose.
func (p *pausedCalls) round(ctx context.Context, length time.Duration) []reading {
	fraction := 1.0
	if p.decided {
		fraction = p.fraction
	}
	if fraction == 0 {
		// Lengths vary, so that a cost that comes in lumps is not always cut off at the same place.
		p.calls++
		length = min(length, cmp.Or(p.longest, length))
		fraction = min(1, p.shortFraction(length)*(1+lengthSpread*(2*evenlySpread(p.calls)-1)))
	}
	started := time.Now()
	samples, looping := p.interleave(ctx, fraction)
	p.looping, p.setUp = time.Duration(float64(looping)/fraction), time.Since(started)-looping

	round := make([]reading, len(p.Sides))
	var calls longCalls
	for _, side := range p.trial.live() {
		if samples[side] != nil {
			round[side], calls = p.read(side, *samples[side]), append(calls, samples[side].Turns)
			p.noteSteps(side, samples[side].Turns)
		}
	}
	if !p.decided && len(calls) > 0 && ctx.Err() == nil {
		p.decide(calls)
	}
	return round
}

// shortFraction returns the fraction of a long call that fits in a block.
func (p *pausedCalls) shortFraction(length time.Duration) float64 {
	// Where set-up is dear, it is not paid for next to nothing.
	fraction := float64(max(length-p.setUp, length/2, p.setUp)) / float64(max(1, p.looping))
	for _, side := range p.trial.live() {
		own := &p.paces[side]
		if period, _ := own.collection(); period > 0 {
			fraction = max(fraction, collectionsPerCall*float64(period)/(float64(own.longN)*own.perOp))
		}
	}
	return min(1, fraction)
}

// decide sets the length of later calls from the long ones. What one long call
// shows may be the machine's doing, so it is believed only after a second.
func (p *pausedCalls) decide(calls longCalls) {
	if len(p.long) > 0 && len(p.long[0]) != len(calls) { // a side has failed since
		p.long = nil
	}
	p.long = append(p.long, calls)
	short := p.shortFraction(p.trial.share())
	switch {
	case anyShortCallWillDo(p.long, short):
		p.decided, p.longest = true, p.briefCall()
	case len(p.long) > 1:
		p.fraction, p.decided = shortestFaithful(p.long, short), true
	}
}

// briefCall returns the length of a call of which a block can hold many, or 0 if
// there is none. Each call's set-up has its own luck, such as a map's hash seed,
// which moves the time by several percent and averages out only over calls.
func (p *pausedCalls) briefCall() time.Duration {
	const (
		callsPerBlock = 16
		setUpsPerCall = 4 // so that most of a call is measured
	)
	for _, side := range p.trial.live() {
		// Every call starts with a collection, so brief ones would miss part of a cycle each.
		if period, _ := p.paces[side].collection(); period > 0 {
			return 0
		}
	}
	for length := max(p.trial.share()/callsPerBlock, setUpsPerCall*p.setUp, shortestTurn); length < p.trial.share()/2; length *= 2 {
		if anyShortCallWillDo(p.long, p.shortFraction(length)) {
			return length
		}
	}
	return 0
}

// interleave makes the calls, and returns the samples by side, with the time
// taken after every side's set-up. The side that is furthest behind goes next,
// so all cover the same stretch of time, however much their speeds differ.
func (p *pausedCalls) interleave(ctx context.Context, fraction float64) (samples []*benchmark.Sample, looping time.Duration) {
	samples = make([]*benchmark.Sample, len(p.Sides))
	turns, done := make([]int, len(p.Sides)), make([]int, len(p.Sides))
	p.each(ctx, func(side int) error {
		own := &p.paces[side]
		turns[side] = turnsIn(fraction, own.longTurns())
		at, err := p.workers[side].Begin(min(1+turns[side]*own.n, own.longN), own.n)
		samples[side] = at.Sample
		return err
	})
	started := time.Now()
	for ctx.Err() == nil {
		next, least := -1, math.Inf(1)
		for _, side := range p.trial.live() {
			// Chance, of up to a turn, decides between sides that are level.
			progress := (float64(done[side]) + rand.Float64()) / float64(max(1, turns[side]))
			if samples[side] == nil && progress < least {
				next, least = side, progress
			}
		}
		if next < 0 {
			break
		}
		at, err := p.workers[next].Resume()
		if err != nil {
			p.trial.fail(ctx, next, err)
		}
		done[next], samples[next] = at.Turns-1, at.Sample
	}
	return samples, time.Since(started)
}

// turnsIn returns how many turns, after the first, make a fraction of a call.
func turnsIn(fraction float64, turns int) int {
	return min(turns, int(math.Ceil(fraction*float64(turns))))
}

// noteSteps passes on how steady the turns were, unless collections make them uneven.
func (p *pausedCalls) noteSteps(side int, turns []benchmark.Turn) {
	if period, _ := p.paces[side].collection(); period > 0 || len(turns) == 0 {
		return
	}
	var times []float64
	for _, turn := range turns[1:] {
		times = append(times, perIteration(turn))
	}
	p.trial.noteSteps(times)
}
