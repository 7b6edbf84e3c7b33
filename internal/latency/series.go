package latency

import "time"

// maxPoints bounds a result's series, whose steps double when it is full.
const maxPoints = 256

const firstStep = 10 * time.Millisecond

type series struct {
	step  time.Duration
	steps []*step // those from used on are empty, and kept to be used again
	used  int
}

type step struct {
	requests, failed int64
	latency          *distribution
}

// at returns the step that holds a time.
func (s *series) at(t time.Duration) *step {
	for t >= s.step*maxPoints {
		s.halve()
	}
	i := int(t / s.step)
	for len(s.steps) <= i {
		s.steps = append(s.steps, &step{latency: newDistribution(1)})
	}
	s.used = max(s.used, i+1)
	return s.steps[i]
}

func (s *series) halve() {
	for i := 1; i < s.used; i++ {
		from, to := s.steps[i], s.steps[i/2]
		to.requests, to.failed = to.requests+from.requests, to.failed+from.failed
		to.latency.merge(from.latency)
		from.requests, from.failed = 0, 0
		from.latency.reset()
	}
	s.step, s.used = s.step*2, (s.used+1)/2
}

func (s *series) points() []Point {
	points := make([]Point, s.used)
	for i, step := range s.steps[:s.used] {
		p := step.latency.percentiles()
		points[i] = Point{Start: time.Duration(i) * s.step, Length: s.step, Requests: step.requests, Failed: step.failed,
			P50: p.P50, P90: p.P90, P99: p.P99, Max: p.Max}
	}
	return points
}
