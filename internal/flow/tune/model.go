package tune

import (
	"slices"
	"sort"
	"time"

	"github.com/whet/whet/internal/read/gclog"
)

// A model predicts what a GC setting costs, from one run with the defaults.
//
// How much is live after so many bytes have been allocated is a property of the
// program, and so is the cost of marking it. A setting only chooses the points
// along that curve at which to collect: wherever the heap reaches its goal. So
// the model replays the curve under another rule for the goal.
type model struct {
	curve     []heapState // in order of allocation
	allocated float64     // in the whole run

	overhead float64 // resident memory that is not heap
	procs    int
}

// A heapState is a collection of the run with the defaults.
type heapState struct {
	allocated float64 // up to then
	live      float64
	roots     float64 // stacks and globals, which count towards the goal
	cost      time.Duration
}

// A prediction is the outcome of a replay.
type prediction struct {
	cycles int
	cpu    time.Duration // of the collector
	memory float64       // peak resident
}

// smallestGoal is the runtime's least heap goal at GOGC=100.
const smallestGoal = 4 * mebibyte

// newModel fits a model to the cycles of a process and its peak resident memory.
func newModel(cycles []gclog.Cycle, peakMemory int64) model {
	var m model
	var live, peakHeap float64
	for _, c := range cycles {
		// The log rounds down to mebibytes, which cancels in a difference.
		m.allocated += max(float64(c.HeapEnd)-live, mebibyte/2)
		live = float64(c.Live)
		peakHeap = max(peakHeap, float64(c.HeapEnd))
		m.curve = append(m.curve, heapState{
			allocated: m.allocated, live: live + mebibyte/2, roots: float64(c.Stacks + c.Globals),
			cost: c.PauseCPU + c.AssistCPU + c.BackgroundCPU + c.IdleCPU,
		})
		m.procs = c.Procs
	}
	// After its last cycle the program allocated less than it takes to start
	// another, and as much as its peak memory shows.
	tail := min(max(float64(peakMemory)-live, 0), max(live, smallestGoal))
	if float64(peakMemory) < 1.25*peakHeap {
		tail /= 2
	}
	m.allocated += tail
	m.overhead = max(float64(peakMemory)-max(peakHeap, live+tail), 0)
	return m
}

// at returns the state of the heap once so much has been allocated.
func (m model) at(allocated float64) heapState {
	i := sort.Search(len(m.curve), func(i int) bool { return m.curve[i].allocated >= allocated })
	if i == len(m.curve) {
		return m.curve[i-1]
	}
	var before heapState
	if i > 0 {
		before = m.curve[i-1]
	}
	s := m.curve[i]
	between := (allocated - before.allocated) / (s.allocated - before.allocated)
	s.live = before.live + between*(s.live-before.live)
	return s
}

func (m model) predict(s setting) prediction {
	growth := 1.0
	if s.gogc > 0 {
		growth = float64(s.gogc) / 100
	}
	var p prediction
	var state heapState
	var peak float64
	for allocated := 0.0; ; p.cycles++ {
		goal := max(state.live+(state.live+state.roots)*growth, smallestGoal*growth)
		if room := float64(s.limit) - m.overhead; s.limit > 0 && (s.gogc == gcOff || room < goal) {
			goal = room
		}
		// Even at its limit, the runtime lets the program allocate while it marks.
		step := max(goal-state.live, state.live/32, mebibyte/4)
		peak = max(peak, state.live+min(step, m.allocated-allocated))
		if allocated += step; allocated >= m.allocated || len(m.curve) == 0 {
			p.memory = peak + m.overhead
			return p
		}
		state = m.at(allocated)
		p.cpu += state.cost
	}
}

// peakLive is the least heap that any setting could do with.
func (m model) peakLive() (peak float64) {
	for _, s := range m.curve {
		peak = max(peak, s.live)
	}
	return peak
}

// Limits on the GC settings that are worth a trial.
const (
	mostCandidates = 6
	leastSaving    = 0.01 // of the program's CPU time, over the candidate before
	highestGOGC    = 25600
)

// roomier returns settings that trade memory for time, each with about twice
// the room of the last. They stop where the model sees nothing more to gain,
// or memory passing the ceiling. A limit, if not 0, is set in each.
func (m model) roomier(cpu time.Duration, ceiling float64, limit int64) []setting {
	var settings []setting
	last := m.predict(setting{limit: limit})
	for gogc := 200; gogc <= highestGOGC; gogc *= 2 {
		s := setting{gogc: gogc, limit: limit}
		if limit > 0 && m.predict(setting{gogc: gogc}).memory > float64(limit) {
			// The limit binds, so this is the last that could differ.
			s.gogc = gcOff
		}
		p := m.predict(s)
		// With no limit, a setting that never collects is safe for this input only.
		if p.memory > ceiling || limit == 0 && p.cycles == 0 || float64(last.cpu) < leastSaving*float64(cpu) {
			break
		}
		if float64(last.cpu-p.cpu) >= leastSaving*float64(cpu) {
			settings, last = append(settings, s), p
		}
		if s.gogc == gcOff {
			break
		}
	}
	// Where there are too many, the timid ones are the least likely to win.
	for i := 0; len(settings) > mostCandidates; i++ {
		settings = slices.Delete(settings, i, i+1)
	}
	return settings
}
