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
	Start, Length time.Duration

	// Summed over goroutines. Running takes in calls to C and quick system calls.
	Running, Runnable, Collecting time.Duration

	// The largest in the step, so that nothing brief is lost.
	Heap, Live, Goal uint64
	Goroutines       int
	InSyscall        int // goroutines, each of which holds a thread
	Pause            time.Duration
}

// merge makes p cover q as well.
func (p *Point) merge(q *Point) {
	p.Length += q.Length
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
	s.Points = append(s.Points, Point{Start: s.end()})
}

// Resample returns the series in at most n points.
func (s Series) Resample(n int) []Point {
	points := make([]Point, min(n, len(s.Points)))
	for i := range s.Points {
		p := &points[i*len(points)/len(s.Points)]
		if p.Length == 0 {
			p.Start = s.Points[i].Start
		}
		p.merge(&s.Points[i])
	}
	return points
}

// Means returns the mean numbers of goroutines over the point.
func (p Point) Means() (running, runnable, collecting float64) {
	n := float64(max(p.Length, 1))
	return float64(p.Running) / n, float64(p.Runnable) / n, float64(p.Collecting) / n
}
