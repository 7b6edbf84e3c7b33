package source

import "testing"

func TestShortDropsWhatNoPackageNameHolds(t *testing.T) {
	for symbol, want := range map[Symbol]string{"github.com/mattn/go-runewidth.Wrap": "runewidth.Wrap", "example.com/redis-go/v9.Dial": "redis.Dial"} {
		if got := symbol.Short(); got != want {
			t.Errorf("%s is %s, want %s", symbol, got, want)
		}
	}
}
