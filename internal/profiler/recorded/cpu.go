package recorded

import (
	"slices"
	"strconv"
	"time"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/read/stacks"
)

// A cpuBuilder makes from the journal's samples the profile that runtime/pprof
// would have written.
type cpuBuilder struct {
	*stacks.Builder
	period   time.Duration
	timer    *timerLog
	untimed  time.Duration
	mappings []*stacks.Mapping

	symbols symbols
	callers map[uint64][]uint64
	labels  map[uint64][]stacks.Label

	addresses []uint64
	stack     []stacks.FrameID
}

// newCPUBuilder takes the process's mappings from another of its profiles, if there is one.
func newCPUBuilder(report reportBuilder, timer *timerLog, symbols symbols, other *stacks.Profile) *cpuBuilder {
	cpu := stacks.ValueType{Name: "cpu", Unit: "nanoseconds"}
	header := stacks.Header{
		Types: []stacks.ValueType{{Name: "samples", Unit: "count"}, cpu}, PeriodType: cpu, Period: int64(report.period),
		Time: report.started, Duration: report.report.Elapsed,
	}
	if timing := timer.timing(); timing != nil {
		header.Duration = timing.Kept
	}
	b := &cpuBuilder{Builder: stacks.NewBuilder(header), period: report.period, timer: timer,
		symbols: symbols, callers: map[uint64][]uint64{}, labels: map[uint64][]stacks.Label{}}
	if other != nil {
		b.mappings = other.Mappings()
	}
	return b
}

func (b *cpuBuilder) add(r record) {
	n := r.numbers
	switch r.kind {
	case protocol.Callers:
		b.callers[n[0]] = slices.Clone(n[1:])
	case protocol.Labels:
		b.labels[n[0]] = parseLabels(r.texts[0])
	case protocol.Lost:
		b.Add([]stacks.FrameID{b.Frame(stacks.Frame{Function: "runtime/pprof.lostProfileEvent"})}, b.values(n[0]))
	case protocol.Sample:
		if !b.timer.counts(n[0]) {
			b.untimed += time.Duration(n[1]) * b.period
			return
		}
		b.addresses = append(append(b.addresses[:0], n[2]), b.callers[n[3]]...)
		b.stack = b.stack[:0]
		for frame := range b.symbols.frames(b.addresses) {
			frame.Mapping = b.mappingAt(frame.Address)
			b.stack = append(b.stack, b.Frame(frame))
		}
		b.Add(b.stack, b.values(n[1]), b.labels[n[4]]...)
	}
}

func (b *cpuBuilder) values(count uint64) []int64 {
	return []int64{int64(count), int64(count) * int64(b.period)}
}

func (b *cpuBuilder) mappingAt(address uint64) *stacks.Mapping {
	for _, m := range b.mappings {
		// Where the system lists no mappings, the runtime makes up one that is empty.
		if m.Start <= address && address < m.Limit || m.Limit == 0 {
			return m
		}
	}
	return nil
}

// parseLabels reads {"key":"value", "key":"value"}, with Go's quoting.
func parseLabels(text string) (labels []stacks.Label) {
	var words []string
	for text != "" {
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil { // punctuation
			text = text[1:]
			continue
		}
		word, _ := strconv.Unquote(quoted)
		words, text = append(words, word), text[len(quoted):]
	}
	for ; len(words) >= 2; words = words[2:] {
		labels = append(labels, stacks.Label{Key: words[0], Text: words[1]})
	}
	return labels
}
