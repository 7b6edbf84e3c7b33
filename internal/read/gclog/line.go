package gclog

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

func lazyPattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	// The start of a line, in today's form and in that of Go 1.4, and a piece of its
	// end. Apart from the second, the first is found by a quick search for "gc ".
	headPattern    = lazyPattern(`gc \d+ @`)
	oldHeadPattern = lazyPattern(`\bgc\d+\(\d+\): `)
	tailPattern    = lazyPattern(`\d MB goal, `)

	// The digit counts keep every sum of fields from overflowing. Fields that
	// a later Go might add before the processor count are passed over.
	cyclePattern = lazyPattern(`^gc (\d{1,10}) @(\d{1,9}(?:\.\d+)?)s \d+%(?: \([a-z ]+\))?: ` +
		`([\d.+]+) ms clock, ([\d.+/]+) ms cpu, (\d{1,8})->(\d{1,8})->(\d{1,8}) MB, (\d+) MB goal, ` +
		`(?:(\d{1,8}) MB stacks, (\d{1,8}) MB globals, )?(?:\d+ [A-Za-z ]+, )*(\d{1,4}) P( \(forced\))?`)

	// kubectl logs --prefix, Docker Compose, and journald or syslog.
	sourcePattern = lazyPattern(`^\[(pod/[^\]\s]+)\]|^([\w.-]+)\s+\| |([\w.@-]+\[\d+\]): `)
)

func sourceOf(prefix []byte) string {
	if m := sourcePattern().FindSubmatch(prefix); m != nil {
		return string(bytes.Join(m[1:], nil))
	}
	return ""
}

// parseCycle reads the gctrace line with which text begins.
func parseCycle(text []byte) (Cycle, bool) {
	const longestLine = 400
	m := cyclePattern().FindStringSubmatch(string(text[:min(len(text), longestLine)]))
	if m == nil {
		return Cycle{}, false
	}
	clock, cpu := milliseconds(m[3]), milliseconds(m[4])
	if len(clock) == 5 && len(cpu) == 7 {
		// Go 1.5 had two more concurrent phases before marking.
		clock = []time.Duration{clock[0], clock[1] + clock[2] + clock[3], clock[4]}
		cpu = []time.Duration{cpu[0], cpu[3], cpu[1] + cpu[2] + cpu[4], cpu[5], cpu[6]}
	}
	if len(clock) != 3 || len(cpu) != 5 {
		return Cycle{}, false
	}
	// The pattern has checked these.
	number, _ := strconv.Atoi(m[1])
	start, _ := time.ParseDuration(m[2] + "s")
	procs, _ := strconv.Atoi(m[11])
	return Cycle{
		Number: number, Start: start,
		Pauses: [2]time.Duration{clock[0], clock[2]}, Mark: clock[1],
		PauseCPU: cpu[0] + cpu[4], AssistCPU: cpu[1], BackgroundCPU: cpu[2], IdleCPU: cpu[3],
		HeapStart: mebibytes(m[5]), HeapEnd: mebibytes(m[6]), Live: mebibytes(m[7]),
		Goal: mebibytes(m[8]), Stacks: mebibytes(m[9]), Globals: mebibytes(m[10]),
		Procs: procs, Forced: m[12] != "",
	}, procs > 0
}

// milliseconds reads numbers joined by + and /. It returns nil if one is bad.
func milliseconds(list string) []time.Duration {
	durations := make([]time.Duration, 0, 5)
	for field := range strings.SplitSeq(strings.ReplaceAll(list, "/", "+"), "+") {
		d, err := time.ParseDuration(field + "ms")
		if err != nil || d > 24*time.Hour {
			return nil
		}
		durations = append(durations, d)
	}
	return durations
}

// mebibytes returns 0 for an absent field, and for the astronomical goal that
// is printed when GOGC is off.
func mebibytes(field string) uint64 {
	n, err := strconv.ParseUint(field, 10, 32)
	if err != nil {
		return 0
	}
	return n << 20
}
