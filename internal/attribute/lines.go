package attribute

import (
	"slices"

	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// MinShare is the least share of a program, or of some benchmark, that makes
// code worth changing. A smaller gain could hardly be measured.
const MinShare = 0.01

// Lines weighs any lines of the source. Where a [Ledger] charges a sample to one
// line, Lines counts it for every line on its stack: a call answers for all that
// it leads to.
type Lines struct {
	measure Measure
	tables  []*table
	total   float64 // weighted
	path    func(stacks.Frame) string
}

// A table is the postings of one profile.
type table struct {
	profile  *stacks.Profile
	postings []posting
	paths    []string // of each frame; filled when first needed
}

func (l *Lines) keep(profile *stacks.Profile, p posting) {
	if len(l.tables) == 0 || l.tables[len(l.tables)-1].profile != profile {
		l.tables = append(l.tables, &table{profile: profile})
	}
	t := l.tables[len(l.tables)-1]
	t.postings = append(t.postings, p)
}

// A Measure is one sample type of one profile.
type Measure struct {
	Kind    string // such as [execution.CPU]
	Profile *stacks.Profile
	Index   int
}

// TimeOf weighs lines by a recording's CPU time, as [Evidence.Ledger] does. It
// returns nil if there is no CPU profile. path gives a frame's file as the spans
// will name it, or "".
func TimeOf(rec Recording, path func(stacks.Frame) string) (*Lines, error) {
	cpu, err := rec.Profile(execution.CPU)
	if cpu == nil || err != nil {
		return nil, err
	}
	return NewLines(rec, Measure{execution.CPU, cpu, cpu.DefaultIndex()}, path)
}

// NewLines is like [TimeOf], for any measure. Its profile may be a sum of the
// recording's and others.
func NewLines(rec Recording, m Measure, path func(stacks.Frame) string) (*Lines, error) {
	lines := &Lines{measure: m, path: path}
	l := newLedger()
	l.visit = lines.keep
	if m.Kind != execution.CPU {
		l.weighBenchmarks(m.Profile, m.Index)
		for s := range m.Profile.Samples() {
			b := l.benchmarkOf(s)
			value := b.weight * valueAt(m.Profile, s, m.Index)
			lines.keep(m.Profile, posting{stack: s.Stack, benchmark: b, own: value})
			lines.total += value
		}
		return lines, nil
	}
	allocs, err := rec.Profile(execution.Allocs)
	if err != nil {
		return nil, err
	}
	e := newEvidence(withoutText{rec})
	e.Profiles[execution.CPU], e.Profiles[execution.Allocs] = m.Profile, allocs
	e.post(l, m.Index)
	lines.total = l.Total.CPU
	return lines, nil
}

// withoutText spares the search for source files, whose text shows only what
// kind of allocation a line makes.
type withoutText struct{ Recording }

func (withoutText) Source(file string) (string, []byte) { return file, nil }

// A Cost is what some code is responsible for. Its maps are by benchmark, and
// hold nothing for one that has no sample there. A program's name is "".
type Cost struct {
	// Share is of the whole recording, as a finding's is.
	Share float64
	// Amount is in the unit of the measure, unweighted.
	Amount float64
	// Shares has the share of each benchmark. CPU time includes the collector's
	// and the scheduler's on the code's behalf.
	Shares map[string]float64
	// Allocated has the share of each benchmark's allocated bytes, if the measure is CPU time.
	Allocated map[string]float64
}

// Largest returns the benchmark in which the cost weighs most, and its share there.
func (c Cost) Largest() (benchmark string, share float64) {
	benchmark = Tally[string](c.Shares).Top()
	return benchmark, c.Shares[benchmark]
}

// Hot reports whether the cost is worth trying to remove.
func (c Cost) Hot() bool {
	_, share := c.Largest()
	return share >= MinShare
}

// Beneath returns the cost of the samples whose stacks pass through a span from
// each of the lists.
func (l *Lines) Beneath(lists ...[]patch.Span) Cost {
	var cost Cost
	for _, t := range l.tables {
		within := l.framesIn(t, lists)
		// Most code is in no sample, and is settled without a look at any.
		if slices.ContainsFunc(within, func(frames []bool) bool { return !slices.Contains(frames, true) }) {
			continue
		}
		for _, p := range t.postings {
			misses := func(frames []bool) bool {
				return !slices.ContainsFunc(p.stack, func(id stacks.FrameID) bool { return frames[id] })
			}
			if !slices.ContainsFunc(within, misses) {
				l.add(&cost, p)
			}
		}
	}
	return cost
}

// framesIn says, for each list and each frame, whether the frame is in one of the list's spans.
func (l *Lines) framesIn(t *table, lists [][]patch.Span) [][]bool {
	paths := l.pathsOf(t)
	within := make([][]bool, len(lists))
	for i, spans := range lists {
		within[i] = make([]bool, len(paths))
		for id, f := range t.profile.Frames() {
			within[i][id] = slices.ContainsFunc(spans, func(span patch.Span) bool { return span.Contains(paths[id], f.Line) })
		}
	}
	return within
}

func (l *Lines) pathsOf(t *table) []string {
	if t.paths == nil {
		for _, f := range t.profile.Frames() {
			t.paths = append(t.paths, l.path(f))
		}
	}
	return t.paths
}

// add counts a posting, with the runtime's time on its behalf.
func (l *Lines) add(c *Cost, p posting) {
	b := p.benchmark
	if c.Shares == nil {
		c.Shares, c.Allocated = map[string]float64{}, map[string]float64{}
	}
	if p.bytes > 0 {
		c.Allocated[b.name] += p.bytes / b.allocated
	}
	paced, forced, scheduling := b.price(p.demand)
	weighted := p.own + paced + forced + scheduling
	if weighted == 0 {
		return
	}
	_, size := stacks.BaseUnit(l.measure.Profile.Types[l.measure.Index].Unit)
	c.Amount += weighted / b.weight / size
	c.Share = min(c.Share+weighted/l.total, 1)
	c.Shares[b.name] = min(c.Shares[b.name]+weighted/b.weight/b.total, 1)
}
