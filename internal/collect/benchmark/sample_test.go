package benchmark

import (
	"testing"
	"time"
)

func TestOnlyWaitingThatTheTimerCountedIsTakenOut(t *testing.T) {
	// The fields are iterations, the timer, the clock, the waiting, and bytes.
	for answer, want := range map[string]time.Duration{
		"turn 10 900 900 0 0":     900,
		"turn 10 900 900 700 0":   200,
		"turn 10 100 4000 3800 0": 100, // it may all have been while the timer was stopped
		"turn 10 900 1000 700 0":  300,
	} {
		if turn, ok := parseTurn(answer); !ok || turn.Timed != want {
			t.Errorf("%s: %v, want %v", answer, turn.Timed, want)
		}
	}
}
