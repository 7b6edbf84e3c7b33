package benchmark

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Sample is one call of a benchmark function.
type Sample struct {
	N                 int
	Timed             time.Duration // what the benchmark's timer counted
	Wall              time.Duration // with all that it did not
	Allocs, Allocated float64       // objects and bytes, over all iterations
	Processed         float64       // bytes per iteration, from SetBytes
	Metrics           map[string]float64

	// Only a worker that takes turns reports the rest.
	Pauses     int     // stops of the world; each use of the timer makes one
	Goroutines int     // how many were started
	Headroom   float64 // bytes allocated between collections
	Scanned    float64 // bytes of heap that a collection scans
}

// PerOp returns the timed nanoseconds per iteration.
func (s Sample) PerOp() float64 { return float64(s.Timed) / float64(s.N) }

// parseTurn reads a worker's answer, without its marker.
func parseTurn(answer string) (Sample, error) {
	own, custom, _ := strings.Cut(answer, "|")
	n, v, ok := parseResult(strings.Fields(own))
	if !ok {
		return Sample{}, fmt.Errorf("the test binary answered %q", answer)
	}
	metrics, _ := parseValues(strings.Fields(custom))
	return Sample{
		N: n, Timed: time.Duration(v["timed"]), Wall: time.Duration(v["wall"]),
		Allocs: v["allocs"], Allocated: v["allocated"], Processed: v["processed"], Metrics: metrics,
		Pauses: int(v["pauses"]), Goroutines: int(v["goroutines"]),
		Headroom: v["goal"] - v["live"], Scanned: v["scanned"],
	}, nil
}

// parseRow reads the row that go test -v prints for the named benchmark, and
// returns the GOMAXPROCS in its suffix.
func parseRow(line, name string) (s Sample, procs int, ok bool) {
	_, rest, found := strings.Cut(line, name)
	fields := strings.Fields(rest)
	if procs = 1; found && strings.HasPrefix(rest, "-") {
		procs, _ = strconv.Atoi(fields[0][1:])
		fields = fields[1:]
	}
	n, v, ok := parseResult(fields)
	if _, isRow := v["allocs/op"]; !ok || !isRow || procs < 1 {
		return Sample{}, 0, false
	}
	s = Sample{
		N: n, Timed: time.Duration(v["ns/op"] * float64(n)),
		Allocs: v["allocs/op"] * float64(n), Allocated: v["B/op"] * float64(n),
		Processed: v["MB/s"] * v["ns/op"] / 1e3, Metrics: v,
	}
	return s, procs, true
}

// parseResult reads an iteration count, and then values with their units.
func parseResult(fields []string) (n int, values map[string]float64, ok bool) {
	if len(fields) == 0 {
		return 0, nil, false
	}
	n, err := strconv.Atoi(fields[0])
	values, ok = parseValues(fields[1:])
	return n, values, ok && err == nil && n > 0
}

// parseValues leaves out values that are not finite, such as a custom metric
// that divides by zero.
func parseValues(fields []string) (map[string]float64, bool) {
	values := map[string]float64{}
	for ; len(fields) >= 2; fields = fields[2:] {
		v, err := strconv.ParseFloat(fields[0], 64)
		if err != nil {
			return nil, false
		}
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			values[fields[1]] = v
		}
	}
	return values, len(fields) == 0
}
