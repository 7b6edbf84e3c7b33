package gclog

import (
	"cmp"
	"slices"
)

// An entry is a cycle, with the name that the log gave its line.
type entry struct {
	source string
	Cycle
}

// entries are kept in blocks, so that a long log is not copied as it grows.
type entries struct {
	blocks [][]entry
	count  int
}

func (e *entries) len() int { return e.count }

func (e *entries) add(next entry) {
	const blockSize = 1024
	if e.count%blockSize == 0 {
		e.blocks = append(e.blocks, make([]entry, 0, blockSize))
	}
	last := &e.blocks[len(e.blocks)-1]
	*last, e.count = append(*last, next), e.count+1
}

// processes tells apart the processes that printed the entries.
func (e *entries) processes() (processes []*Process) {
	named := e.sourcesAreReal()
	var sources []string
	bySource := map[string][]*Cycle{}
	for _, block := range e.blocks {
		for i := range block {
			source := block[i].source
			if !named {
				source = ""
			}
			if bySource[source] == nil {
				sources = append(sources, source)
			}
			bySource[source] = append(bySource[source], &block[i].Cycle)
		}
	}
	for _, source := range sources {
		processes = append(processes, split(source, inOrder(withoutRepeats(bySource[source])))...)
	}
	return processes
}

// sourcesAreReal reports whether the text before the lines names their
// processes. It may instead be the program's own unfinished output, as in
// "item 7... gc 3 @": then the cycles count on where that text changes. Two
// replicas in step do so at half of the changes.
func (e *entries) sourcesAreReal() bool {
	changes, countingOn := 0, 0
	last := &e.blocks[0][0]
	for _, block := range e.blocks {
		for i := range block {
			next := &block[i]
			if next.source != last.source {
				changes++
				if follows(&last.Cycle, &next.Cycle) || follows(&next.Cycle, &last.Cycle) {
					countingOn++
				}
			}
			last = next
		}
	}
	return countingOn*4 <= changes*3 || e.numbersClash()
}

// numbersClash reports whether two sources have a cycle of the same number, as no one process can.
func (e *entries) numbersClash() bool {
	sourceOf := map[int]string{}
	clashes := 0
	for _, block := range e.blocks {
		for _, next := range block {
			if source, ok := sourceOf[next.Number]; ok && source != next.source {
				clashes++
			}
			sourceOf[next.Number] = next.source
		}
	}
	// A restart counts from 1 again, so a few prove nothing.
	return clashes*3 > e.count
}

func follows(before, after *Cycle) bool {
	return after.Number == before.Number+1 && after.Start >= before.Start
}

// withoutRepeats drops the cycles that were shipped twice, or are in two
// overlapping parts of a log. No two real ones agree in every time.
func withoutRepeats(cycles []*Cycle) []*Cycle {
	rising := true
	for i := 1; i < len(cycles) && rising; i++ {
		rising = cycles[i].Number > cycles[i-1].Number
	}
	if rising {
		return cycles
	}
	seen := make(map[Cycle]bool, len(cycles))
	return slices.DeleteFunc(cycles, func(c *Cycle) bool {
		again := seen[*c]
		seen[*c] = true
		return again
	})
}

// inOrder undoes what a log viewer or a shipper did to the order of the lines.
func inOrder(cycles []*Cycle) []*Cycle {
	// If sorting leaves every time rising with its number and nothing missing,
	// this is one process, however its lines were shuffled.
	sorted := slices.SortedFunc(slices.Values(cycles), func(a, b *Cycle) int { return cmp.Compare(a.Number, b.Number) })
	whole := true
	for i := 1; i < len(sorted) && whole; i++ {
		whole = follows(sorted[i-1], sorted[i])
	}
	if whole {
		return sorted
	}
	// Otherwise count the cycles that come soon after the one before them, and soon after the one after.
	forwards, backwards := 0, 0
	for i, c := range cycles {
		for _, earlier := range slices.Backward(cycles[max(i-maxInterleaved, 0):i]) {
			if follows(earlier, c) {
				forwards++
				break
			}
			if follows(c, earlier) {
				backwards++
				break
			}
		}
	}
	// Where no two are consecutive, as in a sample of a log, the ends must tell.
	if backwards > forwards || forwards == 0 && cycles[0].Number > cycles[len(cycles)-1].Number {
		slices.Reverse(cycles)
	}
	return cycles
}

// maxInterleaved is how many processes may share a log and a source at once.
const maxInterleaved = 64

// split gives each cycle of one source to the process that it continues, or to a new one.
func split(source string, cycles []*Cycle) (processes []*Process) {
	var recent []*Process // the most recently heard from last
	for _, c := range cycles {
		var process *Process
		if i := continued(recent, c); i >= 0 {
			process = recent[i]
			recent = slices.Delete(recent, i, i+1)
		} else {
			process = &Process{Source: source}
			processes = append(processes, process)
			recent = recent[max(len(recent)-maxInterleaved+1, 0):]
		}
		// Left to append, a long log grows by a quarter at a time, into three times the memory.
		if n := len(process.Cycles); n == cap(process.Cycles) {
			process.Cycles = append(make([]Cycle, 0, min(2*n+1, len(cycles))), process.Cycles...)
		}
		process.Cycles, recent = append(process.Cycles, *c), append(recent, process)
	}
	return processes
}

// continued returns the index of the process that a cycle continues, or -1.
func continued(recent []*Process, c *Cycle) int {
	best := -1
	for i, process := range slices.Backward(recent) {
		last := &process.Cycles[len(process.Cycles)-1]
		switch {
		case c.Number <= last.Number || c.Start < last.Start:
		case best < 0 || fitsBetter(last, &recent[best].Cycles[len(recent[best].Cycles)-1], c):
			best = i
		}
	}
	return best
}

// fitsBetter reports whether c is more likely to come after a than after b.
func fitsBetter(a, b, c *Cycle) bool {
	if follows(a, c) != follows(b, c) {
		return follows(a, c)
	}
	// Of replicas in step, it is the one whose heap set this cycle's goal, at the usual GOGC.
	miss := func(last *Cycle) uint64 { return max(2*last.Live, c.Goal) - min(2*last.Live, c.Goal) }
	return follows(a, c) && miss(a) < miss(b)
}
