package tests

import (
	"math/rand/v2"
	"testing"
)

func TestBlameOfSteadyTests(t *testing.T) {
	never := func(bool) bool { return false }
	always := func(bool) bool { return true }
	onlyAlone := func(alone bool) bool { return alone }
	onlyWithOthers := func(alone bool) bool { return !alone }
	for name, c := range map[string]struct {
		base, head func(bool) bool
		want       culprit
	}{
		"broken by the change":            {never, always, theChange},
		"broken by what others leave":     {never, onlyWithOthers, theChange},
		"broken, and it needs the others": {onlyAlone, always, theChange},
		"broken by the machine":           {always, always, theBase},
		"failed once":                     {never, never, neither},
	} {
		if got := blame(c.base, c.head); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestBlameOfRandomTests(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	blamed := func(base, head float64) (n int) {
		for range 1000 {
			// The first run of the base passed, and that of the change failed.
			first := random.Float64() >= base && random.Float64() < head
			if first && blame(func(bool) bool { return random.Float64() < base }, func(bool) bool { return random.Float64() < head }) == theChange {
				n++
			}
		}
		return n
	}
	for _, p := range []float64{0.1, 0.3, 0.5} {
		if n := blamed(p, p); n > 35 {
			t.Errorf("a test that fails %v of the time on both sides was blamed on the change %d times in 1000", p, n)
		}
	}
	if n := blamed(0, 0.5); n < 400 {
		t.Errorf("a change that fails a test half of the time was blamed %d times in 1000", n)
	}
}
