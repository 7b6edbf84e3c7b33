package prove

import (
	"testing"

	"github.com/whet/whet/internal/stats"
)

func TestAStandInsGainNeedsTheProgramToBearItOut(t *testing.T) {
	halved := stats.Change{Percent: -50, Low: -52, High: -48, Verdict: stats.Better}
	for _, tt := range []struct {
		name    string
		share   float64
		program stats.Change
		want    bool
	}{
		{"noise hides it", 0.1, stats.Change{Percent: -4, Low: -9, High: 1}, true},
		{"the program looks slower", 0.1, stats.Change{Percent: 1, Low: -9, High: 11}, false},
		{"the program rules out so much", 0.4, stats.Change{Percent: -1, Low: -4, High: 2}, false},
		{"the function is too little of the whole", 0.02, stats.Change{Percent: -1, Low: -9, High: 7}, false},
	} {
		if got := confirms(tt.program, scaled(halved, tt.share)); got != tt.want {
			t.Errorf("%s: confirmed is %v", tt.name, got)
		}
	}
}
