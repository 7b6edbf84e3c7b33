package timeline

import "time"

// A series starts with steps of firstStep, and doubles them whenever it would
// outgrow maxPoints.
const (
	firstStep = 100 * time.Microsecond
	maxPoints = 1024
)

// A Series is the course of a trace in equal steps, the last of which may be
// short. It has at most 1024 points, however long the trace.
type Series struct {
	Step   time.Duration
	Points []Point
}

// A Point is one step of a series.
type Point struct {
	// Summed over goroutines: divided by the step, each is a mean number of them.
	Running, Runnable, Collecting time.Duration

	// The largest in the step, so that nothing brief is lost.
	Heap, Live, Goal uint64
	Goroutines       int
	InSyscall        int // goroutines, each of which holds a thread
	Pause            time.Duration
}

// merge makes p cover q as well.
func (p *Point) merge(q *Point) {
	p.Running += q.Running
	p.Runnable += q.Runnable
	p.Collecting += q.Collecting
	p.Heap, p.Live, p.Goal = max(p.Heap, q.Heap), max(p.Live, q.Live), max(p.Goal, q.Goal)
	p.Goroutines, p.InSyscall = max(p.Goroutines, q.Goroutines), max(p.InSyscall, q.InSyscall)
	p.Pause = max(p.Pause, q.Pause)
}

// end returns when the last point ends.
func (s *Series) end() time.Duration { return s.Step * time.Duration(len(s.Points)) }

func (s *Series) last() *Point { return &s.Points[len(s.Points)-1] }

// extend adds an empty point.
func (s *Series) extend() {
	if len(s.Points) == maxPoints {
		for i := range maxPoints / 2 {
			s.Points[i] = s.Points[2*i]
			s.Points[i].merge(&s.Points[2*i+1])
		}
		s.Points = s.Points[:maxPoints/2]
		s.Step *= 2
	}
	s.Points = append(s.Points, Point{})
}

// Extent returns when the i'th point of the series begins, and its length.
func (t *Timeline) Extent(i int) (start, length time.Duration) {
	start = t.Series.Step * time.Duration(i)
	return start, max(min(t.Series.Step, t.Duration-start), 1)
}

// Means returns the mean numbers of goroutines in a point of the given length.
func (p Point) Means(length time.Duration) (running, runnable, collecting float64) {
	n := float64(length)
	return float64(p.Running) / n, float64(p.Runnable) / n, float64(p.Collecting) / n
}
