package split

import (
	"strings"
	"testing"
)

var line = strings.Repeat("alpha,beta,,gamma,", 20)

func TestRoundTrip(t *testing.T) {
	if got := Join(Fields("a,,<b>")); got != "a,<b>" {
		t.Errorf("got %q", got)
	}
}

func BenchmarkFields(b *testing.B) {
	for b.Loop() {
		Fields(line)
	}
}

func BenchmarkJoin(b *testing.B) {
	fields := Fields(line)
	for b.Loop() {
		Join(fields)
	}
}
