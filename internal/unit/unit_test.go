package unit_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/whet/whet/internal/unit"
)

func Example() {
	fmt.Println(unit.Duration(1900*time.Millisecond), unit.Duration(999999), unit.Nanoseconds(0.42))
	fmt.Println(unit.Bytes(9<<20), unit.Bytes(1023), unit.Bytes(-1536))
	fmt.Println(unit.Count(532), unit.Count(1_234_567))
	fmt.Println(unit.Percent(0), unit.Percent(0.0001), unit.Percent(0.035), unit.Percent(0.94), unit.Percent(0.999), unit.Percent(1))
	// Output:
	// 1.9 s 1 ms 0.42 ns
	// 9 MiB 1023 B -1.5 KiB
	// 532 1.23 M
	// 0% <0.1% 3.5% 94% >99% 100%
}

func TestParseBytes(t *testing.T) {
	for text, want := range map[string]int64{"100": 100, "512MiB": 512 << 20, "2GB": 2e9, "1.5 gib": 3 << 29, "64m": 64 << 20, "1Gi": 1 << 30} {
		if got, err := unit.ParseBytes(text); err != nil || got != want {
			t.Errorf("ParseBytes(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "MiB", "-1", "12 cows", "1e30", "NaN"} {
		if got, err := unit.ParseBytes(text); err == nil {
			t.Errorf("ParseBytes(%q) = %d; want an error", text, got)
		}
	}
}

func TestParsePercent(t *testing.T) {
	for _, text := range []string{"3%", "3", " 3.0% "} {
		if got, err := unit.ParsePercent(text); err != nil || got != 0.03 {
			t.Errorf("ParsePercent(%q) = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1%", "NaN", "Inf", "3%%"} {
		if _, err := unit.ParsePercent(text); err == nil {
			t.Errorf("ParsePercent(%q) succeeded", text)
		}
	}
}
