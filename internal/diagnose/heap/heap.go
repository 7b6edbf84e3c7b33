// Package heap says what the garbage collector costs a program and where its
// memory goes, from a gctrace log, a run's metrics or a trace.
package heap

import (
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
)

// A Report is the diagnosis of the collector.
type Report struct {
	Summary  Summary
	Findings []finding.Finding // costliest first; they have no line
	Warnings []finding.Warning
}

// A Summary is the collector's figures for one process, or for all in a log.
type Summary struct {
	Source   string        `json:"source,omitempty"` // as a log's prefix names it
	Duration time.Duration `json:"duration_ns"`      // that the rates are over
	Cycles   int64         `json:"cycles"`
	Forced   int64         `json:"forced"`

	// CPU is the time in pauses, assists and background marking. Marking on
	// idle cores is left out, since it takes nothing from the program. The
	// shares are of Duration on every core, as in the runtime's own percentage.
	CPU         time.Duration `json:"cpu_ns"`
	Assist      time.Duration `json:"assist_ns"`
	CPUShare    float64       `json:"cpu_share"`
	AssistShare float64       `json:"assist_share"`

	Pauses      Pauses        `json:"pauses"`
	Utilisation []Utilisation `json:"mutator_utilisation"` // from a trace only

	Allocated      uint64  `json:"allocated_bytes"`
	AllocationRate float64 `json:"allocated_bytes_per_second"`
	Live           uint64  `json:"live_bytes"` // after the last cycle
	PeakLive       uint64  `json:"peak_live_bytes"`
	Goal           uint64  `json:"goal_bytes"`            // the last; 0 if there is none
	Limit          uint64  `json:"limit_bytes,omitempty"` // GOMEMLIMIT, if known and set

	Growing   bool    `json:"growing"`
	Thrashing bool    `json:"thrashing"`
	Memory    *Memory `json:"memory,omitempty"`

	Course    []Point   `json:"course"`
	Processes []Summary `json:"processes,omitempty"` // if a log has several
	Unread    int       `json:"unread_lines"`

	capacity time.Duration
}

// Pauses is the distribution of the times for which the world was stopped.
type Pauses struct {
	Count int64         `json:"count"`
	Total time.Duration `json:"total_ns"`
	P50   time.Duration `json:"p50_ns"`
	P99   time.Duration `json:"p99_ns"`
	Max   time.Duration `json:"max_ns"`
}

// A Utilisation is the least share of the cores that the collector left to the
// program in any window of one length.
type Utilisation struct {
	Window  time.Duration `json:"window_ns"`
	Minimum float64       `json:"minimum"`
}

// Memory divides a process's peak memory. The parts add up to Total.
type Memory struct {
	Total    uint64 `json:"total_bytes"`
	Resident bool   `json:"resident"` // Total is the peak RSS, and not only what a log shows
	Live     uint64 `json:"live_bytes"`
	Headroom uint64 `json:"headroom_bytes"` // garbage and free space, which GOGC sets
	Stacks   uint64 `json:"stacks_bytes"`
	Runtime  uint64 `json:"runtime_bytes"`
	Other    uint64 `json:"other_bytes"` // the executable, and memory from C or mmap
}

// A Point is the state of the heap after a cycle.
type Point struct {
	At   time.Duration `json:"at_ns"`
	Live uint64        `json:"live_bytes"`
	Goal uint64        `json:"goal_bytes"` // for the cycle that follows; 0 if unknown

	// Totals so far.
	cycles   int64
	cpu      time.Duration
	capacity time.Duration
}

// maxCourse bounds the points of a summary, for which a screen has no more room.
const maxCourse = 240

// finish derives the rates and the trends from the totals and the points.
func (s *Summary) finish(points []Point) trends {
	s.rates()
	for _, p := range points {
		s.Live, s.PeakLive = p.Live, max(s.PeakLive, p.Live)
		if p.Goal > 0 {
			s.Goal = p.Goal
		}
	}
	for chunk := range slices.Chunk(points, len(points)/maxCourse+1) {
		s.Course = append(s.Course, chunk[len(chunk)-1])
	}
	t := trends{growthOf(points), squeezeOf(points)}
	s.Growing, s.Thrashing = t.growth != nil, t.squeeze != nil
	return t
}

func (s *Summary) rates() {
	s.CPUShare, s.AssistShare = share(s.CPU, s.capacity), share(s.Assist, s.capacity)
	if s.Duration > 0 {
		s.AllocationRate = float64(s.Allocated) / s.Duration.Seconds()
	}
}

func share(part, whole time.Duration) float64 {
	if whole <= 0 {
		return 0
	}
	return min(float64(part)/float64(whole), 1)
}

// less returns a - b, or 0 if b is the greater.
func less(a, b uint64) uint64 { return a - min(a, b) }
