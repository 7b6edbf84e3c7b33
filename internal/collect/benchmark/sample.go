package benchmark

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Sample is one call of a benchmark function. Its times leave out pauses, and
// any waiting for a processor that the system can account for.
type Sample struct {
	N                 int
	Procs             int           // GOMAXPROCS
	Timed             time.Duration // what the benchmark's timer counted
	Wall              time.Duration // with all that it did not
	Allocs, Allocated float64       // objects and bytes, over all iterations
	Processed         float64       // bytes per iteration, from SetBytes
	Metrics           map[string]float64

	// A worker that is Fresh reports none of the rest.
	Turns      []Turn
	Loops      int     // how many loops over b.N were entered that can be paused
	Clocked    bool    // its own metrics may come from a clock other than the timer
	Pauses     int     // stops of the world; each use of the timer makes one
	Goroutines int     // how many were started
	Headroom   float64 // bytes allocated between collections
	Scanned    float64 // bytes of heap that a collection scans
}

// PerOp returns the timed nanoseconds per iteration.
func (s Sample) PerOp() float64 { return float64(s.Timed) / float64(s.N) }

// A Turn is some iterations of a call that ran without a pause. Where a loop
// can be paused, the first turn is the set-up and one iteration.
type Turn struct {
	N           int
	Timed, Wall time.Duration
	Allocated   float64 // bytes, timed or not

	timer time.Duration // Timed, with the waiting left in
}

// parseTurn reads a worker's account of a turn, without its marker, and takes
// out the time spent waiting for a processor. Where the timer ran for part of
// the turn, only waiting that it must have counted is taken out: starting and
// stopping it stops the world, so that is where a thread most often waits.
func parseTurn(answer string) (t Turn, ok bool) {
	var waited time.Duration
	if _, err := fmt.Sscanf(answer, "turn %d %d %d %d %g", &t.N, &t.timer, &t.Wall, &waited, &t.Allocated); err != nil {
		return Turn{}, false
	}
	t.timer = max(0, t.timer) // the benchmark may have reset it
	t.Wall -= waited
	t.Timed = min(t.timer, t.Wall)
	return t, true
}

// scale returns d × part / whole, or d if there is no whole.
func scale(d, part, whole time.Duration) time.Duration {
	if whole <= 0 {
		return d
	}
	return time.Duration(float64(d) * (float64(part) / float64(whole)))
}

// parseCall reads a worker's account of a call, without its marker.
func parseCall(answer string, turns []Turn) (Sample, error) {
	own, custom, _ := strings.Cut(answer, "|")
	n, v, ok := parseResult(strings.Fields(own))
	if !ok {
		return Sample{}, fmt.Errorf("the test binary answered %q", answer)
	}
	var sum Turn
	for _, t := range turns {
		sum.Timed, sum.timer, sum.Wall = sum.Timed+t.Timed, sum.timer+t.timer, sum.Wall+t.Wall
	}
	metrics, _ := parseValues(strings.Fields(custom))
	return Sample{
		// The turns' sum would hold any time from before a reset of the timer.
		N: n, Timed: scale(time.Duration(v["timed"]), sum.Timed, sum.timer), Wall: sum.Wall,
		Allocs: v["allocs"], Allocated: v["allocated"], Processed: v["processed"], Metrics: metrics,
		Turns: turns, Loops: int(v["loops"]), Clocked: v["clocked"] > 0, Pauses: int(v["pauses"]), Goroutines: int(v["goroutines"]),
		Headroom: v["goal"] - v["live"], Scanned: v["scanned"],
	}, nil
}

// parseRow reads the row that go test -v prints for the named benchmark.
func parseRow(line, name string) (s Sample, ok bool) {
	_, rest, found := strings.Cut(line, name)
	fields := strings.Fields(rest)
	procs := 1
	if found && strings.HasPrefix(rest, "-") {
		procs, _ = strconv.Atoi(fields[0][1:])
		fields = fields[1:]
	}
	n, v, ok := parseResult(fields)
	if _, isRow := v["allocs/op"]; !ok || !isRow || procs < 1 {
		return Sample{}, false
	}
	s = Sample{
		N: n, Procs: procs, Timed: time.Duration(v["ns/op"] * float64(n)),
		Allocs: v["allocs/op"] * float64(n), Allocated: v["B/op"] * float64(n),
		Processed: v["MB/s"] * v["ns/op"] / 1e3, Metrics: v,
	}
	if _, shown := v["ns/op"]; !shown { // go test leaves out a time that is reported as zero
		v["ns/op"] = 0
	}
	return s, true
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
