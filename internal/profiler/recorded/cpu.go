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

	symbols map[uint64]symbol // by return address
	callers map[uint64][]uint64
	labels  map[uint64][]stacks.Label

	addresses []uint64
	stack     []stacks.FrameID
}

type symbol struct {
	frame stacks.Frame
	entry uint64 // of the function that holds the instruction
}

// newCPUBuilder takes the process's mappings from another of its profiles, if there is one.
func newCPUBuilder(report reportBuilder, timer *timerLog, other *stacks.Profile) *cpuBuilder {
	cpu := stacks.ValueType{Name: "cpu", Unit: "nanoseconds"}
	header := stacks.Header{
		Types: []stacks.ValueType{{Name: "samples", Unit: "count"}, cpu}, PeriodType: cpu, Period: int64(report.period),
		Time: report.started, Duration: report.report.Elapsed,
	}
	if timing := timer.timing(); timing != nil {
		header.Duration = timing.Kept
	}
	b := &cpuBuilder{Builder: stacks.NewBuilder(header), period: report.period, timer: timer,
		symbols: map[uint64]symbol{}, callers: map[uint64][]uint64{}, labels: map[uint64][]stacks.Label{}}
	if other != nil {
		b.mappings = other.Mappings()
	}
	return b
}

func (b *cpuBuilder) add(r record) {
	n := r.numbers
	switch r.kind {
	case protocol.Symbol:
		b.symbols[n[0]] = symbol{entry: n[1], frame: stacks.Frame{
			Function: r.texts[0], File: r.texts[1], Inlined: n[2] == 1, Line: int(n[3]), StartLine: int(n[4]),
			Address: n[0] - 1, Mapping: b.mappingAt(n[0] - 1),
		}}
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
		b.Add(b.frames(b.addresses), b.values(n[1]), b.labels[n[4]]...)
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

// frames returns a stack. The runtime gives an inlined call an address of its own,
// but in a profile it shares that of the instruction that was running.
func (b *cpuBuilder) frames(addresses []uint64) []stacks.FrameID {
	b.stack = b.stack[:0]
	var callee stacks.Frame
	for i, address := range addresses {
		s := b.symbols[address]
		if s.frame.Function == "runtime.goexit" {
			break
		}
		if callee.Inlined {
			s.frame.Address = callee.Address
		}
		// The function that it was inlined into is missing if that is a wrapper.
		if i+1 == len(addresses) || b.symbols[addresses[i+1]].entry != s.entry {
			s.frame.Inlined = false
		}
		callee = s.frame
		b.stack = append(b.stack, b.Frame(s.frame))
	}
	return b.stack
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
