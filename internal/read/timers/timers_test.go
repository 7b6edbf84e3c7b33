package timers

import (
	"strings"
	"testing"
)

// Each call of on() runs with the timer on, and each of off() with it off.
const benchmarks = `package p

import "testing"

func BenchmarkPlain(b *testing.B) {
	on()
	for range b.N {
		on()
	}
}

func BenchmarkReset(b *testing.B) {
	off()
	b.ResetTimer()
	defer b.StopTimer()
	on()
	b.StopTimer()
	off()
}

func BenchmarkLoop(tb *testing.B) {
	off()
	for tb.Loop() {
		on()
		tb.StopTimer()
		off()
		tb.StartTimer()
		on()
		if failed {
			tb.StopTimer()
			off()
		}
		on()
		server.Run()
	}
	off()
}

func BenchmarkStoppedFirst(b *testing.B) {
	b.StopTimer()
	for range b.N {
		off()
		b.StartTimer()
		on()
		b.StopTimer()
	}
}

func BenchmarkBranches(b *testing.B) {
	off()
	if small {
		b.ResetTimer()
		on()
	} else {
		off()
		b.ResetTimer()
		on()
	}
}

func BenchmarkHelper(b *testing.B) {
	off()
	outer[int](b, off())
}

func outer[T any](b *testing.B, data T) { inner(b) }

func inner(b *testing.B) {
	off()
	b.ResetTimer()
	on()
}

func BenchmarkParent(b *testing.B) {
	for range 3 {
		off()
		b.Run("sub", func(b *testing.B) { // literal
			on()
		}) // end
		off()
	}
}
`

func TestUntimed(t *testing.T) {
	m := Read(map[string][]byte{"/src/p_test.go": []byte(benchmarks), "/src/broken.go": []byte(`import "testing"`)})
	declaration, start := 0, 0
	for i, text := range strings.Split(benchmarks, "\n") {
		line := i + 1
		switch {
		case strings.HasPrefix(text, "func "):
			declaration, start = line, line
		case strings.HasSuffix(text, "// literal"):
			start = line
		case strings.HasSuffix(text, "// end"):
			start = declaration
		}
		for callee, want := range map[string]bool{"on": false, "off": true} {
			if got := m.Untimed("p/p_test.go", start, line, callee); strings.Contains(text, callee+"()") && got != want {
				t.Errorf("line %d, %s: untimed = %v", line, strings.TrimSpace(text), got)
			}
		}
		if strings.Contains(text, "outer[int]") && m.Untimed("p_test.go", start, line, "outer") {
			t.Errorf("line %d: the helper's own work is untimed", line)
		}
	}
}
